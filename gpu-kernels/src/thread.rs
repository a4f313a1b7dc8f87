//! All that is particular to rustc's own PTX back end: kernels and their symbols, indices, the
//! instructions by which threads work together, and traps.

use core::arch::{asm, nvptx};

/// Makes a function a kernel of the PTX module `$module`, under its own name or under `$name`.
macro_rules! kernel {
    ($module:literal, fn $function:ident $parameters:tt $body:block) => {
        kernel!($module, stringify!($function), fn $parameters $body);
    };
    ($module:literal, $name:expr, fn $parameters:tt $body:block) => {
        #[cfg(any(module = $module, clippy))]
        const _: () = {
            #[cfg_attr(not(clippy), unsafe(export_name = $name))]
            #[cfg_attr(clippy, allow(dead_code))]
            unsafe extern "ptx-kernel" fn kernel $parameters $body
        };
    };
}

/// Repeats `$items` with `$T` as each of the dtypes, and with `symbol!()` as `$name`, `_` and that
/// dtype. A signed integer is passed over, since it shares the code of the unsigned one.
macro_rules! for_each_dtype {
    ($name:literal, $T:ident in [$($dtype:ident),*] $items:tt) => {
        $(for_each_dtype!(@ $name, $T = $dtype $items);)*
    };
    (@ $name:literal, $T:ident = i8 $items:tt) => {};
    (@ $name:literal, $T:ident = i16 $items:tt) => {};
    (@ $name:literal, $T:ident = i32 $items:tt) => {};
    (@ $name:literal, $T:ident = i64 $items:tt) => {};
    (@ $name:literal, $T:ident = $dtype:ident { $($item:tt)* }) => {
        #[allow(dead_code, unused_macros)]
        const _: () = {
            type $T = $dtype;
            macro_rules! symbol {
                () => { concat!($name, "_", stringify!($dtype)) };
            }
            $($item)*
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

/// `word`, in a form that ptxas cannot tell is the same in every thread.
///
/// It keeps what all threads share in special registers, and an instruction can read only one of
/// those. A loop would otherwise copy the second out on every pass.
#[inline(always)]
pub fn own(word: u32) -> u32 {
    word | index() >> 31
}

/// This thread's number in its block, and the number of threads there.
#[inline(always)]
pub fn in_block() -> (u32, u32) {
    // SAFETY: these registers can always be read.
    unsafe { (nvptx::_thread_idx_x(), nvptx::_block_dim_x()) }
}

/// The threads that run in step.
pub const WARP: u32 = 32;

/// The number of this thread's warp in the launch. Asking one thread shows ptxas that all agree, so it
/// knows that a branch on it keeps the warp together.
///
/// # Safety
///
/// As for [`from_next`].
#[inline(always)]
pub unsafe fn warp() -> u32 {
    let mut warp = index() / WARP;
    // SAFETY: the warp is whole, and all its threads shuffle together.
    unsafe {
        asm!("shfl.sync.idx.b32 {0}, {0}, 0, 31, 0xffffffff;", inout(reg32) warp, options(nostack))
    };
    warp
}

/// The `word` of the next thread in this warp. The last thread gets its own.
///
/// # Safety
///
/// The warp is whole, and all its threads make this call.
#[inline(always)]
pub unsafe fn from_next(mut word: u32) -> u32 {
    // SAFETY: the warp is whole, and all its threads shuffle together.
    unsafe {
        asm!("shfl.sync.down.b32 {0}, {0}, 1, 31, 0xffffffff;", inout(reg32) word, options(nostack))
    };
    word
}

/// One store of 16 bytes. LLVM would split some of these.
///
/// # Safety
///
/// `to` is writable global memory, on a 16-byte address.
#[inline(always)]
pub unsafe fn store(to: *mut [u32; 4], [a, b, c, d]: [u32; 4]) {
    // SAFETY: `to` is writable global memory on a 16-byte address, as a vector store needs.
    unsafe {
        asm!(
            "cvta.to.global.u64 {0}, {0};",
            "st.global.v4.b32 [{0}], {{{1}, {2}, {3}, {4}}};",
            inout(reg64) to as u64 => _, in(reg32) a, in(reg32) b, in(reg32) c, in(reg32) d,
            options(nostack),
        );
    }
}

/// Waits for the other threads of the block.
///
/// # Safety
///
/// They all make this call.
#[inline(always)]
pub unsafe fn barrier() {
    // SAFETY: every thread of the block arrives here, so the barrier opens.
    unsafe { asm!("barrier.sync 0;", options(nostack)) };
}

/// Words of a block's shared memory, which hold anything at first.
#[derive(Clone, Copy)]
pub struct Shared<const WORDS: u32>(u32);

impl<const WORDS: u32> Shared<WORDS> {
    /// Declares them. A kernel does this once.
    #[inline(always)]
    pub fn new() -> Self {
        let address;
        // SAFETY: it only takes the address of a new array.
        unsafe {
            asm!("{{ .shared .align 4 .b32 words[{}]; mov.u32 {}, words; }}", const WORDS, out(reg32) address, options(nostack))
        };
        Self(address)
    }

    /// # Safety
    ///
    /// `i` is in bounds, and a [`barrier`] separates this from any other thread's use of that word.
    #[inline(always)]
    pub unsafe fn write(self, i: u32, word: u32) {
        // SAFETY: word `i` is in bounds, and no other thread uses it between the barriers around this.
        unsafe {
            asm!("st.shared.b32 [{}], {};", in(reg32) self.0 + 4 * i, in(reg32) word, options(nostack))
        };
    }

    /// # Safety
    ///
    /// Word `i` has been written, with a [`barrier`] since.
    #[inline(always)]
    pub unsafe fn read(self, i: u32) -> u32 {
        let word;
        // SAFETY: word `i` was written before the last barrier.
        unsafe {
            asm!("ld.shared.b32 {}, [{}];", out(reg32) word, in(reg32) self.0 + 4 * i, options(nostack))
        };
        word
    }
}

/// Defines an atomic operation that gives nothing back, and so need not be waited for.
macro_rules! atomic {
    ($name:ident: $type:ty, $op:literal) => {
        /// # Safety
        ///
        /// `to` is in global memory, and all who use it meanwhile do so with atomics.
        #[inline(always)]
        pub unsafe fn $name(to: *mut $type, value: $type) {
            // SAFETY: `to` is in global memory, and its other users are atomic too.
            unsafe {
                asm!(
                    "cvta.to.global.u64 {0}, {0};",
                    concat!("red.global.", $op, ".u64 [{0}], {1};"),
                    inout(reg64) to as u64 => _,
                    in(reg64) value,
                    options(nostack),
                );
            }
        }
    };
}

atomic!(atomic_add: i64, "add");
atomic!(atomic_max: u64, "max");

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
