//! The PTX renderer.
//!
//! The kernel takes a *table* of 64-bit words, the first item and the number of items, and its
//! threads stride over those. The halves of word 0 are for the first buffer that was overrun, and the
//! first that was raced for. The rest follow the order of the nodes: an address and a length for a
//! global buffer, the value of an argument, the parameters of a function with the address and the length of
//! any table, the address at which each reduced value goes, the least item to fail a requirement, and for
//! counters an address and one less than the number of their copies. In a kernel that watches for races, a writable buffer also has the address
//! of each of its shadows, or 0 if it needs none. A local buffer's shadow has a part for each block.
//!
//! Node n's value is in `%rn` or, with 64 bits, in `%dn`. In a [tiled](tiles) kernel, a node that
//! differs between items has further registers for its other copies. Only numbers reach the text,
//! never names.

/// Appends lines of PTX.
macro_rules! emit {
    ($renderer:expr, $($line:literal),+ $(,)?) => {{$(
        let _ = std::fmt::Write::write_fmt(&mut $renderer.text, format_args!($line));
        $renderer.text.push_str(";\n");
    )+}};
}

mod alu;
mod calls;
mod half;
mod library;
mod memory;
mod tiles;
mod watch;

use std::collections::{BTreeMap, HashMap};
use std::fmt;

pub use self::tiles::can_tile;
use super::program::Spread;
use super::{Kind, Node, Program, UOp};
use crate::DType;
use crate::gpu::Shape;
use crate::gpu::link::Routine;

/// The kernels that a program can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Plain,
    /// It watches for races.
    Watching,
    /// It shares the groups of its draws among items. Only a program that [`can_tile`] has one.
    Tiled,
}

/// A rendered program.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// The kernel's own text, before the library is linked in.
    pub entry: String,
    /// The routines that it calls, by their full names.
    routines: BTreeMap<String, Routine>,
    /// The threads that a block must have, if it has to be one group or one tile.
    pub threads: Option<u32>,
    /// The items that a thread works on at once.
    pub copies: usize,
}

impl Kernel {
    /// A whole module.
    #[inline]
    pub fn module(&self) -> String {
        library::link(&self.entry, &self.routines)
    }
}

/// The register of a value.
#[derive(Clone, Copy)]
struct Register(usize, DType);

impl Register {
    fn bits(self) -> u32 {
        if self.1.is_wide() { 64 } else { 32 }
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}{}", if self.1.is_wide() { 'd' } else { 'r' }, self.0)
    }
}

struct Renderer<'a> {
    program: &'a Program,
    text: String,
    /// The bytes of the table that are spoken for.
    table: usize,
    /// The offset in the table of the current node's words, once its first copy has set them aside.
    place: usize,
    /// Whether anything can tell one NaN from another in each node's value.
    shows_nan: Vec<bool>,
    accumulators: HashMap<Node, Vec<Node>>,
    watches: bool,
    /// [`Program::failures_exit`].
    failures_exit: bool,
    /// Where the table has the shadows of each buffer.
    shadows: HashMap<Node, usize>,
    /// The items that a thread works on at once, and the one that is being rendered.
    copies: usize,
    copy: usize,
    routines: BTreeMap<String, Routine>,
    /// The bytes of local memory that the longest call needs for its lists.
    lists: usize,
}

/// The registers after those of the nodes, which hold what an op computes on its way.
const SPARES: usize = 4;

/// That `form` of the kernel of `program`.
#[inline]
pub fn render(program: &Program, form: Form) -> Kernel {
    let (shows_nan, accumulators) = (program.shows_nan(), program.accumulators());
    let (watches, copies) =
        (form == Form::Watching, if form == Form::Tiled { tiles::COPIES } else { 1 });
    let mut r = Renderer {
        program,
        text: String::new(),
        table: 8,
        place: 0,
        shows_nan,
        accumulators,
        watches,
        failures_exit: program.failures_exit(),
        shadows: HashMap::new(),
        copies,
        copy: 0,
        routines: BTreeMap::new(),
        lists: 0,
    };
    let shared = if form == Form::Tiled { tiles::shared_draws(program) } else { Vec::new() };
    let (mut once, mut body) = (String::new(), String::new());
    for (node, uop) in program.nodes() {
        let section = if program.spread(node) == Spread::Run { &mut once } else { &mut body };
        std::mem::swap(section, &mut r.text);
        r.place = r.table;
        r.table += 8 * table_words(uop);
        match &uop.kind {
            Kind::Call(draw) if shared.binary_search(&node).is_ok() => r.shared_draw(node, draw),
            Kind::End => r.node(node),
            _ if program.spread(node) <= Spread::Pass => r.node(node),
            _ => r.each_copy(|r| r.node(node)),
        }
        std::mem::swap(section, &mut r.text);
    }

    let grouped = program.is_grouped();
    let threads = match form {
        Form::Tiled => Some(Shape::THREADS),
        _ => grouped.then_some(program.threads() as u32),
    };
    r.text += ".visible .entry program(.param .u64 table, .param .u64 first, .param .u64 count)\n";
    r.text += &threads.map_or(String::new(), |threads| format!(".maxntid {threads}, 1, 1\n"));
    r.text += "{\n";
    let nodes = program.uops().len() * copies + SPARES;
    emit!(
        r,
        ".reg .pred %p, %q, %failed, %live<{copies}>",
        ".reg .b16 %h",
        ".reg .b32 %r<{nodes}>, %t<3>, %thread, %threads, %overrun",
        // A buffer has its address in %d and its length in %e.
        ".reg .b64 %d<{nodes}>, %e<{nodes}>, %w<3>, %a<4>, %g<4>, %table, %first, %count, %step, %nth<{copies}>",
        "ld.param.u64 %table, [table]",
        "ld.param.u64 %first, [first]",
        "ld.param.u64 %count, [count]",
        "cvta.to.global.u64 %table, %table",
        "mov.u32 %overrun, 0xffffffff",
        "mov.u32 %thread, %tid.x",
        "mov.u32 %threads, %ntid.x",
        "mov.u32 %t0, %ctaid.x",
        "mul.lo.u32 %t1, %threads, {copies}",
        "mad.lo.u32 %t0, %t0, %t1, %thread",
        "cvt.u64.u32 %nth0, %t0",
        "mov.u32 %t0, %nctaid.x",
        "mul.wide.u32 %step, %t0, %t1",
    );
    if let bytes @ 1.. = r.lists {
        emit!(r, ".local .align 8 .b8 lists[{bytes}]");
    }
    if watches {
        r.start_watch();
    }
    r.text += &once;
    match form {
        Form::Tiled => r.start_tile(),
        _ => emit!(r, "NEXT: setp.ge.u64 %p, %nth0, %count", "@%p bra DONE"),
    }
    if r.failures_exit {
        emit!(r, "setp.ne.u32 %failed, %thread, %thread");
    }
    if grouped {
        r.clear_locals();
    }
    if watches {
        r.watch_item();
    }
    r.text += &body;
    emit!(
        r,
        "add.u64 %nth0, %nth0, %step",
        "bra NEXT",
        "DONE: setp.ne.u32 %p, %overrun, 0xffffffff",
        "@%p red.global.min.u32 [%table], %overrun",
    );
    if watches {
        r.end_watch();
    }
    emit!(r, "ret");
    Kernel { entry: r.text + "}\n", routines: r.routines, threads, copies }
}

/// The words of the table that a node has, shadows aside.
#[inline]
fn table_words(uop: &UOp) -> usize {
    match &uop.kind {
        Kind::Global { .. } | Kind::Counters => 2,
        Kind::Argument { .. } | Kind::Require { .. } => 1,
        Kind::Reduce | Kind::Covary => uop.sources.len(),
        Kind::Call(function) => {
            function.words().len() + 2 * usize::from(function.table().is_some())
        }
        _ => 0,
    }
}

impl Renderer<'_> {
    /// The number of the registers that hold the current copy of `node`.
    #[inline]
    fn slot(&self, node: Node) -> usize {
        let varies = self.program.spread(node) > Spread::Pass;
        node.0 + usize::from(varies) * self.copy * self.program.uops().len()
    }

    #[inline]
    fn of(&self, node: Node) -> Register {
        Register(self.slot(node), self.program.dtype(node))
    }

    /// Register `i` of the [`SPARES`].
    fn spare(&self, i: usize, dtype: DType) -> Register {
        Register(self.program.uops().len() * self.copies + i, dtype)
    }

    /// Calls `render` for each of the items that a thread works on at once.
    fn each_copy(&mut self, mut render: impl FnMut(&mut Self)) {
        for copy in 0..self.copies {
            self.copy = copy;
            render(self);
        }
        self.copy = 0;
    }

    #[inline]
    fn node(&mut self, node: Node) {
        let (program, n, at, copy) = (self.program, self.slot(node), self.place, self.copy);
        let sources = &program[node].sources;
        let to = Register(n, program[node].dtype.unwrap_or(DType::Bool));
        let bits = to.bits();
        match &program[node].kind {
            Kind::Global { .. } | Kind::Local { .. } => self.buffer(node),
            Kind::Argument { .. } => emit!(self, "ld.global.b{bits} {to}, [%table+{at}]"),
            Kind::Const(pattern) => emit!(self, "mov.b{bits} {to}, {pattern:#x}"),
            Kind::Item => emit!(self, "add.u64 {to}, %first, %nth{copy}"),
            &Kind::Special { axis, extent } => {
                let (stride, extent) = (program.stride(axis), extent.max(1));
                emit!(
                    self,
                    "add.u64 %w0, %first, %nth{copy}",
                    "div.u64 %w0, %w0, {stride}",
                    "rem.u64 %w0, %w0, {extent}",
                    "cvt.u32.u64 {to}, %w0",
                );
            }
            Kind::Address => self.address(n, sources[0], sources[1]),
            Kind::Load | Kind::Store => self.access(node),
            Kind::Barrier => {
                emit!(self, "barrier.sync 0");
                if self.watches {
                    self.next_epoch();
                }
            }
            // An update's register carries the value, and its accumulator is a copy for one pass.
            Kind::Range => {
                for accumulator in self.accumulators.remove(&node).unwrap_or_default() {
                    let (update, initial) =
                        (program.partner(accumulator), program[accumulator].sources[1]);
                    self.each_copy(|r| r.assign(r.of(update), r.of(initial)));
                }
                let (count, ty) = (self.of(sources[0]), alu::integer(to.1));
                emit!(
                    self,
                    "mov.b{bits} {to}, 0",
                    "LOOP{n}: setp.ge.{ty} %p, {to}, {count}",
                    "@%p bra AFTER{n}",
                );
            }
            Kind::Accumulator => self.assign(to, self.of(program.partner(node))),
            Kind::Update => self.assign(to, self.of(sources[1])),
            Kind::Exit => {
                let (condition, range) = (self.of(sources[1]), sources[0].0);
                emit!(self, "setp.ne.u32 %p, {condition}, 0");
                if self.failures_exit {
                    emit!(self, "or.pred %p, %p, %failed");
                }
                emit!(self, "@%p bra AFTER{range}");
            }
            Kind::End => {
                let (counter, range) = (self.of(sources[0]), sources[0].0);
                let bits = counter.bits();
                emit!(self, "add.u{bits} {counter}, {counter}, 1", "bra LOOP{range}");
                self.text += &format!("AFTER{range}:\n");
            }
            &Kind::Alu(op) => self.alu(node, op),
            Kind::Call(function) => self.function(node, function),
            Kind::Nth(result) => {
                let call = self.slot(sources[0]);
                emit!(self, "mov.b{bits} {to}, %n{call}_{result}");
            }
            Kind::Require { .. } => {
                self.test_live("eq", sources[0]);
                emit!(
                    self,
                    "add.u64 %w0, %first, %nth{copy}",
                    "@%p red.global.min.u64 [%table+{at}], %w0"
                );
                if self.failures_exit {
                    emit!(self, "or.pred %failed, %failed, %p");
                }
            }
            Kind::Reduce | Kind::Covary => {
                for (&value, at) in sources.iter().zip((at..).step_by(8)) {
                    self.reduce(self.of(value), at);
                }
            }
            // Blocks are spread over the copies, so that their atomics meet less often.
            Kind::Counters => {
                let (len, mask) = (self.of(sources[0]), at + 8);
                emit!(
                    self,
                    "ld.global.u64 %w0, [%table+{at}]",
                    "cvta.to.global.u64 %w0, %w0",
                    "ld.global.u32 %t0, [%table+{mask}]",
                    "mov.u32 %t1, %ctaid.x",
                    "and.b32 %t0, %t0, %t1",
                    "mul.lo.u32 %t0, %t0, {len}",
                    "mad.wide.u32 %d{n}, %t0, 8, %w0",
                );
            }
            Kind::Count => {
                let (counters, len) = (sources[0].0, self.of(program[sources[0]].sources[0]));
                let index = self.of(sources[1]);
                self.test_live("ne", sources[2]);
                emit!(
                    self,
                    "setp.lt.and.u32 %p, {index}, {len}, %p",
                    "mad.wide.u32 %w0, {index}, 8, %d{counters}",
                    "@%p red.global.add.u64 [%w0], 1",
                );
            }
        }
    }

    /// Sets `%p` to whether `condition` passes that test against 0, in an item that is not past the end.
    #[inline]
    fn test_live(&mut self, test: &str, condition: Node) {
        match (self.of(condition), self.copies, self.copy) {
            (condition, 1, _) => emit!(self, "setp.{test}.u32 %p, {condition}, 0"),
            (condition, _, copy) => {
                emit!(self, "setp.{test}.and.u32 %p, {condition}, 0, %live{copy}")
            }
        }
    }

    /// Stores `value` as an `f64`, in the list whose address is `at` that place in the table.
    #[inline]
    fn reduce(&mut self, value: Register, at: usize) {
        let (widen, copy) =
            (if value.1 == DType::F32 { "cvt.f64.f32" } else { "mov.b64" }, self.copy);
        let if_live = if self.copies > 1 { &format!("@%live{copy} ") } else { "" };
        emit!(
            self,
            "ld.global.nc.u64 %w0, [%table+{at}]",
            "cvta.to.global.u64 %w0, %w0",
            "mad.lo.u64 %w0, %nth{copy}, 8, %w0",
            "{widen} %w1, {value}",
            "{if_live}st.global.b64 [%w0], %w1",
        );
    }

    #[inline]
    fn assign(&mut self, to: Register, from: Register) {
        let bits = to.bits();
        emit!(self, "mov.b{bits} {to}, {from}");
    }
}
