//! All that is particular to rustc's own PTX back end: the kernel attribute, indices and traps.

use core::arch::nvptx;

/// Makes a function a kernel of the PTX module `$module`.
macro_rules! kernel {
    ($module:literal, $(#[$attribute:meta])* fn $name:ident $parameters:tt $body:block) => {
        #[cfg(any(module = $module, clippy))]
        const _: () = {
            $(#[$attribute])*
            #[cfg_attr(not(clippy), unsafe(no_mangle))]
            #[cfg_attr(clippy, allow(dead_code))]
            unsafe extern "ptx-kernel" fn $name $parameters $body
        };
    };
}

/// This thread's number in the launch. The host keeps it below 2^31.
#[inline(always)]
pub fn index() -> u32 {
    // SAFETY: these registers can always be read.
    unsafe { nvptx::_block_idx_x() * nvptx::_block_dim_x() + nvptx::_thread_idx_x() }
}

/// The number of threads in the launch.
#[inline(always)]
pub fn count() -> u32 {
    // SAFETY: these registers can always be read.
    unsafe { nvptx::_grid_dim_x() * nvptx::_block_dim_x() }
}

/// Calls `work` with this thread's share of `0..items`.
#[inline(always)]
pub fn stride(items: u64, mut work: impl FnMut(u64)) {
    let mut i = u64::from(index());
    while i < items {
        work(i);
        i += u64::from(count());
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: a trap ends the launch with an error.
    unsafe { nvptx::trap() }
}
