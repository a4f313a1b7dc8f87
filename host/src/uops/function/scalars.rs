//! The draws of single values.

use std::marker::PhantomData;
use std::sync::Arc;

use isorand_core::internal::Machine;
use isorand_core::internal::each::{self, MAX_ARGUMENTS, Parametric, Value};
use isorand_core::internal::functions::{BuiltIn, Head, draw};
use isorand_core::internal::kernel::{Entry, Plain};
use isorand_core::lanes::{Lanes, MAX_LANES, Vector};
use isorand_core::native::Native;
use isorand_core::stream::Index;

use super::{Function, Identity, Linkage};
use crate::array::{Each, Part, Sample};
use crate::cpu::Vectorized;
use crate::distributions::Permutation;
use crate::gpu::embedded::Embedded;
use crate::gpu::link::Routine;
use crate::uops::call::Call;
use crate::uops::frame::{CHUNK, Frame};
use crate::{DType, Device, Distribution, Element, Key, Philox4x32, Stream};

/// The operands of a draw before its arguments: the seed, the stream, the position and the constructor's call.
const HEAD: [DType; 4] = [DType::U64, DType::U64, DType::U64, DType::Bool];

impl Function {
    /// (seed, stream, position) to the value of `distribution`.
    pub(crate) fn draw<D: BuiltIn>(distribution: D) -> Self {
        let ((head, table), (mut identity, routine)) = (distribution.split(), sampler::<D>(None));
        let mut bytes = vec![[0; 8]; size_of::<D::Head>().div_ceil(8)];
        head.write(bytes.as_flattened_mut());
        identity.words = bytes.into_iter().map(u64::from_le_bytes).collect();
        identity.table = distribution.table_place().map(|_| Arc::from(table));
        let table = identity.table.clone().unwrap_or_default();
        Self::of(identity, routine, None, on_cpu(head, table))
    }

    /// The draw of `P` whose arguments are operands, of these dtypes.
    pub(crate) fn given<P: Parametric<Made: Sync>>(arguments: &[DType]) -> Self {
        let (module, dtype) = (const { Embedded::named(P::NAME) }, Value::<P>::DTYPE);
        let constructor = Self::of(
            constructor(arguments),
            Routine { module, symbol: format!("{}_{dtype}", P::ROUTINE) },
            Some(|operands| P::make(padded(operands.iter().copied())).err().map(Into::into)),
            |call| call.cpu.dispatch(Check::<P>(call, PhantomData)),
        );
        let (identity, routine) = sampler::<P::Made>(Some(constructor));
        Self::of(identity, routine, None, draw_given::<P>)
    }

    /// The entry at a position of the permutation whose arguments are a seed, a stream, a position and a size.
    #[inline]
    pub(crate) fn permutation() -> Self {
        let routine = |symbol: &str| Routine {
            module: const { Embedded::named("permutation") },
            symbol: symbol.into(),
        };
        let make = Self::of(constructor(&[DType::U64; 4]), routine("make_u64"), None, |call| {
            call.registers.splat(call.results[0], 1);
        });
        let identity = Identity {
            name: "permutation",
            operands: [&HEAD, make.operands()].concat(),
            results: vec![DType::U64],
            linkage: Linkage::Sampler {
                group: Permutation::BLOCK_LEN,
                packed: DType::U64,
                constructor: Some(make),
            },
            ..Identity::default()
        };
        Self::of(identity, routine("entries_u64_block"), None, |call| {
            call.cpu.dispatch(Permute(call))
        })
    }
}

#[inline]
fn constructor(arguments: &[DType]) -> Identity {
    let (operands, results) = (arguments.into(), vec![DType::Bool]);
    Identity {
        name: "check",
        operands,
        results,
        linkage: Linkage::Constructor,
        ..Identity::default()
    }
}

fn sampler<D: Distribution>(constructor: Option<Function>) -> (Identity, Routine) {
    let (module, Entry { dtype: packed, .. }) = const {
        let entry = D::KERNEL.expect("it is built in").entry();
        (Embedded::named(entry.module), entry)
    };
    let identity = Identity {
        name: module.name,
        operands: constructor
            .as_ref()
            .map_or(HEAD[..3].into(), |make| [&HEAD, make.operands()].concat()),
        results: vec![D::Value::DTYPE],
        linkage: Linkage::Sampler { group: D::PER_GROUP, packed, constructor },
        ..Identity::default()
    };
    (identity, Routine { module, symbol: format!("{}_{packed}", module.name) })
}

#[inline(always)]
fn padded<T: Element>(mut patterns: impl Iterator<Item = u64>) -> [T; MAX_ARGUMENTS] {
    [(); _].map(|()| T::from_pattern(patterns.next().unwrap_or(0)))
}

fn on_cpu<H: Head>(head: H, table: Arc<[u64]>) -> impl Fn(Call) + Send + Sync {
    move |mut call| {
        let distribution = head.join(&table);
        if !fill(&mut call, distribution) {
            call.cpu.dispatch(Gather(distribution, call.frame()));
        }
    }
}

/// Does the draw by a fill, which is faster, if it is one.
fn fill<D: Distribution + Sync>(call: &mut Call, distribution: D) -> bool {
    let Some((key, start)) = call.as_fill() else { return false };
    let (cpu, stream) = (call.cpu, Native::<Philox4x32, D>::new(key, distribution));
    if let Some(lanes) = call.registers.values(call.results[0]) {
        cpu.fill_on_this_thread(&stream, start, lanes);
    } else {
        let values = &mut [D::Value::default(); CHUNK][..call.len()];
        cpu.fill_on_this_thread(&stream, start, values);
        call.finish(values);
    }
    true
}

fn draw_given<P: Parametric<Made: Sync>>(mut call: Call) {
    let (len, common) = (call.len(), call.common(HEAD.len()));
    if common
        .is_some_and(|all| P::make(padded(all.into_iter())).is_ok_and(|made| fill(&mut call, made)))
    {
        return;
    }
    let are_good = call.column::<bool>(3);
    let Some(good) = are_good[..len].iter().position(|&good| good) else {
        return call.clear(0..len);
    };
    // A sampler may assume good arguments, so the other lanes borrow some.
    let column = |k| {
        let mut column = call.column::<P::Argument>(HEAD.len() + k);
        let spare = column[good];
        column.iter_mut().zip(&are_good).for_each(|(x, &good)| *x = if good { *x } else { spare });
        column[len..].fill(spare);
        column
    };
    let columns: Vec<_> = (0..P::NAMES.len()).map(column).collect();
    let mut values = vec![Value::<P>::default(); columns[0].len()];
    let filled = call.as_fill().map(|(key, start)| {
        let (part, device) = (Part::whole(&[values.len() as u64])?, Device::Cpu(call.cpu));
        Each::<P>::of_columns(&columns).write::<Philox4x32>(
            key,
            start,
            &part,
            device.output(&mut values).into(),
        )
    });
    if !matches!(filled, Some(Ok(()))) {
        call.cpu.dispatch(GatherEach::<P>(&mut call, &columns, &mut values));
    }
    values
        .iter_mut()
        .zip(are_good)
        .for_each(|(x, good)| *x = if good { *x } else { Default::default() });
    call.finish(&values);
}

/// A draw at each lane's own key and position.
struct Gather<'a, D>(D, Frame<'a>);

impl<D: Distribution> Vectorized for Gather<'_, D> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self(distribution, frame) = self;
        Machine::<L>::each(
            frame,
            #[inline(always)]
            move |frame| draw::<D, L>(&distribution, frame),
        );
    }
}

/// The same, with each lane's own arguments.
struct GatherEach<'a, 'b, P: Parametric>(
    &'a mut Call<'b>,
    &'a [Vec<P::Argument>],
    &'a mut [Value<P>],
);

impl<P: Parametric> Vectorized for GatherEach<'_, '_, P> {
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

/// Whether `P` takes each lane's arguments.
struct Check<'a, P>(Call<'a>, PhantomData<P>);

impl<P: Parametric> Vectorized for Check<'_, P> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self(mut call, _) = self;
        if let Some(all) = call.common(0) {
            return call
                .registers
                .splat(call.results[0], is_made::<P>(padded(all.into_iter())).into());
        }
        let columns =
            [0, 1, 2, 3].map(|k| if k < P::NAMES.len() { call.column(k) } else { Vec::new() });
        let (len, mut are_good) = (call.len(), [false; CHUNK]);
        let [a, b, c, d] = [0, 1, 2, 3].map(|k| &columns[k.min(P::NAMES.len() - 1)][..len]);
        // This loop has no branch, so the compiler can run it on this width's vectors.
        for (i, is_good) in are_good[..len].iter_mut().enumerate() {
            *is_good = P::is_ordinary([a[i], b[i], c[i], d[i]]);
        }
        for (i, is_good) in are_good[..len].iter_mut().enumerate().filter(|(_, is_good)| !**is_good)
        {
            *is_good = is_made::<P>([a[i], b[i], c[i], d[i]]);
        }
        call.set(0, 0, &are_good);
    }
}

#[inline(never)]
fn is_made<P: Parametric>(arguments: [P::Argument; MAX_ARGUMENTS]) -> bool {
    P::make(arguments).is_ok()
}

struct Permute<'a>(Call<'a>);

impl Vectorized for Permute<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self(mut call) = self;
        let order = |call: &Call, lane| {
            let [seed, stream, position, size] =
                padded(call.lane(lane, HEAD.len()..HEAD.len() + 4));
            Permutation::new::<Philox4x32>(Key { seed, stream }, position, size)
        };
        // A vector can work on only one permutation.
        let common = call.common(HEAD.len()).map(|_| order(&call, 0));
        let (step, mut indices) =
            (if common.is_some() { L::COUNT } else { 1 }, call.column::<u64>(2));
        if let Some((_, start)) = call.as_fill() {
            indices.iter_mut().zip(0..).for_each(|(index, i)| *index = start.wrapping_add(i));
        }
        for first in (0..call.len()).step_by(step) {
            let index = if common.is_some() {
                Vector::load(&indices[first..])
            } else {
                Vector::splat(indices[first])
            };
            let entries: [u64; MAX_LANES] = common
                .unwrap_or_else(|| order(&call, first))
                .gather(Index::<L>::new(index))
                .to_array();
            call.set(0, first, &entries[..step]);
        }
    }
}
