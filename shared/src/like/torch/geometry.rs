//! What PyTorch's launch takes from the GPU.

use crate::ParameterError;

/// The threads in a block of PyTorch's kernel.
pub(super) const BLOCK: u64 = 256;

/// The size of the GPU whose values are wanted. Past the threads that it holds at once, PyTorch's
/// values depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Geometry {
    multiprocessors: u32,
    threads_per_multiprocessor: u32,
}

macro_rules! models {
    ($($model:ident $name:literal: $multiprocessors:literal, $threads:literal;)*) => {
        impl Geometry {
            $(
                #[doc = concat!("`", $name, "`: ", $multiprocessors, " multiprocessors of ", $threads, " threads.")]
                pub const $model: Self =
                    Self { multiprocessors: $multiprocessors, threads_per_multiprocessor: $threads };
            )*

            /// Each known model, with its name.
            pub const MODELS: &[(&str, Self)] = &[$(($name, Self::$model)),*];
        }
    };
}

models! {
    T4 "t4": 40, 1024;
    L4 "l4": 58, 1536;
    A10G "a10g": 80, 1536;
    A100 "a100": 108, 2048;
    H100_PCIE "h100-pcie": 114, 2048;
    H100_SXM "h100-sxm": 132, 2048;
    RTX_5090 "rtx-5090": 170, 1536;
}

impl Geometry {
    /// The `multi_processor_count` and `max_threads_per_multi_processor` that
    /// `torch.cuda.get_device_properties` gives.
    ///
    /// # Errors
    ///
    /// If that GPU could not hold one block of 256 threads.
    pub fn new(
        multiprocessors: u32,
        threads_per_multiprocessor: u32,
    ) -> Result<Self, ParameterError> {
        ParameterError::require(
            multiprocessors > 0,
            "multiprocessors",
            multiprocessors,
            "at least 1",
        )?;
        let (name, threads) = ("threads per multiprocessor", threads_per_multiprocessor);
        ParameterError::require(u64::from(threads) >= BLOCK, name, threads, "at least 256")?;
        Ok(Self { multiprocessors, threads_per_multiprocessor })
    }

    /// The number of multiprocessors.
    pub const fn multiprocessors(self) -> u32 {
        self.multiprocessors
    }

    /// The most threads that one of them holds.
    pub const fn threads_per_multiprocessor(self) -> u32 {
        self.threads_per_multiprocessor
    }

    /// The most blocks that PyTorch launches.
    pub(super) fn blocks(self) -> u64 {
        u64::from(self.multiprocessors) * (u64::from(self.threads_per_multiprocessor) / BLOCK)
    }
}
