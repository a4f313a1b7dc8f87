//! The entry points of fills.

use isorand_core::Stream;
use isorand_core::lanes::{Scalar, Vector};
use isorand_core::stream::{Index, MAX_BLOCK_LEN};

/// Makes the fill kernels `$name` of `$module` for each dtype `$T` of a stream: one for any range,
/// and one for whole chunks. A stream with a plan of its own has only the first, made `by` that.
///
/// A stream that reads a table is given as the rest of it, the type of an entry, and how to join them.
macro_rules! fills {
    ($module:literal, $name:literal, $T:ident in $dtypes:tt => $stream:ty, by $fill:path) => {
        for_each_dtype!($name, $T in $dtypes {
            agree!($module, $name, $T, $stream, Alone);
            fill!($module, symbol!(), $fill, $stream);
        });
    };
    ($module:literal, $name:literal, $T:ident in $dtypes:tt => $stream:ty
        $(, |$head:ident: $Head:ty, $table:ident: &[$Entry:ty]| $join:expr)?) => {
        for_each_dtype!($name, $T in $dtypes {
            agree!($module, $name, $T, $stream, Chunks $(, $Head)?);
            fill!($module, symbol!(), $crate::chunks::any, $stream $(, |$head: $Head, $table: &[$Entry]| $join)?);
            fill!($module, concat!(symbol!(), "_whole"), $crate::chunks::whole, $stream $(, |$head: $Head, $table: &[$Entry]| $join)?);
        });
    };
}

/// The same as `fills!`, and the routine `$name_dtype_block`, for a stream that is not native.
macro_rules! streams {
    ($module:literal, $name:literal, $T:ident in $dtypes:tt => $stream:ty, by $fill:path) => {
        fills!($module, $name, $T in $dtypes => $stream, by $fill);
        streams!(@ $module, $name, $T in $dtypes => $stream, |stream: $stream| stream);
    };
    ($module:literal, $name:literal, $T:ident in $dtypes:tt => $stream:ty) => {
        fills!($module, $name, $T in $dtypes => $stream);
        streams!(@ $module, $name, $T in $dtypes => $stream, |stream: $stream| stream);
    };
    ($module:literal, $name:literal, $T:ident in $dtypes:tt => $stream:ty,
        |$head:ident: $Head:ty, $table:ident: &[$Entry:ty]| $join:expr) => {
        fills!($module, $name, $T in $dtypes => $stream, |$head: $Head, $table: &[$Entry]| $join);
        streams!(@ $module, $name, $T in $dtypes => $stream, |both: $crate::fill::WithTable<$Head, $Entry>| {
            let ($head, $table) = (both.head, both.table());
            $join
        });
    };
    (@ $module:literal, $name:literal, $T:ident in $dtypes:tt => $stream:ty, |$words:ident: $Words:ty| $join:expr) => {
        for_each_dtype!($name, $T in $dtypes {
            routine!($module, concat!(symbol!(), "_block"), |_seed, _stream, position, address| {
                // SAFETY: the host passes the stream, and keeps any table of it alive.
                let $words = unsafe { $crate::routine::parameters::<$Words>(address) };
                $crate::fill::block::<$stream>(&$join, position)
            });
        });
    };
}

/// The words of a routine whose stream ends with a table. Only the host makes one, from a table that it
/// has borrowed.
#[repr(C)]
pub struct WithTable<Head, E> {
    pub head: Head,
    address: *const E,
    len: usize,
}

impl<Head, E> WithTable<Head, E> {
    #[inline(always)]
    pub fn table(&self) -> &'static [E] {
        // An empty table has no address, and a slice's may not be null.
        let address = (self.address as usize).max(align_of::<E>()) as *const E;
        // SAFETY: the table outlives the launch.
        unsafe { core::slice::from_raw_parts(address, self.len) }
    }
}

/// The [packed](crate::routine::pack) block of `stream` that starts at `position`.
#[inline(always)]
pub fn block<S: Stream>(stream: &S, position: u64) -> [u64; 4] {
    const { assert!(S::BLOCK_LEN * size_of::<S::Value>() <= 32) };
    let mut values = [Vector::zero(); MAX_BLOCK_LEN];
    let values = &mut values[..S::BLOCK_LEN];
    stream.block::<Scalar>(Index::splat(position / S::BLOCK_LEN as u64), values);
    crate::routine::pack::<S::Value>(values)
}

/// Makes the kernel `$symbol`, which calls `$fill`.
macro_rules! fill {
    ($module:literal, $symbol:expr, $fill:path, $stream:ty) => {
        kernel!($module, $symbol, fn(
            stream: $stream,
            start: u64,
            out: *mut <$stream as isorand_core::Stream>::Value,
            len: u64,
        ) {
            // SAFETY: the host checks the range, and passes memory that it holds mutably.
            unsafe { $fill(&stream, start, out, len) }
        });
    };
    ($module:literal, $symbol:expr, $fill:path, $stream:ty,
        |$head:ident: $Head:ty, $table:ident: &[$Entry:ty]| $join:expr) => {
        kernel!($module, $symbol, fn(
            $head: $Head,
            start: u64,
            out: *mut <$stream as isorand_core::Stream>::Value,
            len: u64,
            address: u64,
            entries: u64,
        ) {
            // An empty table has no address, and a slice's may not be null.
            let address = address.max(align_of::<$Entry>() as u64) as *const $Entry;
            // SAFETY: the host passes a table that it has borrowed, checks the range, and holds
            // `out` mutably.
            unsafe {
                let $table = core::slice::from_raw_parts(address, entries as usize);
                let stream: $stream = $join;
                $fill(&stream, start, out, len);
            }
        });
    };
}

/// Refuses to compile unless the host would launch this very kernel for `$stream`, and unless
/// `$parameter` is `repr(C)` throughout, so that no compiler can lay it out in another way.
macro_rules! agree {
    ($module:literal, $name:literal, $T:ty, $stream:ty, $kernels:ident) => {
        agree!($module, $name, $T, $stream, $kernels, $stream);
    };
    ($module:literal, $name:literal, $T:ty, $stream:ty, $kernels:ident, $parameter:ty) => {
        const _: () = {
            let entry = <$stream as isorand_core::Stream>::KERNEL.unwrap().entry();
            assert!(
                entry.module.eq_ignore_ascii_case($module)
                    && entry.name.eq_ignore_ascii_case($name)
            );
            assert!(matches!(entry.kernels, isorand_core::internal::kernel::Kernels::$kernels));
            assert!(entry.dtype as u8 == <$T as isorand_core::Element>::DTYPE as u8);
            assert!(
                entry.size == size_of::<$parameter>() && entry.align == align_of::<$parameter>()
            );

            #[deny(improper_ctypes_definitions)]
            extern "C" fn is_repr_c(_: $parameter) {}
        };
    };
}
