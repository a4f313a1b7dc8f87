//! The draws of single values, as functions. `samplers.rs` runs those that are known only by their [`Sampler`].

use std::sync::Arc;

use isorand_core::internal::Machine;
use isorand_core::internal::each::{MAX_ARGUMENTS, Parametric};
use isorand_core::internal::functions::{BuiltIn, Head, draw};
use isorand_core::internal::kernel::Entry;
use isorand_core::lanes::{Lanes, MAX_LANES, Vector};
use isorand_core::native::Native;
use isorand_core::stream::Index;

use super::samplers::{self, Arguments, HEAD, padded};
use super::{Function, Identity, Linkage};
use crate::array::keyed::{Keyed, Prepared, words};
use crate::array::sampler::Sampler;
use crate::cpu::Vectorized;
use crate::distributions::Permutation;
use crate::gpu::embedded::Embedded;
use crate::gpu::link::Routine;
use crate::uops::call::Call;
use crate::uops::frame::{CHUNK, Frame};
use crate::{DType, Distribution, Element, Key, ParameterError, Philox4x32, Stream};

impl Function {
    /// (seed, stream, position) to the value of `distribution`.
    pub(crate) fn draw<D: BuiltIn>(distribution: D) -> Self {
        let (module, entry) = const {
            let entry = D::KERNEL.expect("it is built in").entry();
            (Embedded::named(entry.module), entry)
        };
        let (head, table) = distribution.split();
        let (mut identity, routine) = sampler(module, entry, (D::Value::DTYPE, D::PER_GROUP), None);
        identity.words = words(&head);
        identity.table = distribution.table_place().map(|_| Arc::from(table));
        let table = identity.table.clone().unwrap_or_default();
        Self::of(identity, routine, None, on_cpu(head, table))
    }

    /// The same for any distribution, from the bits of its arguments. The caller has set IEEE's defaults.
    #[inline]
    pub(crate) fn draw_any(
        of: Keyed,
        arguments: [u64; MAX_ARGUMENTS],
    ) -> Result<Self, ParameterError> {
        let (form, mut made) = (&of.sampler.form, Prepared::NONE);
        made.make(of, arguments)?;
        let (identity, routine) =
            sampler(form.module, form.sampler, (form.value, form.group), None);
        Ok(Self::of(Identity { words: made.words(), ..identity }, routine, None, move |call| {
            let gather = &|call: &mut Call, all: &Arguments| samplers::gather_any(of, call, all);
            samplers::draw(of.sampler, call, &Arguments::Common(arguments), gather);
        }))
    }

    /// The draw of `P` whose arguments are operands.
    pub(crate) fn given<P: Parametric<Made: Sync>>() -> Self {
        Self::with_operands(const { &Sampler::of::<P, P>() }, samplers::gather::<P>)
    }

    /// The same for any distribution.
    #[inline]
    pub(crate) fn given_any(of: Keyed) -> Self {
        Self::with_operands(of.sampler, move |call, all| samplers::gather_any(of, call, all))
    }

    fn with_operands(
        of: &'static Sampler,
        gather: impl Fn(&mut Call, &Arguments) + Send + Sync + 'static,
    ) -> Self {
        let form = &of.form;
        let make = Self::of(
            constructor(form.dtypes),
            Routine { module: form.module, symbol: format!("{}_{}", form.constructor, form.value) },
            Some(Box::new(|operands| {
                Some(samplers::make(of, operands.iter().copied()).err()?.into())
            })),
            move |call| samplers::check(of, call),
        );
        let (identity, routine) =
            sampler(form.module, form.sampler, (form.value, form.group), Some(make));
        Self::of(identity, routine, None, move |mut call| match Arguments::of(&call) {
            Some(arguments) => samplers::draw(of, call, &arguments, &gather),
            None => call.clear(0..call.len()),
        })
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

/// The draw whose routine is `entry` of `module`, and gives a `group` of values of `dtype`.
#[inline]
fn sampler(
    module: &'static Embedded,
    Entry { dtype: packed, .. }: Entry,
    (dtype, group): (DType, usize),
    constructor: Option<Function>,
) -> (Identity, Routine) {
    let identity = Identity {
        name: module.name,
        operands: constructor
            .as_ref()
            .map_or(HEAD[..3].into(), |make| [&HEAD, make.operands()].concat()),
        results: vec![dtype],
        linkage: Linkage::Sampler { group, packed, constructor },
        ..Identity::default()
    };
    (identity, Routine { module, symbol: format!("{}_{packed}", module.name) })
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
