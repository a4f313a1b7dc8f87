//! Counts in any of the four integer types of 32 and 64 bits.

use core::marker::PhantomData;

use super::{Integer, WordSized};
use crate::batch::{Blocks, SPAN};
use crate::each::{Arguments, MAX_ARGUMENTS, Parametric};
use crate::kernel::{Kernel, plain};
use crate::lanes::{Lanes, Vector};
use crate::listed::{BuiltIn, Listed};
use crate::math::with_ieee_defaults;
use crate::native::source::AnyKey;
use crate::native::{Distribution, Generator, Plane, Source};
use crate::table::Place;
use crate::{Element, ParameterError, Values, unroll};

/// A distribution of counts, which [`Counts`] can give in another type.
pub trait Count: Distribution<Value: Integer> {
    /// Whether all counts fit an `i32` where its arguments pass the quick test. If not, they fit an `i64`.
    #[doc(hidden)]
    const ORDINARY_FITS_I32: bool = true;

    /// No value is above this.
    #[doc(hidden)]
    fn most(&self) -> u64;
}

/// The same numbers as a distribution of counts gives, as `i32`, `i64`, `u32` or `u64`.
///
/// ```
/// use isorand_core::{Key, distributions::{Counts, Poisson}};
///
/// let poisson = Poisson::new(4.5)?;
/// let narrow: i32 = Key::new(1).draw(Counts::new(poisson)?, 0);
/// assert_eq!(narrow as u64, Key::new(1).draw(poisson, 0));
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Counts<D, T> {
    counts: D,
    value: PhantomData<T>,
}

plain!(Counts<D: crate::kernel::Plain, T: Copy> { counts, value });

impl<D: Count, T: WordSized> Counts<D, T> {
    /// `counts`, as values of `T`.
    ///
    /// # Errors
    ///
    /// Unless `T` holds every count that it can draw.
    pub fn new(counts: D) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::checked(counts))
    }

    #[inline(always)]
    fn checked(counts: D) -> Result<Self, ParameterError> {
        let fits = T::try_from(counts.most().into()).is_ok();
        let expected = "within the dtype's range";
        ParameterError::require(fits, "the largest possible count", counts.most(), expected)?;
        Ok(Self { counts, value: PhantomData })
    }

    #[inline(always)]
    fn convert<L: Lanes>(counts: [Values<D::Value, L>; 4], out: &mut [Values<T, L>]) {
        unroll!(i < D::PER_GROUP => {
            out[i] = T::values::<L>(T::word::<L>(D::Value::halves::<L>(counts[i])));
        });
    }
}

impl<D: Count, T: WordSized> Distribution for Counts<D, T> {
    type Value = T;
    const PER_GROUP: usize = D::PER_GROUP;
    const INTERLEAVE: bool = D::INTERLEAVE;
    const USES_FLOATS: bool = D::USES_FLOATS;
    const KERNEL: Option<Kernel<Self>> = Kernel::counting(D::KERNEL);

    #[inline(always)]
    fn table_place(&self) -> Option<Place<'_>> {
        self.counts.table_place()
    }

    #[inline(always)]
    fn plane(&self) -> Plane {
        self.counts.plane()
    }

    #[inline(always)]
    fn sample<G: Generator, L: Lanes>(
        &self,
        group: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [Values<T, L>],
    ) {
        let mut counts = [Vector::zero(); 4];
        self.counts.sample(group, more, &mut counts[..D::PER_GROUP]);
        Self::convert::<L>(counts, out);
    }

    /// The counts' own fill makes a piece at a time, so no sampler is compiled again for this type.
    #[inline(always)]
    fn batches<L: Lanes>(&self, key: AnyKey, blocks: Blocks, out: &mut [T]) {
        let mut counts = [D::Value::default(); 8 * SPAN];
        for (n, piece) in out.chunks_mut(counts.len()).enumerate() {
            let blocks = blocks.after(n * counts.len() / (key.generator.groups() * D::PER_GROUP));
            let counts = &mut counts[..piece.len()];
            own_batches::<D, L>(&self.counts, key, blocks, counts);
            piece
                .iter_mut()
                .zip(counts)
                .for_each(|(to, from)| *to = T::from_pattern(from.to_pattern()));
        }
    }
}

#[inline(always)]
fn own_batches<D: Distribution, L: Lanes>(
    counts: &D,
    key: AnyKey,
    blocks: Blocks,
    out: &mut [D::Value],
) {
    L::outline(
        #[inline(always)]
        || counts.batches::<L>(key, blocks, out),
    );
}

impl<D: Listed, T: WordSized> BuiltIn for Counts<D, T> {}

impl<D: Listed, T: WordSized> Listed for Counts<D, T> {
    type Made = Self;
    const NAME: &str = D::NAME;
    const NAMES: &[&str] = D::NAMES;
}

impl<D: Count + Parametric<Made = D> + crate::kernel::Plain, T: WordSized> Parametric
    for Counts<D, T>
{
    type Parameters = D::Parameters;
    type Argument = D::Argument;
    const PLANE: Option<Plane> = D::PLANE;
    const CLASS: Option<fn([D::Argument; MAX_ARGUMENTS]) -> u8> = D::CLASS;

    #[inline(always)]
    fn make(arguments: [D::Argument; MAX_ARGUMENTS]) -> Result<Self, ParameterError> {
        Self::checked(D::make(arguments)?)
    }

    #[inline(always)]
    fn is_ordinary(arguments: [D::Argument; MAX_ARGUMENTS]) -> bool {
        (D::ORDINARY_FITS_I32 || size_of::<T>() == 8) && D::is_ordinary(arguments)
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<D::Argument, L>,
        group: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<T, L>],
    ) {
        Self::convert::<L>(own_each::<D, L>(arguments, group, more), out);
    }
}

/// [`Parametric::sample_each`], in one copy for all the types.
#[inline(always)]
fn own_each<D: Distribution + Parametric<Made = D>, L: Lanes>(
    arguments: &Arguments<D::Argument, L>,
    group: [L::U32; 4],
    more: &Source<impl Generator, L>,
) -> [Values<D::Value, L>; 4] {
    L::outline(
        #[inline(always)]
        || {
            let mut counts = [Vector::zero(); 4];
            D::sample_each(arguments, group, more, &mut counts[..D::PER_GROUP]);
            counts
        },
    )
}
