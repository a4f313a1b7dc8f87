//! Bernoulli trials, singly and 32 to a word.

use super::probability;
use crate::each::{Arguments, Parametric, Value, pad};
use crate::kernel::{Kernel, plain};
use crate::lanes::{Float, Lanes, Mask, Mask64, Scalar, Vector, Word};
use crate::math::{two_to, with_ieee_defaults};
use crate::native::{Distribution, Generator, Plane, Source};
use crate::{Element, ParameterError, Values, unroll};

/// A trial that is true with chance exactly `p`, for coin flips and yes-or-no decisions.
///
/// `P(true) = p` and `P(false) = 1 - p`, for p in [0, 1].
///
/// ```
/// use isorand_core::{Key, distributions::Bernoulli};
///
/// let coin = Bernoulli::new(0.25)?;
/// let heads = (0..1000).filter(|&i| Key::new(1).draw(coin, i)).count();
/// assert!((200..300).contains(&heads));
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// The result is `U < p`, where U is a uniform fraction in [0, 1) whose binary digits are read 32
/// at a time, until they differ from those of p (Knuth and Yao, 1976). The first 32 digits decide
/// in all but one case in 2^32.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Bernoulli {
    /// The first 32 binary digits of p. `rest` holds the digits that follow them.
    first: u32,
    rest: f64,
}

plain!(Bernoulli { first, rest });

impl Bernoulli {
    /// Trials that succeed with chance `p`.
    ///
    /// # Errors
    ///
    /// Unless `p` is from 0 to 1.
    #[inline]
    pub fn new(p: f64) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::make(pad([p])))
    }
}

/// Sets `out` to four trials. `digits(i)` gives the first 32 digits of a slot's chance, and the rest.
#[inline(always)]
fn trials<L: Lanes>(
    digits: impl Fn(usize) -> (L::U32, Digits<L>) + Copy,
    group: [L::U32; 4],
    more: &Source<impl Generator, L>,
    out: &mut [L::U32],
) {
    let (mut values, mut tied) = (group, Mask::splat(false));
    unroll!(i < 4 => {
        let (first, _) = digits(i);
        values[i] = Vector::select(group[i].below(first), Word::constant(1), Vector::zero());
        tied = group[i].equals(first) | tied;
    });
    if tied.any() {
        let more = *more;
        values = L::outline(
            #[inline(always)]
            move || break_ties(digits, group, &more, values),
        );
    }
    out.copy_from_slice(&values);
}

/// Settles the trials that are tied, which means that their word of `group` equals the first 32
/// digits of p. Each further attempt supplies a word to compare with the next 32 digits.
#[inline(always)]
fn break_ties<L: Lanes>(
    digits: impl Fn(usize) -> (L::U32, Digits<L>),
    group: [L::U32; 4],
    more: &Source<impl Generator, L>,
    mut values: [L::U32; 4],
) -> [L::U32; 4] {
    let (mut tied, mut rests) = ([Mask::splat(false); 4], [digits(0).1; 4]);
    unroll!(i < 4 => { (tied[i], rests[i]) = (group[i].equals(digits(i).0), digits(i).1) });
    for attempt in 1..Plane::ATTEMPTS {
        let remain = rests[0].remain() | rests[1].remain() | rests[2].remain() | rests[3].remain();
        if !remain.any() || !(tied[0] | tied[1] | tied[2] | tied[3]).any() {
            break;
        }
        let words = more.group(const { Bernoulli::PLANE.unwrap() }, attempt);
        unroll!(i < 4 => {
            let next = rests[i].take();
            values[i] = Vector::select(tied[i] & words[i].below(next), Word::constant(1), values[i]);
            tied[i] = tied[i] & words[i].equals(next);
        });
    }
    values
}

impl Distribution for Bernoulli {
    type Value = bool;
    const PER_GROUP: usize = 4;
    const INTERLEAVE: bool = true;
    const KERNEL: Option<Kernel<Self>> = Kernel::listed(Self::Value::DTYPE);

    #[inline(always)]
    fn plane(&self) -> Plane {
        const { Self::PLANE.unwrap() }
    }

    #[inline(always)]
    fn sample<G: Generator, L: Lanes>(
        &self,
        group: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [L::U32],
    ) {
        let Self { first, rest } = *self;
        trials::<L>(
            #[inline(always)]
            move |_| (Vector::splat(first), Digits(Vector::splat(rest))),
            group,
            more,
            out,
        );
    }
}

impl Parametric for Bernoulli {
    type Parameters = (f64,);
    type Argument = f64;

    #[inline(always)]
    fn make([p, ..]: [f64; 4]) -> Result<Self, ParameterError> {
        probability(p)?;
        let mut rest = Digits::<Scalar>(p);
        Ok(Self { first: rest.take(), rest: rest.0 })
    }

    #[inline(always)]
    fn is_ordinary([p, ..]: [f64; 4]) -> bool {
        (0.0..=1.0).contains(&p)
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<f64, L>,
        group: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        trials::<L>(
            #[inline(always)]
            |i| {
                let mut rest = Digits(arguments.slots[i][0]);
                (rest.take(), rest)
            },
            group,
            more,
            out,
        );
    }
}

/// 32 [`Bernoulli`] trials as the bits of a `u32`, for a packed mask such as dropout uses.
///
/// Each bit is set independently with chance p, so `P(m) = p^k (1 - p)^(32 - k)` for any `u32` m
/// that has k bits set.
///
/// ```
/// use isorand_core::{Key, distributions::BernoulliMask};
///
/// let keep = BernoulliMask::new(0.9)?;
/// let is_kept = |unit: u64| Key::new(1).draw(keep, unit / 32) >> (unit % 32) & 1 == 1;
/// assert!((850..950).contains(&(0..1000).filter(|&unit| is_kept(unit)).count()));
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// Each bit compares a uniform fraction of its own with p, one binary digit at a time (Knuth and
/// Yao, 1976). One random word holds a digit of all 32 fractions, so a mask takes about 7 words in
/// place of 32. It is a distribution of its own, independent of the `bool`s under the same key.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct BernoulliMask {
    p: f64,
}

plain!(BernoulliMask { p });

impl BernoulliMask {
    /// Masks in which each bit is set with chance `p`.
    ///
    /// # Errors
    ///
    /// Unless `p` is from 0 to 1.
    #[inline]
    pub fn new(p: f64) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::make(pad([p])))
    }
}

impl Distribution for BernoulliMask {
    type Value = u32;
    const PER_GROUP: usize = 1;
    const INTERLEAVE: bool = true;
    const KERNEL: Option<Kernel<Self>> = Kernel::listed(Self::Value::DTYPE);

    #[inline(always)]
    fn plane(&self) -> Plane {
        const { Self::PLANE.unwrap() }
    }

    #[inline(always)]
    fn sample<G: Generator, L: Lanes>(
        &self,
        group: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [L::U32],
    ) {
        out[0] = mask::<L>(Digits(Vector::splat(self.p)), group, more);
    }
}

impl Parametric for BernoulliMask {
    type Parameters = (f64,);
    type Argument = f64;

    #[inline(always)]
    fn make([p, ..]: [f64; 4]) -> Result<Self, ParameterError> {
        probability(p).map(|()| Self { p })
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<f64, L>,
        group: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        out[0] = mask::<L>(Digits(arguments.slots[0][0]), group, more);
    }
}

#[inline(always)]
fn mask<L: Lanes>(
    mut rest: Digits<L>,
    mut group: [L::U32; 4],
    more: &Source<impl Generator, L>,
) -> L::U32 {
    let (mut set, mut tied, mut digits) = (L::U32::zero(), L::U32::constant(!0), L::U32::zero());
    for attempt in 0..Plane::ATTEMPTS {
        // Each attempt uses up four digits.
        if attempt % 8 == 0 {
            digits = rest.take();
        }
        unroll!(k < 4 => {
            let digit = L::U32::zero().wrapping_sub(digits >> 31);
            let decided = tied & (group[k] ^ digit);
            (set, tied, digits) = (set | decided & digit, tied ^ decided, digits << 1);
        });
        let is_over = !digits.has(!0).any() && !rest.remain().any();
        if attempt + 1 == Plane::ATTEMPTS || !tied.has(!0).any() || is_over {
            break;
        }
        group = more.group(const { BernoulliMask::PLANE.unwrap() }, attempt + 1);
    }
    set
}

/// The binary digits of a probability that are yet to be compared. A probability of 1 is read as
/// 0.111..., with ones that never end.
#[derive(Clone, Copy)]
struct Digits<L: Lanes>(L::F64);

impl<L: Lanes> Digits<L> {
    /// Removes the next 32 digits, and returns them. No step rounds.
    #[inline(always)]
    fn take(&mut self) -> L::U32 {
        let scaled = self.0 * Float::constant(two_to(32));
        let digits = scaled.floor().lesser(Float::constant(two_to(32) - 1.0));
        self.0 = scaled - digits;
        // Adding 2^52 puts a whole number in the low bits of the float.
        L::split((digits + Float::constant(two_to(52))).to_bits())[0]
    }

    /// The lanes that have a digit of 1 left.
    #[inline(always)]
    fn remain(self) -> Mask64<L> {
        L::F64::zero().below(self.0)
    }
}
