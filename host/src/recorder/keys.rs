//! Keys, and the rule that gives each fresh draw its own. `docs/streams.md` specifies it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use isorand_core::internal::functions::Derive;
use isorand_core::native::Plane;

use super::{Recorder, Term};
use crate::DType::U64;
use crate::uops::{Function, Node};

/// What a generator adds to its seed before it derives the keys of its fresh draws, so that no named draw meets them.
const FRESH: u64 = Plane::named("fresh").offset(0);

/// A key in each work item.
#[derive(Clone, Copy, Debug)]
pub struct KeyTerm<'a> {
    /// The seed.
    pub seed: Term<'a>,
    /// The stream.
    pub stream: Term<'a>,
}

impl<'a> KeyTerm<'a> {
    /// Declares a parameter, which [`Bindings::key`](super::Bindings::key) binds.
    #[inline]
    pub fn declare(recorder: &'a Recorder, name: &str) -> Self {
        let word = |part| recorder.argument(&format!("{name}.{part}"), U64);
        Self { seed: word("seed"), stream: word("stream") }
    }

    /// Child number `index`, which is a `u64`.
    #[inline]
    #[must_use]
    pub fn derive(self, index: Term<'a>) -> Self {
        let words = index.recorder.call(&Function::new(Derive), &[self.seed, self.stream, index]);
        Self { seed: words[0], stream: words[1] }
    }

    /// Where a named draw is made.
    #[inline]
    pub fn at(self, position: Term<'a>) -> Site<'a, 'static> {
        Site { key: self, position, fresh: None }
    }
}

/// A generator for each work item. Its counts are atomic only so that a Python object may hold it.
#[derive(Debug)]
pub struct Fresh {
    key: [Node; 2],
    /// The generator's position. An item draws at that plus its index.
    pub(super) start: Node,
    /// The loops that were open when it was made.
    depth: usize,
    /// The draws that have been recorded.
    draws: AtomicU64,
    /// The Sobol dimensions that it and all its relatives have given out.
    pub(super) dimensions: Arc<AtomicUsize>,
}

impl Fresh {
    /// Declares a parameter, which [`Bindings::generator`](super::Bindings::generator) binds.
    #[inline]
    pub fn declare(recorder: &Recorder, name: &str) -> Self {
        let key = KeyTerm::declare(recorder, name);
        Self::new(key, recorder.argument(&format!("{name}.position"), U64).node, Arc::default())
    }

    #[inline]
    fn new(key: KeyTerm, start: Node, dimensions: Arc<AtomicUsize>) -> Self {
        let depth = key.seed.recorder.builder.passes().len();
        Self { key: [key.seed.node, key.stream.node], start, depth, draws: 0.into(), dimensions }
    }

    /// Its own key.
    #[inline]
    pub fn key<'a>(&self, recorder: &'a Recorder) -> KeyTerm<'a> {
        KeyTerm { seed: recorder.term(self.key[0]), stream: recorder.term(self.key[1]) }
    }

    /// A new generator under the key's child number `index`.
    #[inline]
    #[must_use]
    pub fn derive(&self, index: Term) -> Self {
        Self::new(self.key(index.recorder).derive(index), self.start, self.dimensions.clone())
    }

    /// Where its next draw is made.
    #[inline]
    pub fn next<'a>(&self, recorder: &'a Recorder) -> Site<'a, '_> {
        let position = recorder.term(self.start) + recorder.index();
        Site { key: self.key(recorder), position, fresh: Some(self) }
    }
}

/// Where one draw is made: at a key and a position that are named, or at the next of a generator.
#[derive(Debug)]
pub struct Site<'a, 'g> {
    key: KeyTerm<'a>,
    /// The position of a single value, or the number of a vector.
    pub position: Term<'a>,
    fresh: Option<&'g Fresh>,
}

impl<'a> Site<'a, '_> {
    /// The key of the draw, which takes `len` positions. A generator gives all items the same one, so neighbours can
    /// share the blocks of a fill.
    #[inline]
    pub(super) fn key(self, len: usize) -> KeyTerm<'a> {
        let (Self { key, fresh, .. }, recorder) = (&self, self.position.recorder);
        let Some(fresh) = fresh else { return *key };
        let number = fresh.draws.fetch_add(1, Relaxed);
        let passes: Vec<_> = recorder.builder.passes().into_iter().skip(fresh.depth).collect();
        if number == 0 && passes.is_empty() && len == 1 {
            return *key;
        }
        let pass = |&pass: &Node| recorder.term(pass).cast(U64);
        // A run moves the generator on by one for each item, so under one key only draws of one length stay apart.
        let number = recorder.constant((len as u64) << 32 | number);
        let key = KeyTerm { seed: key.seed + FRESH, ..*key }.derive(number);
        let Some((innermost, outer)) = passes.split_last() else { return key };
        let key = outer.iter().map(pass).fold(key, KeyTerm::derive);
        KeyTerm { stream: key.stream + pass(innermost), ..key }
    }
}
