//! Loops, and the values that they carry.

use std::collections::VecDeque;

use super::{Expr, Index, Item, Operand};
use crate::distributions::Integer;
use crate::recorder::Loop;
use crate::uops::Node;
use crate::{Element, ParameterError};

impl<'a> Item<'a> {
    /// A loop of `count` passes, which may differ between items. `body` takes the number of the pass
    /// and the carried values, and gives their next values. The result is their last.
    ///
    /// `body` is called once, to record it.
    ///
    /// ```
    /// # use isorand::fused::Simulation;
    /// let fibonacci = Simulation::<(), u64>::new([], |item, ()| {
    ///     let start = (item.constant(0), item.constant(1));
    ///     item.repeat(item.index(), start, |_, (a, b)| (b, a + b)).0
    /// })?;
    /// # Ok::<(), isorand::Error>(())
    /// ```
    pub fn repeat<I: Integer, C: Carried<'a>>(
        self,
        count: impl Operand<'a, I>,
        initial: C,
        body: impl FnOnce(Expr<'a, I>, C) -> C,
    ) -> C {
        let begin = |initial: &[Node]| Loop::counted(count.expr(self).term(), initial);
        self.carry(begin, initial, |open, carried| body(self.expr(open.pass), carried()))
    }

    /// A loop that runs while `condition` holds of the carried values. It is otherwise like [`repeat`](Self::repeat).
    ///
    /// If the condition still holds in any item after `cap` passes, the run fails. So no loop hangs, and none is cut
    /// short in silence.
    ///
    /// ```
    /// # use isorand::{Rng, distributions::Uniform, fused::Simulation};
    /// // The mean number of uniforms that it takes to pass 1 is e.
    /// let draws = Simulation::<Rng, u32>::new("rng", |item, rng| {
    ///     let start = (item.constant(0.0), item.constant(0));
    ///     let more = |_, (sum, count)| (rng.draw(Uniform::<f64>::standard()) + sum, 1 + count);
    ///     item.repeat_while(100, start, |(sum, _)| sum.lt(1.0), more).1
    /// })?;
    /// # Ok::<(), isorand::Error>(())
    /// ```
    pub fn repeat_while<C: Carried<'a>>(
        self,
        cap: impl Index<'a>,
        initial: C,
        condition: impl FnOnce(C) -> Expr<'a, bool>,
        body: impl FnOnce(Expr<'a, u64>, C) -> C,
    ) -> C {
        let begin = |initial: &[Node]| Loop::capped(cap.to_index(self).term(), initial);
        self.carry(begin, initial, |open, carried| {
            open.go_on_if(condition(carried()).term());
            body(self.expr(open.pass), carried())
        })
    }

    /// Records the loop that `begin` begins. `body` is given that, and a way to get the carried values.
    fn carry<C: Carried<'a>>(
        self,
        begin: impl FnOnce(&[Node]) -> Loop,
        initial: C,
        body: impl FnOnce(&Loop, &dyn Fn() -> C) -> C,
    ) -> C {
        let Listed { nodes, lens } = Listed::of(initial);
        let typed = |nodes: &[Node]| {
            C::from_list(self, &mut Listed { nodes: nodes.to_vec().into(), lens: lens.clone() })
        };
        let open = begin(&Vec::from(nodes));
        let next = Listed::of(body(&open, &|| typed(&open.carried)));
        let name = "the number of values that a loop carries";
        let expected = "the same in each `Vec` after a pass as before";
        let is_alike = ParameterError::require(next.lens == lens, name, next.nodes.len(), expected);
        let next =
            if self.recorder.check(is_alike) { next.nodes.into() } else { open.carried.clone() };
        typed(&open.end(self.recorder, &next))
    }

    fn expr<T: Element>(self, node: Node) -> Expr<'a, T> {
        Expr::of(self.recorder.term(node))
    }
}

/// The nodes of some carried values, and the length of each `Vec` among them.
#[derive(Default)]
pub struct Listed {
    nodes: VecDeque<Node>,
    lens: VecDeque<usize>,
}

impl Listed {
    fn of<'a>(carried: impl Carried<'a>) -> Self {
        let mut listed = Self::default();
        carried.list(&mut listed);
        listed
    }
}

/// What a loop can carry: an [`Expr`], a key, a [state](super::numba::State), or a tuple, an array or a
/// `Vec` of those.
pub trait Carried<'a>: Sized {
    #[doc(hidden)]
    fn list(self, nodes: &mut Listed);

    #[doc(hidden)]
    fn from_list(item: Item<'a>, nodes: &mut Listed) -> Self;
}

impl<'a, T: Element> Carried<'a> for Expr<'a, T> {
    fn list(self, nodes: &mut Listed) {
        nodes.nodes.push_back(self.node);
    }

    fn from_list(item: Item<'a>, nodes: &mut Listed) -> Self {
        item.expr(nodes.nodes.pop_front().expect("as many come back as were listed"))
    }
}

impl<'a, C: Carried<'a>, const N: usize> Carried<'a> for [C; N] {
    fn list(self, nodes: &mut Listed) {
        self.into_iter().for_each(|part| part.list(nodes));
    }

    fn from_list(item: Item<'a>, nodes: &mut Listed) -> Self {
        std::array::from_fn(|_| C::from_list(item, nodes))
    }
}

impl<'a, C: Carried<'a>> Carried<'a> for Vec<C> {
    fn list(self, nodes: &mut Listed) {
        nodes.lens.push_back(self.len());
        self.into_iter().for_each(|part| part.list(nodes));
    }

    fn from_list(item: Item<'a>, nodes: &mut Listed) -> Self {
        (0..nodes.lens.pop_front().unwrap_or(0)).map(|_| C::from_list(item, nodes)).collect()
    }
}

macro_rules! carried_tuples {
    ($(($($part:ident $i:tt),*))*) => {$(
        #[allow(unused_variables, clippy::unused_unit)]
        impl<'a, $($part: Carried<'a>),*> Carried<'a> for ($($part,)*) {
            fn list(self, nodes: &mut Listed) {
                $(self.$i.list(nodes);)*
            }

            fn from_list(item: Item<'a>, nodes: &mut Listed) -> Self {
                ($($part::from_list(item, nodes),)*)
            }
        }
    )*};
}

carried_tuples! {
    () (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}
