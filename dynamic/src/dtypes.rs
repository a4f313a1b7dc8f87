//! From a dtype that is named by data to its type.

use isorand::internal::allocate;
use isorand::{DType, Element};

use crate::error::{Error, Result};

/// The dtypes of a list of types.
macro_rules! dtypes {
    ([$($type:ty),+]) => { &[$(<$type as isorand::Element>::DTYPE),+] };
}

/// Evaluates `$body`, a `Result`, with `$T` as the listed type that `$dtype` names.
macro_rules! with_dtype {
    ($dtype:expr, $T:ident in [$($type:ty),+] => $body:expr) => {
        match $dtype {
            $(<$type as isorand::Element>::DTYPE => {
                #[allow(dead_code)]
                type $T = $type;
                $body
            })+
            found => Err($crate::error::Error::DType { found, offered: $crate::dtypes::dtypes!([$($type),+]) }),
        }
    };
}

pub(crate) use {dtypes, with_dtype};

/// NumPy's name for `dtype`, such as `float32`.
pub fn numpy_name(dtype: DType) -> String {
    dtype.name().replace('i', "int").replace('u', "uint").replace('f', "float")
}

/// Refuses a `dtype` that is not among those `offered`, and otherwise gives its place there.
pub fn require(found: DType, offered: &'static [DType]) -> Result<usize> {
    let place = offered.iter().position(|&own| own == found);
    if let Some(place) = place { Ok(place) } else { Err(Error::DType { found, offered }) }
}

/// The number of values of `dtype` in `bytes`, if those are whole and aligned.
pub fn count(dtype: DType, bytes: &[u8]) -> Result<usize> {
    let (size, len) = (dtype.size(), bytes.len());
    let is_whole = len == 0 || (bytes.as_ptr().addr() | len).is_multiple_of(size);
    if is_whole { Ok(len / size) } else { Err(Error::Memory(dtype)) }
}

/// Lends `bytes` to `fill` as values. If they are no valid bools, it gets others, so that a failure leaves them alone.
#[allow(unsafe_code)]
#[inline(always)]
pub fn lend<T: Element>(bytes: &mut [u8], fill: Fill<T>) -> Result<()> {
    // SAFETY: any bits are a valid number, and these are valid bools. An element has no padding.
    with_valid(T::DTYPE, bytes, &mut |bytes| fill(unsafe { bytes.align_to_mut() }.1))
}

type Fill<'a, T> = &'a mut dyn FnMut(&mut [T]) -> Result<()>;

#[inline(never)]
fn with_valid(dtype: DType, bytes: &mut [u8], fill: Fill<u8>) -> Result<()> {
    count(dtype, bytes)?;
    if dtype != DType::Bool || bytes.iter().fold(0, |all, byte| all | byte) <= 1 {
        return fill(bytes);
    }
    let mut others = allocate(bytes.len(), || 0)?;
    fill(&mut others).map(|()| bytes.copy_from_slice(&others))
}
