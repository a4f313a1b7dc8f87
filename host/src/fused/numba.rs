//! Numba's per-thread draws, with the values of [`like::numba`](crate::like::numba).

use std::marker::PhantomData;

use isorand_core::internal::functions::{NumbaDraw, NumbaSeed, NumbaStep};
use isorand_core::like::numba::{Draw, Next, Normal, Uniform};

use super::loops::Listed;
use super::{Carried, Expr, Item, Position};
use crate::Element;
use crate::distributions::Integer;
use crate::uops::Function;

/// One of Numba's generators in each work item.
///
/// Each draw moves it on, so a loop that draws must carry it. To go on in a later run, store its
/// words in a buffer.
#[derive(Debug)]
pub struct State<'a> {
    /// The first word.
    pub s0: Expr<'a, u64>,
    /// The second word.
    pub s1: Expr<'a, u64>,
}

impl<'a> State<'a> {
    /// `create_xoroshiro128p_states(n, seed)[subsequence]`, in logarithmic time.
    pub fn new(seed: impl Position<'a>, subsequence: Expr<'a, impl Integer>) -> Self {
        let operands = [seed.to_u64(subsequence.item).node, subsequence.cast::<u64>().node];
        let [s0, s1] = subsequence.item.call_for_two(Function::new(NumbaSeed), operands);
        Self { s0, s1 }
    }

    /// `xoroshiro128p_next`.
    #[inline]
    pub fn next_u64(&mut self) -> Expr<'a, u64> {
        self.draw(Next)
    }

    /// `xoroshiro128p_uniform_float32`.
    #[inline]
    pub fn uniform_float32(&mut self) -> Expr<'a, f32> {
        self.draw(Uniform)
    }

    /// `xoroshiro128p_uniform_float64`.
    #[inline]
    pub fn uniform_float64(&mut self) -> Expr<'a, f64> {
        self.draw(Uniform)
    }

    /// `xoroshiro128p_normal_float32`.
    #[inline]
    pub fn normal_float32(&mut self) -> Expr<'a, f32> {
        self.draw(Normal)
    }

    /// `xoroshiro128p_normal_float64`.
    #[inline]
    pub fn normal_float64(&mut self) -> Expr<'a, f64> {
        self.draw(Normal)
    }

    fn draw<D: Draw<T> + Send + Sync + 'static, T: Element>(&mut self, draw: D) -> Expr<'a, T> {
        let item = self.s0.item;
        let value =
            item.call(Function::new(NumbaDraw(draw, PhantomData)), [self.s0.node, self.s1.node]);
        for _ in 0..D::STEPS {
            [self.s0, self.s1] =
                item.call_for_two(Function::new(NumbaStep), [self.s0.node, self.s1.node]);
        }
        value
    }
}

impl<'a> Carried<'a> for State<'a> {
    fn list(self, nodes: &mut Listed) {
        [self.s0, self.s1].list(nodes);
    }

    fn from_list(item: Item<'a>, nodes: &mut Listed) -> Self {
        let [s0, s1] = Carried::from_list(item, nodes);
        Self { s0, s1 }
    }
}
