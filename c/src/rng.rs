//! Generators.

use std::ffi::c_void;

use isorand::cpu::Cpu;
use isorand::internal::{Items, Order, reorder};
use isorand_dynamic::{AnyRng, Generator};

use crate::pointers::{checked, list, one, one_mut, store};
use crate::status::{Failure, Result, Status, boundary, require};

/// Philox4x32-10, which is the default generator and that of draw.h.
pub const PHILOX4X32: u32 = 0;
/// Threefry4x64-20.
pub const THREEFRY4X64: u32 = 1;
/// The number of bytes in a saved generator.
pub const RNG_BYTES: usize = 48;

/// A seed and a stream number, as `key.h` declares them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Key {
    /// The seed.
    pub seed: u64,
    /// The stream number.
    pub stream: u64,
}

/// A generator. Its fields are the caller's to set and to copy, and nothing needs freeing. One thread uses it at a time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Rng {
    /// The seed and the stream number.
    pub key: Key,
    /// The position of the next value. To seek, assign to it.
    pub position: u64,
    /// `ISORAND_PHILOX4X32` or `ISORAND_THREEFRY4X64`.
    pub generator: u32,
}

impl From<Key> for isorand::Key {
    fn from(Key { seed, stream }: Key) -> Self {
        Self { seed, stream }
    }
}

impl From<isorand::Key> for Key {
    fn from(isorand::Key { seed, stream }: isorand::Key) -> Self {
        Self { seed, stream }
    }
}

#[inline(always)]
pub(crate) fn generator(number: u32) -> Result<Generator> {
    const { assert!(Generator::Philox4x32 as u32 == PHILOX4X32) };
    const { assert!(Generator::Threefry4x64 as u32 == THREEFRY4X64) };
    Generator::ALL.get(number as usize).copied().ok_or_else(|| {
        let expected = "ISORAND_PHILOX4X32 or ISORAND_THREEFRY4X64";
        Failure(Status::BadValue, format!("generator must be {expected}, got {number}"))
    })
}

impl Rng {
    #[inline(always)]
    fn to_any(self) -> Result<AnyRng> {
        Ok(AnyRng::at(generator(self.generator)?, self.key.into(), self.position))
    }

    fn of(rng: &AnyRng) -> Self {
        Self { key: rng.key().into(), position: rng.position(), generator: rng.generator() as u32 }
    }

    /// Lends itself to `work`, and takes the new position only if that succeeds.
    pub(crate) fn advance(&mut self, work: impl FnOnce(&AnyRng) -> Result) -> Result {
        let rng = self.to_any()?;
        work(&rng).map(|()| self.position = rng.position())
    }
}

/// Sets `child` to position 0 of the key's child number `index`.
///
/// # Safety
///
/// `rng` may be read and `child` written. They may be the same.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn isorand_rng_derive(
    rng: *const Rng,
    index: u64,
    child: *mut Rng,
) -> Status {
    // SAFETY: the parent is copied before the child is written.
    boundary(|| unsafe {
        let rng = one("rng", rng)?.to_any()?;
        store("child", child, &[Rng::of(&rng.with_key(rng.key().derive(index)))])
    })
}

/// Makes `count` generators that are independent of `rng` and of each other. Each takes one position.
///
/// # Safety
///
/// `rng` and `count` generators at `children` may be written, and are apart.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn isorand_rng_spawn(
    rng: *mut Rng,
    children: *mut Rng,
    count: usize,
) -> Status {
    boundary(|| {
        let children = checked("children", children, count)?.cast::<Rng>();
        // SAFETY: the caller lends the generator.
        unsafe { one_mut("rng", rng) }?.advance(|rng| {
            let start = rng.reserve(count as u64, 1)?.keep();
            for n in 0..count {
                let child = rng.with_key(rng.key().spawned(start + n as u64));
                // SAFETY: there is room for `count` children.
                unsafe { children.add(n).write(Rng::of(&child)) };
            }
            Ok(())
        })
    })
}

/// Writes the `ISORAND_RNG_BYTES` bytes of a checkpoint, which Rust and Python read too, on any machine.
///
/// # Safety
///
/// `rng` may be read, and `size` bytes at `bytes` written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn isorand_rng_save(rng: *const Rng, bytes: *mut u8, size: usize) -> Status {
    boundary(|| {
        // SAFETY: the caller lets the generator be read.
        let saved = unsafe { one("rng", rng) }?.to_any()?.save();
        require(size >= saved.len(), || format!("size must be at least {RNG_BYTES}, got {size}"))?;
        // SAFETY: the caller's room is large enough.
        unsafe { store("bytes", bytes, &saved) }
    })
}

/// Sets `rng` from the `size` bytes of a checkpoint.
///
/// # Safety
///
/// Those bytes may be read, and `rng` written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn isorand_rng_restore(
    rng: *mut Rng,
    bytes: *const u8,
    size: usize,
) -> Status {
    // SAFETY: the bytes have been read by the time that the generator is written.
    boundary(|| unsafe {
        let restored = AnyRng::restore(list("bytes", bytes, size)?)?;
        store("rng", rng, &[Rng::of(&restored)])
    })
}

/// Reorders `count` items of `size` bytes each by the next permutation. It takes one position.
///
/// # Safety
///
/// `rng` and the items may be written, and are apart. The items can be moved as bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn isorand_shuffle(
    rng: *mut Rng,
    items: *mut c_void,
    count: usize,
    size: usize,
) -> Status {
    boundary(|| {
        let first =
            checked("items", items.cast::<u8>(), count.saturating_mul(size))?.cast().as_ptr();
        let items = Items { first, len: count, size, step: size.cast_signed(), pieces: &[] };
        // SAFETY: the caller lends the generator.
        unsafe { one_mut("rng", rng) }?.advance(|rng| {
            let (order, taken) = rng.permutation(count as u64)?;
            // SAFETY: the caller lends the items, which lie end to end, and this is a permutation of their number.
            unsafe { reorder(items, Order::Computed(Cpu::new()?, &order)) }?;
            taken.keep();
            Ok(())
        })
    })
}
