//! `jax.random` as of JAX 0.12, with its default generator `threefry2x32`.
//!
//! Each draw takes a key and a shape, and gives the array as a [`Stream`](crate::Stream) in row-major
//! order. A 64-bit dtype gives what JAX does with `jax_enable_x64`.
//!
//! ```
//! use isorand_core::{Stream, like::jax};
//!
//! assert_eq!(jax::uniform::<f32>(jax::key(0), &[], 0.0, 1.0)?.at(0), 0.947667);
//!
//! let [key, subkey] = jax::key(42).split();
//! let noise = jax::normal::<f32>(subkey, &[4, 64, 64])?;
//! # Ok::<(), isorand_core::ParameterError>(())
//! ```

mod bits;
mod floats;
mod key;
mod randint;

pub use bits::{Bits, Unsigned, bits};
pub use floats::{
    Bernoulli, Normal, TruncatedNormal, Uniform, bernoulli, normal, truncated_normal, uniform,
};
pub use key::{Key, Layout, key, key_x64, wrap_key_data};
pub use randint::{Randint, randint};

/// Makes `$stream` a `Stream` of the values that its method `value` gives, one to a block. `$source`
/// is the path to its `Source`.
macro_rules! stream {
    (impl<T: $bound:path> $stream:ty => $value:ty, self.$($source:ident).+) => {
        impl<T: $bound> $crate::Stream for $stream {
            type Value = $value;
            const BLOCK_LEN: usize = 1;
            const INTERLEAVE: bool = true;

            #[inline(always)]
            fn block<L: Lanes>(&self, index: Index<L>, out: &mut [Values<$value, L>]) {
                out[0] = self.value(index);
            }

            fn end(&self) -> u64 {
                self.$($source).+.len
            }
        }
    };
}

use stream;
