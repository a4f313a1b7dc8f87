//! A device by its name, before it is opened.

/// `cpu`, `cuda` or `cuda:N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// The CPU.
    Cpu,
    /// The GPU of this number, or else the thread's current one.
    Gpu(Option<u32>),
}

impl Place {
    /// The one that has this name, in either case.
    pub fn named(name: &str) -> Option<Self> {
        match name.trim().to_ascii_lowercase().as_str() {
            "cpu" | "cpu:0" => Some(Self::Cpu),
            "cuda" => Some(Self::Gpu(None)),
            other => Some(Self::Gpu(Some(other.strip_prefix("cuda:")?.trim().parse().ok()?))),
        }
    }
}
