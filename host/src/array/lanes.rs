//! Arguments for each element on the CPU's vectors, a tile at a time.
//!
//! Only the innermost loops are compiled for each distribution. The rest is shared by all whose dtypes agree.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use isorand_core::internal::batch::{Blocks, SPAN};
use isorand_core::internal::each::{self, CLASSES, MAX_ARGUMENTS, Parametric, Setting, Value};
use isorand_core::lanes::{Lanes, MAX_LANES};

use super::tile::{Tile, Tiling};
use crate::Element;
use crate::cpu::{Cpu, Vectorized};
use crate::math::with_ieee_defaults;
use crate::walk::Operand;

/// Each argument's values for a tile. Those that a distribution lacks repeat the first.
type Columns<'a, T> = [&'a [T]; MAX_ARGUMENTS];

/// Some cells of a walk, whose first `count` arguments are arrays in host memory that is borrowed.
pub struct Job<'a> {
    pub cpu: Cpu,
    pub tiling: &'a Tiling,
    pub cells: Range<u64>,
    pub count: usize,
}

/// Whether the constructor refuses the arguments that have these bits.
pub type Refuses<'a> = &'a dyn Fn([u64; MAX_ARGUMENTS]) -> bool;

impl Job<'_> {
    /// Calls `work` on each tile, and on its arguments.
    ///
    /// # Safety
    ///
    /// The arguments are `A`s.
    #[inline(never)]
    unsafe fn tiles<A: Element>(self, work: &mut dyn FnMut(&Tile, Columns<A>)) {
        let mut rooms = [const { Vec::new() }; MAX_ARGUMENTS];
        self.tiling.for_each(self.cells, &mut |tile| {
            let mut columns = [&[][..]; _];
            for (k, room) in rooms.iter_mut().enumerate() {
                columns[k] = if k < self.count {
                    // SAFETY: that argument is an array of `A`s, which is borrowed.
                    unsafe { tile.read(Operand::Argument(k), room) }
                } else {
                    columns[0]
                };
            }
            work(tile, columns);
        });
    }

    /// Lowers `first` to the position of the first place whose arguments the constructor `refuses`.
    ///
    /// # Safety
    ///
    /// The arguments are those of `P`, and each block of the tiling has one value.
    pub unsafe fn check<P: Parametric>(self, refuses: Refuses, first: &AtomicU64) {
        let screen = |cpu: Cpu, columns: &Columns<_>| cpu.run(Screen::<P>(columns));
        // SAFETY: the arguments of `P` have that type.
        unsafe { self.check_by::<P::Argument>((screen, P::is_ordinary), refuses, first) }
    }

    /// [`check`](Self::check), which asks the constructor only where the [quick test](Parametric::is_ordinary) fails.
    ///
    /// # Safety
    ///
    /// The arguments are `A`s.
    #[inline(never)]
    unsafe fn check_by<A: Element>(
        self,
        (are_ordinary, is_ordinary): Tests<A>,
        refuses: Refuses,
        first: &AtomicU64,
    ) {
        let cpu = self.cpu;
        let mut check = |tile: &Tile, columns: Columns<A>| {
            if tile.position(0) < first.load(Relaxed) && !are_ordinary(cpu, &columns) {
                let is_refused = |&i: &usize| {
                    let arguments = columns.map(|all| all[i]);
                    !is_ordinary(arguments) && refuses(arguments.map(A::to_pattern))
                };
                if let Some(at) = with_ieee_defaults(|| (0..tile.len()).find(is_refused)) {
                    first.fetch_min(tile.position(at), Relaxed);
                }
            }
        };
        // SAFETY: the caller knows the arguments to be `A`s.
        unsafe { self.tiles(&mut check) };
    }

    /// Fills the output, whose elements have `size` bytes, with the setting `of`.
    ///
    /// # Safety
    ///
    /// The arguments are good ones of `P`, and the tiling's blocks are its groups. The output is in host memory and borrowed mutably, and the values of `P`
    /// are valid in it, or are counts that [`Tile::write`] converts.
    pub unsafe fn draw<P: Parametric>(self, of: Setting, size: u64) {
        let code = Code::<P::Argument, Value<P>> {
            fill: |cpu, of, numbers, columns, out| cpu.run(Draw::<P>(of, numbers, columns, out)),
            classify: if const { P::CLASS.is_some() } { Some(classify::<P>) } else { None },
        };
        // SAFETY: those are the types of the arguments and of the values.
        unsafe { self.draw_by(&code, of, size) }
    }

    /// # Safety
    ///
    /// As for [`draw`](Self::draw), with the distribution of `code`.
    #[inline(never)]
    unsafe fn draw_by<A: Element, T: Element>(self, code: &Code<A, T>, of: Setting, size: u64) {
        let (mut list, mut room, mut sorter) = (Vec::new(), Vec::new(), Sorter::default());
        let (cpu, count) = (self.cpu, self.count);
        let fill = |is_quick, numbers: Blocks, columns: &Columns<A>, out: &mut [T]| {
            (code.fill)(cpu, Setting { is_quick, ..of }, numbers, columns, out)
        };
        let mut draw = |tile: &Tile, columns: Columns<A>| {
            let numbers = tile.blocks(&mut list, code.classify.is_some());
            let mut compute = |out: &mut [T]| match code.classify {
                // Only counts have classes, so no other dtype compiles the sorter.
                Some(classify) if const { !T::DTYPE.is_float() && size_of::<T>() >= 4 } => {
                    sorter.fill(classify, numbers, (&columns, count), out, &fill);
                }
                _ => fill(false, numbers, &columns, out),
            };
            // SAFETY: the output may be written, and no other job has these elements.
            unsafe { tile.write((cpu, size), &mut room, &mut compute) };
        };
        // SAFETY: the caller knows the arguments to be `A`s.
        unsafe { self.tiles(&mut draw) };
    }
}

/// The code of one distribution, whose arguments are `A`s and whose values are `T`s.
struct Code<A, T> {
    fill: Fill<A, T>,
    classify: Option<Classify<A>>,
}

/// The quick test of a whole tile, and of one element.
type Tests<A> = (fn(Cpu, &Columns<A>) -> bool, fn([A; MAX_ARGUMENTS]) -> bool);

type Fill<A, T> = fn(Cpu, Setting, Blocks, &Columns<A>, &mut [T]);

/// Puts each element in the bin of its class, and counts those in each. A bin has room for every element.
type Classify<A> = fn(&Columns<A>, &mut [u16]) -> [usize; CLASSES];

fn classify<P: Parametric>(columns: &Columns<P::Argument>, bins: &mut [u16]) -> [usize; CLASSES] {
    const BITS: usize = 64 / CLASSES;
    let (class, len, mut counts) = (P::CLASS.unwrap_or(|_| 0), bins.len() / CLASSES, [0; CLASSES]);
    let [a, b, c, d] = columns.map(|column| &column[..len]);
    for first in (0..len).step_by((1 << BITS) - 1) {
        // The latest counts share one register. In memory, the processor would guess wrongly which a store changes.
        let (mut latest, own) =
            (0u64, |all: u64, k: usize| (all >> (BITS * k)) as usize % (1 << BITS));
        for i in first..len.min(first + (1 << BITS) - 1) {
            let k = usize::from(class([a[i], b[i], c[i], d[i]]));
            bins[k * len + counts[k] + own(latest, k)] = i as u16;
            latest += 1 << (BITS * k);
        }
        (0..CLASSES).for_each(|k| counts[k] += own(latest, k));
    }
    counts
}

/// Puts a tile in the order of its [classes](Parametric::CLASS), so that a vector's lanes are alike.
#[derive(Default)]
struct Sorter<A, T> {
    bins: Vec<u16>,
    /// The elements, class after class.
    order: Vec<u16>,
    numbers: Vec<u64>,
    columns: [Vec<A>; MAX_ARGUMENTS],
    values: Vec<T>,
}

/// [`Code::fill`], given whether it is a quick try.
type Sample<'a, A, T> = &'a dyn Fn(bool, Blocks, &Columns<A>, &mut [T]);

impl<A: Element, T: Element> Sorter<A, T> {
    #[inline(always)]
    fn fill(
        &mut self,
        classify: Classify<A>,
        numbers: Blocks,
        columns: (&Columns<A>, usize),
        out: &mut [T],
        sample: Sample<A, T>,
    ) {
        self.bins.resize(CLASSES * out.len(), 0);
        let counts = with_ieee_defaults(|| classify(columns.0, &mut self.bins));
        self.order.clear();
        for (is_quick, classes) in [(true, CLASSES - 1..CLASSES), (false, 0..CLASSES - 1)] {
            classes.for_each(|k| self.order.extend(&self.bins[k * out.len()..][..counts[k]]));
            self.draw(is_quick, numbers, columns, out, sample);
        }
    }

    /// Draws the elements of the order, and leaves in it those that a quick try has not made.
    #[inline(never)]
    fn draw(
        &mut self,
        is_quick: bool,
        numbers: Blocks,
        (columns, count): (&Columns<A>, usize),
        out: &mut [T],
        sample: Sample<A, T>,
    ) {
        let (order, len) = (&mut self.order[..], self.values.len());
        if order.is_empty() {
            return;
        }
        arrange(numbers.list.unwrap_or_default(), order, &mut self.numbers);
        for (from, to) in columns.iter().zip(&mut self.columns).take(count) {
            arrange(from, order, to);
        }
        self.values.resize(len.max(out.len()), T::default());
        let (numbers, values) = (
            Blocks { list: Some(&self.numbers), ..numbers },
            &mut self.values[..order.len().next_multiple_of(MAX_LANES)],
        );
        sample(is_quick, numbers, &self.columns.each_ref().map(Vec::as_slice), values);
        let mut left = 0;
        for (k, &value) in values[..order.len()].iter().enumerate() {
            (out[usize::from(order[k])], order[left]) = (value, order[k]);
            left += usize::from(value.to_pattern() == T::DTYPE.mask());
        }
        self.order.truncate(left);
    }
}

/// Makes `to` the elements of `from` in that `order`. The last is repeated to the end of a span.
fn arrange<T: Element>(from: &[T], order: &[u16], to: &mut Vec<T>) {
    to.clear();
    to.extend(order.iter().map(|&i| from[usize::from(i)]));
    to.resize(order.len().next_multiple_of(SPAN), to[order.len() - 1]);
}

/// Whether every element's arguments pass the [quick test](Parametric::is_ordinary).
struct Screen<'a, P: Parametric>(&'a Columns<'a, P::Argument>);

impl<P: Parametric> Vectorized for Screen<'_, P> {
    type Output = bool;

    #[inline(always)]
    fn run<L: Lanes>(self) -> bool {
        let (&[a, b, c, d], mut all) = (self.0, true);
        let (b, c, d) = (&b[..a.len()], &c[..a.len()], &d[..a.len()]);
        // This loop has no exit, so the compiler can run it on this width's vectors.
        for i in 0..a.len() {
            all &= P::is_ordinary([a[i], b[i], c[i], d[i]]);
        }
        all
    }
}

struct Draw<'a, P: Parametric>(
    Setting,
    Blocks<'a>,
    &'a Columns<'a, P::Argument>,
    &'a mut [Value<P>],
);

impl<P: Parametric> Vectorized for Draw<'_, P> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        each::fill::<P, L>(self.0, self.1, self.2, self.3);
    }
}
