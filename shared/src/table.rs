//! Streams that read a table, which may lie in host or in device memory.

use crate::native::Native;

/// Something that is generic over the storage of its table.
///
/// It is a [`Stream`](crate::Stream) when that storage is a slice. On its way to a GPU the table is
/// taken out, and the kernel puts device memory in its place.
pub trait Tabled {
    /// The storage.
    type Table;

    /// This type, on storage `U`.
    type With<U>;

    /// The table.
    fn table(&self) -> &Self::Table;

    /// The same parameters, with `table` in place of this one.
    fn with_table<U>(&self, table: U) -> Self::With<U>;

    /// The number of values in the stream, when its table has `entries` entries.
    #[inline(always)]
    fn end_for(&self, entries: u64) -> u64 {
        let _ = entries;
        u64::MAX
    }
}

impl<G, D: Tabled> Tabled for Native<G, D> {
    type Table = D::Table;
    type With<U> = Native<G, D::With<U>>;

    #[inline(always)]
    fn table(&self) -> &D::Table {
        self.distribution.table()
    }

    #[inline(always)]
    fn with_table<U>(&self, table: U) -> Self::With<U> {
        Native::new(self.key, self.distribution.with_table(table))
    }
}
