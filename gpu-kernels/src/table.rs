//! Fill kernels for streams that read a table.

/// Makes a fill kernel for each stream, with its table in device memory.
macro_rules! table_kernels {
    ($($module:literal {
        $($name:ident<$T:ident: [$E:ident = $entry:ty $(| $_alike:ty)*]>: $stream:ty,)*
    })*) => {$($(
        const _: () = {
            type $E = $entry;
            type On<$T> = $stream;

            kernel!($module, fn $name(
                with: $crate::kernels::WithTable<On<()>>,
                start: u64,
                out: *mut <On<&'static [$E]> as isorand_core::Stream>::Value,
                len: u64,
            ) {
                // An empty table has no address, and a slice's may not be null.
                let address = with.address.max(align_of::<$E>() as u64) as *const $E;
                // SAFETY: the host passes a table that it has borrowed, checks the range, and
                // holds `out` mutably.
                unsafe {
                    let table = core::slice::from_raw_parts(address, with.len as usize);
                    let stream = isorand_core::Tabled::with_table(&with.stream, table);
                    $crate::fill::fill(&stream, start, out, len);
                }
            });
        };
    )*)*};
}
