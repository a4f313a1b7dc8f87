//! Calls to the driver, and what their statuses mean.
//!
//! cust declares a status as an enum of the codes of CUDA 11.4. A newer driver has more, and to
//! receive one of those as that enum is undefined behaviour. So here a status is always a number.

use std::ffi::{CStr, c_char};
use std::{mem, ptr};

use cust::sys::{self, CUresult};

use super::Result;
use crate::gpu::GpuError;

/// Calls the driver and checks its status.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {{
        use $crate::gpu::driver::status::{Declared, check};
        let function: unsafe extern "C" fn($(call!(@type $argument)),*) -> _ = cust::sys::$function;
        check(stringify!($function), function.numeric()($($argument),*))
    }};
    (@type $argument:expr) => { _ };
}

/// A function of the driver's, as cust declares it.
pub trait Declared {
    type Numeric;

    /// The same function, with a number for its status.
    fn numeric(self) -> Self::Numeric;
}

macro_rules! declared {
    ($(($($T:ident)*))*) => {$(
        impl<$($T),*> Declared for unsafe extern "C" fn($($T),*) -> CUresult {
            type Numeric = unsafe extern "C" fn($($T),*) -> u32;

            fn numeric(self) -> Self::Numeric {
                // SAFETY: the function is written in C, where its status is a 32-bit integer.
                unsafe { mem::transmute::<Self, Self::Numeric>(self) }
            }
        }
    )*};
}

declared! { () (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F G H I J K) }

pub fn check(call: &'static str, code: u32) -> Result<()> {
    const OUT_OF_MEMORY: u32 = CUresult::CUDA_ERROR_OUT_OF_MEMORY as u32;
    const OLD_DRIVER: u32 = CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION as u32;
    match code {
        0 => Ok(()),
        OUT_OF_MEMORY => Err(GpuError::OutOfMemory { call }),
        OLD_DRIVER => Err(GpuError::DriverTooOld),
        _ => Err(GpuError::Driver { call, code, status: name(code) }),
    }
}

/// The driver's name for a status.
fn name(code: u32) -> String {
    type Name<Status> = unsafe extern "C" fn(Status, *mut *const c_char) -> Status;
    let mut name = ptr::null();
    // SAFETY: in C a status is a 32-bit integer. `name` is writable, and the driver leaves it null
    // or sets it to a static C string.
    let name = unsafe {
        mem::transmute::<Name<CUresult>, Name<u32>>(sys::cuGetErrorName)(code, &mut name);
        if name.is_null() { c"an unknown status" } else { CStr::from_ptr(name) }
    };
    name.to_string_lossy().into_owned()
}
