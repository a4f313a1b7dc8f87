//! Streams that read a table, which may lie in host or in device memory.

#![allow(unsafe_code)]

use core::any::Any;

/// Something that is generic over the storage of its table, so that the table can move to a GPU.
pub trait Tabled {
    /// The storage.
    type Table;

    /// This type, on storage `U`.
    type With<U>;

    /// The table.
    fn table(&self) -> &Self::Table;

    /// The same parameters, with `table` in place of this one.
    fn with_table<U>(&self, table: U) -> Self::With<U>;
}

/// The storage of a table of `E`s: anything that lends a slice, or a `gpu::Slice`.
///
/// Only a GPU can read a table that is on one. A fill on the CPU is then an error, and a single
/// draw panics.
///
/// # Safety
///
/// `place` must describe memory that holds that many `E`s for as long as `self` is borrowed.
pub unsafe trait Table<E> {
    /// The entries, which must be within this processor's reach.
    #[doc(hidden)]
    fn entries(&self) -> &[E];

    /// Where the entries are.
    #[doc(hidden)]
    fn place(&self) -> Place<'_>;
}

/// Where a table is, and its size.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    /// The address.
    pub address: TableAddress<'a>,
    /// The number of entries.
    pub len: usize,
    /// The size of an entry in bytes.
    pub entry_size: usize,
}

/// The address of a table, in the memory of the host or of a GPU.
#[derive(Clone, Copy, Debug)]
pub enum TableAddress<'a> {
    /// The host's, from this address on.
    Host(*const u8),
    /// A GPU's, from this address on. The second field tells the host crate whose it is, and its
    /// CUDA stream.
    Device(u64, [&'a dyn Any; 2]),
}

// SAFETY: the place is that of a slice which is borrowed from `self`.
unsafe impl<E, T: AsRef<[E]>> Table<E> for T {
    #[inline(always)]
    fn entries(&self) -> &[E] {
        self.as_ref()
    }

    #[inline(always)]
    fn place(&self) -> Place<'_> {
        let entries = self.as_ref();
        let address = TableAddress::Host(entries.as_ptr().cast());
        Place { address, len: entries.len(), entry_size: size_of::<E>() }
    }
}
