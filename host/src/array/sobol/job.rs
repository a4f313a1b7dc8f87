//! The plan of a fill of Sobol points, and its launch on a GPU.

use std::ops::Range;

use isorand_core::internal::kernel::{Axis, Columns, Work};
use isorand_core::internal::sobol::{self, MAX_POINTS};
use isorand_core::internal::{AnyKey, Either};
use isorand_core::lanes::{Lanes, Vector};
use isorand_core::native::Plane;
use isorand_core::unroll;

use crate::array::offsets::Reach;
use crate::array::output::{Computer, plan};
use crate::array::view::RawView;
use crate::array::{ArrayError, Part};
use crate::cpu::{Cpu, Vectorized};
use crate::gpu::embedded::Embedded;
use crate::gpu::parts::{Linked, ParameterBytes};
use crate::gpu::{Argument, Gpu};
use crate::walk::Walk;
use crate::{ParameterError, Result};

/// The scrambles of a key at one position.
#[derive(Clone, Copy)]
pub struct Scrambler {
    /// The key's child whose number is that position.
    pub child: AnyKey,
    pub plane: Plane,
}

/// The scrambles of some dimensions, as a row for each of their four words.
struct Scrambles(Scrambler, Range<usize>);

impl Vectorized for Scrambles {
    type Output = [Vec<u32>; 4];

    #[inline(always)]
    fn run<L: Lanes>(self) -> [Vec<u32>; 4] {
        let (Scrambler { child, plane }, first, len) = (self.0, self.1.start, self.1.len());
        let mut rows = std::array::from_fn(|_| vec![0; len + L::COUNT]);
        for at in (0..len).step_by(L::COUNT) {
            let dimension = Vector::from_fn(|lane| (first + at + lane) as u32);
            let words = sobol::scramble::<Either, L>(plane, child, dimension);
            unroll!(k < 4 => { words[k].store(&mut rows[k][at..]) });
        }
        rows.iter_mut().for_each(|row| row.truncate(len));
        rows
    }
}

/// A fill that is not empty, in one copy for every type. A *column* is one of the part's dimensions.
pub struct Job<'a> {
    /// For each direction number that its points need, those of the columns.
    pub directions: Vec<&'a [u32]>,
    pub scrambles: Option<[Vec<u32>; 4]>,
    /// Its places are points. The position is the number of one, and the output is the address of its first column.
    pub walk: Walk,
    pub columns: Axis,
    /// With index arrays, a position is that of one coordinate and not of a point, and every dimension is set up.
    pub reach: Option<Reach<'a>>,
}

impl<'a> Job<'a> {
    /// The job, and `out` in the part's shape.
    #[inline]
    pub fn new<'b>(
        directions: &'a [u32],
        first: u64,
        scrambler: Option<Scrambler>,
        part: &'a Part,
        out: RawView<'b>,
    ) -> Result<Option<(Self, RawView<'b>)>> {
        let (len, whole) = (directions.len() as u64 / 32, part.whole_shape());
        if whole.last() != Some(&len) {
            let (name, found, rule) =
                ("the array", whole.into(), "end with the dimensions of a point,");
            return Err(ArrayError::Mismatch { name, found, rule, expected: vec![len] }.into());
        }
        let end = i128::from(first) + i128::from(part.whole_len() / len);
        let name = if first == 0 {
            "the number of points"
        } else {
            "the first point plus the number of points"
        };
        ParameterError::require(end <= MAX_POINTS.into(), name, end, "at most 2^32")?;
        let (out, mut walk, reach) = plan(first * len, u64::MAX, part, out)?;
        if walk.len() == 0 {
            return Ok(None);
        }
        let (reach, one) =
            (part.has_indices().then_some(reach), Axis { len: 1, ..Axis::default() });
        let (columns, dimensions, last) = if reach.is_some() {
            walk = walk.merged_within();
            walk.axes.push(one);
            (one, 0..len as usize, end as u64 - 1)
        } else {
            let (columns, dimension) =
                (walk.axes.pop().unwrap_or(one), (walk.firsts.position % len) as usize);
            walk.firsts.position /= len;
            walk.axes.iter_mut().for_each(|axis| axis.steps.position /= len);
            walk = walk.merged();
            (columns, dimension..dimension + columns.len as usize, walk.at(walk.len() - 1).position)
        };
        // A kernel reads the direction numbers below its step, whether or not it takes one.
        let needed = (last | (Columns::TURNS - 1)).ilog2() as usize + 1;
        let rows = directions.chunks_exact(len as usize).take(needed);
        let directions = rows.map(|row| &row[dimensions.clone()]).collect();
        let cpu = match out.computer()? {
            Computer::Cpu(cpu) => cpu,
            Computer::Gpu(_) => Cpu::new().unwrap_or(Cpu::SCALAR),
        };
        let scrambles = scrambler.map(|scrambler| cpu.run(Scrambles(scrambler, dimensions)));
        Ok(Some((Self { directions, scrambles, walk, columns, reach }, out)))
    }

    /// Queues the kernel `symbol` of `module`, with the direction numbers and scrambles in a table of its own.
    ///
    /// # Safety
    ///
    /// `out` is the job's output, which is borrowed mutably, and whose elements all differ and have the kernel's dtype.
    #[inline]
    pub unsafe fn on_gpu(
        &self,
        gpu: &Gpu,
        module: &Embedded,
        symbol: String,
        out: &RawView,
    ) -> Result<()> {
        gpu.refuse_capture("a fill of Sobol points, which uploads their direction numbers")?;
        let (function, count) = (gpu.opened.function(module, &symbol)?, self.columns.len);
        let mut rows = self.scrambles.as_ref().map_or(Vec::new(), |rows| rows.concat());
        let width = self.directions[0].len();
        rows.resize(4 * width, 0);
        self.directions.iter().for_each(|row| rows.extend_from_slice(row));
        let table = gpu.upload(&rows)?;
        let kernel = Linked {
            kernel: symbol,
            roles: Vec::new(),
            words: ParameterBytes::NONE,
            work: Work::default(),
        };
        let per_row = |walk: &Walk| {
            let (points, turns) = (walk.row().len, Columns::TURNS);
            (points / (turns * turns) * turns + turns.min(points % (turns * turns))) * count
        };
        let launch = |walk: &Walk| {
            // A point is far smaller than a piece that goes to the host, so every piece has all the columns.
            let (mut points, step) = (walk.clone(), walk.row().steps.output);
            points.axes.pop();
            let (table, is_scrambled) =
                (table.as_slice().private_address(), self.scrambles.is_some());
            let columns = Columns {
                table,
                step,
                count: count as u32,
                width: width as u32,
                is_scrambled: is_scrambled.into(),
            };
            kernel.launches(&points, per_row).try_for_each(|work| {
                let arguments = [Argument::new(&work), Argument::new(&columns)];
                // SAFETY: those are its parameters, and the table has the rows that these points need.
                unsafe {
                    gpu.launch(&function, gpu.shape_for(&function, work.items[1]), &arguments)
                }
            })
        };
        let mut walk = self.walk.clone();
        walk.axes.push(self.columns);
        let offsets = self.reach.as_ref().and_then(Reach::owner);
        let inputs = Vec::from_iter(offsets.into_iter().chain([table.as_slice().owner()]));
        // SAFETY: the output is borrowed mutably, and the kernel reads only those.
        unsafe { out.write_on(gpu, &walk, &inputs, &launch) }
    }
}
