//! The fill kernels and the routines of every distribution in the catalogue.

use isorand_core::distributions::*;
use isorand_core::internal::degenerate::OrConstant;
use isorand_core::internal::each::Parametric;
use isorand_core::internal::functions::{Derive, Remainder};
use isorand_core::internal::kernel::{Columns, Plain, Work};
use isorand_core::internal::vectors::{self, Addresses, Draft, Options, Rows, Rule, SetUp};
use isorand_core::internal::{Keys, Linked, Listed, around, from_table, source};
use isorand_core::lanes::Scalar;
use isorand_core::native::{Native, Plane};
use isorand_core::stream::Index;
use isorand_core::{Distribution, Element, Generator, Key, Philox4x32, Threefry4x64, bf16, f16};

use crate::fill::WithTable;
use crate::routine::{pack, parameters, set_parameters};

macro_rules! entries {
    ($($(#[$summary:meta])* $kind:ident $name:literal: $type:ident $(<$T:ident $(: $bound:ident)?>)? in $dtypes:tt {
        $(($($(#[$about:meta])* $($word:ident)+: $takes:ident $(= $default:expr)?,)*) $(as $variant:ty)? $(=> $call:expr)?;)+
    })*) => {
        $(entries!(@$kind $name, $dtypes, [$($($takes)*)+], [$($($variant,)?)+], $type $(<$T>)?);)*
    };
    (@hot $name:literal, $dtypes:tt, $takes:tt, $variants:tt, $type:ty) => {
        fills!($name, "philox4x32", T in $dtypes => Native<Philox4x32, $type>);
        fills!($name, "threefry4x64", T in $dtypes => Native<Threefry4x64, $type>);
        entries!(@plain $name, $dtypes, $takes, $variants, $type);
    };
    // Without parameters it needs no constructor.
    (@plain $name:literal, $dtypes:tt, [], $variants:tt, $type:ty) => {
        entries!(@sampler $name, $dtypes, $type);
    };
    (@plain $name:literal, $dtypes:tt, $takes:tt, [$($variant:ty,)*], $type:ty) => {
        entries!(@sampler $name, $dtypes, $type);
        constructors!($name, "make", T in $dtypes => $type);
        $(constructors!($name, "make_variant", T in $dtypes => $variant);)*
    };
    (@counts $name:literal, $dtypes:tt, $takes:tt, $variants:tt, $type:ty) => {
        entries!(@plain $name, [u64], $takes, $variants, $type);
        constructors!($name, "make_variant", T in $dtypes => Counts<$type, T>);
    };
    (@sampler $name:literal, $dtypes:tt, $type:ty) => {
        for_each_dtype!($name, T in $dtypes {
            routine!($name, symbol!(), |seed, stream, position, address| {
                // SAFETY: the host, or the constructor's routine, gives a value of this very type.
                group(&unsafe { parameters::<$type>(address) }, [seed, stream, position])
            });
        });
    };
    (@table $name:literal, $dtypes:tt, $takes:tt, $variants:tt, $type:ident) => {
        fills!($name, "philox4x32", T in [u32] => Native<Philox4x32, $type<&[u64]>>,
            |key: Key, table: &[u64]| Native::new(key, from_table(table)));
        fills!($name, "threefry4x64", T in [u32] => Native<Threefry4x64, $type<&[u64]>>,
            |key: Key, table: &[u64]| Native::new(key, from_table(table)));
        routine!($name, concat!($name, "_u32"), |seed, stream, position, address| {
            // SAFETY: the host gives a table that it has borrowed.
            let table = unsafe { parameters::<WithTable<(), u64>>(address) }.table();
            group(&from_table(table), [seed, stream, position])
        });
        routine!($name, "table_len", |count| [$type::table_len(count as usize) as u64, 0, 0, 0]);
        entries!(@rule $name, [u64], $takes, vectors::$type);
    };
    // One rule makes counts of every dtype.
    (@vector $name:literal, [u64, $($others:ident),*], $takes:tt, $variants:tt, $type:ident<$T:ident>) => {
        entries!(@rule $name, [u64], $takes, vectors::$type);
    };
    (@vector $name:literal, $dtypes:tt, $takes:tt, $variants:tt, $type:ident<$T:ident>) => {
        entries!(@rule $name, $dtypes, $takes, vectors::$type<T>);
    };
    // Without a list it has nothing to set up.
    (@rule $name:literal, $dtypes:tt, [Integer], $rule:ty) => {
        for_each_dtype!("vector", T in $dtypes {
            routine!($name, symbol!(), |seed, stream, position, address| {
                // SAFETY: the kernel `vectors` gives the addresses of this rule's tables and slots.
                unsafe { vector::<$rule>(parameters(address), [seed, stream, position]) };
                [0; 4]
            });
        });
    };
    (@rule $name:literal, $dtypes:tt, $takes:tt, $rule:ty) => {
        entries!(@rule $name, $dtypes, [Integer], $rule);
        for_each_dtype!("set_up", T in $dtypes {
            routine!($name, symbol!(), |len, list, row, scratch| {
                // SAFETY: a rendered program gives the addresses of this thread's own memory, laid out for the rule.
                [unsafe { set_up::<$rule>(len as usize, [list, row, scratch]) }.into(), 0, 0, 0]
            });
        });
    };
    (@points $name:literal, $dtypes:tt, $($rest:tt)*) => {
        for_each_dtype!($name, T in $dtypes {
            kernel!($name, symbol!(), fn(work: Work, columns: Columns) {
                // SAFETY: the host passes its own table, and an output that it holds mutably.
                unsafe { crate::sobol::fill::<T, { $name.eq_ignore_ascii_case("sobol_normal") }>(&work, columns) }
            });
        });
    };
    (@choice $($nothing:tt)*) => {};
    (@order $name:literal, $dtypes:tt, $takes:tt, $variants:tt, $type:ty) => {
        streams!($name, "entries", T in $dtypes => $type);
        routine!($name, "make_u64", |seed, stream, position, size| {
            set_parameters(&<$type>::new::<Philox4x32>(Key { seed, stream }, position, size));
            [1, 0, 0, 0]
        });
    };
}

/// Makes the routine `$name` of each dtype, which is the constructor `$type`. Unlike their samplers, the constructors of
/// a signed and an unsigned type differ.
macro_rules! constructors {
    ($module:literal, $name:literal, $T:ident in [$($dtype:ident),*] => $type:ty) => {$(
        const _: () = {
            #[allow(dead_code)]
            type $T = $dtype;
            assert!(<$type>::NAME.eq_ignore_ascii_case($module) && <$type>::ROUTINE.eq_ignore_ascii_case($name));
            routine!($module, concat!($name, "_", stringify!($dtype)), |a, b, c, d| make::<$type>([a, b, c, d]));
        };
    )*};
}

isorand_core::internal::catalogue!(entries);

functions!("derive", T in [u64] => Derive);
functions!("remainder", T in [f64] => Remainder);

routine!("arrays", "philox4x32", |seed, stream, number, plane, attempt| {
    generate::<Philox4x32>([seed, stream, number, plane, attempt])
});
routine!("arrays", "threefry4x64", |seed, stream, number, plane, attempt| {
    generate::<Threefry4x64>([seed, stream, number, plane, attempt])
});

#[inline(always)]
fn generate<G: Generator>([seed, stream, number, plane, attempt]: [u64; 5]) -> [u64; 4] {
    let source = source::<G, Scalar>(Key { seed, stream }.into(), Index::splat(number));
    pack::<u32>(&source.group(Plane::new(plane), attempt as u32))
}

/// The packed values of the group that holds `position`.
#[inline(always)]
fn group<D: Distribution>(distribution: &D, [seed, stream, position]: [u64; 3]) -> [u64; 4] {
    let values =
        around::<Linked, D, Scalar>(distribution, Keys { seed, stream }, Index::splat(position));
    pack::<D::Value>(&values[..D::PER_GROUP])
}

#[inline(always)]
fn make<P: Parametric<Made: Plain>>(patterns: [u64; 4]) -> [u64; 4] {
    let [a, b, c, d] = patterns;
    let argument = P::Argument::from_pattern;
    let Ok(made) = P::make([argument(a), argument(b), argument(c), argument(d)]) else {
        return [0; 4];
    };
    set_parameters(&made);
    [1, 0, 0, 0]
}

/// Leaves the vector at `position` in the slots.
///
/// # Safety
///
/// Those are the addresses of rows of the rule's tables, and of slots that are this thread's alone.
#[inline(always)]
unsafe fn vector<R: Rule>(addresses: Addresses, [seed, stream, position]: [u64; 3]) {
    let Addresses { len, rows: [first, second], slots } = addresses;
    // SAFETY: each row has `width` entries, and the slots have room for a vector and are this thread's alone.
    let (rows, slots) = unsafe {
        (
            |[address, width]: [u64; 2]| {
                let entries =
                    core::slice::from_raw_parts(address as *const R::Entry, width as usize);
                Rows { entries, width: width as usize, starts: None }
            },
            core::slice::from_raw_parts_mut(slots as *mut R::Value, len as usize * R::SLOTS),
        )
    };
    let source = source::<Linked, Scalar>(Keys { seed, stream }, Index::splat(0));
    let tables = [rows(first), rows(second)];
    R::sample::<Scalar>(&mut Draft {
        len: len as usize,
        shared: None,
        position,
        source,
        tables,
        slots,
    });
}

/// Sets a row from a list, and tells whether the rule took it.
///
/// # Safety
///
/// Those are the addresses of memory that is this thread's alone. The list ends where the row starts.
#[inline(always)]
unsafe fn set_up<R: SetUp>(len: usize, [list, row, scratch]: [u64; 3]) -> bool {
    use core::slice::{from_raw_parts, from_raw_parts_mut};

    // SAFETY: the list, the row and the scratch values lie apart, have these lengths, and are this thread's alone.
    let (list, row, scratch) = unsafe {
        (
            from_raw_parts(list as *const R::Input, (row - list) as usize / size_of::<R::Input>()),
            from_raw_parts_mut(row as *mut R::Entry, R::width(len)),
            from_raw_parts_mut(scratch as *mut f64, R::scratch(len)),
        )
    };
    R::set_up::<Scalar>(len, list, row, scratch, Options::DEFAULT).is_ok()
}
