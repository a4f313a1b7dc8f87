//! Any array, on the CPU or a GPU. Each array is a pointer to DLPack's `DLTensor` or to an `isorand_tensor`, which has
//! the same layout. Those on a GPU are used in the order of `stream`, a `cudaStream_t` that is null for the default one.

use std::ffi::{c_char, c_void};

use isorand::Device;
use isorand::array::Part;
use isorand::gpu::Gpu;
use isorand_dynamic::dlpack::Tensor;
use isorand_dynamic::{Call, Family, Foreign, Kind, Output, Selection, Slice};

use crate::pointers::{list, one, one_mut, text};
use crate::rng::Rng;
use crate::status::{Result, Status, boundary, require};

/// The value of one parameter.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Argument {
    /// The parameter's name.
    pub name: *const c_char,
    /// Its value, if `array` is null. An integer from 2^53 up must be an array with no axes instead.
    pub number: f64,
    /// A list, or a value for each element, which is broadcast against `out` by NumPy's rules.
    pub array: *const c_void,
}

/// One axis of a whole array, and the places along it that are wanted.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Axis {
    /// Its length in the whole array.
    pub length: u64,
    /// The first place, if `indices` is null.
    pub start: u64,
    /// The place after the last, likewise.
    pub stop: u64,
    /// An array of places. Those of several axes broadcast together, as in NumPy.
    pub indices: *const c_void,
}

/// Fills `out` with the next array of the `distribution` of that name. A parameter that is not given has its default.
///
/// If `part` has axes, `out` is that part of the whole array, and the generator moves past the whole. A fill on a GPU
/// is queued, and is not waited for.
///
/// # Safety
///
/// `rng` and the elements of `out` may be written, and are apart. The names, the lists and the other arrays may be read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn isorand_fill(
    rng: *mut Rng,
    out: *const c_void,
    distribution: *const c_char,
    arguments: *const Argument,
    argument_count: usize,
    part: *const Axis,
    axis_count: usize,
    stream: *mut c_void,
) -> Status {
    // SAFETY: the caller vouches for each pointer, and for those in the lists, until this returns.
    boundary(|| unsafe {
        let (rng, out) = (one_mut("rng", rng)?, foreign("out", out, stream)?);
        let family = Family::named(text("distribution", distribution)?)?;
        let selection = select(list("part", part, axis_count)?, &out, stream)?;
        fill(
            rng,
            (family, list("arguments", arguments, argument_count)?),
            (&selection, &out),
            stream,
        )
    })
}

/// # Safety
///
/// `tensor` is null or describes memory that outlives the result, as does any `stream` of its GPU.
pub(crate) unsafe fn foreign(
    name: &str,
    tensor: *const c_void,
    stream: *mut c_void,
) -> Result<Foreign> {
    // SAFETY: the caller keeps the tensor, its memory and the stream, so the array needs no owner.
    Ok(unsafe {
        one(name, tensor.cast::<Tensor>())?.to_foreign(
            name,
            (Gpu::new, stream.expose_provenance()),
            (),
        )
    }?)
}

/// The part that `axes` name, which must have the shape of `out`. Without any it is the whole of an array of that shape.
///
/// # Safety
///
/// Any indices are as for [`foreign`].
unsafe fn select(axes: &[Axis], out: &Foreign, stream: *mut c_void) -> Result<Selection> {
    if axes.is_empty() {
        return Ok(Part::whole(out.shape())?.into());
    }
    let slice = |axis: &Axis| match axis.indices.is_null() {
        true => Ok(Slice::Between(Some(axis.start.into()), Some(axis.stop.into()))),
        // SAFETY: the caller vouches for the indices, which are read before this returns.
        false => unsafe { foreign("indices", axis.indices, stream) }.map(Slice::Array),
    };
    let whole = Part::whole(&Vec::from_iter(axes.iter().map(|axis| axis.length)))?;
    let selection =
        Selection::new(whole, &axes.iter().map(slice).collect::<Result<Vec<_>>>()?, false)?;
    let (shape, found) = (selection.shape(), out.shape());
    require(found == shape, || format!("out must have the part's shape {shape:?}, got {found:?}"))?;
    Ok(selection)
}

/// # Safety
///
/// `out` may be written, each name may be read, and any array is as for [`foreign`].
unsafe fn fill(
    rng: &mut Rng,
    (family, given): (&Family, &[Argument]),
    (selection, out): (&Selection, &Foreign),
    stream: *mut c_void,
) -> Result {
    // SAFETY: the caller vouches for each name.
    let names = given.iter().map(|own| unsafe { text("an argument's name", own.name) });
    let handle = family.resolve(&names.collect::<Result<Vec<_>>>()?)?;
    let mut arguments = handle.signature.defaults();
    for (n, ((name, parameter), own)) in handle.signature.given().zip(given).enumerate() {
        let argument = if own.array.is_null() {
            let may_be_rounded =
                parameter.kind == Kind::Integer && own.number.abs() >= (1u64 << 53) as f64;
            require(!may_be_rounded, || {
                format!(
                    "{name} is too large for a double to be exact; give it as an array of integers with no axes"
                )
            })?;
            own.number.into()
        } else {
            // SAFETY: the caller vouches for the array, which is dropped before this returns.
            let array = unsafe { foreign(name, own.array, stream) }?;
            array.into_argument(parameter.kind, Some(out), out.gpu().is_none())?
        };
        handle.signature.set(&mut arguments, n, argument);
    }
    rng.advance(|rng| {
        let rename = |error| handle.signature.rename(error);
        let call = Call::new(rng, &handle, out.dtype(), &mut arguments).map_err(rename)?;
        // SAFETY: the caller lets `out` be written, and any argument that overlapped it has been copied.
        let taken = unsafe { call.fill(&Device::cpu()?, Output::Part(selection, out), true) };
        taken.map_err(rename)?.keep();
        Ok(())
    })
}
