//! Options whose values are arrays, which are broadcast and read a block at a time.

mod fortran;
mod npy;

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use bytemuck::NoUninit;
use isorand::Element;
use isorand::array::Part;
use isorand_dynamic::Numbers;

use self::npy::Npy;
use crate::pieces::{count, ravel, span};

/// The most numbers of one array that are held at a time, unless a list is longer.
pub const BLOCK: u64 = 1 << 18;

/// The value of an option that takes `@FILE.npy` too.
#[derive(Clone)]
pub enum Given<T> {
    Typed(T),
    File(PathBuf),
}

/// Reads `@FILE`, or else whatever `typed` does.
pub fn or_file<T>(
    typed: fn(&str) -> Result<T, String>,
) -> impl Fn(&str) -> Result<Given<T>, String> + Clone {
    move |text| match text.strip_prefix('@') {
        Some(path) => Ok(Given::File(path.into())),
        None => typed(text).map(Given::Typed),
    }
}

/// The array of one option. It prints as it was given.
pub struct Input {
    pub name: &'static str,
    pub shape: Vec<u64>,
    /// The last axes, which are never cut or broadcast: 1 for a list, and 2 for a matrix.
    pub rank: usize,
    label: String,
    data: Npy,
}

impl Input {
    pub fn open(name: &'static str, path: &Path, rank: usize) -> Result<Self> {
        let label = format!("--{name} @{}", path.display().to_string().escape_debug());
        let data = Npy::open(path).map_err(|why| anyhow!("cannot read {label}: {why:#}"))?;
        let (shape, unit) = (data.shape.clone(), if rank == 1 { "a list" } else { "a matrix" });
        ensure!(shape.len() >= rank, "{label} has the shape {shape:?}, too few axes for {unit}");
        let input = Self { name, shape, rank, label, data };
        ensure!(
            (1..=1 << 28).contains(&input.list_len()),
            "{input} has the shape {:?}, and {unit} must have 1 to 2^28 numbers",
            input.shape
        );
        Ok(input)
    }

    /// A list that was typed. Unless a list is what the option takes, a single value has no axis.
    pub fn typed<T: Element + NoUninit>(name: &'static str, values: &[T], rank: usize) -> Self {
        let data = Npy::of(values);
        let shape = if values.len() == 1 && rank == 0 { Vec::new() } else { data.shape.clone() };
        Self { name, shape, rank, label: format!("--{name}"), data }
    }

    /// Refuses a list that was saved as a column, which would otherwise be many lists of one number.
    pub fn refuse_column(&self) -> Result<()> {
        ensure!(
            !(self.rank == 1 && matches!(self.shape[..], [rows, 1] if rows > 1)),
            "{self} has the shape {:?}, which is a column, and a list lies along the last axis; save it with the shape {:?}",
            self.shape,
            &self.shape[..1]
        );
        Ok(())
    }

    /// The axes that are broadcast.
    pub fn batch(&self) -> &[u64] {
        &self.shape[..self.shape.len() - self.rank]
    }

    /// The number of values at each place of the batch.
    pub fn list_len(&self) -> u64 {
        count(&self.shape[self.batch().len()..])
    }

    /// What it gives to these `ranges` of a shape that its batch broadcasts to.
    pub fn block(&self, ranges: &[Range<u64>]) -> Part {
        let whole = Part::whole(&self.shape).expect("the file holds it");
        let axes = self.batch().iter().enumerate().rev().zip(ranges.iter().rev());
        axes.filter(|&((_, &len), _)| len != 1).fold(whole, |block, ((axis, _), range)| {
            block.along(axis, range.clone()).expect("it is broadcast")
        })
    }

    /// The numbers of its block for a row-major piece, which lie together.
    pub fn read(&mut self, block: &Part) -> Result<Numbers> {
        // This must not be an `io::Error`, which would be taken for a failure to write.
        self.data.read(span(block)).map_err(|why| anyhow!("cannot read {self}: {why:#}"))
    }

    /// Points an error at `index`, which is that of a number or of a whole list.
    pub fn at(&mut self, index: &[u64]) -> String {
        let n = ravel(index.iter().copied(), &self.shape);
        let number = (index.len() == self.shape.len()).then(|| self.data.read(n..n + 1));
        match number.and_then(Result::ok).map(|numbers| numbers.nth(0)) {
            _ if index.is_empty() => self.to_string(),
            Some(number) => format!("{self} has {number} at index {index:?}"),
            None => format!("{self} at index {index:?}"),
        }
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)
    }
}

/// The index in the whole array of what has `index` in `block`. An axis of length 1 is broadcast.
pub fn locate(block: &Part, index: &[u64]) -> Vec<u64> {
    let axes = block.ranges().iter().zip(index);
    axes.map(|(range, place)| (range.start + place).min(range.end.saturating_sub(1))).collect()
}

/// The shape that the batches of `inputs` broadcast to, by NumPy's rules.
pub fn broadcast<'a>(inputs: impl IntoIterator<Item = &'a Input>) -> Result<Vec<u64>> {
    let mut common = Vec::new();
    for input in inputs {
        let mut both = vec![1; input.batch().len().saturating_sub(common.len())];
        both.extend(&common);
        for (len, &own) in both.iter_mut().rev().zip(input.batch().iter().rev()) {
            ensure!(
                *len == 1 || own == 1 || own == *len,
                "{input} has the shape {:?}, which does not broadcast with the others' {common:?}",
                input.shape
            );
            *len = if own == 1 { *len } else { own };
        }
        common = both;
    }
    Ok(common)
}
