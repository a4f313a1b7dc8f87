//! Random draws, and other functions that are no op, as single steps of a program.

use core::marker::PhantomData;

use super::Machine;
use crate::distributions::Categorical;
use crate::generators::PHILOX_ROUNDS;
use crate::kernel::Plain;
use crate::lanes::{Float, Lanes, MAX_LANES, Mask, Vector};
use crate::like::{numba, triton};
use crate::native::group::gather;
use crate::native::key::Keys;
use crate::stream::Index;
use crate::table::Tabled;
use crate::{DType, Distribution, Element, Philox4x32, Values};

/// A pure function from up to three `u64`s to one or two values.
pub trait Function: Copy {
    /// Its name in listings. In PTX that is followed by `_` and the unsigned dtype of its first result.
    const NAME: &str;

    /// The number of operands.
    const ARITY: usize;

    /// The dtypes of the results.
    const RESULTS: &[DType];

    /// Applies the function to the current vector of `machine`.
    fn apply<L: Lanes>(&self, machine: &mut impl Machine<L>);
}

/// A built-in distribution of single values, which a program can keep and a GPU has a routine for.
pub trait BuiltIn: Distribution {
    /// Its parameters, apart from any table.
    type Head: Head;

    /// Its two parts.
    fn split(&self) -> (Self::Head, &[u64]);
}

/// The part of a [`BuiltIn`] distribution that borrows nothing.
pub trait Head: Plain + Send + Sync + 'static {
    /// The distribution, reading a table that lives for `'t`.
    type Joined<'t>: Distribution + Sync;

    /// The distribution of this and `table`.
    fn join(self, table: &[u64]) -> Self::Joined<'_>;
}

#[diagnostic::do_not_recommend]
impl<D: Distribution + Plain + Send + Sync + 'static> BuiltIn for D {
    type Head = D;

    fn split(&self) -> (D, &[u64]) {
        (*self, &[])
    }
}

impl<D: Distribution + Plain + Send + Sync + 'static> Head for D {
    type Joined<'t> = D;

    fn join(self, _: &[u64]) -> D {
        self
    }
}

impl BuiltIn for Categorical<&[u64]> {
    type Head = PhantomData<Categorical<()>>;

    fn split(&self) -> (Self::Head, &[u64]) {
        (PhantomData, self.table())
    }
}

impl Head for PhantomData<Categorical<()>> {
    type Joined<'t> = Categorical<&'t [u64]>;

    fn join(self, table: &[u64]) -> Self::Joined<'_> {
        crate::distributions::categorical::from_table(table)
    }
}

/// Applies (seed, stream, position) to the value of `distribution`, on the default generator.
#[inline(always)]
pub fn draw<D: Distribution, L: Lanes>(distribution: &D, m: &mut impl Machine<L>) {
    let keys = Keys { seed: m.wide(0), stream: m.wide(1) };
    let values = gather::<Philox4x32, D, L>(distribution, keys, Index::new(m.wide(2)));
    set::<D::Value, L>(m, values);
}

/// (seed, stream, index) to the seed and the stream of that child.
#[derive(Clone, Copy, Debug)]
pub struct Derive;

impl Function for Derive {
    const NAME: &str = "derive";
    const ARITY: usize = 3;
    const RESULTS: &[DType] = &[DType::U64; 2];

    #[inline(always)]
    fn apply<L: Lanes>(&self, m: &mut impl Machine<L>) {
        let child = Keys::<L> { seed: m.wide(0), stream: m.wide(1) }.derive(Index::new(m.wide(2)));
        m.set_wide(0, child.seed);
        m.set_wide(1, child.stream);
    }
}

/// The bits of two `f64`s to what is left of the first after a division toward zero. It is exact, as C's `fmod` is.
#[derive(Clone, Copy, Debug)]
pub struct Remainder;

impl Function for Remainder {
    const NAME: &str = "remainder";
    const ARITY: usize = 2;
    const RESULTS: &[DType] = &[DType::F64];

    #[inline(always)]
    fn apply<L: Lanes>(&self, m: &mut impl Machine<L>) {
        let (zero, leap) = (L::F64::zero(), L::F64::constant((1u64 << 50) as f64));
        let (x, divisor) = (L::F64::from_bits(m.wide(0)).abs(), L::F64::from_bits(m.wide(1)).abs());
        let is_number = x.below(Float::constant(f64::INFINITY)) & zero.below(divisor);
        // A NaN is never at or above the divisor, so its lane takes no pass.
        let nan = L::F64::from_bits(Vector::splat(super::canonical_nan(DType::F64)));
        let mut rest = Vector::select(is_number, x, nan);
        // Each pass takes off a multiple of the divisor times a power of two. The quotient is below 2^50, so its
        // floor is right or one too high, and the fused product leaves an exact difference.
        while divisor.at_most(rest).any() {
            let mut step = divisor;
            while (step * leap).at_most(rest).any() {
                step = Vector::select((step * leap).at_most(rest), step * leap, step);
            }
            let left = (-(rest / step).floor()).fma(step, rest);
            let left = Vector::select(left.below(zero), left + step, left);
            rest = Vector::select(divisor.at_most(rest), left, rest);
        }
        m.set_wide(0, Vector::select(is_number, rest.flip_sign(m.wide(0)), nan).to_bits());
    }
}

/// (seed, offset) to the value of one of Triton's functions that have just one.
#[derive(Clone, Copy, Debug)]
pub struct Triton<F>(pub F);

impl<F: triton::Function> Function for Triton<F> {
    const NAME: &str = F::NAME;
    const ARITY: usize = 2;
    const RESULTS: &[DType] = &[F::Value::DTYPE];

    #[inline(always)]
    fn apply<L: Lanes>(&self, m: &mut impl Machine<L>) {
        let mut values = [Vector::zero()];
        F::call::<L>(m.wide(0), Index::new(m.wide(1)), PHILOX_ROUNDS, &mut values);
        set::<F::Value, L>(m, values[0]);
    }
}

/// (seed, subsequence) to the two words of that state of Numba's.
#[derive(Clone, Copy, Debug)]
pub struct NumbaSeed;

impl Function for NumbaSeed {
    const NAME: &str = "numba_seed";
    const ARITY: usize = 2;
    const RESULTS: &[DType] = &[DType::U64; 2];

    #[inline(always)]
    fn apply<L: Lanes>(&self, m: &mut impl Machine<L>) {
        let state = numba::State::<L>::seeded(m.wide(0), m.wide(1));
        m.set_wide(0, state.s0);
        m.set_wide(1, state.s1);
    }
}

/// A state of Numba's to the state one word later.
#[derive(Clone, Copy, Debug)]
pub struct NumbaStep;

impl Function for NumbaStep {
    const NAME: &str = "numba_step";
    const ARITY: usize = 2;
    const RESULTS: &[DType] = &[DType::U64; 2];

    #[inline(always)]
    fn apply<L: Lanes>(&self, m: &mut impl Machine<L>) {
        let mut state = numba::State::<L> { s0: m.wide(0), s1: m.wide(1) };
        numba::xoroshiro128p_next(&mut state);
        m.set_wide(0, state.s0);
        m.set_wide(1, state.s1);
    }
}

/// A state of Numba's to the `T` that it draws next.
#[derive(Clone, Copy, Debug)]
pub struct NumbaDraw<D, T>(pub D, pub PhantomData<T>);

impl<D: numba::Draw<T> + Copy, T: Element> Function for NumbaDraw<D, T> {
    const NAME: &str = D::NAME;
    const ARITY: usize = 2;
    const RESULTS: &[DType] = &[T::DTYPE];

    #[inline(always)]
    fn apply<L: Lanes>(&self, m: &mut impl Machine<L>) {
        let values = D::draw::<L>(&mut numba::State { s0: m.wide(0), s1: m.wide(1) });
        set::<T, L>(m, values);
    }
}

/// Sets the first result.
#[inline(always)]
fn set<T: Element, L: Lanes>(m: &mut impl Machine<L>, values: Values<T, L>) {
    let mut lanes = [T::default(); MAX_LANES];
    T::store::<L>(values, &mut lanes);
    if T::DTYPE.is_wide() {
        m.set_wide(0, Vector::from_fn(|i| lanes[i].to_pattern()));
    } else {
        m.set_narrow(0, Vector::from_fn(|i| lanes[i].to_pattern() as u32));
    }
}
