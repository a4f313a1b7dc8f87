//! Permutations, and choosing k of n.

use std::ops::Range;

use super::vectors::MAX_LEN;
use super::{KeyTerm, Site, Term};
use crate::distributions::choice::CHILD;
use crate::distributions::{Gumbel, Integers};
use crate::uops::{Function, Op};
use crate::{DType, ParameterError};

const TOO_MANY: &str = "there are more choices than the population, not counting weights of 0";

/// A permutation in each work item: its seed, its stream, its position and its size.
#[derive(Clone, Copy, Debug)]
pub struct Order<'a>(pub [Term<'a>; 4]);

impl<'a> Order<'a> {
    /// The entry at `index`, which is a `u64`. The run fails unless that is below the size.
    #[inline]
    pub fn at(self, index: Term<'a>) -> Term<'a> {
        let (Self(arguments @ [.., size]), recorder) = (self, index.recorder);
        let (entry, zero) = (Function::permutation(), recorder.constant(0u64));
        index.lt(size).require("an index is past the end of a permutation");
        let made = recorder.call(entry.constructor().expect("its keys are operands"), &arguments);
        recorder.call(&entry, &[[zero, zero, index, made[0]], arguments].concat())[0]
    }
}

impl<'a> Site<'a, '_> {
    /// An order of the numbers below `size`, which is a `u64`.
    #[inline]
    pub fn permutation(self, size: Term<'a>) -> Order<'a> {
        let (position, key) = (self.position, self.key(1));
        Order([key.seed, key.stream, position, size])
    }

    /// `count` indices below `population`, with equal chances. All are `u64`s.
    #[inline]
    pub fn choices(self, count: usize, population: Term<'a>, replaces: bool) -> Vec<Term<'a>> {
        let ((key, start, places), recorder) = (self.sample(count), population.recorder);
        population.ge(if replaces { places.end.min(1) } else { places.end }).require(TOO_MANY);
        let (order, bounds) =
            (key.at(start).permutation(population), [recorder.constant(0u64), population]);
        let choose = |j| match replaces {
            true => key.at(start + j).given::<Integers<u64>>(&bounds),
            false => order.at(recorder.constant(j)),
        };
        places.map(choose).collect()
    }

    /// `count` indices into `weights`, which are `f64`s. Any draws that make those come after the sample's own.
    #[inline]
    pub fn weighted(
        self,
        count: usize,
        weights: impl FnOnce() -> Vec<Term<'a>>,
        replaces: bool,
    ) -> Vec<Term<'a>> {
        let (key, start, places) = self.sample(count);
        let (recorder, weights) =
            (start.recorder, start.recorder.listed("weights", DType::F64, &weights()));
        // Each place is written out, and looks at every weight.
        let work = weights.len() * places.end as usize;
        let (name, expected) =
            ("the number of choices times the number of weights", "at most 2^15 in a simulation");
        if !recorder.check(ParameterError::require(work <= 1 << 15, name, work, expected)) {
            return places.map(|_| start).collect();
        }
        if replaces {
            return places.map(|j| key.at(start + j).category(&weights)).collect();
        }
        let is_good = |all, w: &Term<'a>| all & w.ge(0.0) & w.lt(f64::INFINITY);
        let are_good = weights.iter().fold(recorder.constant(true), is_good);
        are_good.require("a choice was given a weight that is negative or not finite");
        let zero = recorder.constant(0u64);
        let positive = weights.iter().fold(zero, |all, w| all + w.gt(0.0).cast(DType::U64));
        positive.ge(places.end.max(1)).require(TOO_MANY);

        // A weight's logarithm plus noise is its score, and each place takes the best that is left.
        let (noise, gumbel) = (key.derive(start), Function::draw(Gumbel::<f64>::standard()));
        let score = |(w, j): (&Term<'a>, u64)| {
            let j = recorder.constant(j);
            (w.alu(Op::Ln, &[]) + noise.at(j).fixed(&gumbel), j)
        };
        let scores = Vec::from_iter(weights.iter().zip(0..).map(score));
        let [most, none] = [f64::INFINITY, f64::NEG_INFINITY].map(|x| recorder.constant(x));
        let mut last = (most, zero);
        let next = |_| {
            last = scores.iter().fold((none, last.1), |(best, at), &(score, j)| {
                let wins = score.gt(best) & (score.lt(last.0) | score.eq(last.0) & last.1.lt(j));
                (wins.select(score, best), wins.select(j, at))
            });
            last.1
        };
        places.map(next).collect()
    }

    /// The key of the inner draws of a sample of `count`, its first position, and the places in it.
    #[inline]
    fn sample(self, count: usize) -> (KeyTerm<'a>, Term<'a>, Range<u64>) {
        let (index, len) = (self.position, count as u64);
        let (name, expected) = ("the number of choices", "at most 1024 in a simulation");
        index.recorder.check(ParameterError::require(count <= MAX_LEN, name, len, expected));
        index.lt(u64::MAX / len.max(1)).require("a sample passes the end of its stream");
        let key = self.key(count).derive(index.recorder.constant(CHILD));
        (key, index * len, 0..len.min(MAX_LEN as u64))
    }
}
