//! The draws whose parameters are lists.

use isorand_core::internal::vectors::{self as rules, Rule, SetUp};

use super::draws::KeyFor;
use super::{Draw, Expr, Given, Item, Operand};
use crate::array::ArrayError;
use crate::distributions::{
    Categoricals, Dirichlet, Multinomial, MultivariateHypergeometric, MultivariateNormal, Vectors,
    WordSized,
};
use crate::uops::{Function, Node};
use crate::{Element, Ieee, ParameterError};

/// The most components of a vector, and the most expressions in a list. A GPU's thread keeps them all in its own memory.
pub(super) const MAX_LEN: usize = 1024;

/// The expressions of `list`, which fail the build if there are too many or none. There is always one.
pub(super) fn listed<'a, T: Element>(
    item: Item<'a>,
    name: &'static str,
    list: impl IntoIterator<Item: Operand<'a, T>>,
) -> Vec<Expr<'a, T>> {
    let list: Vec<_> = list.into_iter().take(1 << 16).map(|x| x.expr(item)).collect();
    let (found, expected) = (vec![list.len() as u64], "be a list of 1 to 1024 expressions");
    let fits = (1..=MAX_LEN).contains(&list.len());
    item.check(fits.then_some(()).ok_or(ArrayError::Lists { name, found, expected }));
    if list.is_empty() { vec![item.constant(T::default())] } else { list }
}

/// Vector number `index` of `len` components. The two rows are `constants`, or else the nodes that follow `is_good`.
fn vector<'a, R: Rule, T: Element>(
    (key, index): (KeyFor<'_, 'a>, Expr<'a, u64>),
    (len, widths): (usize, [usize; 2]),
    constants: Option<Vec<R::Entry>>,
    (set_up, is_good): (Option<Function>, Expr<'a, bool>),
    rows: &[Node],
) -> Vec<Expr<'a, T>> {
    let (item, key, position) = (index.item, key(len), index * len as u64);
    if len > 1 {
        item.require(index.lt(u64::MAX / len as u64), "a vector passes the end of its stream");
    }
    let operands = [&[key.seed.node, key.stream.node, position.node, is_good.node], rows].concat();
    let components =
        item.call_for_all(Function::vector::<R>(len, widths, constants, set_up), operands);
    let typed =
        |node| if T::DTYPE == R::Value::DTYPE { node } else { item.builder.cast(node, T::DTYPE) };
    components.into_iter().map(|node| Expr::new(item, typed(node))).collect()
}

/// The same, where the rows are `first` and what `R` makes of a `list` for `len` components. The first row may be empty.
fn from_list<'a, R: SetUp, T: Element>(
    at: (KeyFor<'_, 'a>, Expr<'a, u64>),
    [len, components]: [usize; 2],
    first: &[Expr<'a, R::Entry>],
    list: &[Expr<'a, R::Input>],
) -> Vec<Expr<'a, T>> {
    let (item, list) = (at.1.item, list.iter().map(|x| x.node).collect::<Vec<_>>());
    let set_up = Function::set_up::<R>(len, list.len());
    let results = item.call_for_all(set_up.clone(), list);
    let (is_good, row) = (Expr::new(item, results[0]), &results[1..]);
    item.require(is_good, &format!("a draw was given a list that is refused as its {}", R::NAME));
    let widths = if first.is_empty() { [row.len(), 0] } else { [first.len(), row.len()] };
    let rows: Vec<_> = first.iter().map(|x| x.node).chain(row.iter().copied()).collect();
    vector::<R, T>(at, (components, widths), None, (Some(set_up), is_good), &rows)
}

/// A rule that makes vectors, and not single values.
pub trait OfVectors: Rule {}

impl<F: Ieee> OfVectors for rules::Dirichlet<F> {}
impl OfVectors for rules::Multinomial {}
impl OfVectors for rules::MultivariateHypergeometric {}
impl OfVectors for rules::Permuted {}
impl<F: Ieee> OfVectors for rules::MultivariateNormal<F> {}
impl<F: Ieee> OfVectors for rules::Sphere<F> {}

#[diagnostic::do_not_recommend]
impl<'a, R: OfVectors, T: Element> Draw<'a> for &Vectors<R, T> {
    type Output = Vec<Expr<'a, T>>;

    fn draw_at(self, key: KeyFor<'_, 'a>, index: Expr<'a, u64>) -> Self::Output {
        let (item, len) = (index.item, self.len.unwrap_or(1));
        let fits = ParameterError::require(
            len <= MAX_LEN as u64,
            "the length of a vector",
            len,
            "at most 1024 in a simulation",
        );
        if !item.check(fits) {
            return vec![item.constant(T::default()); len as usize];
        }
        for table in self.tables.iter().filter(|table| !table.batch.is_empty()) {
            let expected = "be one list in a simulation; for one in each item, use `given`";
            item.builder.refuse(ArrayError::Lists {
                name: table.name,
                found: table.batch.clone(),
                expected,
            });
        }
        let widths = [0, 1].map(|k| self.tables.get(k).map_or(0, |table| table.width));
        let constants =
            self.tables.iter().flat_map(|table| table.entries.iter().copied()).collect();
        vector::<R, T>(
            (key, index),
            (len as usize, widths),
            Some(constants),
            (None, item.constant(true)),
            &[],
        )
    }
}

#[diagnostic::do_not_recommend]
impl<'a, R: OfVectors, T: Element> Draw<'a> for Vectors<R, T> {
    type Output = Vec<Expr<'a, T>>;

    fn draw_at(self, key: KeyFor<'_, 'a>, index: Expr<'a, u64>) -> Self::Output {
        (&self).draw_at(key, index)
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

    fn draw_at(self, key: KeyFor<'_, 'a>, index: Expr<'a, u64>) -> Self::Output {
        let alpha = listed(index.item, "alpha", self.parameters);
        from_list::<rules::Dirichlet<F>, F>((key, index), [alpha.len(); 2], &[], &alpha)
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

    fn draw_at(self, key: KeyFor<'_, 'a>, index: Expr<'a, u64>) -> Self::Output {
        let (trials, weights) =
            (self.parameters.0.expr(index.item), listed(index.item, "weights", self.parameters.1));
        from_list::<rules::Multinomial, u64>((key, index), [weights.len(); 2], &[trials], &weights)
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

    fn draw_at(self, key: KeyFor<'_, 'a>, index: Expr<'a, u64>) -> Self::Output {
        let (item, (colors, sample)) = (index.item, self.parameters);
        let (colors, sample) = (listed(item, "colors", colors), sample.expr(item));
        let total = colors.iter().fold(item.constant(0.0), |total, &items| total + items);
        item.require(
            sample.cast::<f64>().le(total),
            "a draw was given a sample that is larger than its items",
        );
        from_list::<rules::MultivariateHypergeometric, u64>(
            (key, index),
            [colors.len(); 2],
            &[sample],
            &colors,
        )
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

    fn draw_at(self, key: KeyFor<'_, 'a>, index: Expr<'a, u64>) -> Self::Output {
        let (item, (mean, covariance)) = (index.item, self.parameters);
        let (mean, covariance) =
            (listed(item, "mean", mean), listed(item, "covariance", covariance));
        let (len, found) = (mean.len(), vec![covariance.len() as u64]);
        let mismatch = ArrayError::Mismatch {
            name: "covariance",
            found,
            rule: "have the elements of",
            expected: vec![len as u64; 2],
        };
        if !item.check((covariance.len() == len * len).then_some(()).ok_or(mismatch)) {
            return mean;
        }
        let is_finite =
            mean.iter().fold(item.constant(true), |all, x| all & x.abs().lt(F::infinity()));
        item.require(is_finite, "a draw was given a mean that is not finite");
        from_list::<rules::MultivariateNormal<F>, F>((key, index), [len; 2], &mean, &covariance)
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

    fn draw_at(self, key: KeyFor<'_, 'a>, position: Expr<'a, u64>) -> Self::Output {
        let weights = listed(position.item, "weights", self.parameters);
        from_list::<rules::Categorical, T>((key, position), [weights.len(), 1], &[], &weights)[0]
    }
}
