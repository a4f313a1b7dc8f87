//! What can go wrong with a GPU.

use std::fmt;

/// Why a GPU cannot be used, or what failed on it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GpuError {
    /// The build has no GPU support.
    NotBuilt {
        /// The GPU that was asked for.
        ordinal: u32,
    },

    /// `libcuda` is missing, is a stub, or does not fit the kernel module.
    NoDriver {
        /// Why the library did not load, or the driver's name for the failure.
        status: String,
    },

    /// There is no GPU with this number.
    NoDevice {
        /// The GPU that was asked for.
        ordinal: u32,
        /// The number of GPUs.
        count: u32,
    },

    /// The driver was started before a fork, which it does not survive.
    Forked,

    /// The GPU is older than the kernels' target.
    DeviceTooOld {
        /// The major version of its compute capability.
        major: u32,
        /// The minor version.
        minor: u32,
    },

    /// The driver does not know the kernels' PTX version.
    DriverTooOld,

    /// The GPU has too little free memory.
    OutOfMemory {
        /// The driver call that failed.
        call: &'static str,
    },

    /// Memory of one GPU was given to another.
    WrongDevice {
        /// The GPU that holds the memory.
        memory: u32,
        /// The GPU that was to use it.
        gpu: u32,
    },

    /// One call was given something on the CPU and something on a GPU.
    HostAndDevice,

    /// A stream of your own was to be computed on a GPU, which has kernels only for the built-in ones.
    NoKernel(&'static str),

    /// Memory or a CUDA stream belongs to another context than its GPU's primary one.
    ForeignContext,

    /// A CUDA graph is being captured, and this call would spoil it or would not replay rightly.
    Capturing(&'static str),

    /// A block has more threads than the kernel's registers allow.
    TooManyThreads {
        /// The threads in a block of the launch.
        threads: u32,
        /// The most that the kernel allows.
        most: u32,
    },

    /// The driver refused a PTX module.
    Compile {
        /// The compiler's messages.
        log: String,
    },

    /// Any other failure of the driver.
    Driver {
        /// The driver call that failed.
        call: &'static str,
        /// Its `CUresult`.
        code: u32,
        /// The driver's name for that.
        status: String,
    },
}

impl fmt::Display for GpuError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
Self::NotBuilt { ordinal } => write!(f, "cuda:{ordinal} was asked for, but this build has no GPU support; build it with the feature `cuda`"),
Self::NoDriver { status } => write!(f, "no working NVIDIA driver ({status}); install one, and check it with nvidia-smi"),
Self::NoDevice { ordinal, count } => write!(f, "there is no cuda:{ordinal}: the driver sees {count} GPUs; check nvidia-smi and CUDA_VISIBLE_DEVICES"),
Self::Forked => f.write_str("the GPU was opened before this process was forked, and CUDA does not work in such a child; open it only after the fork, or start the child afresh (in Python, with the start method \"spawn\")"),
Self::DeviceTooOld { major, minor } => write!(f, "the GPU has compute capability {major}.{minor}; use one with 7.5 or later"),
Self::DriverTooOld => f.write_str("the NVIDIA driver is too old for these kernels' PTX; update the driver"),
Self::OutOfMemory { call } => write!(f, "the GPU is out of memory (in {call}); free some, or work in smaller pieces"),
Self::WrongDevice { memory, gpu } => write!(f, "memory on cuda:{memory} cannot be used by cuda:{gpu}; copy it there first"),
Self::HostAndDevice => f.write_str("one argument is on the CPU and another on a GPU; put both on one device"),
Self::NoKernel(stream) => write!(f, "{stream} has no GPU kernel; fill it on the CPU, or write a kernel of your own"),
Self::ForeignContext => f.write_str("the memory and the CUDA stream must both belong to the primary context of one GPU"),
Self::Capturing(call) => write!(f, "{call} is not possible while a CUDA graph is being captured; do that outside the capture"),
Self::TooManyThreads { threads, most } => write!(f, "a block of this kernel may have {most} threads on this GPU, got {threads}; use fewer"),
Self::Compile { log } => write!(f, "the driver could not compile a PTX module: {log}"),
Self::Driver { call, code, status } => write!(f, "{call} failed with {status} (CUDA error {code})"),
}
    }
}

impl std::error::Error for GpuError {}
