//! `numba.cuda.random` as of Numba 0.68: arrays of xoroshiro128+ states, on either device.
//!
//! ```
//! use isorand::{Device, like::numba};
//!
//! let mut states = numba::create_xoroshiro128p_states(64, 1, 0, &Device::cpu()?)?;
//! // As if each of 64 threads called xoroshiro128p_uniform_float32 32 times.
//! let mut values = [0f32; 64 * 32];
//! states.fill(numba::Uniform, &mut values)?;
//!
//! let mut last = numba::State::new(1, 63);
//! assert_eq!(values[63 * 32], numba::xoroshiro128p_uniform_float32(&mut last));
//! # Ok::<(), isorand::Error>(())
//! ```
//!
//! The flaws are kept. An `f32` uniform is 1.0 once in 2^25 draws, an `f64` normal is only as precise
//! as an `f32`, and seed 7046029254386353131 gives the all-zero state, whose normals are infinite.

pub(crate) mod cpu;
mod gpu;

pub use cpu::fill_subsequences;
pub use isorand_core::like::numba::*;

use self::gpu::DeviceStates;
use crate::cpu::Cpu;
use crate::gpu::{GpuError, SliceMut};
use crate::{Device, Element, ParameterError, Result};

/// An array of [`State`]s in the memory of one device, laid out as Numba's.
#[derive(Debug)]
pub struct States(Storage);

#[derive(Debug)]
enum Storage {
    Host(Cpu, Vec<State>),
    Device(DeviceStates),
}

/// `n` states of `seed`, from subsequence `subsequence_start` on, made in parallel.
///
/// `stream` is the CPU, or a GPU with the CUDA stream to queue the work on.
///
/// # Errors
///
/// If the device has too little memory, or fails.
#[inline]
pub fn create_xoroshiro128p_states(
    n: usize,
    seed: u64,
    subsequence_start: u64,
    stream: &Device,
) -> Result<States> {
    let mut states = States(match stream {
        Device::Cpu(cpu) => {
            Storage::Host(*cpu, crate::memory::allocate(n, || State { s0: 0, s1: 0 })?)
        }
        Device::Gpu(gpu) => Storage::Device(DeviceStates(gpu.zeros(n.saturating_mul(2))?)),
    });
    init_xoroshiro128p_states(&mut states, seed, subsequence_start, stream)?;
    Ok(states)
}

/// Overwrites `states` with what [`create_xoroshiro128p_states`] gives.
///
/// # Errors
///
/// If `stream` is not on the device that holds the states, or fails.
#[inline]
pub fn init_xoroshiro128p_states(
    states: &mut States,
    seed: u64,
    subsequence_start: u64,
    stream: &Device,
) -> Result<()> {
    let first = State::new(seed, subsequence_start);
    match (&mut states.0, stream) {
        (Storage::Host(_, states), Device::Cpu(_)) => fill_subsequences(first, states),
        (Storage::Device(states), Device::Gpu(gpu)) => states.init(first, gpu)?,
        _ => return Err(GpuError::HostAndDevice.into()),
    }
    Ok(())
}

impl States {
    /// A copy of `states` on `device`.
    ///
    /// # Errors
    ///
    /// If the device has too little memory, or fails.
    #[inline]
    pub fn to_device(states: &[State], device: &Device) -> Result<Self> {
        Ok(Self(match device {
            Device::Cpu(cpu) => {
                Storage::Host(*cpu, crate::memory::collect(states.iter().copied())?)
            }
            Device::Gpu(gpu) => {
                let words =
                    crate::memory::collect(states.iter().map(|state| [state.s0, state.s1]))?;
                Storage::Device(DeviceStates(gpu.upload(words.as_flattened())?))
            }
        }))
    }

    /// Waits for the device, and copies the states to the host.
    ///
    /// # Errors
    ///
    /// If the device fails.
    #[inline]
    pub fn copy_to_host(&self) -> Result<Vec<State>> {
        Ok(match &self.0 {
            Storage::Host(_, states) => crate::memory::collect(states.iter().copied())?,
            Storage::Device(states) => {
                let words = states.0.to_vec()?;
                crate::memory::collect(
                    words.as_chunks().0.iter().map(|&[s0, s1]| State { s0, s1 }),
                )?
            }
        })
    }

    /// The number of states.
    pub fn len(&self) -> usize {
        match &self.0 {
            Storage::Host(_, states) => states.len(),
            Storage::Device(states) => states.len(),
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device pointer, which a kernel takes as `*mut State`, if the states are on a GPU.
    #[inline]
    pub fn address(&self) -> Option<u64> {
        match &self.0 {
            Storage::Host(..) => None,
            Storage::Device(states) => Some(states.0.address()),
        }
    }

    /// The states, if they are on the CPU.
    pub fn as_mut_slice(&mut self) -> Option<&mut [State]> {
        match &mut self.0 {
            Storage::Host(_, states) => Some(states),
            Storage::Device(_) => None,
        }
    }

    /// Draws from every state on its own device, and advances it. With k values for each, state i
    /// fills `out[i * k..][..k]`.
    ///
    /// # Errors
    ///
    /// If the number of states does not divide the length of `out`, or the device fails.
    pub fn fill<D: Draw<T>, T: Element>(&mut self, _draw: D, out: &mut [T]) -> Result<()> {
        let each = self.share(out.len())?;
        match &mut self.0 {
            Storage::Host(cpu, states) => cpu::draw::<D, T>(*cpu, states, each, out),
            Storage::Device(states) => states.draw_to_host::<D, T>(out)?,
        }
        Ok(())
    }

    /// As [`fill`](Self::fill), into device memory. It is one launch on the CUDA stream of `out`.
    ///
    /// # Errors
    ///
    /// If the number of states does not divide the length of `out`, `out` is not on the device that
    /// holds the states, or that device fails.
    pub fn fill_on_gpu<D: Draw<T>, T: Element>(
        &mut self,
        _draw: D,
        out: &mut SliceMut<'_, T>,
    ) -> Result<()> {
        self.share(out.as_slice().len())?;
        match &mut self.0 {
            Storage::Host(..) => Err(GpuError::HostAndDevice.into()),
            Storage::Device(states) => states.draw::<D, T>(out),
        }
    }

    /// The number of values that each state gives, of `total`.
    fn share(&self, total: usize) -> Result<usize> {
        let (fits, expected) = (total.is_multiple_of(self.len()), "a multiple of the state count");
        ParameterError::require(fits, "the output's length", total, expected)?;
        Ok(total / self.len().max(1))
    }
}
