//! Single draws at any key and position, for a loop in Python or one that another compiler has made.
//!
//! All of this is inline, so that only the front ends that use it compile the samplers for one lane.

use isorand::distributions::*;
use isorand::internal::{Groups, Keyed, Prepared};
use isorand::math::with_ieee_defaults;
use isorand::{DType, Distribution, Element, Key, Number, bf16, f16};
use isorand_core::internal::{group_at, has_ieee_defaults};

use crate::column::number;
use crate::dtypes;
use crate::error::{Error, Result};
use crate::family::{Handle, Make};
use crate::parameter::Parameter;
use crate::scalar::Scalar;
use crate::signature::{Arguments, MAX_ARGUMENTS};

macro_rules! groups {
    ($($(#[$summary:meta])* $kind:ident $name:literal: $type:ident $(<$T:ident $(: $bound:ident)?>)? in $dtypes:tt $constructors:tt)*) => {
        &[$(groups!(@$kind $type $(<$T>)?, $dtypes)),*]
    };
    (@hot $($rest:tt)*) => { groups!(@plain $($rest)*) };
    (@counts $type:ty, $dtypes:tt) => { groups!(@plain $type, [u64]) };
    // A signed integer has the bits of an unsigned one.
    (@plain $type:ty, [$($dtype:ident),+]) => {
        &[$({
            type T = $dtype;
            if T::DTYPE.unsigned() as u8 == T::DTYPE as u8 { Some(Groups::of::<$type>()) } else { None }
        }),+]
    };
    (@$other:ident $($rest:tt)*) => { &[] };
}

impl Scalar {
    /// Its sampler, with the code for single groups.
    #[inline]
    pub(crate) fn keyed(&'static self) -> Keyed {
        const ALL: &[&[Option<Groups>]] = isorand_core::internal::catalogue!(groups);
        let all = ALL.iter().copied().flatten().flatten();
        Keyed::find(&self.sampler, all).expect("both come from the catalogue")
    }
}

/// A distribution of single values in one dtype, which draws one group at a time on the default generator.
#[derive(Clone, Copy)]
pub struct Single {
    handle: Handle,
    dtype: DType,
    /// The generator's words have no parameters, and so no sampler.
    sampler: Option<(&'static Scalar, Keyed)>,
    group_len: usize,
}

/// What one place in a loop keeps between its draws: the distribution, and the last group.
pub struct Memo {
    /// The bits of the arguments that `made` has taken.
    arguments: Option<[u64; MAX_ARGUMENTS]>,
    /// The key and the number of the group that `values` are.
    group: Option<(Key, u64)>,
    values: [u64; 4],
    made: Prepared,
    has_ieee_defaults: bool,
}

impl Memo {
    /// One that holds nothing, for a thread that keeps its floating-point settings while it uses this.
    #[inline]
    pub fn start() -> Self {
        let (made, has_ieee_defaults) = (Prepared::NONE, has_ieee_defaults());
        Self { arguments: None, group: None, values: [0; 4], made, has_ieee_defaults }
    }
}

impl Handle {
    /// Its single draws in `dtype`.
    ///
    /// # Errors
    ///
    /// If it does not come in that dtype, or has a parameter that is no single number.
    #[inline]
    pub fn single(&self, dtype: DType) -> Result<Single> {
        let place = dtypes::require(dtype, self.dtypes())?;
        let sampler = match self.make {
            Make::Scalars(scalars) => Some((&scalars[place], scalars[place].keyed())),
            _ if self.name == "bits" => None,
            _ => return Err(Error::Kind { name: self.name, expected: "of single numbers" }),
        };
        let words = [Bits::<u32>::PER_GROUP, Bits::<u64>::PER_GROUP][usize::from(dtype.is_wide())];
        let group_len = sampler.map_or(words, |(_, keyed)| keyed.group_len());
        Ok(Single { handle: *self, dtype, sampler, group_len })
    }
}

impl Single {
    /// The type of its values.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// A word that starts with the value at `position` of `key`, unless an argument is no number or is refused.
    #[inline]
    pub(crate) fn value(&self, key: Key, position: u64, arguments: &Arguments) -> Option<u64> {
        let (mut numbers, mut memo) = ([Number::Integer(0); _], Memo::start());
        for (k, own) in numbers.iter_mut().enumerate().take(arguments.parameters.len()) {
            *own = number(arguments, k).ok()?.1;
        }
        let (group, slot) =
            (position >> self.group_len.ilog2(), position as usize & (self.group_len - 1));
        let values = self.group(&mut memo, (key, group), [0; _], || numbers).ok()?;
        let unused = if cfg!(target_endian = "big") { 64 - 8 * self.dtype.size() } else { 0 };
        Some((values[slot] & self.dtype.mask()) << unused)
    }

    /// The number of values in a group, which is 1, 2 or 4.
    #[inline]
    pub fn group_len(&self) -> usize {
        self.group_len
    }

    /// Every parameter, in the catalogue's order, with its place among those that the caller gives.
    #[inline]
    pub fn parameters(&self) -> impl Iterator<Item = (&'static Parameter, Option<usize>)> {
        let signature = self.handle.signature;
        let place = move |own| signature.given().position(|given| given.1 == own);
        signature.parameters.iter().map(move |own| (own, place(own)))
    }

    /// The values of group number `group` of `key`, each in the low bits of a word. The `arguments` are for all the
    /// [`parameters`](Self::parameters), and `read` makes numbers of their bits. A `memo` serves one `Single` and one `read`.
    ///
    /// # Errors
    ///
    /// If the distribution refuses them.
    #[inline(always)]
    pub fn group<'m>(
        &self,
        memo: &'m mut Memo,
        (key, group): (Key, u64),
        arguments: [u64; MAX_ARGUMENTS],
        read: impl FnOnce() -> [Number; MAX_ARGUMENTS],
    ) -> Result<&'m [u64; 4]> {
        // A word at a time, since the arguments are in registers.
        let differences =
            |old: &[u64; _]| old.iter().zip(arguments).fold(0, |all, (a, b)| all | a ^ b);
        if memo.arguments.as_ref().is_none_or(|old| differences(old) != 0) {
            (memo.arguments, memo.group) = (None, None);
            self.make(memo, read)?;
            memo.arguments = Some(arguments);
        }
        if memo.group.replace((key, group)) != Some((key, group)) {
            let position = group.wrapping_mul(self.group_len as u64);
            match (self.sampler, self.dtype) {
                (Some(_), _) if memo.has_ieee_defaults => {
                    memo.made.group(key, position, &mut memo.values)
                }
                (Some(_), _) => {
                    with_ieee_defaults(|| memo.made.group(key, position, &mut memo.values))
                }
                (None, DType::U32) => {
                    group_at(&Bits::<u32>::new(), key, position, &mut memo.values)
                }
                (None, _) => group_at(&Bits::<u64>::new(), key, position, &mut memo.values),
            }
        }
        Ok(&memo.values)
    }

    #[inline(never)]
    fn make(&self, memo: &mut Memo, read: impl FnOnce() -> [Number; MAX_ARGUMENTS]) -> Result<()> {
        let Some((scalar, keyed)) = self.sampler else { return Ok(()) };
        let (signature, made) = (&self.handle.signature, &mut memo.made);
        let make = || {
            let patterns = scalar.patterns(signature.parameters, &read())?;
            made.make(keyed, patterns).map_err(|why| scalar.restate(why.into()))
        };
        let made = if memo.has_ieee_defaults { make() } else { with_ieee_defaults(make) };
        made.map_err(|why| signature.rename(why))
    }
}
