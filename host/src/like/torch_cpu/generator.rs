//! The generator, its uniforms and its normals.

use isorand_core::like::torch_cpu::State;

use crate::checkpoint::{Checkpoint, CheckpointError};
use crate::cpu::{Cpu, Vectorized};
use crate::lanes::Lanes;
use crate::{ParameterError, Real, Result};

/// `torch.Generator()`. A call is the size of its output, and one that fails draws nothing.
#[derive(Clone, Debug)]
pub struct CpuGenerator {
    pub(super) state: State,
    cpu: Option<Cpu>,
}

impl CpuGenerator {
    /// The generator of `seed`, of which PyTorch uses only the low 32 bits.
    pub fn manual_seed(seed: u64) -> Self {
        Self { state: State::manual_seed(seed), cpu: None }
    }

    /// The generator whose `get_state()`, or `torch.get_rng_state()`, is `bytes`.
    ///
    /// # Errors
    ///
    /// Unless they are such a state.
    pub fn from_rng_state(bytes: &[u8]) -> Result<Self, ParameterError> {
        Ok(Self { state: State::from_rng_state(bytes)?, cpu: None })
    }

    /// The same, at this vector width and not the widest. No value depends on it.
    #[must_use]
    pub fn with_cpu(self, cpu: Cpu) -> Self {
        Self { cpu: Some(cpu), ..self }
    }

    /// `torch.rand`.
    ///
    /// # Errors
    ///
    /// As [`Cpu::new`].
    pub fn rand<T: Real>(&mut self, out: &mut [T]) -> Result<()> {
        self.uniform_(0.0, 1.0, out)
    }

    /// `torch.randn`. The length picks the method, so a short call is no prefix of a long one.
    ///
    /// # Errors
    ///
    /// As [`Cpu::new`].
    pub fn randn<T: Real>(&mut self, out: &mut [T]) -> Result<()> {
        self.normal_(0.0, 1.0, out)
    }

    /// `out.uniform_(low, high)`. A value that would be `high` is `low`.
    ///
    /// # Errors
    ///
    /// If `low` is above `high`, or a bound or the width passes `T`'s range.
    #[inline(never)]
    pub fn uniform_<T: Real>(&mut self, low: f64, high: f64, out: &mut [T]) -> Result<()> {
        self.run(Method::Uniform { low, high }, out)
    }

    /// `out.normal_(mean, std)`.
    ///
    /// # Errors
    ///
    /// If a parameter is not finite, or `std` is negative.
    #[inline(never)]
    pub fn normal_<T: Real>(&mut self, mean: f64, std: f64, out: &mut [T]) -> Result<()> {
        self.run(Method::Normal { mean, std }, out)
    }

    /// `torch.randint(low, high)`. Nothing is rejected, so there is modulo bias.
    ///
    /// # Errors
    ///
    /// Unless `low` is below `high`.
    pub fn randint(&mut self, low: i64, high: i64, out: &mut [i64]) -> Result<()> {
        Ok(self.state.randint(low, high, out)?)
    }

    /// `torch.randperm(n)`.
    ///
    /// # Errors
    ///
    /// If it does not fit in memory.
    pub fn randperm(&mut self, n: usize) -> Result<Vec<i64>> {
        let mut order = crate::memory::allocate(n, || 0)?;
        self.state.randperm(&mut order);
        Ok(order)
    }

    #[inline]
    pub(super) fn cpu(&self) -> Result<Cpu> {
        self.cpu.map_or_else(Cpu::new, Ok)
    }

    fn run<T: Real>(&mut self, method: Method, out: &mut [T]) -> Result<()> {
        Ok(self.cpu()?.run(Call { state: &mut self.state, method, out })?)
    }
}

enum Method {
    Uniform { low: f64, high: f64 },
    Normal { mean: f64, std: f64 },
}

struct Call<'a, T> {
    state: &'a mut State,
    method: Method,
    out: &'a mut [T],
}

impl<T: Real> Vectorized for Call<'_, T> {
    type Output = Result<(), ParameterError>;

    #[inline(always)]
    fn run<L: Lanes>(self) -> Self::Output {
        match self.method {
            Method::Uniform { low, high } => self.state.uniform::<T, L>(low, high, self.out),
            Method::Normal { mean, std } => self.state.normal::<T, L>(mean, std, self.out),
        }
    }
}

impl PartialEq for CpuGenerator {
    fn eq(&self, other: &Self) -> bool {
        self.state == other.state
    }
}

impl Checkpoint for CpuGenerator {
    type Bytes = <State as Checkpoint>::Bytes;

    fn save(&self) -> Self::Bytes {
        self.state.save()
    }

    fn restore(bytes: &[u8]) -> Result<Self, CheckpointError> {
        Ok(Self { state: State::restore(bytes)?, cpu: None })
    }
}
