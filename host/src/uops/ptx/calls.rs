//! Calls to routines, which [`link`](super::library::link) then fills in.
//!
//! Result k of the call in slot n is in `%nn_k`, unless it is the first. A constructor leaves its words in `%mn_0` and on.

use isorand_core::internal::kernel::MAX_WORDS;

use super::{Register, Renderer};
use crate::DType;
use crate::gpu::link::Routine;
use crate::uops::function::{Linkage, library};
use crate::uops::{Function, Node};

impl Renderer<'_> {
    /// Calls `routine` on `operands`. With three or fewer, the fourth is the address of the current node's
    /// words, unless those are in the registers of a `stem`. Its results go to `%g`.
    #[inline]
    fn call(&mut self, routine: &Routine, operands: &[Register], stem: Option<String>) {
        for i in 0..4 {
            match (operands.get(i), self.place) {
                (Some(operand), _) if operand.1.is_wide() => {
                    emit!(self, "mov.b64 %a{i}, {operand}")
                }
                (Some(operand), _) => emit!(self, "cvt.u64.u32 %a{i}, {operand}"),
                (None, at) if i == 3 => emit!(self, "add.u64 %a3, %table, {at}"),
                (None, _) => emit!(self, "mov.b64 %a{i}, 0"),
            }
        }
        self.enter(routine, stem);
    }

    /// Calls `routine` on what is in `%a`.
    #[inline]
    fn enter(&mut self, routine: &Routine, stem: Option<String>) {
        let (name, stem) =
            (routine.full_name(), stem.map_or(String::new(), |stem| format!(" {stem}")));
        emit!(self, "call {name}{stem}");
        self.routines.entry(name).or_insert_with(|| routine.clone());
    }

    /// Calls a function of the library whose one result goes `to` a register.
    #[inline]
    pub(super) fn call_for(&mut self, to: Register, symbol: &str, operands: &[Register]) {
        self.call(&library(symbol.into()), operands, None);
        self.take_result(to);
    }

    fn take_result(&mut self, to: Register) {
        let narrow = if to.1.is_wide() { "mov.b64" } else { "cvt.u32.u64" };
        emit!(self, "{narrow} {to}, %g0");
    }

    /// Leaves in `%g` the group of the draw `node` that holds `position`. It is 0 if the parameters were refused.
    /// `label` is one that nothing else has.
    #[inline]
    pub(super) fn sample(&mut self, node: Node, draw: &Function, position: Register, label: &str) {
        let sources = &self.program[node].sources;
        let operands = [self.of(sources[0]), self.of(sources[1]), position];
        if draw.constructor().is_none() {
            return self.call(draw.routine(), &operands, None);
        }
        let is_good = self.of(sources[3]);
        (0..4).for_each(|i| emit!(self, "mov.b64 %g{i}, 0"));
        emit!(self, "setp.eq.u32 %p, {is_good}, 0", "@%p bra REFUSED{label}");
        self.call(draw.routine(), &operands, Some(format!("%m{}_", is_good.0)));
        self.text += &format!("REFUSED{label}:\n");
    }

    #[inline]
    pub(super) fn function(&mut self, node: Node, function: &Function) {
        let operands: Vec<_> =
            self.program[node].sources.iter().map(|&source| self.of(source)).collect();
        let (to, n, results) = (self.of(node), self.slot(node), function.results());
        if let [_, .., last] = results {
            let (bits, count) = (Register(0, *last).bits(), results.len());
            emit!(self, ".reg .b{bits} %n{n}_<{count}>");
        }
        let result = |k: usize| if k == 0 { to.to_string() } else { format!("%n{n}_{k}") };
        match *function.linkage() {
            Linkage::Plain => {
                self.call(function.routine(), &operands, None);
                (1..results.len()).for_each(|k| emit!(self, "mov.b64 %n{n}_{k}, %g{k}"));
                self.take_result(to);
            }
            Linkage::Constructor => {
                emit!(self, ".reg .b32 %m{n}_<{MAX_WORDS}>");
                self.call(function.routine(), &operands, Some(format!("%m{n}_")));
                self.take_result(to);
            }
            Linkage::Sampler { group, packed, .. } => {
                self.sample(node, function, operands[2], &n.to_string());
                self.unpack(to, operands[2], group, packed);
            }
            Linkage::SetUp { len, scratch } => {
                let row = self.store_list(&operands);
                let end = (row + results[1..].iter().map(|dtype| dtype.size()).sum::<usize>())
                    .next_multiple_of(8);
                self.lists = self.lists.max(end + 8 * scratch);
                emit!(
                    self,
                    "mov.b64 %a0, {len}",
                    "cvta.local.u64 %a1, lists",
                    "add.u64 %a2, %a1, {row}",
                    "add.u64 %a3, %a1, {end}",
                );
                self.enter(function.routine(), None);
                self.load_list(row, &results[1..], |k| result(k + 1));
                self.take_result(to);
            }
            Linkage::Vector { len, slots, widths: [first, second], entry, .. } => {
                let room = self.store_list(&operands[4..]).next_multiple_of(8);
                self.lists = self.lists.max(room + slots * to.1.size());
                let (is_good, at, offset) = (operands[3], self.place, first * entry.size());
                for (k, bits) in (0..len).map(|k| (result(k), to.bits())) {
                    emit!(self, "mov.b{bits} {k}, 0");
                }
                emit!(
                    self,
                    "setp.eq.u32 %p, {is_good}, 0",
                    "@%p bra REFUSED{n}",
                    ".reg .b32 %m{n}_<12>",
                    "cvta.local.u64 %w0, lists",
                    "add.u64 %w2, %w0, {room}",
                );
                if function.table().is_some() {
                    emit!(self, "ld.global.nc.u64 %w0, [%table+{at}]");
                }
                emit!(self, "add.u64 %w1, %w0, {offset}");
                // These are the fields of the core's `Addresses`.
                for (k, word) in
                    [&len.to_string(), "%w0", &first.to_string(), "%w1", &second.to_string(), "%w2"]
                        .into_iter()
                        .enumerate()
                {
                    let (low, high) = (2 * k, 2 * k + 1);
                    emit!(
                        self,
                        "mov.b64 %a0, {word}",
                        "mov.b64 {{%m{n}_{low}, %m{n}_{high}}}, %a0"
                    );
                }
                self.call(function.routine(), &operands[..3], Some(format!("%m{n}_")));
                self.load_list(room, results, result);
                self.text += &format!("REFUSED{n}:\n");
            }
        }
    }

    /// Takes the value at `position` from the `group` of `packed`s that is in `%g`.
    #[inline]
    fn unpack(&mut self, to: Register, position: Register, group: usize, packed: DType) {
        // The value starts at bit %t0.
        let (last, width, mask) = (group - 1, 8 * packed.size(), packed.mask());
        emit!(
            self,
            "cvt.u32.u64 %t0, {position}",
            "and.b32 %t0, %t0, {last}",
            "mul.lo.u32 %t0, %t0, {width}"
        );
        for word in 1..group * width / 64 {
            let from = 64 * word;
            emit!(self, "setp.ge.u32 %p, %t0, {from}", "selp.b64 %g0, %g{word}, %g0, %p");
        }
        emit!(self, "and.b32 %t0, %t0, 63", "shr.u64 %g0, %g0, %t0", "and.b64 %g0, %g0, {mask:#x}");
        self.take_result(to);
    }

    /// Stores `values` at the start of the lists, and gives where they end.
    #[inline]
    fn store_list(&mut self, values: &[Register]) -> usize {
        values.iter().fold(0, |at, value| {
            let bits = value.bits();
            emit!(self, "st.local.b{bits} [lists+{at}], {value}");
            at + value.1.size()
        })
    }

    /// Loads the values that start `at` a place in the lists.
    #[inline]
    fn load_list(&mut self, at: usize, dtypes: &[DType], register: impl Fn(usize) -> String) {
        for (k, dtype) in dtypes.iter().enumerate() {
            let (to, bits, at) = (register(k), 8 * dtype.size(), at + k * dtype.size());
            emit!(self, "ld.local.b{bits} {to}, [lists+{at}]");
        }
    }
}
