//! Kernels in which neighbouring items share the blocks of their draws.
//!
//! A Philox block makes up to four values, and an item that draws alone throws the others away. Here
//! a thread block takes a *tile* of four items for each thread, and its body has a copy for each.
//! Where one key meets consecutive positions, the threads compute the tile's groups once, into shared
//! memory, and each item reads its value from there. Copy j of thread t is item 256 j + t of the
//! tile, so the program's own loads and stores stay coalesced.

use super::Renderer;
use crate::DType;
use crate::gpu::Shape;
use crate::uops::function::Linkage;
use crate::uops::program::Spread;
use crate::uops::{Function, Kind, Node, Program};

/// The items of a tile for each thread.
pub const COPIES: usize = 4;

const THREADS: usize = Shape::THREADS as usize;

/// A longer program gains too little to be worth compiling four times over.
const MAX_NODES: usize = 1000;

/// Whether `program` has a tiled kernel. All its items must take the same path, as barriers need.
#[inline]
pub fn can_tile(program: &Program) -> bool {
    let mut loops = program.uops().iter().filter(|uop| uop.kind == Kind::Range);
    program.uops().len() <= MAX_NODES
        && !program.is_grouped()
        && program.all(Kind::Exit).next().is_none()
        && loops.all(|range| program.spread(range.sources[0]) <= Spread::Pass)
        && !shared_draws(program).is_empty()
}

/// The draws, in order, whose key is the same for all items and whose positions are consecutive.
#[inline]
pub fn shared_draws(program: &Program) -> Vec<Node> {
    let ramps = program.ramps();
    program
        .nodes()
        .map(|(node, _)| node)
        .filter(|&node| program.as_fill(node, &ramps) > Some(1))
        .collect()
}

impl Renderer<'_> {
    /// The head of the loop over tiles. A block's threads leave it together, so an item past the
    /// end is computed like the rest. Only its loads and stores are left out.
    #[inline]
    pub(super) fn start_tile(&mut self) {
        // The tile's first position may be anywhere in its group, so there is room for a few more.
        let bytes = (COPIES * THREADS + 12) * DType::U64.size();
        emit!(
            self,
            ".shared .align 16 .b8 staged[{bytes}]",
            ".reg .b32 %staged",
            ".reg .b64 %me",
            "mov.u32 %staged, staged",
            "cvt.u64.u32 %me, %thread",
            "NEXT: sub.u64 %w0, %nth0, %me",
            "setp.ge.u64 %p, %w0, %count",
            "@%p bra DONE",
            "sub.u64 %w0, %count, %w0",
            "min.u64 %w0, %w0, 0xffffffff",
            "cvt.u32.u64 %t0, %w0",
        );
        for (copy, offset) in (0..COPIES).map(|copy| (copy, copy * THREADS)) {
            emit!(
                self,
                "add.u64 %nth{copy}, %nth0, {offset}",
                "add.u32 %t1, %thread, {offset}",
                "setp.lt.u32 %live{copy}, %t1, %t0",
            );
        }
    }

    /// Every copy of one of the [`shared_draws`].
    #[inline]
    pub(super) fn shared_draw(&mut self, node: Node, draw: &Function) {
        let &Linkage::Sampler { group, packed, .. } = draw.linkage() else { return };
        let (n, size, position) = (node.0, packed.size(), self.of(self.program[node].sources[2]));
        let ([first, next], skip) =
            ([0, 1].map(|i| self.spare(i, DType::U64)), self.spare(0, DType::U32));
        let (last, passes) = (group - 1, COPIES / group);
        // The tile starts `skip` values into a group. In each pass a thread computes one group.
        emit!(
            self,
            "sub.u64 {first}, {position}, %me",
            "cvt.u32.u64 {skip}, {first}",
            "and.b32 {skip}, {skip}, {last}",
            "mad.lo.u64 {first}, %me, {group}, {first}",
            "bar.sync 0",
        );
        // ptxas moves a key schedule out of only one loop, so the passes are written out.
        for pass in 0..=passes {
            if pass == passes {
                // What is skipped at the start is needed at the end. Thread 0 makes that one group,
                // and it is no dearer to let its neighbours run too.
                emit!(self, "setp.ge.u32 %p, %thread, {skip}", "@%p bra STAGED{n}");
            }
            let (offset, bytes) = (pass * group * THREADS, group * size);
            emit!(self, "add.u64 {next}, {first}, {offset}");
            self.sample(node, draw, next, &format!("{n}_{pass}"));
            let at = offset * size;
            emit!(self, "mad.lo.u32 %t0, %thread, {bytes}, %staged");
            match bytes {
                4 => emit!(self, "cvt.u32.u64 %t1, %g0", "st.shared.b32 [%t0+{at}], %t1"),
                8 => emit!(self, "st.shared.b64 [%t0+{at}], %g0"),
                _ => emit!(self, "st.shared.v2.b64 [%t0+{at}], {{%g0, %g1}}"),
            }
            if bytes == 32 {
                let at = at + 16;
                emit!(self, "st.shared.v2.b64 [%t0+{at}], {{%g2, %g3}}");
            }
        }
        emit!(
            self,
            "STAGED{n}: bar.sync 0",
            "add.u32 %t0, {skip}, %thread",
            "mad.lo.u32 %t0, %t0, {size}, %staged",
        );
        self.each_copy(|r| {
            let (to, offset) = (r.of(node), r.copy * THREADS * size);
            let width = 8 * size.min(to.1.size());
            emit!(r, "ld.shared.u{width} {to}, [%t0+{offset}]");
        });
    }
}
