//! Loads and stores whose size is known only at run time.

use isorand_core::internal::kernel::Operands;

/// The bit pattern of `size` bytes: 1, 2, 4 or 8.
///
/// # Safety
///
/// `address` is aligned, and holds them.
#[inline(always)]
pub unsafe fn read(address: u64, size: u32) -> u64 {
    // SAFETY: `address` is aligned, and holds `size` bytes.
    unsafe {
        match size {
            1 => (address as *const u8).read().into(),
            2 => (address as *const u16).read().into(),
            4 => (address as *const u32).read().into(),
            _ => (address as *const u64).read(),
        }
    }
}

/// Stores the low `size` bytes of `bits`.
///
/// # Safety
///
/// `address` is aligned room for them.
#[inline(always)]
pub unsafe fn write(address: u64, size: u32, bits: u64) {
    // SAFETY: `address` is aligned room for `size` bytes.
    unsafe {
        match size {
            1 => (address as *mut u8).write(bits as u8),
            2 => (address as *mut u16).write(bits as u16),
            4 => (address as *mut u32).write(bits as u32),
            _ => (address as *mut u64).write(bits),
        }
    }
}

/// `operands`, with any offset added to their position.
///
/// # Safety
///
/// The address of an offset is 0, or holds one.
#[inline(always)]
pub unsafe fn located(mut operands: Operands) -> Operands {
    if operands.offset != 0 {
        // SAFETY: it holds one.
        operands.position += unsafe { read(operands.offset, 8) };
    }
    operands
}
