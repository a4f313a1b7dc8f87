//! What the other crates of isorand need, and users do not. It may change in any release.

pub use crate::alu::instruction::{decode, encode};
pub use crate::alu::machine::{Machine, One};
pub use crate::catalogue::catalogue;
pub use crate::distributions::categorical::from_table;
pub use crate::distributions::permutation::permute;
#[cfg(feature = "serde")]
pub use crate::fields::{FieldName, serde_struct};
pub use crate::lanes::in_place::InPlace;
pub use crate::lanes::multiplicand::Multiplicand;
pub use crate::lanes::shuffles::perfect_shuffles;
pub use crate::like::torch::strided::Strided;
pub use crate::listed::Listed;
pub use crate::math::environment::{has_ieee_defaults, keeping_environment};
pub use crate::native::group::{around, group_at};
pub use crate::native::key::Keys;
#[cfg(target_arch = "nvptx64")]
pub use crate::native::linked::Linked;
pub use crate::native::source::{AnyKey, Either, source};

/// The blocks that one pass over the lanes makes.
pub mod batch {
    pub use crate::batch::*;
}

/// Parameters that leave nothing to chance.
pub mod degenerate {
    pub use crate::distributions::degenerate::*;
}

/// A parameter for each element.
pub mod each {
    pub use crate::each::*;
}

/// Random draws as single steps of a program.
pub mod functions {
    pub use crate::alu::functions::*;
}

/// What a GPU needs to know of a stream.
pub mod kernel {
    pub use crate::kernel::*;
}

/// The leaves of a reduction.
pub mod leaf {
    pub use crate::leaf::*;
}

/// Sampling a token from logits.
pub mod logits {
    pub use crate::logits::*;
}

/// Stochastic rounding.
pub mod rounding {
    pub use crate::rounding::*;
}

/// The coordinates of Sobol points.
pub mod sobol {
    pub use crate::sobol::*;
}

/// Where a stream's table is.
pub mod table {
    pub use crate::table::*;
}

/// Histograms and quantiles.
pub mod tally {
    pub use crate::tally::*;
}

/// The state that NumPy's legacy generator and Python's share.
pub mod twister {
    pub use crate::like::twister::*;
}

/// The rules of distributions that read lists.
pub mod vectors {
    pub use crate::vectors::*;
}
