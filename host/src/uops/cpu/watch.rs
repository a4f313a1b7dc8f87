//! The watch for races, on the CPU.

use std::collections::HashMap;
use std::sync::atomic::AtomicU64;

use super::plan::{Buffer, Place};
use crate::Result;
use crate::memory::allocate;
use crate::uops::cells::{Indices, SKIP};
use crate::uops::race::{Claim, Scope};
use crate::uops::{Node, Program};

/// What the threads of a run share of the watch.
pub struct Shadows {
    /// The shadows of each suspect buffer. Those of a local one are left empty.
    buffers: HashMap<Node, Vec<(Scope, Vec<AtomicU64>)>>,
    /// The threads in a group, and how many of those a barrier can order.
    threads: usize,
    ordered_items: u64,
}

impl Shadows {
    /// `len` gives the length of a global buffer, and 0 for a local one.
    pub fn new(program: &Program, suspects: &[Node], len: impl Fn(Node) -> usize) -> Result<Self> {
        let shadows = |&node: &Node| {
            let shadow = |&scope: &Scope| Ok((scope, allocate(len(node), AtomicU64::default)?));
            Ok((node, program.scopes(node).iter().map(shadow).collect::<Result<_>>()?))
        };
        let buffers = suspects.iter().map(shadows).collect::<Result<_>>()?;
        Ok(Self {
            buffers,
            threads: program.threads() as usize,
            ordered_items: program.ordered_items(),
        })
    }
}

/// One thread's part of the watch.
pub struct Watch<'a> {
    shadows: &'a Shadows,
    /// The shadow of the chunk's local buffers.
    locals: Vec<AtomicU64>,
    /// The epoch of each group of the chunk.
    epochs: Vec<u64>,
    /// The first buffer that was raced for.
    pub race: Option<Node>,
}

impl<'a> Watch<'a> {
    /// For chunks of `groups` groups, each with `local_len` local elements.
    pub fn new(shadows: &'a Shadows, groups: usize, local_len: usize) -> Self {
        let groups = if shadows.buffers.is_empty() { 0 } else { groups };
        let locals = (0..groups * local_len).map(|_| AtomicU64::new(0)).collect();
        Self { shadows, locals, epochs: vec![0; groups], race: None }
    }

    /// Starts a new epoch in each group whose lanes are `active`: at a barrier, and for a new chunk.
    pub fn next_epoch(&mut self, active: Option<&[bool]>) {
        for (group, epoch) in self.epochs.iter_mut().enumerate() {
            let is_active =
                |active: &[bool]| active.get(group * self.shadows.threads) == Some(&true);
            *epoch += u64::from(active.is_none_or(is_active));
        }
    }

    /// Claims the elements that `lanes` lanes, from item `start` on, are about to use.
    #[inline]
    pub fn claim(
        &mut self,
        place: Place,
        indices: Indices,
        start: u64,
        lanes: usize,
        writes: bool,
    ) {
        let Shadows { threads, ordered_items, ref buffers } = *self.shadows;
        let mut clashes = false;
        for &(scope, ref shared) in buffers.get(&place.node).into_iter().flatten() {
            let shadow = if let Buffer::Global(_) = place.buffer { shared } else { &self.locals };
            for lane in 0..lanes {
                let index = match indices {
                    Indices::From(first) => first + lane,
                    Indices::Each(all) if all[lane] == SKIP => continue,
                    Indices::Each(all) => all[lane] as usize,
                };
                let (epoch, owner) = match scope {
                    Scope::Run => (1, (start + lane as u64) / ordered_items),
                    Scope::Group => (self.epochs[lane / threads], (lane % threads) as u64),
                };
                clashes |= Claim { scope, epoch, owner, writes }.clashes(&shadow[index]);
            }
        }
        if clashes {
            self.race = self.race.into_iter().chain([place.node]).min();
        }
    }
}
