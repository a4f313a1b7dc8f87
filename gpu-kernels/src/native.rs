//! The fill kernels and the routines of every distribution in the catalogue.

use isorand_core::alu::functions::Derive;
use isorand_core::distributions::degenerate::OrConstant;
use isorand_core::distributions::*;
use isorand_core::each::Parametric;
use isorand_core::kernel::{Columns, Plain, Work};
use isorand_core::lanes::Scalar;
use isorand_core::native::{Keys, Linked, Native, Plane, Source, around};
use isorand_core::stream::Index;
use isorand_core::vectors::{self, Addresses, Draft, Options, Rows, Rule, SetUp};
use isorand_core::{Distribution, Element, Generator, Key, Philox4x32, Threefry4x64, bf16, f16};

use crate::fill::WithTable;
use crate::routine::{pack, parameters, set_parameters};

macro_rules! entries {
    ($($(#[$summary:meta])* $kind:ident $name:literal: $type:ident $(<$argument:ty>)? in $dtypes:tt $constructors:tt)*) => {
        $(entries!(@$kind $name, $dtypes, $type $(<$argument>)?);)*
    };
    (@hot $name:literal, $dtypes:tt, $($type:tt)*) => {
        fills!($name, "philox4x32", T in $dtypes => Native<Philox4x32, $($type)*>);
        fills!($name, "threefry4x64", T in $dtypes => Native<Threefry4x64, $($type)*>);
        entries!(@plain $name, $dtypes, $($type)*);
    };
    (@plain $name:literal, $dtypes:tt, Bits $($argument:tt)*) => {
        entries!(@sampler $name, $dtypes, Bits<T>);
    };
    (@plain $name:literal, $dtypes:tt, $type:ty) => {
        entries!(@sampler $name, $dtypes, $type);
        constructors!($name, "make", T in $dtypes => $type);
    };
    (@counts $name:literal, $dtypes:tt, $type:ty) => {
        entries!(@plain $name, [u64], $type);
        constructors!($name, "make_counts", T in [u32, u64] => Counts<$type, T>);
        constructors!($name, "make_counts_signed", T in [u32, u64] => Counts<$type, <T as Signed>::Type>);
    };
    (@sampler $name:literal, $dtypes:tt, $type:ty) => {
        for_each_dtype!($name, T in $dtypes {
            routine!($name, symbol!(), |seed, stream, position, address| {
                // SAFETY: the host, or the constructor's routine, gives a value of this very type.
                group(&unsafe { parameters::<$type>(address) }, [seed, stream, position])
            });
        });
    };
    (@table $name:literal, $dtypes:tt, $type:ident<$table:ty>) => {
        fills!($name, "philox4x32", T in [u32] => Native<Philox4x32, $type<$table>>,
            |key: Key, table: &[u64]| Native::new(key, $type::from_table(table)));
        fills!($name, "threefry4x64", T in [u32] => Native<Threefry4x64, $type<$table>>,
            |key: Key, table: &[u64]| Native::new(key, $type::from_table(table)));
        routine!($name, concat!($name, "_u32"), |seed, stream, position, address| {
            // SAFETY: the host gives a table that it has borrowed.
            let table = unsafe { parameters::<WithTable<(), u64>>(address) }.table();
            group(&$type::from_table(table), [seed, stream, position])
        });
        entries!(@rule $name, [u64], vectors::$type);
    };
    (@vector $name:literal, [u64, $($others:ident),*], $type:ident<$argument:ty>) => {
        entries!(@rule $name, [u64], vectors::$type);
    };
    (@vector $name:literal, $dtypes:tt, $type:ident<$argument:ty>) => {
        entries!(@rule $name, $dtypes, vectors::$type<T>);
    };
    (@rule $name:literal, $dtypes:tt, $rule:ty) => {
        for_each_dtype!("vector", T in $dtypes {
            routine!($name, symbol!(), |seed, stream, position, address| {
                // SAFETY: the kernel `vectors` gives the addresses of this rule's tables and slots.
                unsafe { vector::<$rule>(parameters(address), [seed, stream, position]) };
                [0; 4]
            });
        });
    };
    (@points $name:literal, $dtypes:tt, $type:ident<$argument:ty>) => {
        for_each_dtype!($name, T in $dtypes {
            kernel!($name, symbol!(), fn(work: Work, columns: Columns) {
                // SAFETY: the host passes its own table, and an output that it holds mutably.
                unsafe { crate::sobol::fill::<T, { $name.eq_ignore_ascii_case("sobol_normal") }>(&work, columns) }
            });
        });
    };
    (@choice $($nothing:tt)*) => {};
    (@order $name:literal, $dtypes:tt, $type:ty) => {
        streams!($name, "entries", T in $dtypes => $type);
    };
}

/// Makes the routine `$name` of each dtype, which is the constructor `$type`.
macro_rules! constructors {
    ($module:literal, $name:literal, $T:ident in $dtypes:tt => $type:ty) => {
        for_each_dtype!($name, $T in $dtypes {
            const _: () = {
                let entry = <$type as Parametric>::MAKE.unwrap().entry();
                assert!(entry.module.eq_ignore_ascii_case($module) && entry.name.eq_ignore_ascii_case($name));
            };
            routine!($module, symbol!(), |a, b, c, d| make::<$type>([a, b, c, d]));
        });
    };
}

isorand_core::catalogue!(entries);

constructors!("exponential", "make_by_scale", T in [f32, f64] => ExponentialByScale<T>);
constructors!("uniform", "make_or_constant", T in [f32, f64, f16, bf16] => OrConstant<Uniform<T>>);
constructors!("gamma", "make_or_constant", T in [f32, f64] => OrConstant<Gamma<T>>);
constructors!("weibull", "make_or_constant", T in [f32, f64] => OrConstant<Weibull<T>>);
constructors!("integers", "make_inclusive", T in [u8, u16, u32, u64] => IntegersInclusive<T>);
constructors!("integers", "make_signed", T in [u8, u16, u32, u64] => Integers<<T as Signed>::Type>);
constructors!("integers", "make_inclusive_signed", T in [u8, u16, u32, u64] => IntegersInclusive<<T as Signed>::Type>);

functions!("derive", T in [u64] => Derive);

/// Makes the routine `set_up` of each dtype, for a list whose values are a program's own.
macro_rules! set_ups {
    ($($module:literal: $rule:ty, $dtypes:tt;)*) => {$(
        for_each_dtype!("set_up", T in $dtypes {
            routine!($module, symbol!(), |len, list, row, scratch| {
                // SAFETY: a rendered program gives the addresses of this thread's own memory, laid out for the rule.
                [unsafe { set_up::<$rule>(len as usize, [list, row, scratch]) }.into(), 0, 0, 0]
            });
        });
    )*};
}

set_ups! {
    "categorical": vectors::Categorical, [u64];
    "dirichlet": vectors::Dirichlet<T>, [f32, f64];
    "multinomial": vectors::Multinomial, [u64];
    "multivariate_normal": vectors::MultivariateNormal<T>, [f32, f64];
}

routine!("permutation", "make_u64", |seed, stream, position, size| {
    set_parameters(&Permutation::new::<Philox4x32>(Key { seed, stream }, position, size));
    [1, 0, 0, 0]
});

routine!("arrays", "philox4x32", |seed, stream, number, plane, attempt| {
    generate::<Philox4x32>([seed, stream, number, plane, attempt])
});
routine!("arrays", "threefry4x64", |seed, stream, number, plane, attempt| {
    generate::<Threefry4x64>([seed, stream, number, plane, attempt])
});

/// The signed type of the same width. Symbols are named for the unsigned one.
trait Signed {
    type Type;
}

macro_rules! signed {
    ($($unsigned:ty: $signed:ty),*) => {$(
        impl Signed for $unsigned {
            type Type = $signed;
        }
    )*};
}

signed!(u8: i8, u16: i16, u32: i32, u64: i64);

#[inline(always)]
fn generate<G: Generator>([seed, stream, number, plane, attempt]: [u64; 5]) -> [u64; 4] {
    let source = Source::<G, Scalar>::new(Keys { seed, stream }, Index::splat(number));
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
    // SAFETY: the caller's promise is the one needed.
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
    let source = Source::<Linked, Scalar>::new(Keys { seed, stream }, Index::splat(0));
    let tables = [rows(first), rows(second)];
    R::sample::<Scalar>(&mut Draft { len: len as usize, position, source, tables, slots });
}

/// Sets a row from a list, and tells whether the rule took it.
///
/// # Safety
///
/// Those are the addresses of memory that is this thread's alone. The list ends where the row starts.
#[inline(always)]
unsafe fn set_up<R: SetUp>(len: usize, [list, row, scratch]: [u64; 3]) -> bool {
    use core::slice::{from_raw_parts, from_raw_parts_mut};

    // SAFETY: the caller's promise is the one needed.
    let (list, row, scratch) = unsafe {
        (
            from_raw_parts(list as *const R::Input, (row - list) as usize / size_of::<R::Input>()),
            from_raw_parts_mut(row as *mut R::Entry, R::width(len)),
            from_raw_parts_mut(scratch as *mut f64, R::scratch(len)),
        )
    };
    R::set_up::<Scalar>(len, list, row, scratch, Options::DEFAULT).is_ok()
}
