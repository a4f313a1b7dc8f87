//! Copies many rows at once, between a tile and an array in host memory.

use std::marker::PhantomData;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};

use isorand_core::lanes::{Lanes, MAX_LANES, Vector};

use super::output::by_size;
use crate::Element;
use crate::cpu::{Cpu, Vectorized};

/// Where some rows start. They are evenly spaced, but for an offset within a block that drifts from each to the next.
#[derive(Clone, Copy, Default)]
pub struct Rows {
    pub first: u64,
    pub step: u64,
    /// The offset of row `i` is `(skip + i * drift) & mask`.
    pub skip: u64,
    pub drift: u64,
    pub mask: u64,
}

/// Rows that are `step` bytes apart. They are [`Rows`] with less to work out.
#[derive(Clone, Copy)]
pub struct Even {
    pub first: u64,
    pub step: u64,
}

impl Starts for Even {
    #[inline(always)]
    fn at(&self, row: usize) -> u64 {
        self.first.wrapping_add(self.step.wrapping_mul(row as u64))
    }

    fn are_dense(&self, len: u64) -> bool {
        self.step == len
    }
}

/// Where each of some rows starts.
pub trait Starts: Copy {
    fn at(&self, row: usize) -> u64;

    /// Whether each starts where the last ends, if they are `len` long.
    fn are_dense(&self, len: u64) -> bool;

    /// Where each of the first `count` starts.
    #[inline(always)]
    fn all(self, count: usize) -> impl Iterator<Item = u64> {
        (0..count).map(move |row| self.at(row))
    }
}

/// Rows whose starts are listed, in elements of `size` bytes from the address `first`.
#[derive(Clone, Copy)]
pub struct Listed<'a> {
    pub first: u64,
    pub size: u64,
    pub places: &'a [u32],
}

impl Starts for Listed<'_> {
    #[inline(always)]
    fn at(&self, row: usize) -> u64 {
        self.first + self.size * u64::from(self.places[row])
    }

    #[inline(always)]
    fn all(self, count: usize) -> impl Iterator<Item = u64> {
        self.places[..count].iter().map(move |&place| self.first + self.size * u64::from(place))
    }

    fn are_dense(&self, _: u64) -> bool {
        false
    }
}

impl Starts for Rows {
    #[inline(always)]
    fn at(&self, row: usize) -> u64 {
        let offset = (self.skip + row as u64 * self.drift) & self.mask;
        self.first.wrapping_add(self.step.wrapping_mul(row as u64)).wrapping_add(offset)
    }

    fn are_dense(&self, len: u64) -> bool {
        self.step == len && self.drift == 0
    }
}

impl Rows {
    /// These indices of `values`, as addresses.
    #[inline]
    pub fn within<T>(self, values: *mut T) -> Self {
        let all = [self.first, self.step, self.skip, self.drift, self.mask];
        let [first, step, skip, drift, mask] = all.map(|index| index * size_of::<T>() as u64);
        Self { first: values.expose_provenance() as u64 + first, step, skip, drift, mask }
    }
}

/// Copies `count` rows of `len` bytes.
///
/// # Safety
///
/// Those of `from` may be read, those of `to` may be written, and none of the one overlaps any of the other.
#[inline(never)]
pub unsafe fn copy_rows(from: impl Starts, to: impl Starts, count: usize, len: usize) {
    /// Copies `N` to `2 N` bytes as two pieces that may overlap. A call of `memcpy` would take several times as long.
    #[inline(always)]
    unsafe fn short<const N: usize>(from: *const u8, to: *mut u8, len: usize) {
        // SAFETY: both pieces lie within the row.
        unsafe {
            from.copy_to_nonoverlapping(to, N);
            from.add(len - N).copy_to_nonoverlapping(to.add(len - N), N);
        }
    }

    let is_dense = from.are_dense(len as u64) && to.are_dense(len as u64);
    let (count, len) = if is_dense { (1, count * len) } else { (count, len) };
    let rows = from.all(count).zip(to.all(count));
    let rows = rows.map(|(from, to)| {
        (with_exposed_provenance(from as usize), with_exposed_provenance_mut(to as usize))
    });
    // SAFETY: each call copies one of the caller's rows.
    unsafe {
        match len {
            1..=2 => rows.for_each(|(from, to)| short::<1>(from, to, len)),
            3..=4 => rows.for_each(|(from, to)| short::<2>(from, to, len)),
            5..=8 => rows.for_each(|(from, to)| short::<4>(from, to, len)),
            9..=16 => rows.for_each(|(from, to)| short::<8>(from, to, len)),
            17..=32 => rows.for_each(|(from, to)| short::<16>(from, to, len)),
            33..=64 => rows.for_each(|(from, to)| short::<32>(from, to, len)),
            _ => rows.for_each(|(from, to): (*const u8, _)| from.copy_to_nonoverlapping(to, len)),
        }
    }
}

/// Copies rows and columns of elements of `size` bytes. Each column goes to consecutive elements, which start at the
/// address `first` for the first column, and `step` bytes on for each of the others.
///
/// # Safety
///
/// The rows of `from` may be read, those elements may be written, and all are aligned and initialised.
#[inline(never)]
pub unsafe fn transpose(
    cpu: Cpu,
    from: Rows,
    [first, step]: [u64; 2],
    shape: [usize; 2],
    size: u64,
) {
    let to = Even { first, step };
    by_size!(size, T => cpu.dispatch(Transpose::<T> { from, to, shape, element: PhantomData }));
}

/// The arguments of [`transpose`], which alone makes one.
struct Transpose<T> {
    from: Rows,
    to: Even,
    shape: [usize; 2],
    element: PhantomData<T>,
}

impl<T: Element> Vectorized for Transpose<T> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let ([rows, columns], side) = (self.shape, L::COUNT);
        let squares = if side > 1 && columns >= side { rows - rows % side } else { 0 };
        // SAFETY: every row and column is within the shape that was given to `transpose`.
        unsafe {
            // The last square overlaps the one before it, unless the columns come out even.
            for column in (0..columns).step_by(side).filter(|_| squares > 0) {
                for row in (0..squares).step_by(side) {
                    self.square::<L>(row, column.min(columns - side));
                }
            }
            for row in (squares..rows).step_by(4) {
                match rows - row {
                    1 => self.strip::<1>(row),
                    2 => self.strip::<2>(row),
                    3 => self.strip::<3>(row),
                    _ => self.strip::<4>(row),
                }
            }
        }
    }
}

impl<T: Element> Transpose<T> {
    /// The addresses of one element in its row, and in its column.
    #[inline(always)]
    fn addresses(&self, row: usize, column: usize) -> (*const T, *mut T) {
        let from = with_exposed_provenance::<T>(self.from.at(row) as usize);
        let to = with_exposed_provenance_mut::<T>(self.to.at(column) as usize);
        (from.wrapping_add(column), to.wrapping_add(row))
    }

    /// Transposes a square that is a vector wide. A perfect shuffle rotates the bits of each element's index by one
    /// place, so as many shuffles as a row's number has bits exchange row and column.
    ///
    /// # Safety
    ///
    /// The square lies within the shape.
    #[inline(always)]
    unsafe fn square<L: Lanes>(&self, row: usize, column: usize) {
        let mut vectors = [T::Vector::<L>::zero(); MAX_LANES / 2];
        for (i, vector) in vectors[..L::COUNT].iter_mut().enumerate() {
            let from = self.addresses(row + i, column).0;
            // SAFETY: those elements are in that row.
            *vector =
                T::load::<L>(unsafe { std::slice::from_raw_parts(from, L::COUNT) }).in_order();
        }
        for _ in 0..L::COUNT.ilog2() {
            let before = vectors;
            for i in 0..L::COUNT / 2 {
                [vectors[2 * i], vectors[2 * i + 1]] = before[i].zip(before[i + L::COUNT / 2]);
            }
        }
        for (i, &vector) in vectors[..L::COUNT].iter().enumerate() {
            let to = self.addresses(row, column + i).1;
            // SAFETY: those elements are in that column, and nothing else uses them.
            T::store::<L>(vector, unsafe { std::slice::from_raw_parts_mut(to, L::COUNT) });
        }
    }

    /// Transposes `N` whole rows.
    ///
    /// # Safety
    ///
    /// They lie within the shape.
    #[inline(always)]
    unsafe fn strip<const N: usize>(&self, row: usize) {
        let (len, first) = (self.shape[1], self.addresses(row, 0).1.cast::<[T; N]>());
        // SAFETY: those are whole rows, and `N` elements of each column, which nothing else uses.
        unsafe {
            let rows: [&[T]; N] = std::array::from_fn(|i| {
                std::slice::from_raw_parts(self.addresses(row + i, 0).0, len)
            });
            let column = |j: usize| std::array::from_fn(|i| *rows[i].get_unchecked(j));
            if N > 1 && self.to.step == size_of::<[T; N]>() as u64 {
                // With a step that it knows, the compiler interleaves whole vectors.
                (0..len).for_each(|j| first.add(j).write(column(j)));
            } else {
                (0..len).for_each(|j| self.addresses(row, j).1.cast::<[T; N]>().write(column(j)));
            }
        }
    }
}
