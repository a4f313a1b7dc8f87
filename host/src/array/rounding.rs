//! Stochastic rounding of an array, on either device.

use std::marker::PhantomData;

use isorand_core::internal::kernel::Work;
use isorand_core::internal::rounding::{Format, PER_GROUP, PlaneWords, Rounding};
use isorand_core::internal::{AnyKey, Either, source};
use isorand_core::lanes::{Lanes, Scalar, Word};
use isorand_core::native::Native;
use isorand_core::stream::Index;

use super::erased::Erased;
use super::output::{Computer, plan};
use super::part::require_broadcast;
use super::tile::Tiling;
use super::view::{Location, RawView};
use super::{Part, Sample, View, ViewMut};
use crate::cpu::{Cpu, Vectorized};
use crate::gpu::link::Routine;
use crate::gpu::parts::{Linked, ParameterBytes};
use crate::gpu::{Argument, GpuError};
use crate::walk::{Operand, Walk};
use crate::{Element, Generator, Ieee, Key, Result, bf16, f16};

const X: Operand = Operand::Argument(0);

/// The floats of an array, each rounded at random to one of its two neighbours among the `T`s, so that its mean stays.
///
/// A value goes away from 0 with a chance that is exactly its share of the gap, by the bits at its own position. So a shard is rounded
/// as the whole array is. The array holds `f32`s or `f64`s, and is broadcast against the part, as a parameter is.
///
/// ```
/// use isorand::{Rng, bf16, distributions::StochasticRound};
///
/// // The next bf16 after 1 is 1 + 2^-7, so rounding to the nearest would lose each of these steps.
/// let (weights, mut rounded) = (vec![1.001f32; 10_000], vec![bf16::ZERO; 10_000]);
/// Rng::new(42).fill_array(StochasticRound::to_bf16(&weights), &mut rounded)?;
/// let mean = rounded.iter().map(|x| x.to_f64()).sum::<f64>() / 10_000.0;
/// assert!((mean - 1.001).abs() < 1e-4);
/// # Ok::<(), isorand::Error>(())
/// ```
///
/// What a `T` holds stays as it is. A value past the greatest finite `T` is rounded to the nearest, as a cast rounds it.
#[derive(Clone, Debug)]
pub struct StochasticRound<'a, T> {
    x: RawView<'a>,
    format: Format,
    value: PhantomData<T>,
}

macro_rules! formats {
    ($($T:ty: $($(#[$doc:meta])* $name:ident $format:ident),+;)*) => {$(
        impl<'a> StochasticRound<'a, $T> {$(
            $(#[$doc])*
            pub fn $name<F: Ieee>(x: impl Into<View<'a, F>>) -> Self {
                Self { x: x.into().0, format: Format::$format, value: PhantomData }
            }
        )+}
    )*};
}

formats! {
    bf16:
        /// `x`, rounded to `bf16`s.
        to_bf16 BF16;
    f16:
        /// `x`, rounded to `f16`s.
        to_f16 F16;
    f32:
        /// `x`, rounded to `f32`s.
        to_f32 F32;
    u8:
        /// `x`, rounded to the bits of 8-bit floats with 4 bits of exponent. They have no infinity, so a NaN stands for that.
        to_e4m3fn E4M3FN,
        /// `x`, rounded to the bits of 8-bit floats with 5 bits of exponent.
        to_e5m2 E5M2;
}

impl<T: Element> Sample for StochasticRound<'_, T> {
    type Value = T;

    fn shape(&self) -> Vec<u64> {
        self.x.shape.clone()
    }

    fn write<G: Generator>(
        &self,
        key: Key,
        start: u64,
        part: &Part,
        out: ViewMut<T>,
    ) -> Result<()> {
        // SAFETY: a `ViewMut` is borrowed mutably, its elements all differ, and each constructor pairs `T` with a format of its size.
        unsafe { round(AnyKey::on::<G>(key), (&self.x, self.format), start, part, out.0) }
    }
}

/// Fills `out` with `part` of the array that starts at position `start` of `key`: the floats `x`, rounded to `format`.
///
/// # Safety
///
/// `out` is borrowed mutably, its elements all differ, and they have the size of the format.
///
/// # Errors
///
/// Those of [`Sample::write`].
///
/// # Panics
///
/// Unless the format is a narrow one, and the elements of `x` have 4 or 8 bytes.
#[inline]
pub unsafe fn round(
    key: AnyKey,
    (x, format): (&RawView, Format),
    start: u64,
    part: &Part,
    out: RawView,
) -> Result<()> {
    macro_rules! all {
        ($($W:ty: $N:literal $T:ty),*) => { [$((Rounder::<$W, $T, $N>::RULE, on_cpu::<$W, $T, $N> as unsafe fn(_, _, _))),*] };
    }
    let all = match x.size {
        4 => const { all!(u32: 0 u16, u32: 1 u16, u32: 2 u32, u32: 3 u8, u32: 4 u8) },
        _ => const { all!(u64: 0 u16, u64: 1 u16, u64: 2 u32, u64: 3 u8, u64: 4 u8) },
    };
    let (rule, on_cpu) =
        all[Format::NARROW.iter().position(|&own| own == format).expect("it is narrow")];
    assert!(matches!(x.size, 4 | 8));
    require_broadcast("x", &x.shape, &part.shape())?;
    let (out, walk, reach) = plan(start, u64::MAX, part, out)?;
    let gpu = match (out.computer()?, x.location) {
        (Computer::Gpu(gpu), _) => gpu,
        (Computer::Cpu(_), Location::Gpu(..)) => return Err(GpuError::HostAndDevice.into()),
        (Computer::Cpu(cpu), _) => {
            let mut value = 0;
            // SAFETY: the walk is through the output, `x` and any offsets, which are all in host memory.
            unsafe { on_cpu(cpu, key, x.in_memory(&mut value).join(walk, X).merged()) };
            return Ok(());
        }
    };
    let mut room = None;
    let x = x.reachable(gpu, &mut room)?;
    let size = if let Location::Value = x.location { 0 } else { x.size as u32 };
    let (words, sizes) = ([key.key.seed, key.key.stream], [out.size as u32; 2]);
    let work = Work {
        key: words,
        group: PER_GROUP as u32,
        sizes,
        argument_sizes: [size, 0, 0, 0],
        ..Work::default()
    };
    let roles = vec![("generator", Routine::generator(key.generator.name()))];
    let kernel = Linked { kernel: "round".into(), roles, words: ParameterBytes::NONE, work };
    let inputs = Vec::from_iter(x.owners().into_iter().chain(reach.owner()));
    // SAFETY: the walk is through the output and those inputs, and the rule is the kernel's last parameter.
    unsafe {
        out.write_on(gpu, &x.join(walk, X).merged(), &inputs, &|walk| {
            kernel.launch_groups(gpu, walk, &[Argument::new(&rule)])
        })
    }
}

/// # Safety
///
/// The output of `walk` is `T`s that may be written, its first argument is `W`s, and both are in host memory with any offsets.
#[inline(never)]
unsafe fn on_cpu<W: Bits, T: Element, const N: usize>(cpu: Cpu, key: AnyKey, walk: Walk) {
    let (rule, block_len) = (&Rounder::<W, T, N>::RULE, PER_GROUP * key.generator.groups());
    let stream = Native::new(key.key, PlaneWords(rule.plane));
    // SAFETY: the caller keeps any offsets in host memory.
    let (noise, tiling) =
        (Erased::native(&stream, key.generator), unsafe { Tiling::new(walk, block_len) });
    tiling.in_pieces(&|cells| {
        let (mut list, mut words, mut copies, mut room) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        tiling.for_each(cells, &mut |tile| {
            // SAFETY: those are `W`s that are borrowed.
            let (blocks, x) =
                (tile.blocks(&mut list, false), unsafe { tile.read::<W>(X, &mut copies) });
            words.resize(tile.len() / 2, 0u32);
            noise.batches(cpu, blocks, &mut words);
            if cfg!(target_endian = "big") {
                words.iter_mut().for_each(|word| *word = word.rotate_left(16));
            }
            // SAFETY: any bits are a valid `u16`.
            let digits = unsafe { words.align_to::<u16>() }.1;
            let mut compute = |out: &mut [T]| {
                if !cpu.dispatch(Rounder::<W, T, N>(x, digits, out)) {
                    return;
                }
                for i in (0..out.len())
                    .filter(|&i| rule.first_try(x[i], W::constant(digits[i].into())).1)
                {
                    let number =
                        blocks.at(i / block_len).wrapping_mul(key.generator.groups() as u64)
                            + (i % block_len / PER_GROUP) as u64;
                    out[i] = T::from_pattern(settle(
                        rule,
                        x[i].to_pattern(),
                        (key, number),
                        &digits[..=i],
                    ));
                }
            };
            // SAFETY: the output may be written, and no other piece has these elements.
            unsafe { tile.write((cpu, size_of::<T>() as u64), &mut room, &mut compute) };
        });
    });
}

/// What `x` is rounded to in the group of this `number`, where its first digits are the last of a tile's `digits`.
#[inline(never)]
fn settle(rule: &Rounding, x: u64, (key, number): (AnyKey, u64), digits: &[u16]) -> u64 {
    let (slot, first) = ((digits.len() - 1) % PER_GROUP, u32::from(digits[digits.len() - 1]));
    // Only its own slot of the first group is read, so every slot may have its digits.
    rule.round(
        x,
        slot as u32,
        [first * 0x1_0001; 4],
        &source::<Either, Scalar>(key, Index::splat(number)),
    )
}

/// The bits of an `f32` or an `f64`.
trait Bits: Element + Word<Mask = bool> {}

impl Bits for u32 {}
impl Bits for u64 {}

/// Rounds some `W`s to the narrow format number `N` by their first digits, and tells whether any is yet to be settled.
struct Rounder<'a, W, T, const N: usize>(&'a [W], &'a [u16], &'a mut [T]);

impl<W, T, const N: usize> Rounder<'_, W, T, N> {
    const RULE: Rounding = Rounding::new(
        if size_of::<W>() == 4 { Format::F32 } else { Format::F64 },
        Format::NARROW[N],
    );
}

impl<W: Bits, T: Element, const N: usize> Vectorized for Rounder<'_, W, T, N> {
    type Output = bool;

    #[inline(always)]
    fn run<L: Lanes>(self) -> bool {
        let mut any = false;
        // The rule is a constant, and this loop has no branch, so the compiler can run it on this width's vectors.
        for ((to, &x), &first) in self.2.iter_mut().zip(self.0).zip(self.1) {
            let (rounded, is_unsettled) = Self::RULE.first_try(x, W::constant(first.into()));
            (*to, any) = (T::from_pattern(rounded.to_pattern()), any | is_unsettled);
        }
        any
    }
}
