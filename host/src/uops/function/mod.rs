//! A function of the core as a node: vector code on the CPU, and a routine on the GPU.

mod lists;
mod samplers;
mod scalars;
pub(crate) mod sobol;

use std::fmt::{self, Debug};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use isorand_core::internal::{Machine, functions};
use isorand_core::lanes::Lanes;

use super::call::Call;
use super::frame::Frame;
use crate::cpu::Vectorized;
use crate::gpu::embedded::Embedded;
use crate::gpu::link::Routine;
use crate::{DType, Error};

/// A random draw, a part of one or a step of a generator, which [`fused`](crate::fused) puts in its programs.
///
/// Two are equal if they are the same function, and their parameters have the same bits.
#[derive(Clone)]
pub struct Function(Arc<Parts>);

struct Parts {
    identity: Identity,
    routine: Routine,
    /// Behind a pointer, so that only the functions that a crate uses are compiled.
    on_cpu: Box<dyn Fn(Call) + Send + Sync>,
    refusal: Option<Refusal>,
}

/// For a check of parameters, why it refuses these operands.
type Refusal = Box<dyn Fn(&[u64]) -> Option<Error> + Send + Sync>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Identity {
    name: &'static str,
    operands: Vec<DType>,
    results: Vec<DType>,
    linkage: Linkage,
    /// Its parameters, as a GPU reads them.
    words: Vec<u64>,
    /// What else it reads. A GPU finds the address and the length after the words.
    table: Option<Arc<[u64]>>,
}

/// How a rendered program calls a function's routine.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) enum Linkage {
    /// Operands and results go as they are.
    #[default]
    Plain,
    /// It checks the arguments of a distribution, and leaves its words for a sampler.
    Constructor,
    /// It gives the `group` values around a position, each as a `packed`. If it has a `constructor`, operand 3 is the
    /// call of that, and the rest are the same arguments.
    Sampler { group: usize, packed: DType, constructor: Option<Function> },
    /// It checks a list of `len` components, and its further results are their row of a table.
    SetUp { len: usize, scratch: usize },
    /// It gives the components of a vector, and needs room for `slots`. Its two rows have these `widths`, of `entry`s.
    /// They are its table or else its operands from 4 on. Operand 3 is then the call of `set_up`, which makes the last.
    Vector { len: usize, slots: usize, widths: [usize; 2], entry: DType, set_up: Option<Function> },
}

impl Function {
    /// One of the library.
    pub(crate) fn new<F: functions::Function + Send + Sync + 'static>(function: F) -> Self {
        let (operands, results) = (vec![DType::U64; F::ARITY], F::RESULTS.into());
        let routine = library(format!("{}_{}", F::NAME, F::RESULTS[0].unsigned()));
        let identity = Identity { name: F::NAME, operands, results, ..Identity::default() };
        Self::of(identity, routine, None, move |mut call| {
            call.cpu.dispatch(Apply(function, call.frame()))
        })
    }

    fn of(
        identity: Identity,
        routine: Routine,
        refusal: Option<Refusal>,
        on_cpu: impl Fn(Call) + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(Parts { identity, routine, on_cpu: Box::new(on_cpu), refusal }))
    }

    /// Its name in listings.
    pub(crate) fn name(&self) -> &'static str {
        self.0.identity.name
    }

    pub(super) fn routine(&self) -> &Routine {
        &self.0.routine
    }

    pub(super) fn linkage(&self) -> &Linkage {
        &self.0.identity.linkage
    }

    pub(super) fn operands(&self) -> &[DType] {
        &self.0.identity.operands
    }

    pub(crate) fn results(&self) -> &[DType] {
        &self.0.identity.results
    }

    /// The function that its operand 3 must be a call of, if any.
    pub(crate) fn constructor(&self) -> Option<&Self> {
        match self.linkage() {
            Linkage::Sampler { constructor, .. } | Linkage::Vector { set_up: constructor, .. } => {
                constructor.as_ref()
            }
            _ => None,
        }
    }

    /// Its parameters, as a GPU reads them.
    pub(super) fn words(&self) -> &[u64] {
        &self.0.identity.words
    }

    pub(super) fn table(&self) -> Option<&[u64]> {
        self.0.identity.table.as_deref()
    }

    /// If it checks parameters, why it refuses `operands`.
    #[inline]
    pub(super) fn refusal(&self, operands: &[u64]) -> Option<Error> {
        crate::math::with_ieee_defaults(|| self.0.refusal.as_ref()?(operands))
    }

    /// Applies it to every item of `call`. The caller has set IEEE's defaults.
    #[inline]
    pub(super) fn run(&self, call: Call) {
        (self.0.on_cpu)(call);
    }
}

/// A routine of the library that every program may call.
#[inline]
pub(super) fn library(symbol: String) -> Routine {
    Routine { module: const { Embedded::named("functions") }, symbol }
}

struct Apply<'a, F>(F, Frame<'a>);

impl<F: functions::Function> Vectorized for Apply<'_, F> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self(function, frame) = self;
        Machine::<L>::each(
            frame,
            #[inline(always)]
            move |frame| function.apply::<L>(frame),
        );
    }
}

impl Debug for Function {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:x?}", self.routine().full_name(), self.words())
    }
}

impl PartialEq for Function {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0.identity == other.0.identity
            && self.routine().full_name() == other.routine().full_name()
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.routine().module.name, &self.routine().symbol, self.words()).hash(state);
    }
}
