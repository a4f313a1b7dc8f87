//! The draws and the checks of a [`Sampler`] on the CPU. Wherever they can, they use the code that fills arrays.

use isorand_core::internal::AnyKey;
use isorand_core::internal::each::{self, MAX_ARGUMENTS, Parametric, Value};
use isorand_core::lanes::{Lanes, Vector};
use isorand_core::stream::Index;

use crate::array::keyed::{Keyed, Prepared};
use crate::array::output::by_size;
use crate::array::sampler::Sampler;
use crate::array::view::RawView;
use crate::array::{Part, View, ViewMut};
use crate::cpu::Vectorized;
use crate::gpu::parts::ParameterBytes;
use crate::uops::call::Call;
use crate::uops::frame::CHUNK;
use crate::{DType, Device, Element, Key, ParameterError, Philox4x32, Result};

/// The operands of a draw before its arguments: the seed, the stream, the position and the constructor's call.
pub const HEAD: [DType; 4] = [DType::U64, DType::U64, DType::U64, DType::Bool];

/// The arguments of one call of a draw.
pub enum Arguments {
    /// All lanes have these, which are good.
    Common([u64; MAX_ARGUMENTS]),
    /// Each lane has its own. A sampler may assume good ones, so a lane whose own were refused borrows those of `spare`.
    Each { are_good: Vec<bool>, spare: usize },
}

impl Arguments {
    /// The operands of `call`, unless all were refused.
    #[inline]
    pub fn of(call: &Call) -> Option<Self> {
        if let Some(common) = call.common(HEAD.len() - 1) {
            return (common[0] != 0).then(|| Self::Common(padded(common.into_iter().skip(1))));
        }
        let mut are_good = call.column::<bool>(HEAD.len() - 1);
        are_good.truncate(call.len());
        are_good.iter().position(|&good| good).map(|spare| Self::Each { are_good, spare })
    }

    /// Good values of the first `count` arguments for each lane, padded to whole tiles.
    fn columns<T: Element>(&self, call: &Call, count: usize) -> Vec<Vec<T>> {
        let column = |k: usize| match self {
            Self::Common(all) => vec![T::from_pattern(all[k]); CHUNK],
            Self::Each { are_good, spare } => {
                let mut column = call.column::<T>(HEAD.len() + k);
                let spare = column[*spare];
                column
                    .iter_mut()
                    .zip(are_good)
                    .for_each(|(x, &good)| *x = if good { *x } else { spare });
                column[are_good.len()..].fill(spare);
                column
            }
        };
        (0..count).map(column).collect()
    }
}

#[inline(always)]
pub fn padded<T: Element>(mut patterns: impl Iterator<Item = u64>) -> [T; MAX_ARGUMENTS] {
    [(); _].map(|()| T::from_pattern(patterns.next().unwrap_or(0)))
}

/// Whether `sampler` takes the arguments that have these `patterns`.
pub fn make(sampler: &Sampler, patterns: impl Iterator<Item = u64>) -> Result<(), ParameterError> {
    (sampler.form.make)(padded(patterns), &mut { ParameterBytes::UNSET })
}

fn views<T: Element>(columns: &[Vec<T>], len: usize) -> Vec<RawView<'_>> {
    columns.iter().map(|column| View::from(&column[..len]).0).collect()
}

/// Sets each lane to whether `sampler` takes its arguments.
#[inline]
pub fn check(sampler: &'static Sampler, mut call: Call) {
    let (len, count) = (call.len(), call.operands.len());
    let is_made = |lane| make(sampler, call.lane(lane, 0..count)).is_ok();
    let are_all_good = match call.common(0) {
        Some(_) => Some(is_made(0)),
        None => by_size!(sampler.dtypes()[0].size(), T => {
            let columns = Vec::from_iter((0..count).map(|k| call.column::<T>(k)));
            sampler.check(views(&columns, len)).is_ok().then_some(true)
        }),
    };
    match are_all_good {
        Some(verdict) => call.registers.splat(call.results[0], verdict.into()),
        None => {
            let are_good = Vec::from_iter((0..len).map(is_made));
            call.set(0, 0, &are_good);
        }
    }
}

/// Draws by a fill if one key meets consecutive positions, and otherwise by `gather`. A refused lane gets 0.
#[inline]
pub fn draw(
    sampler: &'static Sampler,
    mut call: Call,
    arguments: &Arguments,
    gather: &dyn Fn(&mut Call, &Arguments),
) {
    let filled = call.as_fill().map(|(key, start)| {
        by_size!(sampler.dtype().size(), T => fill::<T>(sampler, &mut call, arguments, key, Positions::From(start)))
    });
    if !matches!(filled, Some(Ok(()))) {
        gather(&mut call, arguments);
    }
    if let Arguments::Each { are_good, .. } = arguments
        && !are_good.iter().fold(true, |all, good| all & good)
    {
        (0..are_good.len())
            .filter(|&lane| !are_good[lane])
            .for_each(|lane| call.clear(lane..lane + 1));
    }
}

enum Positions<'a> {
    From(u64),
    Each(&'a [u64]),
}

/// Draws at `positions` of one key. `T` is the unsigned integer of the size of a value. It fails at the end of the
/// stream, and then leaves the registers as they were.
fn fill<T: Element>(
    sampler: &'static Sampler,
    call: &mut Call,
    arguments: &Arguments,
    key: Key,
    positions: Positions,
) -> Result<()> {
    let (cpu, len, key) = (call.cpu, call.len(), AnyKey::on::<Philox4x32>(key));
    if let (&Arguments::Common(all), &Positions::From(start)) = (arguments, &positions)
        && let Some(lanes) = call.registers.values::<T>(call.results[0])
    {
        sampler.stream(key, all)?.erased().fill_wrapping(cpu, start, lanes);
        return Ok(());
    }
    let (device, values) = (Device::Cpu(cpu), &mut [T::default(); CHUNK][..len]);
    let place = || match positions {
        Positions::From(start) => Part::whole(&[len as u64]).map(|part| (start, part)),
        Positions::Each(all) => Part::whole(&[u64::MAX])?.at(0, [all]).map(|part| (0, part)),
    };
    match (arguments, &positions) {
        (&Arguments::Common(all), &Positions::From(start)) => {
            sampler.stream(key, all)?.erased().fill_wrapping(cpu, start, values);
        }
        (&Arguments::Common(all), _) => {
            let out = ViewMut::from(&mut *values).on(&device);
            sampler.stream(key, all)?.erased().fill_part(&place()?.1, out)?;
        }
        _ => by_size!(sampler.dtypes()[0].size(), A => {
            let (columns, (start, part)) = (arguments.columns::<A>(call, sampler.names().len()), place()?);
            let out = ViewMut::from(&mut *values).on(&device);
            sampler.fill((key, views(&columns, len)), (start, &part), out)?;
        }),
    }
    call.finish(values);
    Ok(())
}

/// Draws at each lane's own key and position, with no code of its own for vectors. So where keys differ between
/// lanes, it makes one value at a time.
#[inline]
pub fn gather_any(of: Keyed, call: &mut Call, arguments: &Arguments) {
    let (sampler, len) = (of.sampler, call.len());
    let [seeds, streams, positions] = [0, 1, 2].map(|i| call.column::<u64>(i));
    let key = |lane: usize| Key { seed: seeds[lane], stream: streams[lane] };
    if (1..len).all(|lane| key(lane) == key(0)) {
        let positions = Positions::Each(&positions[..len]);
        if by_size!(sampler.dtype().size(), T => fill::<T>(sampler, call, arguments, key(0), positions)).is_ok() {
            return;
        }
    }
    let columns = arguments.columns::<u64>(call, sampler.names().len());
    let (mut made, mut last, mut group) = (Prepared::NONE, None, [0; 4]);
    for (lane, &position) in positions[..len].iter().enumerate() {
        let own = padded(columns.iter().map(|column| column[lane]));
        if last.replace(own) != Some(own) {
            made.make(of, own).expect("these arguments have been checked");
        }
        made.group(key(lane), position, &mut group);
        call.set(0, lane, &[group[position as usize % of.group_len()] & sampler.dtype().mask()]);
    }
}

/// Draws at each lane's own key and position, on vectors.
pub fn gather<P: Parametric>(call: &mut Call, arguments: &Arguments) {
    let columns = arguments.columns(call, P::NAMES.len());
    let mut values = vec![Value::<P>::default(); columns[0].len()];
    call.cpu.dispatch(Gather::<P>(call, &columns, &mut values));
    call.finish(&values);
}

struct Gather<'a, 'b, P: Parametric>(&'a mut Call<'b>, &'a [Vec<P::Argument>], &'a mut [Value<P>]);

impl<P: Parametric> Vectorized for Gather<'_, '_, P> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self(call, columns, out) = self;
        for first in (0..call.len()).step_by(L::COUNT) {
            let ((keys, position), mut arguments) = (call.draws::<L>(first), [Vector::zero(); _]);
            for (argument, column) in arguments.iter_mut().zip(columns) {
                *argument = P::Argument::load::<L>(&column[first..]);
            }
            Value::<P>::store::<L>(
                each::gather::<P, L>(keys, Index::new(position), arguments),
                &mut out[first..],
            );
        }
    }
}
