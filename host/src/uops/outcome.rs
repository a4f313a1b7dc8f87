//! What a run found, on either device.

use super::{Kind, Node, Program};
use crate::reduce::Partial;
use crate::reduce::counts::Counts;
use crate::reduce::joint::{AnyCovariance, Joint};
use crate::{Error, Result};

/// Why a run failed.
#[derive(Debug)]
pub struct Failure {
    /// What a caller is told.
    pub error: Error,
    /// If that is why a draw's parameters were refused, the message of the requirement that did not hold.
    pub requirement: Option<Box<str>>,
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self { error: error.into(), requirement: None }
    }
}

/// The reductions of a run, and its faults.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The first buffer that was overrun.
    pub(super) overrun: Option<Node>,
    /// The first buffer that was raced for.
    pub(super) race: Option<Node>,
    /// The first item that failed a requirement, and the first that it failed.
    pub(super) failure: Option<(u64, Node)>,
    /// For each [`Kind::Reduce`].
    pub(crate) partials: Vec<Partial>,
    /// For the [`Kind::Covary`], if there is one.
    pub(crate) joint: Joint,
    /// For each [`Kind::Counters`].
    pub(crate) counts: Vec<Counts>,
}

impl Outcome {
    /// The result of each plain reduction, and that of the covariance if there is one.
    #[inline]
    pub fn into_reductions(self) -> (Vec<Partial>, Option<AnyCovariance>) {
        (self.partials, Some(AnyCovariance(self.joint)).filter(|own| own.variables() > 0))
    }

    /// That of no items.
    #[inline]
    pub(super) fn new(program: &Program) -> Self {
        Self {
            overrun: None,
            race: None,
            failure: None,
            partials: program.all(Kind::Reduce).map(|_| Partial::new()).collect(),
            joint: Joint::of(program.covaried()),
            counts: program.all(Kind::Counters).map(|_| Counts::default()).collect(),
        }
    }

    /// Takes in that of `more` items.
    #[inline]
    pub(super) fn merge(&mut self, more: Self) -> Result<()> {
        self.overrun = self.overrun.into_iter().chain(more.overrun).min();
        self.race = self.race.into_iter().chain(more.race).min();
        self.failure = self.failure.into_iter().chain(more.failure).min();
        self.partials.iter_mut().zip(&more.partials).try_for_each(|(all, more)| all.merge(more))?;
        self.counts.iter_mut().zip(&more.counts).for_each(|(all, more)| all.merge(more));
        Ok(self.joint.merge(&more.joint)?)
    }
}
