//! Routines: functions of PTX whose text the host copies into a kernel.
//!
//! A routine takes some `u64`s and gives four. Its *words* are the bytes of its parameters. The lines
//! of PTX that start with `//@` are for the linker, `host/src/gpu/link.rs`, which lists them.

use core::arch::asm;
use core::mem::MaybeUninit;

use isorand_core::internal::kernel::{MAX_WORDS, Plain};
use isorand_core::lanes::Scalar;
use isorand_core::{Element, Values, unroll};

/// What a routine gives.
#[repr(C)]
pub struct Results(pub [u64; 4]);

/// The first parameter of a kernel that calls routines. Only the linker reads it.
#[repr(C)]
pub struct ParameterWords([u32; MAX_WORDS]);

/// Defines the routine `$name` of `$module`.
macro_rules! routine {
    ($module:literal, $name:expr, |$($operand:ident),*| $body:expr) => {
        #[cfg(any(module = $module, clippy))]
        const _: () = {
            #[cfg_attr(not(clippy), unsafe(export_name = $name))]
            #[cfg_attr(clippy, allow(dead_code))]
            unsafe extern "C" fn routine($($operand: u64),*) -> $crate::routine::Results {
                $(let $operand = $crate::routine::whole($operand);)*
                $crate::routine::Results($body)
            }
        };
    };
}

/// Repeats `$body` with the constant `$K` as the number of each word.
macro_rules! each_word {
    ($K:ident => $body:block) => {
        each_word!(@ $K $body 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29
            30 31 32 33 34 35 36 37 38 39 40 41 42 43)
    };
    (@ $K:ident $body:block $($k:literal)*) => {{
        const { assert!([$($k),*].len() == MAX_WORDS) };
        $({
            const $K: usize = $k;
            $body
        })*
    }};
}

/// `operand`, in a form that LLVM must load all of. The linker knows no other load of an operand.
#[inline(always)]
pub fn whole(mut operand: u64) -> u64 {
    // SAFETY: it is only a comment.
    unsafe { asm!("// {}", inout(reg64) operand, options(pure, nomem, nostack)) };
    operand
}

/// The routine's parameters. A simulation keeps them at a global address, and knowing that they cannot
/// change, ptxas may move the loads out of a loop. Each load is marked, and for other kernels the linker
/// turns it into a move.
///
/// # Safety
///
/// The words are those of an `F`, throughout the launch.
#[inline(always)]
pub unsafe fn parameters<F>(address: u64) -> F {
    const { assert!(size_of::<F>().is_multiple_of(4) && size_of::<F>() <= 4 * MAX_WORDS) };
    let mut parameters = MaybeUninit::<F>::uninit();
    each_word!(K => {
        if const { K < size_of::<F>().div_ceil(4) } {
            let word: u32;
            // SAFETY: every word is copied from a valid `F`.
            unsafe {
                asm!("//@get {k} {word}", "ld.global.nc.b32 {word}, [{address}+{offset}];", k = const K, word = out(reg32) word, address = in(reg64) address, offset = const 4 * K, options(pure, nomem, nostack));
                parameters.as_mut_ptr().cast::<u32>().add(K).write_unaligned(word);
            }
        }
    });
    // SAFETY: all of it has been written.
    unsafe { parameters.assume_init() }
}

/// Makes `value` the parameters of the next sampler that the kernel calls.
#[inline(always)]
pub fn set_parameters<F: Plain>(value: &F) {
    let mut words = [[0; 4]; MAX_WORDS];
    value.write(words.as_flattened_mut());
    each_word!(K => {
        if const { K < size_of::<F>().div_ceil(4) } {
            // SAFETY: it becomes a move to a register of the linker's.
            unsafe { asm!("//@set {} {}", const K, in(reg32) u32::from_le_bytes(words[K]), options(nomem, nostack)) };
        }
    });
}

/// Declares the words, and loads them from the kernel's first parameter. A kernel starts with this.
#[inline(always)]
pub fn declare_words() {
    // SAFETY: it becomes loads to registers of the linker's.
    unsafe { asm!("//@words", options(nomem, nostack)) };
}

/// Defines a call to whichever routine the host links in for that role.
macro_rules! role {
    ($(#[$doc:meta])* $role:ident) => {
        $(#[$doc])*
        ///
        /// # Safety
        ///
        /// The words and the operands are what that routine expects.
        #[inline(always)]
        pub unsafe fn $role([a, b, c, d]: [u64; 4]) -> [u64; 4] {
            let mut results = [0; 4];
            // SAFETY: the routine that replaces this comment reads only the words and the operands, which suit it.
            unsafe {
                asm!(
                    concat!("//@call ", stringify!($role), " {} {} {} {} = {} {} {} {}"),
                    out(reg64) results[0], out(reg64) results[1], out(reg64) results[2], out(reg64) results[3],
                    in(reg64) a, in(reg64) b, in(reg64) c, in(reg64) d,
                    options(nostack),
                );
            }
            results
        }
    };
}

role! {
    /// From a seed, a stream number and a position, the [packed](pack) values around that position.
    sampler
}

role! {
    /// Sets the words from a distribution's arguments. The first result is 0 if it refuses them.
    constructor
}

/// The bytes of `values`, and then zeros.
#[inline(always)]
pub fn pack<T: Element>(values: &[Values<T, Scalar>]) -> [u64; 4] {
    let (mut words, bits) = ([0; 4], 8 * size_of::<T>());
    unroll!(j < 8 => {
        if j < values.len() {
            let mut value = [T::default()];
            T::store::<Scalar>(values[j], &mut value);
            words[j * bits / 64] |= value[0].to_pattern() << (j * bits % 64);
        }
    });
    words
}

/// Value `j` of those that were [packed](pack), which have `size` bytes each.
#[inline(always)]
pub fn unpack([a, b, c, d]: [u64; 4], j: u32, size: u32) -> u64 {
    let at = j * size;
    let [low, high] = if at < 16 { [a, b] } else { [c, d] };
    (if at & 8 == 0 { low } else { high }) >> (at % 8 * 8) & u64::MAX >> (64 - 8 * size)
}
