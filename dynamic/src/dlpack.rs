//! DLPack's description of an array, in which other languages lend theirs.

#![allow(unsafe_code)]

use std::any::Any;
use std::ffi::c_void;

use isorand::DType;
use isorand::array::MAX_RANK;
use isorand::gpu::Gpu;
use isorand::internal::keep_open;

use crate::error::{Error, Result};
use crate::foreign::Foreign;

/// Host memory.
pub const DEVICE_CPU: i32 = 1;
/// The memory of an NVIDIA GPU.
pub const DEVICE_CUDA: i32 = 2;
/// Pinned host memory, which the CPU fills.
pub const DEVICE_CUDA_HOST: i32 = 3;
/// Managed memory, which the GPU fills.
pub const DEVICE_CUDA_MANAGED: i32 = 13;

/// Signed integers of 8 to 64 bits.
pub const CODE_INT: u8 = 0;
/// Unsigned integers of 8 to 64 bits.
pub const CODE_UINT: u8 = 1;
/// IEEE floats of 16 to 64 bits.
pub const CODE_FLOAT: u8 = 2;
/// bfloat16.
pub const CODE_BFLOAT: u8 = 4;
/// Bools of 8 bits.
pub const CODE_BOOL: u8 = 6;

/// DLPack's `DLDevice`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Device {
    /// The kind of memory.
    pub device_type: i32,
    /// The number of the GPU.
    pub device_id: i32,
}

/// DLPack's `DLDataType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct DataType {
    /// The kind of number.
    pub code: u8,
    /// Its width.
    pub bits: u8,
    /// Always 1.
    pub lanes: u16,
}

/// DLPack's `DLTensor`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Tensor {
    /// The first element lies `byte_offset` bytes after this.
    pub data: *const c_void,
    /// Where the elements are.
    pub device: Device,
    /// The number of axes.
    pub ndim: i32,
    /// The type of the elements.
    pub dtype: DataType,
    /// The length of each axis.
    pub shape: *const i64,
    /// The step along each axis, in elements, or null for row-major order.
    pub strides: *const i64,
    /// See `data`.
    pub byte_offset: u64,
}

impl From<DType> for DataType {
    fn from(dtype: DType) -> Self {
        let code = match dtype {
            DType::Bool => CODE_BOOL,
            DType::Bf16 => CODE_BFLOAT,
            _ if dtype.is_float() => CODE_FLOAT,
            _ if dtype.is_signed() => CODE_INT,
            _ => CODE_UINT,
        };
        Self { code, bits: 8 * dtype.size() as u8, lanes: 1 }
    }
}

impl Tensor {
    /// The array that it describes, which errors call `name`. On a GPU it is on the CUDA `stream`, as for [`on_stream`].
    /// `open` gives that GPU, which then stays open, so that its kernels are compiled only once.
    ///
    /// # Safety
    ///
    /// Its shape and any strides have `ndim` entries. Its elements and `owner` are as for [`Foreign::new`], and `stream` is
    /// as for `on_stream`.
    ///
    /// # Errors
    ///
    /// If its dtype or device is not one of ours, it is misaligned, or no array can have its address, shape and strides.
    pub unsafe fn to_foreign(
        &self,
        name: &str,
        (open, stream): (impl FnOnce(u32) -> isorand::Result<Gpu>, usize),
        owner: impl Any + Send + Sync,
    ) -> Result<Foreign> {
        let refuse = |fault: String| Error::Tensor { name: name.into(), fault };
        let dtype = DType::ALL.into_iter().find(|&own| DataType::from(own) == self.dtype);
        let DataType { code, bits, lanes } = self.dtype;
        let dtype =
            dtype.ok_or_else(|| Error::TensorType { name: name.into(), code, bits, lanes })?;
        // SAFETY: the caller vouches for the entries of the shape and the strides.
        let (shape, strides) = unsafe { self.axes(dtype) }.map_err(refuse)?;
        if self.data.is_null() && !shape.contains(&0) {
            return Err(refuse("has no memory".into()));
        }
        let gpu = self.ordinal().map_err(refuse)?.map(open).transpose()?.inspect(keep_open);
        let address = (self.data.expose_provenance() as u64).wrapping_add(self.byte_offset);
        // SAFETY: the caller vouches for the stream, and for the elements while `owner` lives.
        unsafe { Foreign::new((dtype, on_stream(gpu, stream), address), shape, strides, owner) }
            .map_err(|_| refuse("is not aligned for its dtype".into()))
    }

    /// The number of its GPU, unless it is in host memory.
    fn ordinal(&self) -> std::result::Result<Option<u32>, String> {
        let Device { device_type, device_id } = self.device;
        match (device_type, u32::try_from(device_id)) {
            (DEVICE_CPU | DEVICE_CUDA_HOST, _) => Ok(None),
            (DEVICE_CUDA | DEVICE_CUDA_MANAGED, Ok(ordinal)) => Ok(Some(ordinal)),
            _ => Err(format!(
                "must be on the CPU or an NVIDIA GPU, got DLPack's device {device_type}, number {device_id}"
            )),
        }
    }

    /// Its shape and its strides.
    ///
    /// # Safety
    ///
    /// Each of the two is null or has `ndim` entries.
    unsafe fn axes(&self, dtype: DType) -> std::result::Result<Axes, String> {
        let rank = usize::try_from(self.ndim).ok().filter(|&rank| rank <= MAX_RANK);
        let rank =
            rank.ok_or_else(|| format!("must have 0 to {MAX_RANK} axes, got {}", self.ndim))?;
        let list = |first: *const i64| match rank {
            0 => Some(&[][..]),
            // SAFETY: a list that is not null has that many entries.
            _ => (!first.is_null()).then(|| unsafe { std::slice::from_raw_parts(first, rank) }),
        };
        let (shape, strides) = (list(self.shape).ok_or("has no shape")?, list(self.strides));
        if shape.iter().any(|&len| len < 0) {
            return Err(format!("must have no negative length, got the shape {shape:?}"));
        }
        let lens = || shape.iter().map(|&len| len.cast_unsigned());
        let reach = |(len, stride): (u64, &i64)| {
            len.saturating_sub(1).saturating_mul(stride.unsigned_abs())
        };
        let span = match strides {
            Some(strides) => lens().zip(strides).map(reach).fold(1, u64::saturating_add),
            None => lens().fold(1, u64::saturating_mul),
        };
        if span > isize::MAX as u64 / dtype.size() as u64 {
            return Err(format!("spans more bytes than memory has, with the shape {shape:?}"));
        }
        Ok((lens().collect(), strides.map(|all| all.iter().map(|&step| step as isize).collect())))
    }
}

type Axes = (Vec<u64>, Option<Vec<isize>>);

/// `gpu` on a CUDA stream as DLPack and CUDA number them, where 0 and 1 are the default one.
///
/// # Safety
///
/// Any other is a stream of that GPU, which outlives the result.
pub unsafe fn on_stream(gpu: Option<Gpu>, stream: usize) -> Option<Gpu> {
    if stream < 2 {
        return gpu;
    }
    // SAFETY: the caller says that it is a stream of this GPU, which outlives the result.
    Some(unsafe { gpu?.with_raw_stream(std::ptr::with_exposed_provenance_mut(stream)) })
}
