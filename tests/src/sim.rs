//! The controls of the simulated driver. Each acts on the calling thread alone.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::fmt::Debug;
use std::sync::LazyLock;

use libloading::Library;

use crate::say;

/// The simulated driver, once it is known to be the one that is loaded.
#[derive(Clone, Copy)]
pub struct Sim(&'static Library);

/// Defines a method for each exported control.
macro_rules! controls {
    ($($(#[$doc:meta])* $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        $(#[$doc])*
        pub fn $name(self $(, $argument: $type)*) $(-> $result)? {
            let symbol = concat!("isorand_sim_", stringify!($name)).as_bytes();
            // SAFETY: the simulated driver exports it with this signature.
            unsafe { self.0.get::<extern "C" fn($($type),*) $(-> $result)?>(symbol).unwrap()($($argument),*) }
        }
    )*};
}

impl Sim {
    /// The simulated driver. On a real one it says that the calling test cannot run.
    pub fn get() -> Option<Self> {
        // SAFETY: the program is linked to this library, so it is already initialised.
        static DRIVER: LazyLock<Library> =
            LazyLock::new(|| unsafe { Library::new("libcuda.so.1") }.unwrap());
        let simulated = crate::gpu().name().contains("simulated");
        if !simulated {
            say(&format!(
                "NOT RUN: {:?} needs the simulated driver",
                std::thread::current().name()
            ));
        }
        simulated.then_some(Self(&DRIVER))
    }

    controls! {
        /// Makes the `nth` call from now, counted from 0, fail with `code`. Code 0 disarms it.
        fail(nth: u64, code: u32);
        /// The number of driver calls so far.
        calls() -> u64;
        /// Resources and context pushes that were made, less those that were given back.
        live() -> i64;
        /// The number of calls and kernels that broke a rule.
        misuses() -> u64;
        /// Sets what the driver's version is taken to be.
        set_driver_version(version: i32);
        /// The CUDA stream of the last launch.
        last_stream() -> *mut c_void;
        /// The number of global stores of this width that kernels have made.
        stores(bytes: u32) -> u64;
    }

    /// The number of calls so far to one function.
    pub fn calls_named(self, name: &CStr) -> u64 {
        type Count = unsafe extern "C" fn(*const c_char) -> u64;
        // SAFETY: the simulated driver exports it with this signature, and reads a C string.
        unsafe { self.0.get::<Count>(b"isorand_sim_calls_named").unwrap()(name.as_ptr()) }
    }

    /// Fails each driver call of `work` in turn. `work` opens its own GPU, and returns what it
    /// computed. Each run must leak nothing, break no rule, and end in an error, unless the failure
    /// fell in a drop, where it cannot be reported and must not change the result.
    pub fn fail_each_call<T: Debug + PartialEq, E: Debug>(self, work: impl Fn() -> Result<T, E>) {
        const UNKNOWN: u32 = 999;
        let drops =
            [c"cuMemFree", c"cuModuleUnload", c"cuStreamDestroy", c"cuDevicePrimaryCtxRelease"];
        let counts = || (self.calls(), drops.map(|name| self.calls_named(name)));
        let (before, live, misuses) = (counts(), self.live(), self.misuses());
        let expected = work().unwrap();
        let after = counts();
        let mut errors = 0;
        for nth in 0..after.0 - before.0 {
            self.fail(nth, UNKNOWN);
            let outcome = work();
            self.fail(0, 0);
            assert_eq!((self.live(), self.misuses()), (live, misuses), "failing call {nth}");
            match outcome {
                Ok(found) => assert_eq!(found, expected, "failing call {nth}"),
                Err(_) => errors += 1,
            }
        }
        // A resource's drop waits and frees, each between a push and a pop. A context's is one call.
        let made = |i: usize| after.1[i] - before.1[i];
        let in_drops = 6 * (made(0) + made(1) + made(2)) + made(3);
        assert_eq!(
            errors,
            after.0 - before.0 - in_drops,
            "a failure outside a drop went unreported"
        );
    }
}
