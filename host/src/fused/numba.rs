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
        let seed = seed.to_u64(subsequence.item);
        Self::of(&Function::new(NumbaSeed), [seed, subsequence.cast()])
    }

    /// The state that `function` makes of two words.
    #[inline]
    fn of(function: &Function, words: [Expr<'a, u64>; 2]) -> Self {
        let results = words[0].item.recorder.call(function, &words.map(Expr::term));
        Self { s0: Expr::of(results[0]), s1: Expr::of(results[1]) }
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
        let (draw, words) = (Function::new(NumbaDraw(draw, PhantomData)), [self.s0, self.s1]);
        let value = self.s0.item.recorder.call(&draw, &words.map(Expr::term))[0];
        for _ in 0..D::STEPS {
            *self = Self::of(&Function::new(NumbaStep), [self.s0, self.s1]);
        }
        Expr::of(value)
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
