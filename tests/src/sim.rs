//! The controls of the simulated driver. Each acts on the calling thread alone.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::fmt::Debug;
use std::process::Command;
use std::sync::LazyLock;

use libloading::Library;

// SAFETY: loading the driver has no precondition.
pub(crate) static DRIVER: LazyLock<Library> =
    LazyLock::new(|| unsafe { Library::new("libcuda.so.1") }.unwrap());

/// The simulated driver.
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
    /// The simulated driver. On a real one, each control panics.
    pub fn get() -> Self {
        Self(&DRIVER)
    }

    /// Runs the calling test again in a process of its own, where it calls `test`.
    ///
    /// All the handles of a GPU share its modules. So a test that counts the driver's calls must
    /// be the only one that has it open. So must a test that captures, or one that looks for a race,
    /// since any thread's wait orders the work of all.
    pub fn alone(test: impl FnOnce(Self)) {
        const ALONE: &str = "ISORAND_TEST_ALONE";
        if std::env::var_os(ALONE).is_some() {
            return test(Self::get());
        }
        let mut again = Command::new(std::env::current_exe().unwrap());
        again.args(["--exact", "--include-ignored", std::thread::current().name().unwrap()]);
        let output = again.env(ALONE, "1").output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && report.contains(" 1 passed"), "{report}");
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
        /// Sets whether the GPUs have `cuMemAllocAsync` and `cuMemFreeAsync`, as at first they do.
        set_memory_pools(supported: bool);
        /// Sets the registers that a thread of every kernel is taken to need, at first 32. They limit
        /// the occupancy, and above 64 the size of a block.
        set_registers(registers: u32);
        /// The number of blocks in the grid of the last launch.
        last_blocks() -> u32;
        /// The CUDA stream of the last launch.
        last_stream() -> *mut c_void;
        /// The number of global stores of this width that kernels have made.
        stores(bytes: u32) -> u64;
        /// Starts the count of `store_sectors`, which slows every global store.
        count_sectors();
        /// The 32-byte sectors that global stores have touched since `count_sectors`. A warp's
        /// execution of one instruction counts each of its sectors once.
        store_sectors() -> u64;
        /// Roughly the number of PTX instructions that threads have executed.
        instructions() -> u64;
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
        // The calls that each kind of drop makes in all, by the one that gives the resource back.
        let drops = [
            (c"cuMemFree", 7),
            (c"cuMemFreeAsync", 7),
            (c"cuStreamDestroy", 5),
            (c"cuDevicePrimaryCtxRelease", 1),
        ];
        let counts = || (self.calls(), drops.map(|(name, _)| self.calls_named(name)));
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
        let in_drops: u64 = (0..drops.len()).map(|i| drops[i].1 * (after.1[i] - before.1[i])).sum();
        assert_eq!(
            errors,
            after.0 - before.0 - in_drops,
            "a failure outside a drop went unreported"
        );
    }
}
