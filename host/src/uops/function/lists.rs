//! The draws whose parameters are lists, most of which give a whole vector.

use isorand_core::internal::source;
use isorand_core::internal::vectors::{Draft, Options, Rows, Rule, SetUp};
use isorand_core::lanes::{Lanes, MAX_LANES, Pair};
use isorand_core::stream::Index;

use super::{Function, Identity, Linkage};
use crate::array::lists::Row;
use crate::cpu::{Cpu, Vectorized};
use crate::gpu::embedded::Embedded;
use crate::gpu::link::Routine;
use crate::uops::call::Call;
use crate::{DType, Element, Error, Philox4x32};

/// The operands of a draw before its rows: the seed, the stream, the position and whether the rows are good.
const HEAD: [DType; 4] = [DType::U64, DType::U64, DType::U64, DType::Bool];

impl Function {
    /// A list of `count` operands, for `len` components, to whether `R` takes it and then to its row.
    pub(crate) fn set_up<R: SetUp>(len: usize, count: usize) -> Self {
        let results =
            [DType::Bool].into_iter().chain(vec![R::Entry::DTYPE; R::width(len)]).collect();
        let linkage = Linkage::SetUp { len, scratch: R::scratch(len) };
        let operands = vec![R::Input::DTYPE; count];
        let identity =
            Identity { name: "set_up", operands, results, linkage, ..Identity::default() };
        Self::of(identity, routine::<R>("set_up"), Some(Box::new(refusal::<R>)), move |call| {
            set_up::<R>(call, len)
        })
    }

    /// The draw of a vector of `len` components, from two rows of these `widths`. They are the `constants` if there
    /// are any, and otherwise operands, of which `set_up` makes the last.
    pub(crate) fn vector<R: Rule>(
        len: usize,
        widths: [usize; 2],
        constants: Option<Vec<R::Entry>>,
        set_up: Option<Self>,
    ) -> Self {
        let (routine, entry) = (routine::<R>("vector"), R::Entry::DTYPE);
        let rows = vec![entry; if constants.is_some() { 0 } else { widths[0] + widths[1] }];
        let pack = |word: &[R::Entry]| {
            word.iter().rfold(0, |all: u64, x| all.unbounded_shl(32) | x.to_pattern())
        };
        let identity = Identity {
            name: routine.module.name,
            operands: [&HEAD[..], &rows].concat(),
            results: vec![R::Value::DTYPE; len],
            linkage: Linkage::Vector { len, slots: len * R::SLOTS, widths, entry, set_up },
            words: Vec::new(),
            table: constants
                .as_ref()
                .filter(|all| !all.is_empty())
                .map(|all| all.chunks(8 / entry.size()).map(pack).collect()),
        };
        Self::of(identity, routine, None, move |call| {
            call.cpu.dispatch(Draw::<R> { call, len, widths, constants: constants.as_deref() });
        })
    }
}

fn routine<R: Rule>(name: &str) -> Routine {
    let module = const { Embedded::named(R::KERNEL.expect("it is built in").entry().module) };
    Routine { module, symbol: format!("{name}_{}", R::Value::DTYPE) }
}

fn refusal<R: SetUp>(operands: &[u64]) -> Option<Error> {
    let list: Vec<_> = operands.iter().map(|&bits| R::Input::from_pattern(bits)).collect();
    // Only a covariance needs scratch, and its list is a square.
    let rank = if R::scratch(1) > 0 { 2 } else { 1 };
    let len = if rank == 2 { list.len().isqrt() } else { list.len() };
    let (mut row, mut scratch) =
        (vec![R::Entry::default(); R::width(len)], vec![0.0; R::scratch(len)]);
    let set_up = Row::<R>(len, &list, &mut row, &mut scratch, Options::DEFAULT);
    Some(match Cpu::SCALAR.dispatch(set_up).err()? {
        (Some(i), error) => crate::error::blame(&[len as u64; 2][..rank], i as u64, error),
        (None, error) => error.into(),
    })
}

fn set_up<R: SetUp>(mut call: Call, len: usize) {
    let (mut row, mut scratch) =
        (vec![R::Entry::default(); R::width(len)], vec![0.0; R::scratch(len)]);
    let (mut list, mut last, mut is_good) = (Vec::new(), Vec::new(), false);
    for lane in 0..call.len() {
        // Neighbours often have one list, as when it is loaded from a buffer.
        let operands = 0..call.operands.len();
        if !call.lane::<u64>(lane, operands.clone()).eq(last.iter().copied()) {
            last.clear();
            last.extend(call.lane::<u64>(lane, operands));
            list.clear();
            list.extend(last.iter().map(|&bits| R::Input::from_pattern(bits)));
            let set_up = Row::<R>(len, &list, &mut row, &mut scratch, Options::DEFAULT);
            is_good = call.cpu.dispatch(set_up).is_ok();
        }
        call.set(0, lane, &[is_good]);
        row.iter().zip(1..).for_each(|(&entry, i)| call.set(i, lane, &[entry]));
    }
}

struct Draw<'a, R: Rule> {
    call: Call<'a>,
    len: usize,
    widths: [usize; 2],
    constants: Option<&'a [R::Entry]>,
}

impl<R: Rule> Vectorized for Draw<'_, R> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        if const { L::COUNT > 1 && R::PAIRS } { self.draw::<Pair<L>>() } else { self.draw::<L>() }
    }
}

impl<R: Rule> Draw<'_, R> {
    #[inline(always)]
    fn draw<L: Lanes>(self) {
        let Self { mut call, len, widths: [first_width, second_width], constants } = self;
        let (lanes, width, are_good) =
            (call.len(), first_width + second_width, call.column::<bool>(3));
        let (operands, is_common) = (HEAD.len()..call.operands.len(), call.common(3).is_some());
        let mut entries: Vec<R::Entry> = call.lane(0, operands.clone()).collect();
        let (mut slots, mut starts) =
            (vec![R::Value::default(); len * R::SLOTS * L::COUNT], [0; MAX_LANES]);
        for first in (0..lanes).step_by(L::COUNT) {
            let vector = first..lanes.min(first + L::COUNT);
            if !is_common {
                // A rule may assume good rows, so the other lanes borrow the first.
                (starts, _) = ([0; _], entries.clear());
                for lane in vector.clone().filter(|&lane| are_good[lane]) {
                    starts[lane - first] = entries.len();
                    entries.extend(call.lane::<R::Entry>(lane, operands.clone()));
                }
            }
            if are_good[vector.clone()].contains(&true) {
                let (entries, starts) =
                    (constants.unwrap_or(&entries), (!is_common).then_some(&starts));
                let rows =
                    |from: usize, to| Rows { entries: &entries[from..], width: to - from, starts };
                let (keys, position) = call.draws::<L>(first);
                let source = source::<Philox4x32, L>(keys, Index::splat(0));
                let tables = [rows(0, first_width), rows(first_width, width)];
                R::sample::<L>(&mut Draft {
                    len,
                    shared: None,
                    position,
                    source,
                    tables,
                    slots: &mut slots,
                });
                (0..len).for_each(|j| call.set(j, first, &slots[j * L::COUNT..][..L::COUNT]));
            }
            vector.filter(|&lane| !are_good[lane]).for_each(|lane| call.clear(lane..lane + 1));
        }
    }
}
