//! The PTX modules of `ptx/`, as text within the program.

use isorand_core::internal::kernel::Entry;

use super::GpuError;

/// A PTX module that ships with this crate.
#[derive(Debug)]
pub struct Embedded {
    pub name: &'static str,
    pub text: &'static str,
}

macro_rules! modules {
    ($($(#[$summary:meta])* $kind:ident $name:literal: $type:ident $(<T $(: $bound:ident)?>)? in $dtypes:tt $constructors:tt)*) => {
        modules!(@ ["alu" "arrays" "functions" "reduce" "curand" "jax" "numba" "numpy" "torch" "triton" "triton_offsets" "tvm"] $($kind $name)*);
    };
    (@ $names:tt choice $name:literal $($rest:tt)*) => { modules!(@ $names $($rest)*); };
    (@ [$($names:literal)*] $kind:ident $name:literal $($rest:tt)*) => { modules!(@ [$($names)* $name] $($rest)*); };
    (@ [$($name:literal)*]) => {
        impl Embedded {
            /// The module `name`. Call it in a `const` block, so that a program links only the
            /// modules that it can use.
            #[inline]
            pub const fn named(name: &str) -> &'static Self {
                $(if name.eq_ignore_ascii_case($name) {
                    static MODULE: Embedded = Embedded {
                        name: $name,
                        text: cfg_select! {
                            feature = "cuda" => { include_str!(concat!("../../ptx/", $name, ".ptx")) }
                            _ => { "" }
                        },
                    };
                    return &MODULE;
                })*
                panic!("there is no such PTX module")
            }
        }
    };
}

isorand_core::internal::catalogue!(modules);

impl Embedded {
    /// Its header with any tables, and then each of its kernels and functions.
    #[inline]
    pub fn items(&self) -> impl Iterator<Item = &'static str> {
        let mut rest = self.text;
        std::iter::from_fn(move || {
            let starts_item = |&at: &usize| {
                [".visible ", ".func "].iter().any(|word| rest[at..].starts_with(word))
            };
            let end = rest.match_indices("\n.").map(|(at, _)| at + 1).find(starts_item);
            let item;
            (item, rest) = rest.split_at(end.unwrap_or(rest.len()));
            Some(item).filter(|item| !item.is_empty())
        })
    }

    /// The module without its routines, which the driver would compile for nothing.
    #[inline]
    pub fn kernels(&self) -> String {
        self.items().filter(|item| !item.starts_with(".visible .func")).collect()
    }

    /// Refuses a kernel whose first parameter does not have the size and the alignment that the
    /// host's type has. The driver would copy the wrong bytes without a word.
    #[inline]
    pub fn check_layout(
        &self,
        symbol: &str,
        Entry { size, align, .. }: Entry,
    ) -> Result<(), GpuError> {
        let parameter =
            format!(".entry {symbol}(\n.param .align {align} .b8 {symbol}_param_0[{size}]");
        if self.text.contains(&parameter) {
            return Ok(());
        }
        let log = format!(
            "{}.ptx has no kernel {symbol} that takes {size} bytes aligned to {align}",
            self.name
        );
        Err(GpuError::Compile { log })
    }
}

#[cfg(all(test, feature = "cuda"))]
mod tests {
    use super::*;
    use crate::native::Native;
    use crate::{Philox4x32, Stream};
    use isorand_core::distributions::Normal;

    #[test]
    #[inline]
    fn a_parameter_of_another_layout_is_refused() {
        let entry = Native::<Philox4x32, Normal<f64>>::KERNEL.unwrap().entry();
        let check = |symbol, entry| Embedded::named("normal").check_layout(symbol, entry).is_ok();
        assert!(check("philox4x32_f64", entry));
        assert!(!check("philox4x32_f32", entry));
        assert!(!check("philox4x32_f64", Entry { align: 4, ..entry }));
    }
}
