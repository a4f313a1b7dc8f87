//! The tie between a function of the core and its `.func`.

/// Ties each function to the one that the kernels crate makes from the same line.
macro_rules! functions {
    ($($name:ident: $function:ty,)*) => {$(
        impl $crate::uops::function::Linked for $function {
            const SYMBOL: &str = stringify!($name);
        }
    )*};
}
