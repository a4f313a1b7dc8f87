//! The bodies of the functions that are generated from the catalogue.

use std::ptr::NonNull;

use isorand::internal::collect;
use isorand::{DType, Device, Element, Number};
use isorand_dynamic::{Argument, Call, Family, Handle, Output};
use once_cell::race::OnceBox;

use crate::pointers::{checked, list, one_mut};
use crate::rng::{Key, Rng, generator};
use crate::status::{Result, Status, boundary, require};

/// A distribution and the parameters that a function takes. The first call looks those names up, and takes no lock
/// that a fork could leave held.
pub struct Constructor {
    family: &'static str,
    parameters: &'static [&'static str],
    handle: OnceBox<Handle>,
}

/// An argument of a distribution of lists or vectors, as C gives it.
pub enum Given {
    Number(Number),
    List(*const f64, usize),
}

/// The dtype and the bytes of an output.
type Memory = (DType, NonNull<[u8]>);

#[inline(always)]
fn memory<T: Element>(out: *mut T, count: usize) -> Result<Memory> {
    let first = checked("out", out, count)?.cast();
    Ok((T::DTYPE, NonNull::slice_from_raw_parts(first, count * size_of::<T>())))
}

impl Constructor {
    pub const fn new(family: &'static str, parameters: &'static [&'static str]) -> Self {
        Self { family, parameters, handle: OnceBox::new() }
    }

    #[inline(always)]
    fn handle(&self) -> Result<&Handle> {
        self.handle
            .get_or_try_init(|| Ok(Box::new(Family::named(self.family)?.resolve(self.parameters)?)))
    }

    /// Fills `out` with the next `count` values of a distribution whose arguments are `numbers`.
    ///
    /// # Safety
    ///
    /// `rng` and those values may be written, and are apart.
    #[inline]
    pub unsafe fn fill<T: Element>(
        &self,
        rng: *mut Rng,
        (out, count): (*mut T, usize),
        numbers: &[Number],
    ) -> Status {
        // SAFETY: the caller lends the generator and the values.
        boundary(|| unsafe {
            self.fill_numbers(one_mut("rng", rng)?, memory(out, count)?, numbers)
        })
    }

    /// Writes the value at `position` of `key`, on the default generator.
    ///
    /// # Safety
    ///
    /// `out` may be written.
    #[inline]
    pub unsafe fn draw<T: Element>(
        &self,
        (key, position): (Key, u64),
        out: *mut T,
        numbers: &[Number],
    ) -> Status {
        // SAFETY: the generator is our own, and the caller lends the value.
        unsafe { self.fill(&mut Rng { key, position, ..Rng::default() }, (out, 1), numbers) }
    }

    /// # Safety
    ///
    /// The bytes may be written, and nothing else uses them meanwhile.
    #[inline(never)]
    unsafe fn fill_numbers(&self, rng: &mut Rng, mut out: Memory, numbers: &[Number]) -> Result {
        let first = (generator(rng.generator)?, rng.key.into(), rng.position);
        // SAFETY: the caller lends the bytes.
        let (dtype, bytes) = (out.0, unsafe { out.1.as_mut() });
        self.handle()?.fill(first, numbers, dtype, bytes)?;
        // The fill has refused a range that passes the end of the stream.
        rng.position += (bytes.len() >> dtype.size().ilog2()) as u64;
        Ok(())
    }

    /// Fills `out` with the next array of any other distribution. Any vectors lie end to end.
    ///
    /// # Safety
    ///
    /// As for [`fill`](Self::fill), and each list may be read.
    #[inline]
    pub unsafe fn fill_array<T: Element>(
        &self,
        rng: *mut Rng,
        (out, count): (*mut T, usize),
        given: &[Given],
    ) -> Status {
        // SAFETY: the caller lends the generator, the values and the lists.
        boundary(|| unsafe { self.call(one_mut("rng", rng)?, memory(out, count)?, given) })
    }

    /// # Safety
    ///
    /// The bytes may be written and the lists read. They may overlap, since the lists are copied first.
    #[inline(never)]
    unsafe fn call(&self, rng: &mut Rng, (dtype, mut out): Memory, given: &[Given]) -> Result {
        let handle = self.handle()?;
        let mut arguments = handle.signature.defaults();
        for (n, (given, name)) in given.iter().zip(self.parameters).enumerate() {
            let argument = match *given {
                Given::Number(number) => Argument::Number(number),
                Given::List(first, len) => {
                    // SAFETY: the caller lets the list be read.
                    Argument::List(collect(unsafe { list(name, first, len) }?.iter().copied())?)
                }
            };
            handle.signature.set(&mut arguments, n, argument);
        }
        rng.advance(|rng| {
            let call = Call::new(rng, handle, dtype, &mut arguments)?;
            let (count, len) = ((out.len() / dtype.size()) as u64, call.vector_len());
            let shape = match len {
                None => &[count][..],
                Some(len) => {
                    require(count.is_multiple_of(len), || {
                        format!("count must be a multiple of a vector's length, {len}, got {count}")
                    })?;
                    &[count / len, len]
                }
            };
            // SAFETY: the caller lends the bytes, and the arguments are copies.
            unsafe { call.fill(&Device::cpu()?, Output::Whole(shape, out.as_mut()), true) }?.keep();
            Ok(())
        })
    }
}
