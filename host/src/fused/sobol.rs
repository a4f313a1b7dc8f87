//! Sobol points as expressions.

use std::ops::Range;
use std::sync::Arc;

use isorand_core::internal::sobol::{MAX_DIMENSIONS, MAX_POINTS};

use super::{Expr, Index, Item, KeyExpr};
use crate::uops::Function;
use crate::uops::function::sobol::directions;
use crate::{Ieee, ParameterError};

/// The Sobol point whose number is the item's index, with the coordinates that a fill gives it.
///
/// It comes from [`RngExpr::sobol`](super::RngExpr::sobol), [`KeyExpr::sobol`] or [`Item::plain_sobol`]. Use each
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
    item: Item<'a>,
    dimensions: Range<u32>,
    table: Arc<[u64]>,
    /// The key and the position of the scramble.
    scramble: Option<(KeyExpr<'a>, Expr<'a, u64>)>,
}

impl<'a> SobolExpr<'a> {
    #[inline]
    pub(super) fn new(
        item: Item<'a>,
        first: usize,
        dimensions: usize,
        scramble: Option<(KeyExpr<'a>, Expr<'a, u64>)>,
    ) -> Self {
        let all = first.saturating_add(dimensions);
        let fits = dimensions > 0 && all <= MAX_DIMENSIONS as usize;
        item.check(ParameterError::require(
            fits,
            "dimensions",
            if dimensions > 0 { all } else { 0 },
            "from 1 to 21201 in all",
        ));
        item.require(item.index().lt(MAX_POINTS), "there are only 2^32 Sobol points");
        let dimensions = if fits { first as u32..all as u32 } else { 0..1 };
        Self { item, table: directions(dimensions.clone()), dimensions, scramble }
    }

    /// The coordinate in `dimension`, on the unit interval. The run fails unless the point has that dimension.
    pub fn uniform<F: Ieee>(&self, dimension: impl Index<'a>) -> Expr<'a, F> {
        self.coordinate::<F, false>(dimension.to_index(self.item))
    }

    /// The coordinate in `dimension`, as a standard normal. The run fails unless the point has that dimension.
    pub fn normal<F: Ieee>(&self, dimension: impl Index<'a>) -> Expr<'a, F> {
        self.coordinate::<F, true>(dimension.to_index(self.item))
    }

    fn coordinate<F: Ieee, const NORMAL: bool>(&self, dimension: Expr<'a, u64>) -> Expr<'a, F> {
        let (item, dimensions) = (self.item, self.dimensions.len() as u64);
        let message =
            format!("a dimension is past the {dimensions} that the Sobol point was made with");
        item.require(dimension.lt(dimensions), &message);
        let mut operands = vec![(dimension << 32 | item.index()).node];
        if let Some((key, position)) = self.scramble {
            let arguments = [
                key.seed.node,
                key.stream.node,
                position.node,
                (dimension.cast::<u32>() + self.dimensions.start).node,
            ];
            operands.extend(item.call_for_all(Function::scramble::<F, NORMAL>(), arguments));
        }
        item.call(
            Function::coordinate::<F, NORMAL>(self.table.clone(), self.scramble.is_some()),
            operands,
        )
    }
}
