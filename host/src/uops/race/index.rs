//! Proof, before a run, that no two items can have the same index.
//!
//! An index is followed as a sum of multiples of the item's coordinates, and of unknowns with known
//! bounds, such as a loop's counter. `item - first`, `3 * item + 2` and `step * paths + item` are all
//! of that form. Where the multiples are spaced like the digits of a number, the index gives the item
//! back, and so no other item can have it.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::DType;
use crate::uops::program::Access;
use crate::uops::{Kind, Node, Op, Program};

/// A sum with more terms than this is given up on.
const MAX_TERMS: usize = 12;

/// The written buffers that `items` might race for, in order. `argument` gives the values of a run.
pub fn suspects(
    program: &Program,
    items: &Range<u64>,
    argument: impl Fn(Node) -> Option<u64>,
) -> Vec<Node> {
    let accesses = program.nodes().filter(|(_, uop)| matches!(uop.kind, Kind::Load | Kind::Store));
    let mut by_buffer = BTreeMap::<Node, Vec<Access>>::new();
    for access in accesses.map(|(node, _)| program.access(node)) {
        by_buffer.entry(access.buffer).or_default().push(access);
    }
    by_buffer.retain(|_, accesses| accesses.iter().any(|access| access.value.is_some()));
    if by_buffer.is_empty() {
        return Vec::new();
    }
    let analysis = Analysis::new(program, items, argument);
    by_buffer.retain(|&buffer, accesses| !analysis.keeps_items_apart(buffer, accesses));
    by_buffer.into_keys().collect()
}

/// `step` times a whole number from 0 to `last`.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Term {
    /// The rank of the axis whose coordinate that number is, unless it is an unknown.
    axis: Option<usize>,
    step: i128,
    last: u64,
}

impl Term {
    fn span(&self) -> u128 {
        self.step.unsigned_abs().saturating_mul(self.last.into())
    }
}

/// A value that equals `base` plus its terms, modulo the size of its dtype. An unknown's step is positive.
#[derive(Clone, Debug, Default)]
struct Sum {
    base: u64,
    terms: Vec<Term>,
}

impl Sum {
    fn constant(base: u64) -> Self {
        Self { base, terms: Vec::new() }
    }

    /// Anything from 0 to `last`.
    #[inline]
    fn up_to(last: u64) -> Self {
        Self::default().with(Term { axis: None, step: 1, last })
    }

    /// Any value of `dtype`.
    #[inline]
    fn any(dtype: DType) -> Self {
        Self { base: dtype.sign_bit(), ..Self::up_to(dtype.mask()) }
    }

    /// Its value, if it has only one.
    fn known(&self) -> Option<u64> {
        self.terms.is_empty().then_some(self.base)
    }

    fn span(&self) -> u128 {
        self.terms.iter().fold(0, |span, term| span.saturating_add(term.span()))
    }

    #[inline]
    fn with(mut self, mut term: Term) -> Self {
        if term.axis.is_none() && term.step < 0 {
            self.base = self.base.wrapping_sub(term.span() as u64);
            term.step = -term.step;
        }
        let is_alike = |old: &&mut Term| {
            old.axis == term.axis && (term.axis.is_some() || old.step == term.step)
        };
        match self.terms.iter_mut().find(is_alike) {
            Some(old) if term.axis.is_some() => old.step = old.step.saturating_add(term.step),
            Some(old) => old.last = old.last.saturating_add(term.last),
            None => self.terms.push(term),
        }
        self.terms.retain(|term| term.span() > 0);
        self.terms.sort_by_key(|term| term.axis);
        self
    }

    #[inline]
    fn plus(self, other: &Self) -> Self {
        let sum = Self { base: self.base.wrapping_add(other.base), ..self };
        other.terms.iter().copied().fold(sum, Self::with)
    }

    /// No step of a node's sum reaches 2^64 and no factor passes 2^63, so the products fit.
    #[inline]
    fn times(&self, factor: i128) -> Self {
        let terms = self.terms.iter().map(|&term| Term { step: term.step * factor, ..term });
        terms.fold(Self::constant(self.base.wrapping_mul(factor as u64)), Self::with)
    }

    /// Its least and its greatest value as a `dtype`, unless it may wrap.
    #[inline]
    fn bounds(&self, dtype: DType) -> Option<[i128; 2]> {
        let falling = self.terms.iter().filter(|term| term.step < 0);
        let pattern = falling.fold(self.base, |least, term| least.wrapping_sub(term.span() as u64));
        let sign = dtype.sign_bit();
        let least = i128::from((pattern & dtype.mask()) ^ sign) - i128::from(sign);
        let greatest = least + self.span() as i128;
        (greatest <= i128::from(dtype.mask() ^ sign)).then_some([least, greatest])
    }

    /// The same number, from `dtype`, in a wider one.
    #[inline]
    fn widened(&self, dtype: DType) -> Self {
        let Some([least, _]) = self.bounds(dtype) else { return Self::any(dtype).widened(dtype) };
        let falling = self.terms.iter().filter(|term| term.step < 0);
        let base = falling.fold(least as u64, |base, term| base.wrapping_add(term.span() as u64));
        Self { base, terms: self.terms.clone() }
    }
}

struct Analysis<'a> {
    program: &'a Program,
    /// The last coordinate on each axis. A run over a range lies along the first axis of groups.
    lasts: [u64; 6],
    /// The value of each node.
    sums: Vec<Sum>,
}

impl<'a> Analysis<'a> {
    fn new(
        program: &'a Program,
        items: &Range<u64>,
        argument: impl Fn(Node) -> Option<u64>,
    ) -> Self {
        let lasts = program.extents_over(items).map(|extent| extent.saturating_sub(1));
        let coordinate = |rank, step| Term { axis: Some(rank), step, last: lasts[rank] };
        let (mut item, mut stride) = (Sum::constant(items.start), 1);
        for (rank, last) in lasts.into_iter().enumerate() {
            (item, stride) = (item.with(coordinate(rank, stride)), stride * (i128::from(last) + 1));
        }
        let mut analysis = Self { program, lasts, sums: Vec::with_capacity(program.uops().len()) };
        for (node, uop) in program.nodes() {
            let sum = match uop.kind {
                Kind::Const(bits) => Some(Sum::constant(bits)),
                Kind::Argument { .. } => argument(node).map(Sum::constant),
                Kind::Item => Some(item.clone()),
                Kind::Special { axis, .. } => Some(Sum::default().with(coordinate(axis.rank(), 1))),
                Kind::Range => analysis.sums[uop.sources[0].0]
                    .bounds(program.dtype(node))
                    .map(|[_, count]| Sum::up_to((count - 1).max(0) as u64)),
                Kind::Alu(op) => analysis.apply(node, op),
                _ => None,
            };
            let dtype = uop.dtype.unwrap_or(DType::Bool);
            let is_useful =
                |sum: &Sum| sum.terms.len() <= MAX_TERMS && sum.span() <= u128::from(dtype.mask());
            analysis.sums.push(sum.filter(is_useful).unwrap_or_else(|| Sum::any(dtype)));
        }
        analysis
    }

    /// The result of an op, unless it may be anything.
    #[inline]
    fn apply(&self, node: Node, op: Op) -> Option<Sum> {
        let instruction = self.program.instruction(node, op);
        let (from, to) = (instruction.dtype(), instruction.result());
        let sums: Vec<_> = self.program[node].sources.iter().map(|x| &self.sums[x.0]).collect();
        if let Some(operands) = sums.iter().map(|sum| sum.known()).collect::<Option<Vec<_>>>() {
            return Some(Sum::constant(instruction.eval(&operands)));
        }
        let is_integer = |dtype: DType| !dtype.is_float() && dtype != DType::Bool;
        let unsigned = |sum: &Sum| sum.known().map(|bits| bits & from.mask());
        let product = |a: &Sum, b: &Sum| {
            let (sum, factor) = unsigned(b).map(|b| (a, b)).or(unsigned(a).map(|a| (b, a)))?;
            Some(sum.times(signed(factor, from.mask())))
        };
        match (op, &sums[..]) {
            _ if from.is_float() || !is_integer(to) => None,
            (Op::Cast, [x]) if from.mask() < to.mask() => Some(x.widened(from)),
            (Op::Cast | Op::Bitcast, &[x]) => Some(x.clone()),
            (Op::Neg, [x]) => Some(x.times(-1)),
            (Op::Add, &[a, b]) => Some(a.clone().plus(b)),
            (Op::Sub, [a, b]) => Some(b.times(-1).plus(a)),
            (Op::Mul, [a, b]) => product(a, b),
            (Op::MulAcc, [a, b, c]) => Some(product(a, b)?.plus(c)),
            (Op::Shl, [a, b]) => Some(a.times(1 << unsigned(b).filter(|&count| count < 63)?)),
            (Op::And, [a, b]) => Some(Sum::up_to(unsigned(b).or(unsigned(a))?)),
            (Op::Mod, [_, b]) if !from.is_signed() => {
                Some(Sum::up_to(unsigned(b)?.checked_sub(1)?))
            }
            _ => None,
        }
    }

    /// Whether two of `accesses` that reach the same element must be made by the same item.
    #[inline]
    fn keeps_items_apart(&self, buffer: Node, accesses: &[Access]) -> bool {
        // Each group has local buffers of its own, so only its threads need telling apart.
        let axes = if matches!(self.program[buffer].kind, Kind::Local { .. }) { 3 } else { 6 };
        let mut varying = (0..axes).filter(|&rank| self.lasts[rank] > 0);
        let Some((all, modulus)) = self.union(accesses) else { return varying.next().is_none() };
        varying.all(|rank| {
            let Some(own) = all.terms.iter().find(|term| term.axis == Some(rank)) else {
                return false;
            };
            // Smaller terms must not add up to one step, nor all of those to a step of the larger.
            let (mut below, mut above) = (0, 0);
            for other in all.terms.iter().filter(|other| other.axis != own.axis) {
                match other.step.unsigned_abs() {
                    step if step < own.step.unsigned_abs() => below += other.span(),
                    step => above = gcd(above, step),
                }
            }
            let is_a_digit =
                below < own.step.unsigned_abs() && (above == 0 || below + own.span() < above);
            is_a_digit && all.span() <= u128::from(modulus)
        })
    }

    /// Terms that cover every index of `accesses`, and a mask of the bits in which they do.
    /// There are none if the indices follow the item in different ways.
    #[inline]
    fn union(&self, accesses: &[Access]) -> Option<(Sum, u64)> {
        let mask = accesses.iter().map(|access| self.program.dtype(access.index).mask()).min()?;
        let base = |access: &Access| self.sums[access.index.0].base.wrapping_add(access.offset);
        let mut all = self.sums[accesses[0].index.0].clone();
        let (mut least, mut greatest, mut step) = (0, 0, 0);
        for access in accesses {
            let terms = &self.sums[access.index.0].terms;
            let on_axis = |term: &&Term| term.axis.is_some();
            if !terms.iter().filter(on_axis).eq(all.terms.iter().filter(on_axis)) {
                return None;
            }
            for term in terms.iter().filter(|term| !on_axis(term)) {
                match all.terms.iter().position(|old| !on_axis(&old) && old.step == term.step) {
                    Some(i) => all.terms[i].last = all.terms[i].last.max(term.last),
                    None if all.terms.len() < MAX_TERMS => all.terms.push(*term),
                    None => return None,
                }
            }
            let shift = signed(base(access).wrapping_sub(base(&accesses[0])), mask);
            (least, greatest) = (shift.min(least), shift.max(greatest));
            step = gcd(step, shift.unsigned_abs());
        }
        let last = (greatest - least).unsigned_abs().checked_div(step).unwrap_or(0) as u64;
        Some((all.with(Term { axis: None, step: step as i128, last }), mask))
    }
}

/// The number nearest to 0 that has the bits of `pattern` under `mask`.
fn signed(pattern: u64, mask: u64) -> i128 {
    let sign = mask / 2 + 1;
    i128::from((pattern & mask) ^ sign) - i128::from(sign)
}

fn gcd(a: u128, b: u128) -> u128 {
    if b == 0 { a } else { gcd(b, a % b) }
}
