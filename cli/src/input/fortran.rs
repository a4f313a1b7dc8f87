//! Puts an array that is in Fortran's order into row-major order.
//!
//! Each row is scattered over the whole of such a file, so reading rows from it would take a pass over
//! the file for each piece, or a system call for each number. One pass in square tiles takes neither.

use std::io::{Read, Seek, SeekFrom, Write};

use anyhow::{Context, Result};
use isorand::array::Part;
use isorand::internal::unravel;
use isorand_dynamic::pieces::{count, cut, narrow, span, strides};

use crate::destination::{Spool, spool};
use crate::indices::offsets;

/// Each read and each write has about this many numbers, and a tile at most its square.
const RUN: u64 = 1 << 10;

/// A file, or a copy of one.
pub trait Data: Read + Seek {}

impl<T: Read + Seek> Data for T {}

/// A row-major copy of the array at byte `start` of `from`, whose elements have `size` bytes.
pub fn transpose(from: &mut dyn Data, start: u64, shape: &[u64], size: usize) -> Result<Spool> {
    let (mirror, mut to) = (Part::whole(&reversed(shape))?, spool());
    let run = |whole| cut(whole, RUN).next().map(|run| run.shape()).unwrap_or_default();
    let (rows, columns) = (run(Part::whole(shape)?), run(mirror.clone()));
    let square = rows.iter().zip(reversed(&columns)).map(|(&row, column)| row.max(column));
    for piece in tiles(Part::whole(shape)?, square.collect()) {
        let mut ranges = reversed(piece.ranges()).into_iter().enumerate();
        let there = ranges.try_fold(mirror.clone(), |part, (axis, own)| part.along(axis, own))?;
        let (steps, mut bytes) = (reversed(&strides(&there.shape())), Vec::new());
        for run in tiles(there, columns.clone()).map(|run| span(&run)) {
            let done = bytes.len();
            bytes.resize(done + (run.end - run.start) as usize * size, 0);
            from.seek(SeekFrom::Start(start + run.start * size as u64))?;
            from.read_exact(&mut bytes[done..])?;
        }
        let mut places = offsets(&piece.shape(), &steps).into_iter();
        for run in tiles(piece, rows.clone()).map(|run| span(&run)) {
            let mut row = Vec::with_capacity(RUN as usize * size);
            for place in places.by_ref().take((run.end - run.start) as usize) {
                row.extend_from_slice(&bytes[place * size..][..size]);
            }
            to.seek(SeekFrom::Start(run.start * size as u64))?;
            to.write_all(&row).context("cannot write a temporary file")?;
        }
    }
    Ok(to)
}

/// The pieces of `part` that have at most the shape `tile`, in row-major order.
fn tiles(part: Part, tile: Vec<u64>) -> impl Iterator<Item = Part> {
    let shape = part.shape();
    let grid = Vec::from_iter(shape.iter().zip(&tile).map(|(len, &own)| len.div_ceil(own.max(1))));
    (0..count(&grid)).map(move |n| {
        let axes = unravel(&grid, n).into_iter().zip(&tile).zip(&shape);
        let ranges = axes.map(|((place, &own), &len)| place * own..len.min((place + 1) * own));
        narrow(&part, &Vec::from_iter(ranges))
    })
}

fn reversed<T: Clone>(items: &[T]) -> Vec<T> {
    items.iter().rev().cloned().collect()
}
