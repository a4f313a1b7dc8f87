//! The thread's floating-point environment: its rounding direction, and whether it keeps subnormals.

#![allow(unsafe_code)]

/// Runs `work` with IEEE 754's defaults, and then puts the caller's settings back.
///
/// PyTorch's `set_flush_denormal`, audio code and libraries that were built with `-ffast-math` all
/// change how a thread does arithmetic. Inside `work`, results round to nearest even, subnormals are
/// kept and nothing traps. Every constructor, draw, fill and program of isorand already runs this
/// way. Use it for arithmetic of your own, and around the other functions of this module.
///
/// ```
/// use isorand_core::math::{exp, with_ieee_defaults};
///
/// assert!(with_ieee_defaults(|| exp(-100f32)).is_subnormal());
/// ```
///
/// It switches the environment on x86 and AArch64. A GPU and WebAssembly have none to switch.
#[inline(always)]
pub fn with_ieee_defaults<R>(work: impl FnOnce() -> R) -> R {
    cfg_select! {
        all(not(miri), any(target_feature = "sse2", all(target_arch = "aarch64", target_feature = "neon"))) => {
            switched::run(work)
        }
        _ => { work() }
    }
}

/// Whether the thread has those defaults already. Reading its settings takes a quarter of a single uniform's time.
#[inline(always)]
pub fn has_ieee_defaults() -> bool {
    cfg_select! {
        all(not(miri), any(target_feature = "sse2", all(target_arch = "aarch64", target_feature = "neon"))) => {
            switched::are_defaults()
        }
        _ => { true }
    }
}

/// Runs `work`, and undoes whatever it does to the thread's settings.
#[inline]
pub fn keeping_environment<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(all(
        not(miri),
        any(target_feature = "sse2", all(target_arch = "aarch64", target_feature = "neon"))
    ))]
    let _restore = switched::Restore::present();
    work()
}

/// Runs `work` inside [`with_ieee_defaults`] if there is only one lane, as in a single draw. Code
/// with more lanes can only be reached from inside that function, so it needs no second switch.
#[inline(always)]
pub(crate) fn with_ieee_defaults_if_single<R>(lanes: usize, work: impl FnOnce() -> R) -> R {
    if lanes == 1 { with_ieee_defaults(work) } else { work() }
}

#[cfg(all(
    not(miri),
    any(target_feature = "sse2", all(target_arch = "aarch64", target_feature = "neon"))
))]
mod switched {
    use core::arch::asm;

    /// The compiler takes arithmetic to have no side effects, and is free to move it across a write
    /// to the control register. It cannot move anything into or out of a function that it does not
    /// know, so `work` is called through a pointer that has passed through assembly.
    #[inline(always)]
    pub fn run<F: FnOnce() -> R, R>(work: F) -> R {
        fn call<F: FnOnce() -> R, R>(work: F) -> R {
            work()
        }

        let mut call: fn(F) -> R = call;
        // SAFETY: the assembly is a comment, so the pointer comes back as it went in.
        unsafe { asm!("/* {} */", inout(reg) call, options(nostack, preserves_flags)) };
        let callers = register::read();
        let _restore = (callers & register::SETTINGS != register::DEFAULTS).then(|| {
            // SAFETY: the defaults are the environment that Rust assumes.
            unsafe { register::write(register::DEFAULTS) };
            Restore(callers)
        });
        call(work)
    }

    #[inline(always)]
    pub fn are_defaults() -> bool {
        register::read() & register::SETTINGS == register::DEFAULTS
    }

    /// Puts the caller's environment back, even after a panic.
    pub struct Restore(register::Bits);

    impl Restore {
        #[inline(always)]
        pub fn present() -> Self {
            Self(register::read())
        }
    }

    impl Drop for Restore {
        #[inline(always)]
        fn drop(&mut self) {
            // SAFETY: the caller was running in this environment, and our arithmetic is over.
            unsafe { register::write(self.0) };
        }
    }

    /// The x86 control register, MXCSR. Its low six bits record exceptions, and are not settings.
    #[cfg(target_feature = "sse2")]
    mod register {
        pub type Bits = u32;
        pub const SETTINGS: Bits = 0xffc0;
        pub const DEFAULTS: Bits = 0x1f80;

        #[inline(always)]
        pub fn read() -> Bits {
            let mut bits = 0;
            // SAFETY: it writes only the four bytes of `bits`.
            unsafe {
                super::asm!("stmxcsr [{}]", in(reg) &mut bits, options(nostack, preserves_flags))
            };
            bits
        }

        #[inline(always)]
        pub unsafe fn write(bits: Bits) {
            // SAFETY: it reads only `bits`, which the caller vouches for.
            unsafe { super::asm!("ldmxcsr [{}]", in(reg) &bits, options(nostack)) };
        }
    }

    /// The AArch64 control register, FPCR. Every bit of it is a setting.
    #[cfg(target_arch = "aarch64")]
    mod register {
        pub type Bits = u64;
        pub const SETTINGS: Bits = !0;
        pub const DEFAULTS: Bits = 0;

        #[inline(always)]
        pub fn read() -> Bits {
            let bits;
            // SAFETY: any program may read this register.
            unsafe {
                super::asm!("mrs {}, fpcr", out(reg) bits, options(nostack, preserves_flags))
            };
            bits
        }

        #[inline(always)]
        pub unsafe fn write(bits: Bits) {
            // SAFETY: any program may write this register, and the caller vouches for the value.
            unsafe { super::asm!("msr fpcr, {}", in(reg) bits, options(nostack, preserves_flags)) };
        }
    }
}
