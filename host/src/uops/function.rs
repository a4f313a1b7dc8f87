//! A function of the core as a node: vector code on the CPU, and a `.func` on the GPU.

use std::fmt::{self, Debug};
use std::hash::{Hash, Hasher};
#[cfg(feature = "cuda")]
use std::mem::MaybeUninit;
use std::sync::Arc;

use isorand_core::alu::Machine;
use isorand_core::alu::functions::{self, Draw};
use isorand_core::lanes::Lanes;
use isorand_core::native::Native;

use super::cpu::Frame;
use crate::cpu::{Cpu, Vectorized};
use crate::{DType, Distribution, Philox4x32};

/// A function of the core that `ptx/functions.ptx` has too.
pub trait Linked: functions::Function + Debug + Send + Sync + 'static {
    /// Its name there.
    const SYMBOL: &str;
}

/// A random draw or a step of a generator, which [`fused`](crate::fused) puts in its programs.
#[derive(Clone)]
pub struct Function(Arc<dyn Callee>);

/// A [`Linked`] behind a pointer, so that only the functions that a crate uses are compiled.
trait Callee: Debug + Send + Sync {
    fn signature(&self) -> (&'static str, usize, &'static [DType]);
    fn run(&self, cpu: Cpu, frame: Frame);
    fn size(&self) -> usize;
    #[cfg(feature = "cuda")]
    fn words(&self) -> Vec<MaybeUninit<u64>>;
}

/// A function, and a faster way for operands that allow it.
struct WithShortcut<F>(F, fn(&F, Cpu, &mut Frame) -> bool);

impl Function {
    pub(crate) fn new<F: Linked>(function: F) -> Self {
        Self(Arc::new(WithShortcut(function, |_, _, _| false)))
    }

    /// A draw, which takes whole blocks where one key meets consecutive positions.
    pub(crate) fn draw<D: Distribution + Sync>(distribution: D) -> Self
    where
        Draw<D>: Linked,
    {
        Self(Arc::new(WithShortcut(Draw(distribution), |&Draw(distribution), cpu, frame| {
            frame.fill(cpu, |key| Native::<Philox4x32, D>::new(key, distribution))
        })))
    }

    pub(super) fn symbol(&self) -> &'static str {
        self.0.signature().0
    }

    pub(super) fn arity(&self) -> usize {
        self.0.signature().1
    }

    pub(super) fn results(&self) -> &'static [DType] {
        self.0.signature().2
    }

    pub(super) fn run(&self, cpu: Cpu, frame: Frame) {
        self.0.run(cpu, frame);
    }

    /// The number of 64-bit words that its parameters fill.
    pub(super) fn word_count(&self) -> usize {
        self.0.size().div_ceil(8)
    }

    /// Its parameters, as the GPU reads them.
    #[cfg(feature = "cuda")]
    pub(crate) fn words(&self) -> Vec<MaybeUninit<u64>> {
        self.0.words()
    }
}

impl<F: Linked> Callee for WithShortcut<F> {
    fn signature(&self) -> (&'static str, usize, &'static [DType]) {
        (F::SYMBOL, F::ARITY, F::RESULTS)
    }

    fn run(&self, cpu: Cpu, mut frame: Frame) {
        if !self.1(&self.0, cpu, &mut frame) {
            cpu.run(Call(self.0, frame));
        }
    }

    fn size(&self) -> usize {
        size_of::<F>()
    }

    #[cfg(feature = "cuda")]
    fn words(&self) -> Vec<MaybeUninit<u64>> {
        crate::gpu::words_of(self.0)
    }
}

struct Call<'a, F>(F, Frame<'a>);

impl<F: Linked> Vectorized for Call<'_, F> {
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

impl<F: Debug> Debug for WithShortcut<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {:?}", self.symbol(), self.0)
    }
}

/// The debug form has every parameter to the last bit, and tells the zeros apart.
impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        format!("{self:?}") == format!("{other:?}")
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        format!("{self:?}").hash(state);
    }
}
