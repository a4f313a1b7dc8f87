//! Compiled PTX, and its kernels.

use std::ffi::CString;
use std::ptr;
use std::sync::Arc;

use super::context::{Context, text};
use super::sys::{self, Handle, Result};
use crate::gpu::{GpuError, Shape};

/// A compiled PTX module.
#[derive(Debug)]
pub struct Module {
    pub context: Arc<Context>,
    origin: Origin,
    raw: Handle,
}

/// Whose PTX a module is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Ours,
    User,
}

impl Module {
    #[inline]
    pub fn load(context: &Arc<Context>, ptx: &str, origin: Origin) -> Result<Self> {
        const INVALID_IMAGE: u32 = 200;
        const INVALID_PTX: u32 = 218;
        const UNSUPPORTED_PTX_VERSION: u32 = 222;
        const ERROR_LOG_BUFFER: u32 = 5;
        const ERROR_LOG_BUFFER_SIZE_BYTES: u32 = 6;
        // The driver takes any other text for a binary format, and trusts the offsets in that.
        if !(ptx.trim_start().starts_with(['.', '/']) && ptx.contains(".version")) {
            let log =
                "PTX starts with `.version`, after any comments, and this text does not".into();
            return Err(GpuError::Compile { log });
        }
        let ptx = c_string(ptx)?;
        let mut new = Self { context: context.clone(), origin, raw: Handle::NULL };
        let mut log = [0u8; 4096];
        let mut options = [ERROR_LOG_BUFFER, ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len() - 1)];
        let (image, options, values) =
            (ptx.as_ptr().cast(), options.as_mut_ptr(), values.as_mut_ptr());
        // SAFETY: `image` is a C string, both arrays have two entries, and `log` has room.
        let mut load =
            || unsafe { sys::cuModuleLoadDataEx(&mut new.raw, image, 2, options, values) };
        match context.enter_relaxed(&mut load) {
            // In a user's text the version may just be missing or mistyped, which the log will say.
            Err(GpuError::Driver { code: UNSUPPORTED_PTX_VERSION, .. })
                if origin == Origin::Ours =>
            {
                Err(GpuError::DriverTooOld)
            }
            Err(GpuError::Driver {
                code: INVALID_IMAGE | INVALID_PTX | UNSUPPORTED_PTX_VERSION,
                status,
                ..
            }) => {
                let log = text(&log);
                Err(GpuError::Compile { log: if log.is_empty() { status } else { log } })
            }
            outcome => outcome.map(|()| new),
        }
    }

    #[inline]
    pub fn function(self: &Arc<Self>, name: &str) -> Result<Function> {
        const MAX_THREADS: u32 = 0;
        let (name, mut raw, mut most, mut blocks) = (c_string(name)?, Handle::NULL, 0, 0);
        // SAFETY: the module is loaded, `name` is a C string, and the three results are writable.
        self.context.enter_relaxed(&mut || unsafe {
            sys::cuModuleGetFunction(&mut raw, self.raw, name.as_ptr())?;
            sys::cuFuncGetAttribute(&mut most, MAX_THREADS, raw)?;
            let threads = most.min(Shape::THREADS.cast_signed());
            sys::cuOccupancyMaxActiveBlocksPerMultiprocessor(&mut blocks, raw, threads, 0)
        })?;
        let resident_blocks = blocks.cast_unsigned().max(1) * self.context.multiprocessors;
        Ok(Function {
            module: self.clone(),
            raw,
            max_threads: most.cast_unsigned(),
            resident_blocks,
        })
    }
}

impl Drop for Module {
    #[inline]
    fn drop(&mut self) {
        // Ours go only with the context, since an unload would spoil any graph that is being captured.
        if self.raw == Handle::NULL || self.origin == Origin::Ours {
            return;
        }
        // SAFETY: no `Function` holds the module, and the wait is for its kernels on every stream.
        self.context.release(&mut || unsafe {
            if self.context.settle(None) { sys::cuModuleUnload(self.raw) } else { Ok(()) }
        });
    }
}

/// A kernel. It keeps its module loaded.
#[derive(Clone, Debug)]
pub struct Function {
    pub(super) module: Arc<Module>,
    pub(super) raw: Handle,
    /// The most threads in a block, which depends on the registers that the driver gave it.
    pub(super) max_threads: u32,
    /// The blocks of the usual size that the GPU holds at once, which depends on them too.
    pub(in crate::gpu) resident_blocks: u32,
}

#[inline]
fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|error| GpuError::Compile { log: error.to_string() })
}
