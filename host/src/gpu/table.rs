//! The tie between a stream that reads a table and its fill kernel.

#[cfg(feature = "cuda")]
use isorand_core::Tabled;

#[cfg(feature = "cuda")]
use super::{Argument, Slice, SliceMut, kernel, kernels::WithTable};
#[cfg(feature = "cuda")]
use crate::{Element, Result, Stream};

/// As `kernels!`, for `Tabled` streams. A line is `name<T: [E = u32 | i32]>: Stream<E, T>`.
///
/// `T` is the storage: a device `Slice`, which is read in place, or anything that lends a host
/// slice, which is uploaded for each fill. The kernel is compiled for the first type of entry, so any
/// other must have its size and give the same values for the same bits.
macro_rules! table_kernels {
    ($($module:literal {
        $($name:ident<$T:ident: [$E:ident = $($entry:ty)|+]>: $stream:ty,)*
    })*) => {$($($(
        const _: () = {
            use $crate::gpu::Kernel;
            #[cfg(feature = "cuda")]
            use $crate::gpu::{Slice, SliceMut};

            type $E = $entry;
            type On<$T> = $stream;
            type Value = <On<&'static [$E]> as $crate::Stream>::Value;

            #[cfg(feature = "cuda")]
            impl Kernel<Value> for On<Slice<'_, $E>> {
                fn launch(&self, start: u64, out: &mut SliceMut<'_, Value>) -> $crate::Result<()> {
                    let launch = $crate::gpu::table::launch_fill::<On<&[$E]>, _, _>;
                    // SAFETY: that kernel was compiled from this same line.
                    unsafe { launch(entry!($module, $name), self, start, out) }
                }
            }

            impl<Host: AsRef<[$E]>> Kernel<Value> for On<Host> {
                #[cfg(feature = "cuda")]
                fn launch(&self, start: u64, out: &mut SliceMut<'_, Value>) -> $crate::Result<()> {
                    use isorand_core::Tabled;

                    let table = out.as_slice().gpu().upload(self.table().as_ref())?;
                    self.with_table(table.as_slice()).launch(start, out)
                }
            }
        };
    )+)*)*};
}

/// # Safety
///
/// `entry` is the fill kernel of `S`, which is `Remote` with a slice for its table.
#[cfg(feature = "cuda")]
pub(crate) unsafe fn launch_fill<
    'a,
    S: Stream,
    Remote: Tabled<Table = Slice<'a, E>>,
    E: Element,
>(
    entry: kernel::Entry,
    stream: &Remote,
    start: u64,
    out: &mut SliceMut<'_, S::Value>,
) -> Result<()> {
    let table = stream.table().on(out.as_slice().gpu())?;
    // Work on two streams is not ordered. The table must be written before the kernel starts, and
    // its borrow, which keeps the next writer away, ends with this call.
    let home = stream.table().gpu();
    let apart = home.raw_stream() != table.gpu().raw_stream();
    if apart {
        home.synchronize()?;
    }
    let (address, len) = (table.address(), table.len() as u64);
    let parameter = WithTable { stream: stream.with_table(()), address, len };
    // SAFETY: the kernel takes that parameter, and reads only the table, which is on this device.
    unsafe {
        kernel::launch_as::<S>(entry, Argument::new(&parameter), stream.end_for(len), start, out)?;
    }
    if apart { out.as_slice().gpu().synchronize() } else { Ok(()) }
}
