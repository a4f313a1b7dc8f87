//! One function of a framework, and the ways in which it is called.

use std::fmt;

use bytemuck::cast_slice;
use isorand::cpu::Cpu;
use isorand::math::with_ieee_defaults;
use isorand::{DType, Device};

use super::state::State;
use crate::dtypes;
use crate::error::{Error, Result};
use crate::parameter::Parameter;
use crate::signature::{Arguments, Signature};
use crate::stream::AnyStream;

/// A function of a framework, with any arguments and in any of its dtypes.
pub struct Function {
    /// The framework, such as `torch-cpu`.
    pub framework: &'static str,
    /// Its name there, and then any others.
    pub names: &'static [&'static str],
    /// What it gives, in a few words.
    pub summary: &'static str,
    /// Its parameters.
    pub parameters: &'static [Parameter],
    /// The dtypes that it comes in. The first is the usual one.
    pub dtypes: &'static [DType],
    /// The number of its values, if that is fixed.
    pub len: Option<u64>,
    /// Whether a GPU can do its work.
    pub runs_on_gpu: bool,
    pub(super) access: Access,
    pub(super) body: Body,
    /// A second body that fills host memory without a stream. A fill uses it unless another device is asked for.
    pub(super) direct: Option<Body>,
}

/// How the values of one call can be reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Any part, on any device, from its [`stream`](Call::stream).
    Seeks,
    /// Any range, by a [`fill`](Call::fill) that first [skips](Context::skip) to it in little time.
    Skips,
    /// In turn. Two fills give the values of one, if they are cut as [`lengths`](crate::pieces::lengths) cuts them.
    InTurn,
    /// In one fill.
    AtOnce,
    /// As the [`list`](Call::list) that one call returns.
    Listed,
}

/// What a [`fill`](Call::fill) is told beside its arguments.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    /// Where to compute.
    pub device: &'a Device,
    /// The values that a function which [skips](Access::Skips) passes over first.
    pub skip: u64,
    /// The most values that it may hold in memory beside its result.
    pub most_held: u64,
}

impl<'a> Context<'a> {
    /// That of a plain call on `device`.
    pub fn new(device: &'a Device) -> Self {
        Self { device, skip: 0, most_held: u64::MAX }
    }
}

/// A stream, and the position at which a call's values start in it.
pub(super) type Started = (AnyStream, u64);

#[derive(Clone, Copy)]
pub(super) enum Body {
    Stream(fn(&mut State, &Call, u64) -> Result<Started>),
    Fill(fn(&mut State, &Call, Context, &mut [u8]) -> Result<()>),
    List(fn(&mut State, &Call, usize) -> Result<Vec<i64>>),
}

/// A [`Function`] with its arguments and its dtype.
#[derive(Debug)]
pub struct Call {
    /// The function.
    pub function: &'static Function,
    /// The type of the values.
    pub dtype: DType,
    /// How they can be reached.
    pub access: Access,
    pub(super) arguments: Arguments,
}

impl Function {
    /// The signature of a caller who gives the parameters of these `names`, in this order.
    ///
    /// # Errors
    ///
    /// If a name is unknown or repeated, or one that is needed is missing.
    pub fn signature(&self, names: &[&str]) -> Result<Signature> {
        Signature::new(self.parameters, names)
    }

    /// Its call on `state` with the arguments `of` a signature. Without a `dtype`, it has the one that the framework would give.
    ///
    /// # Errors
    ///
    /// If it does not come in that dtype.
    #[inline(always)]
    pub fn call(&'static self, state: &State, of: Arguments, dtype: Option<DType>) -> Result<Call> {
        let (function, access, cpu) = (self, self.access, Device::Cpu(Cpu::SCALAR));
        let mut call = Call { function, dtype: self.dtypes[0], access, arguments: of };
        let mut holds = |&dtype: &DType| {
            call.dtype = dtype;
            call.fill(&mut state.clone(), Context::new(&cpu), &mut []).is_ok()
        };
        let found = match (dtype, state) {
            (Some(dtype), _) => Some(&self.dtypes[dtypes::require(dtype, self.dtypes)?]),
            (None, State::Jax { x64: true, .. }) => self.dtypes.iter().find(|own| own.is_wide()),
            // Python's integers have no dtype, so they take the first that holds them.
            (None, State::Python(_)) => self.dtypes.iter().find(|dtype| holds(dtype)),
            _ => None,
        };
        call.dtype = *found.unwrap_or(&self.dtypes[0]);
        let is_at_once = match state {
            // NumPy's narrow integers share words, and what a call leaves of its last word is dropped.
            State::Numpy(_) | State::NumpyLegacy(_) => call.dtype.size() < 4,
            // The values of each state lie together.
            State::Numba(states) => access == Access::Skips && states.len() != 1,
            _ => false,
        };
        call.access = if is_at_once { Access::AtOnce } else { access };
        Ok(call)
    }
}

impl Call {
    /// The stream and the start of `len` values, if it [seeks](Access::Seeks). `state` moves on as if they had been drawn.
    ///
    /// # Errors
    ///
    /// If it does not seek, or the framework refuses.
    #[inline]
    pub fn stream(&self, state: &mut State, len: u64) -> Result<(AnyStream, u64)> {
        match self.function.body {
            Body::Stream(stream) => with_ieee_defaults(|| stream(state, self, len)),
            _ => Err(Error::Kind { name: "the function", expected: "one that seeks" }),
        }
    }

    /// Fills `bytes`, in any [access](Access). A failure may leave `state` moved, unless the call is on the CPU, skips
    /// nothing, and is neither made at once nor listed.
    ///
    /// # Errors
    ///
    /// If the bytes do not suit the dtype, it does not run on the device, or the framework refuses.
    #[inline]
    pub fn fill(&self, state: &mut State, on: Context, bytes: &mut [u8]) -> Result<()> {
        let len = dtypes::count(self.dtype, bytes)?;
        self.enter(state, on.device)?;
        let is_usual = |_: &Body| matches!((on.device, Cpu::new()), (&Device::Cpu(own), Ok(cpu)) if own == cpu);
        with_ieee_defaults(|| {
            match self.function.direct.filter(is_usual).unwrap_or(self.function.body) {
                Body::Fill(fill) => fill(state, self, on, bytes),
                Body::Stream(stream) => {
                    let (stream, start) = stream(state, self, len as u64)?;
                    stream.fill(on.device, start, bytes)
                }
                Body::List(list) => {
                    let all = list(state, self, dtypes::count(DType::I64, bytes)?);
                    all.map(|all| bytes.copy_from_slice(cast_slice(&all)))
                }
            }
        })
    }

    /// Its `len` values, if it is [listed](Access::Listed).
    ///
    /// # Errors
    ///
    /// If it is not, does not run on `device`, or the framework refuses.
    pub fn list(&self, state: &mut State, device: &Device, len: usize) -> Result<Vec<i64>> {
        self.enter(state, device)?;
        match self.function.body {
            Body::List(list) => with_ieee_defaults(|| list(state, self, len)),
            _ => Err(Error::Kind { name: "the function", expected: "one that is listed" }),
        }
    }

    /// Refuses a GPU unless it runs on one, and gives the CPU's vector width to a generator that uses that.
    #[inline]
    fn enter(&self, state: &mut State, device: &Device) -> Result<()> {
        match (device, state) {
            (&Device::Cpu(cpu), State::TorchCpu(g)) if cpu != Cpu::new()? => {
                **g = g.clone().with_cpu(cpu)
            }
            (Device::Gpu(_), _) if !self.function.runs_on_gpu => return Err(Error::Sequential),
            _ => {}
        }
        Ok(())
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.framework, self.names[0])
    }
}
