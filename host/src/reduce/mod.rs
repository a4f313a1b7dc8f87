//! Means, variances, covariances, histograms and quantiles that do not depend on how the work was divided.
//!
//! Values have indices. Each aligned *leaf* of 1024 indices is summed in `f64` in one fixed order,
//! and the leaves' totals are added exactly. A [`Partial`] keeps the values of its unfinished
//! leaves, so shards may be cut anywhere and merged in any order.
//!
//! ```
//! use isorand::reduce::Partial;
//!
//! let (mut here, mut there) = (Partial::new(), Partial::new());
//! here.insert(2, &[3.0, 4.0])?;
//! there.insert(0, &[1.0, 2.0])?;
//! here.merge(&Partial::from_bytes(&there.to_bytes())?)?;
//! assert_eq!(here.finish(0..4)?.mean, 2.5);
//! # Ok::<(), isorand::Error>(())
//! ```

mod bytes;
mod covariance;
mod covered;
mod error;
mod estimate;
mod exact;
mod histogram;
mod nan;
mod partial;
mod quantiles;

pub(crate) mod counts;
pub(crate) mod joint;
pub(crate) mod leaves;
pub(crate) mod moments;

pub use covariance::{Covariance, JointSummary};
pub use error::ReduceError;
pub use estimate::Estimate;
pub use histogram::{Bins, Histogram};
pub use moments::Summary;
pub use partial::Partial;
pub use quantiles::{Quantiles, Ranks};
