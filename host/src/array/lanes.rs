//! Arguments for each element on the CPU's vectors, a tile at a time.
//!
//! Only the innermost loops are compiled for each distribution. The rest is shared by all whose dtypes agree.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use isorand_core::internal::AnyKey;
use isorand_core::internal::batch::Blocks;
use isorand_core::internal::each::{self, CLASSES, MAX_ARGUMENTS, Parametric, Value};
use isorand_core::lanes::Lanes;
use isorand_core::native::Plane;

use super::tile::{TILE, Tile};
use crate::cpu::{Cpu, Vectorized};
use crate::math::with_ieee_defaults;
use crate::walk::{Operand, Walk};
use crate::{Distribution, Element};

/// Each argument's values for a tile. Those that a distribution lacks repeat the first.
type Columns<'a, T> = [&'a [T]; MAX_ARGUMENTS];

/// Some places of a walk, whose first `count` arguments are arrays in host memory that is borrowed.
pub struct Job<'a> {
    pub cpu: Cpu,
    pub walk: &'a Walk,
    pub places: Range<u64>,
    pub count: usize,
}

/// Whether the constructor refuses the arguments that have these bits.
pub type Refuses<'a> = &'a dyn Fn([u64; MAX_ARGUMENTS]) -> bool;

impl Job<'_> {
    /// Calls `work` on each tile, which has `group` values in a block, and on its arguments.
    ///
    /// # Safety
    ///
    /// The arguments are `A`s.
    #[inline(never)]
    unsafe fn tiles<A: Element>(self, group: usize, work: &mut dyn FnMut(&Tile, Columns<A>)) {
        let mut rooms = [const { Vec::new() }; MAX_ARGUMENTS];
        Tile::for_each(self.walk, self.places, group, &mut |tile| {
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
    /// The arguments are those of `P`.
    pub unsafe fn check<P: Parametric>(self, refuses: Refuses, first: &AtomicU64) {
        // SAFETY: the arguments of `P` have that type.
        unsafe {
            self.check_by::<P::Argument>(
                |cpu, columns, doubts| cpu.run(Screen::<P>(columns, doubts)),
                refuses,
                first,
            )
        }
    }

    /// [`check`](Self::check), which asks the constructor only where `screen` has a doubt.
    ///
    /// # Safety
    ///
    /// The arguments are `A`s.
    #[inline(never)]
    unsafe fn check_by<A: Element>(
        self,
        screen: fn(Cpu, &Columns<A>, &mut [u8]) -> bool,
        refuses: Refuses,
        first: &AtomicU64,
    ) {
        let (cpu, mut doubts) = (self.cpu, [0; TILE]);
        let mut check = |tile: &Tile, columns: Columns<A>| {
            let doubts = &mut doubts[..tile.len()];
            if tile.position(0) < first.load(Relaxed) && screen(cpu, &columns, doubts) {
                let is_refused =
                    |&i: &usize| doubts[i] != 0 && refuses(columns.map(|all| all[i].to_pattern()));
                if let Some(at) = with_ieee_defaults(|| (0..doubts.len()).find(is_refused)) {
                    first.fetch_min(tile.position(at), Relaxed);
                }
            }
        };
        // SAFETY: the caller knows the arguments to be `A`s.
        unsafe { self.tiles(1, &mut check) };
    }

    /// Fills the output, whose elements have `size` bytes, from a key and a [plane](Parametric::PLANE).
    ///
    /// # Safety
    ///
    /// The arguments are good ones of `P`. The output is in host memory and borrowed mutably, and the values of `P`
    /// are valid in it, or are counts that [`Tile::write`] converts.
    pub unsafe fn draw<P: Parametric>(self, of: (AnyKey, Option<Plane>), size: u64) {
        let code = Code::<P::Argument, Value<P>> {
            fill: |cpu, of, numbers, columns, out| cpu.run(Draw::<P>(of, numbers, columns, out)),
            classify: if const { P::CLASS.is_some() } { Some(classify::<P>) } else { None },
            group: P::Made::PER_GROUP,
        };
        // SAFETY: those are the types of the arguments and of the values.
        unsafe { self.draw_by(&code, of, size) }
    }

    /// # Safety
    ///
    /// As for [`draw`](Self::draw), with the distribution of `code`.
    #[inline(never)]
    unsafe fn draw_by<A: Element, T: Element>(
        self,
        code: &Code<A, T>,
        of: (AnyKey, Option<Plane>),
        size: u64,
    ) {
        let (mut list, mut room, mut sorter) = (Vec::new(), Vec::new(), Sorter::default());
        let (cpu, count) = (self.cpu, self.count);
        let fill = |numbers: Blocks, columns: &Columns<A>, out: &mut [T]| {
            (code.fill)(cpu, of, numbers, columns, out)
        };
        let mut draw = |tile: &Tile, columns: Columns<A>| {
            let numbers = tile.blocks(&mut list, code.classify.is_some());
            let mut compute = |out: &mut [T]| match code.classify {
                // Only counts have classes, so no other dtype compiles the sorter.
                Some(classify) if const { !T::DTYPE.is_float() && size_of::<T>() >= 4 } => {
                    sorter.fill(classify, numbers, (&columns, count), out, fill);
                }
                _ => fill(numbers, &columns, out),
            };
            // SAFETY: the output may be written, and no other job has these elements.
            unsafe { tile.write(size, &mut room, &mut compute) };
        };
        // SAFETY: the caller knows the arguments to be `A`s.
        unsafe { self.tiles(code.group, &mut draw) };
    }
}

/// The code of one distribution, whose arguments are `A`s and whose values are `T`s.
struct Code<A, T> {
    fill: Fill<A, T>,
    classify: Option<Classify<A>>,
    /// The values that a group makes.
    group: usize,
}

type Fill<A, T> = fn(Cpu, (AnyKey, Option<Plane>), Blocks, &Columns<A>, &mut [T]);

/// Puts each element in a bin of its class, and counts those in each bin. A bin has room for all that could go to it.
type Classify<A> = fn(&Columns<A>, &mut [u16], &mut [usize; CLASSES * WAYS]);

/// Each class has this many bins, which are used in rotation, so that consecutive elements do not wait on one counter.
const WAYS: usize = 4;

fn classify<P: Parametric>(
    columns: &Columns<P::Argument>,
    bins: &mut [u16],
    counts: &mut [usize; CLASSES * WAYS],
) {
    let (class, len) = (P::CLASS.unwrap_or(|_| 0), bins.len() / CLASSES);
    let [a, b, c, d] = columns.map(|column| &column[..len]);
    for i in 0..len {
        let bin = usize::from(class([a[i], b[i], c[i], d[i]])) % CLASSES * WAYS + i % WAYS;
        bins[bin * (len / WAYS) + counts[bin]] = i as u16;
        counts[bin] += 1;
    }
}

/// Puts a tile in the order of its [classes](Parametric::CLASS), so that a vector's lanes are alike.
#[derive(Default)]
struct Sorter<A, T> {
    bins: Vec<u16>,
    /// The elements, class after class.
    order: Vec<u16>,
    numbers: Vec<u32>,
    columns: [Vec<A>; MAX_ARGUMENTS],
    values: Vec<T>,
}

impl<A: Element, T: Element> Sorter<A, T> {
    #[inline(always)]
    fn fill(
        &mut self,
        classify: Classify<A>,
        numbers: Blocks,
        (columns, count): (&Columns<A>, usize),
        out: &mut [T],
        fill: impl Fn(Blocks, &Columns<A>, &mut [T]),
    ) {
        let (len, list, mut counts) = (out.len(), numbers.list.unwrap_or_default(), [0; _]);
        self.bins.resize(CLASSES * len, 0);
        classify(columns, &mut self.bins, &mut counts);
        self.order.clear();
        self.bins
            .chunks(len / WAYS)
            .zip(counts)
            .for_each(|(bin, count)| self.order.extend(&bin[..count]));

        arrange(list, &self.order, &mut self.numbers);
        for (from, to) in columns.iter().zip(&mut self.columns).take(count) {
            arrange(from, &self.order, to);
        }
        self.values.resize(len, T::default());
        let numbers = Blocks { list: Some(&self.numbers), ..numbers };
        fill(numbers, &self.columns.each_ref().map(Vec::as_slice), &mut self.values);
        self.values.iter().zip(&self.order).for_each(|(&value, &i)| out[usize::from(i)] = value);
    }
}

/// Makes `to` the elements of `from` in that `order`, and then any that it leaves out at the end.
fn arrange<T: Element>(from: &[T], order: &[u16], to: &mut Vec<T>) {
    to.clear();
    to.extend(order.iter().map(|&i| from[usize::from(i)]));
    to.extend(&from[order.len()..]);
}

/// Marks the elements whose arguments fail the [quick test](Parametric::is_ordinary), and tells whether there are any.
struct Screen<'a, P: Parametric>(&'a Columns<'a, P::Argument>, &'a mut [u8]);

impl<P: Parametric> Vectorized for Screen<'_, P> {
    type Output = bool;

    #[inline(always)]
    fn run<L: Lanes>(self) -> bool {
        let (&[a, b, c, d], doubts, len) = (self.0, &mut [0u8; TILE], self.1.len());
        let (a, b, c, d) = (&a[..len], &b[..len], &c[..len], &d[..len]);
        // This loop has no exit and carries nothing, so the compiler can run it on this width's vectors.
        for (i, doubt) in doubts[..len].iter_mut().enumerate() {
            *doubt = u8::from(!P::is_ordinary([a[i], b[i], c[i], d[i]]));
        }
        let any = doubts[..len].iter().fold(0, |any, doubt| any | doubt) != 0;
        if any {
            self.1.copy_from_slice(&doubts[..len]);
        }
        any
    }
}

struct Draw<'a, P: Parametric>(
    (AnyKey, Option<Plane>),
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
