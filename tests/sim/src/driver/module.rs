//! Modules and their functions.

use std::collections::HashMap;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::Arc;

use super::capture::{check_unsafe_call, spoil_all};
use super::context::with_current;
use super::{
    Handle, Out, acquiring_call, call, controls, give, occupancy, read_c_string, releasing_call,
    write_c_string,
};
use crate::decode::Image;
use crate::error::{
    Error, Result, STREAM_CAPTURE_UNSUPPORTED, Status, UNSUPPORTED_PTX_VERSION, refuse,
};
use crate::machine::Program;
use crate::ptx;

// The `CUjit_option`s that matter; the others are ignored.
const ERROR_LOG_BUFFER: c_uint = 5;
const ERROR_LOG_BUFFER_SIZE_BYTES: c_uint = 6;

/// One context's modules.
#[derive(Default)]
pub(super) struct Modules {
    images: HashMap<Handle, Arc<Image>>,
    /// The kernels decoded so far, each with its module.
    kernels: HashMap<Handle, (Handle, Arc<Program>)>,
}

impl Modules {
    pub fn len(&self) -> usize {
        self.images.len()
    }

    pub fn image(&self, module: Handle) -> Result<Arc<Image>> {
        match self.images.get(&module) {
            Some(image) => Ok(Arc::clone(image)),
            None => refuse!(INVALID_HANDLE, "{:#x} is not a live module of this device", module.0),
        }
    }

    /// A function's module and program.
    pub fn kernel(&self, function: Handle) -> Result<(Handle, Arc<Program>)> {
        let Some((module, program)) = self.kernels.get(&function) else {
            refuse!(INVALID_HANDLE, "{:#x} is not a live function of this device", function.0);
        };
        Ok((*module, Arc::clone(program)))
    }

    fn find_kernel(&self, module: Handle, name: &str) -> Option<Handle> {
        let mut kernels = self.kernels.iter();
        let found = kernels.find(|(_, (owner, program))| *owner == module && program.name == name);
        found.map(|(&function, _)| function)
    }

    fn add_kernel(&mut self, module: Handle, program: Program) -> Handle {
        let function = Handle::fresh();
        self.kernels.insert(function, (module, Arc::new(program)));
        function
    }
}

/// The newest PTX ISA that came with a CUDA version.
fn newest_isa(driver_version: i32) -> (u32, u32) {
    let version = driver_version.max(0).unsigned_abs();
    match (version / 1000, version % 1000 / 10) {
        (..9, _) => (5, 0),
        (9, minor) => (6, minor),
        (10, minor) => (6, minor + 3),
        (12, minor @ 6..) => (8, minor - 1),
        (major, minor) => (major - 4, minor),
    }
}

fn load(text: String) -> Result<Handle> {
    if !text.contains(".version") {
        // Real drivers have been seen to blame the version, where one would expect INVALID_PTX.
        let log = "Missing .version directive at start of file";
        return Err(Error::ordinary(UNSUPPORTED_PTX_VERSION, log));
    }
    let newest = newest_isa(controls::driver_version());
    let image = Image::load(ptx::Module::parse(controls::spoil(text), newest)?)?;
    // Kernels are decoded on first use. But a lone kernel is sure to be used, so its errors may as
    // well reach the log, as they would with the real driver.
    let lone = match image.module.kernels().collect::<Vec<_>>()[..] {
        [name] => Some(image.decode(name)?),
        _ => None,
    };
    with_current(|context| {
        let module = Handle::fresh();
        context.modules.images.insert(module, Arc::new(image));
        if let Some(program) = lone {
            context.modules.add_kernel(module, program);
        }
        Ok(module)
    })
}

/// Writes `message` to the error log, if the options give one, and its length to the size option.
///
/// # Safety
///
/// As for [`cuModuleLoadDataEx`].
unsafe fn write_log(message: &str, count: usize, options: *const c_uint, values: *mut *mut c_void) {
    if options.is_null() || values.is_null() {
        return;
    }
    // SAFETY: both arrays have `count` entries.
    let (options, values) = unsafe {
        (std::slice::from_raw_parts(options, count), std::slice::from_raw_parts_mut(values, count))
    };
    let find = |wanted| options.iter().position(|&option| option == wanted);
    if let Some((buffer, size)) = find(ERROR_LOG_BUFFER).zip(find(ERROR_LOG_BUFFER_SIZE_BYTES)) {
        // SAFETY: the size option holds the log's capacity in place of a pointer.
        let written =
            unsafe { write_c_string(message, values[buffer].cast(), values[size].addr()) };
        values[size] = std::ptr::without_provenance_mut(written);
    }
}

/// # Safety
///
/// `text` must be a C string. `options` and `values` must be null or have `count` entries, and a
/// log buffer among them must have the size that they state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuModuleLoadDataEx(
    module: Out<Handle>,
    text: *const c_void,
    count: c_uint,
    options: *const c_uint,
    values: *mut *mut c_void,
) -> Status {
    acquiring_call("cuModuleLoadDataEx", || {
        check_unsafe_call()?;
        // SAFETY: the caller passes a C string.
        let text = unsafe { read_c_string(text.cast()) }?;
        let outcome = give(module, || load(text));
        let message = outcome.as_ref().err().map_or("", |error| &error.cause);
        // SAFETY: the contracts are the same.
        unsafe { write_log(message, count as usize, options, values) };
        outcome
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuModuleUnload(module: Handle) -> Status {
    releasing_call("cuModuleUnload", || {
        with_current(|context| {
            context.modules.image(module)?;
            let cause = "a module cannot be unloaded while a stream is capturing, in any mode";
            spoil_all(context.captures.iter_mut(), STREAM_CAPTURE_UNSUPPORTED, cause)?;
            context.order.unload(module.0)?;
            context.modules.images.remove(&module);
            context.modules.kernels.retain(|_, (owner, _)| *owner != module);
            Ok(())
        })
    })
}

/// # Safety
///
/// `name` must be a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuModuleGetFunction(
    function: Out<Handle>,
    module: Handle,
    name: *const c_char,
) -> Status {
    call("cuModuleGetFunction", || {
        // SAFETY: the caller passes a C string.
        let name = unsafe { read_c_string(name) }?;
        give(function, || {
            if let Some(known) =
                with_current(|context| Ok(context.modules.find_kernel(module, &name)))?
            {
                return Ok(known);
            }
            let program = with_current(|context| context.modules.image(module))?.decode(&name)?;
            with_current(|context| Ok(context.modules.add_kernel(module, program)))
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuFuncGetAttribute(
    value: Out<c_int>,
    attribute: c_uint,
    function: Handle,
) -> Status {
    const MAX_THREADS_PER_BLOCK: c_uint = 0;
    call("cuFuncGetAttribute", || {
        let (_, program) = with_current(|context| context.modules.kernel(function))?;
        if attribute != MAX_THREADS_PER_BLOCK {
            refuse!(INVALID_VALUE, "attribute {attribute} is not simulated");
        }
        give(value, || Ok(occupancy::max_threads(&program) as c_int))
    })
}
