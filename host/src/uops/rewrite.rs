//! Rewrites that change no bit of a result.
//!
//! One pass forward applies the identities and shares equal nodes, and a sweep drops the dead.
//! Floats get few identities: even x * 1 differs from x, when x is a NaN with a payload.

use std::collections::HashMap;
use std::hash::BuildHasher;

use super::verify::verify;
use super::{Instruction, Kind, Node, Op, Program, UOp};
use crate::DType;

impl Program {
    /// The program with constants folded, common subexpressions and addresses shared, and dead code
    /// gone. No bit of any result changes, and no error.
    #[must_use]
    #[inline]
    pub fn rewritten(&self) -> Self {
        verify(rewrite(self.uops())).expect("rewrites keep a program valid")
    }
}

/// Rewrites a verified list.
#[inline]
fn rewrite(uops: &[UOp]) -> Vec<UOp> {
    let (kept, known) = (Vec::with_capacity(uops.len()), HashMap::with_capacity(uops.len()));
    let mut rewriter = Rewriter { uops: kept, known, loops: Vec::new() };
    let mut renamed: Vec<Node> = Vec::with_capacity(uops.len());
    for uop in uops {
        let sources = uop.sources.iter().map(|source| renamed[source.0]).collect();
        renamed.push(rewriter.add(UOp { kind: uop.kind.clone(), dtype: uop.dtype, sources }));
    }
    without_dead_code(rewriter.uops)
}

struct Rewriter {
    uops: Vec<UOp>,
    /// The pure nodes that are in scope, by their hashes, which keeps the table small.
    known: HashMap<u64, Node>,
    /// For each open loop, the hashes of the pure nodes that end with it.
    loops: Vec<Vec<u64>>,
}

impl Rewriter {
    #[inline]
    fn add(&mut self, uop: UOp) -> Node {
        let simpler = match (&uop.kind, uop.dtype) {
            (&Kind::Alu(op), Some(dtype)) => self.simplify(op, dtype, &uop.sources),
            (Kind::Load | Kind::Store, _) => self.lower(&uop),
            _ => None,
        };
        simpler.unwrap_or_else(|| self.share(uop))
    }

    /// The identities of the ALU.
    #[inline]
    fn simplify(&mut self, op: Op, dtype: DType, sources: &[Node]) -> Option<Node> {
        use Op::*;

        let constants: Vec<_> = sources.iter().map(|&source| self.bits(source)).collect();
        let operands: Vec<_> =
            sources.iter().filter_map(|source| self.uops[source.0].dtype).collect();
        // op(c, ...) = c'. tinygrad keeps the bitcast of a constant, and so do we.
        if let Some(bits) = constants.iter().copied().collect::<Option<Vec<_>>>()
            && op != Bitcast
        {
            let folded = Instruction::new(op, &operands, dtype).ok()?.eval(&bits);
            return Some(self.constant(dtype, folded));
        }
        let commutes = matches!(op, Add | Mul | Max | CmpEq | CmpNe | Xor | And | Or);
        let order = |i: usize| (constants[i].is_some(), sources[i]);
        let (x, exact) = (sources[0], !operands[0].is_float());
        Some(match (op, sources, &constants[..]) {
            // c op x = x op c, and y op x = x op y
            (_, &[a, b], _) if commutes && order(1) < order(0) => self.alu(op, dtype, [b, a]),
            // where(true, a, b) = a
            (Where, &[_, a, b], &[Some(condition), ..]) => [b, a][condition as usize],
            // where(c, a, a) = a
            (Where, &[_, a, b], _) if a == b => a,
            // bitcast(x) = x, in its own dtype
            (Bitcast, _, [None]) if operands[0] == dtype => x,
            _ if !exact => return None,
            // cast(x) = x, in its own dtype
            (Cast, ..) if operands[0] == dtype => x,
            // cast(cast(x)) = x, by way of an integer that is no narrower
            (Cast, ..) => {
                let inner = self.operands_of(x, Cast)?[0];
                let is_kept = !dtype.is_float() && dtype.mask() <= operands[0].mask();
                (is_kept && self.uops[inner.0].dtype == Some(dtype)).then_some(inner)?
            }
            // -(-x) = x
            (Neg, ..) => self.operands_of(x, Neg)?[0],
            // x + 0 = x
            (Add | Sub | Or | Xor | Shl | Shr, _, [_, Some(0)]) => x,
            // x * 1 = x
            (Mul | Div, _, [_, Some(1)]) => x,
            // x * 0 = 0
            (Mul | And, &[_, zero], [_, Some(0)]) => zero,
            // x & x = x
            (And | Or | Max, &[a, b], _) if a == b => x,
            // x - x = 0
            (Sub | Xor | CmpLt | CmpNe, &[a, b], _) if a == b => self.constant(dtype, 0),
            // (x + c) + d = x + (c + d)
            (Add | Mul, &[_, d], [_, Some(_)]) => {
                let (x, c) = self.with_constant(x, op)?;
                let both = self.alu(op, dtype, [c, d]);
                self.alu(op, dtype, [x, both])
            }
            _ => return None,
        })
    }

    /// buffer[x + c] = address(buffer, x)[c elements, in bytes]
    #[inline]
    fn lower(&mut self, access: &UOp) -> Option<Node> {
        let (buffer, index) = (access.sources[0], access.sources[1]);
        let dtype = self.uops[buffer.0].dtype?;
        if self.uops[buffer.0].kind == Kind::Address || self.uops[index.0].dtype? == DType::U32 {
            return None;
        }
        let with_offset = self.with_constant(index, Op::Add).and_then(|(x, c)| {
            let bytes = self.bits(c)?.checked_mul(dtype.size() as u64)?;
            (bytes < 1 << 31).then_some((x, bytes))
        });
        let (base, bytes) = with_offset.unwrap_or((index, 0));
        let mut lowered = access.clone();
        lowered.sources[0] = self.share(UOp::new(Kind::Address, dtype, [buffer, base]));
        lowered.sources[1] = self.constant(DType::I32, bytes);
        Some(self.share(lowered))
    }

    /// Appends a node, unless it is pure and an equal one is in scope.
    #[inline]
    fn share(&mut self, uop: UOp) -> Node {
        let node = Node(self.uops.len());
        match uop.kind {
            Kind::Range => self.loops.push(Vec::new()),
            Kind::End => {
                for ended in self.loops.pop().unwrap_or_default() {
                    self.known.remove(&ended);
                }
            }
            _ if self.is_pure(&uop) => {
                let hash = self.known.hasher().hash_one(&uop);
                let first = *self.known.entry(hash).or_insert(node);
                if self.uops.get(first.0) == Some(&uop) {
                    return first;
                }
                self.loops.last_mut().into_iter().for_each(|ending| ending.push(hash));
            }
            _ => {}
        }
        self.uops.push(uop);
        node
    }

    /// Whether its value depends on its sources alone.
    #[inline]
    fn is_pure(&self, uop: &UOp) -> bool {
        match uop.kind {
            Kind::Const(_) | Kind::Special { .. } | Kind::Item | Kind::Address => true,
            Kind::Alu(_) | Kind::Call(_) | Kind::Nth(_) => true,
            Kind::Load => {
                let buffer = self.uops[uop.sources[0].0].sources.first().unwrap_or(&uop.sources[0]);
                matches!(self.uops[buffer.0].kind, Kind::Global { writable: false, .. })
            }
            _ => false,
        }
    }

    #[inline]
    fn constant(&mut self, dtype: DType, bits: u64) -> Node {
        self.share(UOp::new(Kind::Const(bits), dtype, []))
    }

    #[inline]
    fn alu(&mut self, op: Op, dtype: DType, operands: [Node; 2]) -> Node {
        self.add(UOp::new(Kind::Alu(op), dtype, operands))
    }

    fn bits(&self, node: Node) -> Option<u64> {
        if let Kind::Const(bits) = self.uops[node.0].kind { Some(bits) } else { None }
    }

    fn operands_of(&self, node: Node, op: Op) -> Option<&[Node]> {
        let uop = &self.uops[node.0];
        (uop.kind == Kind::Alu(op)).then_some(&uop.sources)
    }

    /// (x, c), if `node` is x op c.
    fn with_constant(&self, node: Node, op: Op) -> Option<(Node, Node)> {
        let &[x, c] = self.operands_of(node, op)? else { return None };
        self.bits(c).map(|_| (x, c))
    }
}

/// Keeps what fixes the program's signature or shape, what has an effect, and all that those need.
/// A load has an effect, since it may be out of bounds.
#[inline]
fn without_dead_code(mut uops: Vec<UOp>) -> Vec<UOp> {
    // Besides its sources, a range needs its end and its exits, an accumulator its update, and an effect its loop.
    let mut also_needs = HashMap::<usize, Vec<Node>>::new();
    let (mut pending, mut loops) = (Vec::new(), Vec::new());
    for (i, uop) in uops.iter().enumerate() {
        match uop.kind {
            Kind::Range => {
                also_needs.entry(i).or_default().extend(loops.last());
                loops.push(Node(i));
            }
            Kind::End | Kind::Exit | Kind::Update => {
                also_needs.entry(uop.sources[0].0).or_default().push(Node(i));
                loops.pop_if(|_| uop.kind == Kind::End);
            }
            Kind::Load | Kind::Store | Kind::Barrier | Kind::Require { .. } | Kind::Count => {
                also_needs.entry(i).or_default().extend(loops.last());
                pending.push(Node(i));
            }
            Kind::Global { .. } | Kind::Argument { .. } | Kind::Special { .. } => {
                pending.push(Node(i))
            }
            Kind::Reduce | Kind::Covary | Kind::Counters => pending.push(Node(i)),
            _ => {}
        }
    }
    let mut live = vec![false; uops.len()];
    while let Some(Node(i)) = pending.pop() {
        if !std::mem::replace(&mut live[i], true) {
            pending.extend(uops[i].sources.iter().chain(also_needs.get(&i).into_iter().flatten()));
        }
    }
    let (mut kept, mut renamed) = (0, Vec::with_capacity(uops.len()));
    uops.retain_mut(|uop| {
        let live = live[renamed.len()];
        renamed.push(Node(kept));
        uop.sources.iter_mut().for_each(|source| *source = renamed[source.0]);
        kept += usize::from(live);
        live
    });
    uops
}
