//! Sobol points as expressions.

use super::{Expr, Index, Item};
use crate::Ieee;
use crate::recorder::Point;

/// The Sobol point whose number is the item's index, with the coordinates that a fill gives it.
///
/// It comes from [`RngExpr::sobol`](super::RngExpr::sobol), [`KeyExpr::sobol`](super::KeyExpr::sobol) or [`Item::plain_sobol`]. Use each
/// dimension once, and the first for what matters most. The points are best balanced over a power of two of items from 0 on.
///
/// ```
/// use isorand::{Device, Rng, fused::Simulation};
///
/// let product = Simulation::<Rng, f64>::new("rng", |_, rng| {
///     let point = rng.sobol(2);
///     point.uniform::<f64>(0) * point.uniform::<f64>(1)
/// })?;
/// let mean = product.run(&Device::cpu()?, 0..1 << 16, &mut Rng::new(1))?.finish(0..1 << 16)?.mean;
/// assert!((mean - 0.25).abs() < 1e-6);
/// # Ok::<(), isorand::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SobolExpr<'a> {
    pub(super) item: Item<'a>,
    pub(super) point: Point,
}

impl<'a> SobolExpr<'a> {
    /// The coordinate in `dimension`, on the unit interval. The run fails unless the point has that dimension.
    pub fn uniform<F: Ieee>(&self, dimension: impl Index<'a>) -> Expr<'a, F> {
        Expr::of(self.point.coordinate::<F, false>(dimension.to_index(self.item).term()))
    }

    /// The coordinate in `dimension`, as a standard normal. The run fails unless the point has that dimension.
    pub fn normal<F: Ieee>(&self, dimension: impl Index<'a>) -> Expr<'a, F> {
        Expr::of(self.point.coordinate::<F, true>(dimension.to_index(self.item).term()))
    }
}
