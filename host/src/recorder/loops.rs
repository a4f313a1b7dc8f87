//! Loops.

use super::Term;
use crate::DType;
use crate::uops::{Kind, Node};

/// A loop that has begun, and not yet ended.
#[derive(Clone, Debug)]
pub struct Loop {
    range: Node,
    /// The number of the pass, in the dtype of the count.
    pub pass: Node,
    /// The carried values, as they are at the start of a pass.
    pub carried: Vec<Node>,
    /// The most passes, if a condition ends it.
    cap: Option<Node>,
}

impl Loop {
    /// Begins a loop of `count` passes, whose carried values start as `initial`.
    #[inline]
    pub fn counted(count: Term, initial: &[Node]) -> Self {
        let (recorder, dtype) = (count.recorder, count.dtype());
        let count = if dtype.size() < 4 { count.cast(DType::I32) } else { count };
        let (range, carried) = recorder.builder.begin_loop(count.node, initial);
        Self { range, pass: recorder.term(range).cast(dtype).node, carried, cap: None }
    }

    /// Begins a loop of up to `cap` passes, which is a `u64`. Its body starts with [`go_on_if`](Self::go_on_if).
    #[inline]
    pub fn capped(cap: Term, initial: &[Node]) -> Self {
        // One more pass looks at the condition for the last time.
        let cap = cap.min(u64::MAX - 1);
        Self { cap: Some(cap.node), ..Self::counted(cap + 1, initial) }
    }

    /// Leaves the loop unless `condition` holds. If that still holds at the cap, the run fails.
    #[inline]
    pub fn go_on_if(&self, condition: Term) {
        let recorder = condition.recorder;
        let exit_if = |leaves: Term| recorder.push(Kind::Exit, None, vec![self.range, leaves.node]);
        exit_if(!condition);
        if let Some(cap) = self.cap {
            let [pass, cap] = [self.range, cap].map(|node| recorder.term(node));
            pass.lt(cap).require("a loop reached its cap while its condition still held");
            exit_if(pass.eq(cap));
        }
    }

    /// Ends it, with the carried values of the `next` pass, and gives their last.
    #[inline]
    pub fn end(&self, recorder: &super::Recorder, next: &[Node]) -> Vec<Node> {
        recorder.builder.end_loop(self.range, &self.carried, next)
    }
}
