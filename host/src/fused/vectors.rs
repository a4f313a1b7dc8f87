//! The draws whose parameters are lists.

use super::{Draw, Expr, Given, Item, Operand};
use crate::distributions::{
    Categoricals, Dirichlet, Multinomial, MultivariateHypergeometric, MultivariateNormal, Vectors,
    WordSized,
};
use crate::recorder::{OfVectors, Site, Term};
use crate::{Element, Ieee};

/// The terms of `list`. One that is far too long is cut short, and is still refused.
pub(super) fn terms<'a, T: Element>(
    position: Term<'a>,
    list: impl IntoIterator<Item: Operand<'a, T>>,
) -> Vec<Term<'a>> {
    let item = Item::of(position.recorder);
    list.into_iter().take(1 << 16).map(|x| x.expr(item).term()).collect()
}

pub(super) fn typed<T: Element>(terms: Vec<Term<'_>>) -> Vec<Expr<'_, T>> {
    terms.into_iter().map(Expr::of).collect()
}

#[diagnostic::do_not_recommend]
impl<'a, R: OfVectors, T: Element> Draw<'a> for &Vectors<R, T> {
    type Output = Vec<Expr<'a, T>>;

    fn draw_at(self, site: Site<'a, '_>) -> Self::Output {
        typed(site.vector(self))
    }
}

#[diagnostic::do_not_recommend]
impl<'a, R: OfVectors, T: Element> Draw<'a> for Vectors<R, T> {
    type Output = Vec<Expr<'a, T>>;

    fn draw_at(self, site: Site<'a, '_>) -> Self::Output {
        (&self).draw_at(site)
    }
}

impl<F: Ieee> Dirichlet<F> {
    /// For a [simulation](crate::fused), the Dirichlet whose shapes are up to 1024 expressions.
    pub fn given<'a, A: IntoIterator<Item: Operand<'a, F>>>(alpha: A) -> Given<Self, A> {
        Given::new(alpha)
    }
}

impl<'a, F: Ieee, A: IntoIterator<Item: Operand<'a, F>>> Draw<'a> for Given<Dirichlet<F>, A> {
    type Output = Vec<Expr<'a, F>>;

    fn draw_at(self, site: Site<'a, '_>) -> Self::Output {
        let alpha = terms(site.position, self.parameters);
        typed(site.dirichlet::<F>(&alpha))
    }
}

impl Multinomial {
    /// For a [simulation](crate::fused), the multinomial whose trials and up to 1024 weights are expressions.
    pub fn given<'a, N: Operand<'a, u64>, W: IntoIterator<Item: Operand<'a, f64>>>(
        trials: N,
        weights: W,
    ) -> Given<Self, (N, W)> {
        Given::new((trials, weights))
    }
}

impl<'a, N: Operand<'a, u64>, W: IntoIterator<Item: Operand<'a, f64>>> Draw<'a>
    for Given<Multinomial, (N, W)>
{
    type Output = Vec<Expr<'a, u64>>;

    fn draw_at(self, site: Site<'a, '_>) -> Self::Output {
        let (trials, weights) =
            (terms(site.position, [self.parameters.0]), terms(site.position, self.parameters.1));
        typed(site.multinomial(trials[0], &weights))
    }
}

impl MultivariateHypergeometric {
    /// For a [simulation](crate::fused), the sample whose size and up to 1024 colors are expressions.
    pub fn given<'a, C: IntoIterator<Item: Operand<'a, f64>>, N: Operand<'a, u64>>(
        colors: C,
        sample: N,
    ) -> Given<Self, (C, N)> {
        Given::new((colors, sample))
    }
}

impl<'a, C: IntoIterator<Item: Operand<'a, f64>>, N: Operand<'a, u64>> Draw<'a>
    for Given<MultivariateHypergeometric, (C, N)>
{
    type Output = Vec<Expr<'a, u64>>;

    fn draw_at(self, site: Site<'a, '_>) -> Self::Output {
        let (colors, sample) =
            (terms(site.position, self.parameters.0), terms(site.position, [self.parameters.1]));
        typed(site.hypergeometric(&colors, sample[0]))
    }
}

impl<F: Ieee> MultivariateNormal<F> {
    /// For a [simulation](crate::fused), the normal whose mean and covariance are expressions, for up to 32 components.
    /// The covariance has its rows end to end. If it depends only on the run's arguments, it is not factored for each item.
    pub fn given<'a, M, C>(mean: M, covariance: C) -> Given<Self, (M, C)>
    where
        M: IntoIterator<Item: Operand<'a, F>>,
        C: IntoIterator<Item: Operand<'a, F>>,
    {
        Given::new((mean, covariance))
    }
}

impl<'a, F: Ieee, M, C> Draw<'a> for Given<MultivariateNormal<F>, (M, C)>
where
    M: IntoIterator<Item: Operand<'a, F>>,
    C: IntoIterator<Item: Operand<'a, F>>,
{
    type Output = Vec<Expr<'a, F>>;

    fn draw_at(self, site: Site<'a, '_>) -> Self::Output {
        let (mean, covariance) =
            (terms(site.position, self.parameters.0), terms(site.position, self.parameters.1));
        typed(site.normals::<F>(&mean, &covariance))
    }
}

impl Categoricals {
    /// For a [simulation](crate::fused), one index whose chances are in proportion to up to 1024 expressions.
    pub fn given<'a, W: IntoIterator<Item: Operand<'a, f64>>>(weights: W) -> Given<Self, W> {
        Given::new(weights)
    }
}

impl<'a, T: WordSized, W: IntoIterator<Item: Operand<'a, f64>>> Draw<'a>
    for Given<Categoricals<T>, W>
{
    type Output = Expr<'a, T>;

    fn draw_at(self, site: Site<'a, '_>) -> Self::Output {
        let weights = terms(site.position, self.parameters);
        Expr::of(site.category(&weights).cast(T::DTYPE))
    }
}
