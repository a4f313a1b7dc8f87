//! The bodies of the catalogue's rows that take more than a line.

use isorand::internal::{Packed, reserve};
use isorand::like::numba::{Draw, State, States};
use isorand::like::numpy::Sampling;
use isorand::like::python::Random;
use isorand::like::torch_cpu::Generator as Torch;
use isorand::{DType, Destination, Element, Ieee, RangeError, Stream};

use super::function::{Context, Started};
use crate::arguments::Argument;
use crate::error::{Error, Result, require};
use crate::signature::Given;
use crate::stream::AnyStream;

/// A stream that can be [`Packed`].
pub trait Plain: Stream + Copy + Send + Sync + 'static {}

impl<S: Stream + Copy + Send + Sync + 'static> Plain for S {}

/// An output without memory. It keeps the stream and the start that it was to be filled from.
pub struct Later(u64, Option<Started>);

impl<S: Plain> Destination<S> for Later {
    fn count(&self) -> u64 {
        self.0
    }

    fn write(&mut self, stream: &S, start: u64) -> isorand::Result<()> {
        RangeError::check(start, self.0, stream.end())?;
        self.1 = Some((all(*stream).0, start));
        Ok(())
    }
}

/// What a generator's `call` would fill `len` values from. It moves on as if it had.
pub fn deferred(len: u64, call: impl FnOnce(&mut Later) -> isorand::Result<()>) -> Result<Started> {
    let mut later = Later(len, None);
    call(&mut later)?;
    Ok(later.1.expect("the call fills its output"))
}

/// The array that is all of `stream`.
pub fn all(stream: impl Plain) -> Started {
    (AnyStream::packed(Packed::new(stream)), 0)
}

/// The same for one of TVM's functions, which also gives the next key.
pub fn keyed<K>(key: &mut K, (next, stream): (K, impl Plain)) -> Started {
    *key = next;
    all(stream)
}

pub fn numba<D: Draw<T>, T: Element>(
    all: &mut Vec<State>,
    draw: D,
    on: Context,
    out: &mut [T],
) -> Result<()> {
    for state in all.iter_mut().filter(|_| on.skip > 0) {
        (0..D::STEPS).for_each(|_| state.skip(on.skip));
    }
    let mut there = States::to_device(all, on.device)?;
    there.fill(draw, out)?;
    *all = there.copy_to_host()?;
    Ok(())
}

/// Sets `out` to the start of `values`, which have its dtype or a narrower one with the same sign.
pub fn copy<T: Element, U: Element>(values: &[U], out: &mut [T]) -> Result<()> {
    RangeError::check(0, out.len() as u64, values.len() as u64)?;
    out.iter_mut().zip(values).for_each(|(to, from)| *to = T::from_pattern(from.to_pattern()));
    Ok(())
}

/// Calls NumPy's `choose` with the population and the options. Without a population, that is the length of `p`.
pub fn choice(
    (a, p, replace, shuffle): (Option<u64>, Option<Given>, bool, bool),
    choose: impl FnOnce(u64, Sampling) -> isorand::Result<()>,
) -> Result<()> {
    let p = p.map(Given::to_vec).transpose()?;
    let a = a.or(p.as_ref().map(|p| p.len() as u64)).ok_or(Error::Missing("a"))?;
    Ok(choose(a, Sampling { replace, p: p.as_deref(), shuffle })?)
}

/// The dtype of the tensor `list`. If it has none of its own, that is `f32` unless it is `double`.
pub fn tensor_dtype(list: Given, double: bool) -> DType {
    match list.1 {
        Argument::Foreign(array) => array.dtype(),
        _ if double => DType::F64,
        _ => DType::F32,
    }
}

/// `torch.multinomial` of each row of weights, which share `n` samples equally.
pub fn multinomial<F: Ieee>(g: &mut Torch, of: Given, replace: bool, n: usize) -> Result<Vec<i64>> {
    let (all, mut samples) = (of.to_vec::<F>()?, reserve(n)?);
    let width = of.1.shape().last().map_or(all.len(), |&width| width as usize).max(1);
    for row in all.chunks(width) {
        samples.extend(g.multinomial(row, n / all.len().div_ceil(width), replace)?);
    }
    require(samples.len() == n, "the size", n, "a multiple of the number of rows").map(|()| samples)
}

/// The order of `len` items in one `epoch` of a `DataLoader`.
pub fn loader_order(g: &mut Torch, epoch: u32, is_own: bool, len: usize) -> Result<Vec<i64>> {
    let next = if is_own { Torch::own_data_loader_order } else { Torch::data_loader_order };
    // An earlier epoch of the default generator takes the same words whatever its length.
    let earlier = if is_own { len } else { 0 };
    let dropped = (earlier as u64).saturating_mul(2).max(1024).saturating_mul(epoch.into());
    let expected = "so small that the earlier ones skip at most 2^30 values";
    require(dropped <= 1 << 30, "epoch", epoch, expected)?;
    (0..epoch).try_for_each(|_| next(g, earlier).map(drop))?;
    Ok(next(g, len)?)
}

/// Calls of Python's `randrange`. It refuses a range that `T` does not hold, even for an empty `out`.
pub fn randrange<T: TryFrom<i128>>(g: &mut Random, range: [i128; 3], out: &mut [T]) -> Result<()> {
    let [start, stop, step] = range;
    g.clone().randrange(start, stop, step)?;
    for end in [start, stop - step.signum()] {
        require(T::try_from(end).is_ok(), "each value", end, "within the dtype's range")?;
    }
    for to in out {
        *to = g.randrange(start, stop, step)?.try_into().ok().expect("both ends fit");
    }
    Ok(())
}
