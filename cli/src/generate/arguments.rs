//! A distribution's arguments, and the stream that they give for each piece of an array.

use std::ops::Range;

use anyhow::{Result, ensure};
use isorand::array::Part;
use isorand::{DType, Key};
use isorand_dynamic::pieces::{count, cut, largest};
use isorand_dynamic::{AnyStream, Argument, Family, Generator, Layout};

use super::distribution::Given;
use crate::input::{BLOCK, Input};
use crate::job::Job;
use crate::options::Draw;
use crate::refusal::{by_file, explain};

/// The numbers of a file that are held at once if its lists are used again and again, since each block is set up anew.
const REUSED_LISTS: u64 = 1 << 25;

pub struct Arguments {
    family: &'static Family,
    source: (Generator, Key, DType),
    /// A block of each file, and then what was typed.
    values: Vec<(&'static str, Argument)>,
    files: Vec<Input>,
    /// The block of each file that is among the values, and their stream.
    current: Option<(Vec<Part>, AnyStream)>,
}

impl Arguments {
    pub fn new(family: &'static Family, generator: Generator, key: Key, given: Given) -> Self {
        let (source, (_, typed, files)) = ((generator, key, given.0), given);
        let values = files.iter().map(|file| (file.layout.name, 0.into())).chain(typed).collect();
        Self { family, source, values, files, current: None }
    }

    /// Checks every element first, so that a bad one leaves no output.
    pub fn job(mut self, draw: &Draw) -> Result<Job> {
        let batch = Layout::broadcast(self.layouts()).map_err(|why| by_file(why, &self.files))?;
        let mut pieces = cut(Part::whole(&batch)?, largest(&batch, self.fit(BLOCK)));
        let first = self.stream(pieces.next().expect("there is always one").ranges())?;
        let draw = self.sized(draw, &first, &batch)?;
        let selection = draw.selection()?;
        // The last axis of an array of vectors is no part of the batch.
        let has_vectors = first.vector_len().is_some();
        let rank = selection.batch_rank(has_vectors);
        let shapes = selection.align(&Vec::from_iter(self.layouts()), has_vectors);
        let shapes = shapes.map_err(|error| by_file(error, &self.files))?;
        pieces.try_for_each(|piece| self.stream(piece.ranges()).map(drop))?;
        // A covariance says how long its mean is, so that is not in doubt.
        if self.family.parameters().all(|parameter| parameter.kind.list_rank() < 2) {
            self.files.iter().try_for_each(Input::refuse_column)?;
        }

        self.files.iter_mut().zip(shapes).for_each(|(file, shape)| file.layout.shape = shape);
        let reuses = self.longest() > 1 && count(&selection.part.shape()[..rank]) > count(&batch);
        // A fill may go through a whole vector or list, however little of it is wanted.
        let least = self.longest().max(first.vector_len().unwrap_or(0));
        let fit = self.fit(if reuses { REUSED_LISTS } else { BLOCK });
        let fit = move |tile: &[_], most| count(tile) <= least.max(most) && fit(&tile[..rank]);
        Job::streams(&draw, (&first, 0), fit, move |piece| {
            let ranges = piece.ranges().iter().zip(selection.part.ranges()).take(rank);
            let within = ranges.map(|(own, part)| own.start - part.start..own.end - part.start);
            self.stream(&within.collect::<Vec<_>>())
        })
    }

    /// `draw`, with the shape that `stream` and the files' `batch` give it.
    fn sized(&self, draw: &Draw, stream: &AnyStream, batch: &[u64]) -> Result<Draw> {
        ensure!(
            draw.has_size() || !draw.has_part() || batch.is_empty(),
            "give the whole array's shape with --dims, since with --part the files hold only the part"
        );
        let is_array = stream.shape().is_some() || self.layouts().any(|file| file.list_rank == 0);
        let draw = match stream.end() {
            // A stream with an end, such as a permutation, needs no count.
            Some(end) => draw.or_up_to(end),
            None if is_array => draw.or_dims(batch.iter().copied().chain(stream.vector_len())),
            None => draw.clone(),
        };
        stream.vector_len().map_or(Ok(draw.clone()), |len| draw.of_vectors(len))
    }

    fn layouts(&self) -> impl Iterator<Item = &Layout> {
        self.files.iter().map(|file| &file.layout)
    }

    /// The length of the longest list in a file, which is in memory whole.
    fn longest(&self) -> u64 {
        self.layouts().map(Layout::list_len).max().unwrap_or(0)
    }

    /// Whether each file's block is small enough, for a piece of the batch that has some shape.
    fn fit(&self, block: u64) -> impl Fn(&[u64]) -> bool + use<> {
        let (most, files) = (self.longest().max(block), Vec::from_iter(self.layouts().cloned()));
        let block = |file: &Layout, tile: &[u64]| {
            let lens = file.batch().iter().rev().zip(tile.iter().rev()).map(|(&a, &b)| a.min(b));
            lens.fold(file.list_len(), u64::saturating_mul)
        };
        move |tile| files.iter().all(|file| block(file, tile) <= most)
    }

    /// The stream for these `ranges` of the batch. Only what has changed is read again.
    fn stream(&mut self, ranges: &[Range<u64>]) -> Result<AnyStream> {
        let blocks: Vec<_> = self.layouts().map(|it| it.block(ranges)).collect::<Result<_, _>>()?;
        if let Some((_, stream)) = self.current.as_ref().filter(|(old, _)| *old == blocks) {
            return Ok(stream.clone());
        }
        let old = self.current.take().map(|(old, _)| old).unwrap_or_default();
        for (i, block) in blocks.iter().enumerate().filter(|&(i, new)| old.get(i) != Some(new)) {
            self.values[i].1 = self.files[i].argument(block)?;
        }
        let (generator, key, dtype) = self.source;
        let stream = self.family.stream(generator, key, dtype, &self.values);
        let stream = stream.map_err(|why| explain(why, self.family, &mut self.files, &blocks))?;
        Ok(self.current.insert((blocks, stream)).1.clone())
    }
}
