//! Options whose values are arrays, which are broadcast and read a block at a time.

mod fortran;
mod npy;

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use bytemuck::Pod;
use isorand::Element;
use isorand::array::Part;
use isorand_dynamic::pieces::{ravel, span};
use isorand_dynamic::{Argument, Array, Layout, Numbers};

pub use self::npy::Npy;
use crate::number::List;

/// The most numbers of one array that are held at a time, unless a list is longer.
pub const BLOCK: u64 = 1 << 18;

/// The value of an option that takes `@FILE.npy` too.
#[derive(Clone)]
pub enum Given<T> {
    Typed(T),
    File(PathBuf),
}

/// Reads `@FILE`, or else whatever `typed` does.
pub fn or_file<T>(typed: fn(&str) -> Result<T>) -> impl Fn(&str) -> Result<Given<T>> + Clone {
    move |text| match text.strip_prefix('@') {
        Some(path) => Ok(Given::File(path.into())),
        None => typed(text).map(Given::Typed),
    }
}

/// The array of one option. It prints as it was given.
pub struct Input {
    pub layout: Layout,
    label: String,
    data: Npy,
}

impl Input {
    pub fn open(name: &'static str, path: &Path, list_rank: usize) -> Result<Self> {
        let label = format!("--{name} @{}", path.display().to_string().escape_debug());
        let data = Npy::open(path).map_err(|why| anyhow!("cannot read {label}: {why:#}"))?;
        let layout = Layout { name, shape: data.shape.clone(), list_rank };
        let found = format!("{label} has the shape {:?}", data.shape);
        let unit = if list_rank == 1 { "a list" } else { "a matrix" };
        ensure!(data.shape.len() >= list_rank, "{found}, too few axes for {unit}");
        let len = layout.list_len();
        ensure!((1..=1 << 28).contains(&len), "{found}, and {unit} must have 1 to 2^28 numbers");
        Ok(Self { layout, label, data })
    }

    /// A file, or a list that was typed and whose numbers `of` converts. Unless it takes a list, a single value has no axis.
    pub fn new<T: Copy, E: Element + Pod>(
        (name, list_rank): (&'static str, usize),
        given: &Given<List<T>>,
        of: fn(T) -> E,
    ) -> Result<Self> {
        let data = match given {
            Given::File(path) => return Self::open(name, path, list_rank),
            Given::Typed(List(all)) => Npy::of(&Vec::from_iter(all.iter().copied().map(of))),
        };
        let shape = if data.shape == [1] && list_rank == 0 { vec![] } else { data.shape.clone() };
        Ok(Self { layout: Layout { name, shape, list_rank }, label: format!("--{name}"), data })
    }

    /// Refuses a list that was saved as a column, which would otherwise be many lists of one number.
    pub fn refuse_column(&self) -> Result<()> {
        let Layout { shape, list_rank, .. } = &self.layout;
        ensure!(
            !(*list_rank == 1 && matches!(shape[..], [rows, 1] if rows > 1)),
            "{self} has the shape {shape:?}, which is a column, and a list lies along the last axis; save it with the shape {:?}",
            &shape[..1]
        );
        Ok(())
    }

    /// The numbers of its block for a row-major piece, which lie together.
    pub fn read(&mut self, block: &Part) -> Result<Numbers> {
        // This must not be an `io::Error`, which would be taken for a failure to write.
        self.data.read(span(block)).map_err(|why| anyhow!("cannot read {self}: {why:#}"))
    }

    /// The same, as the argument of its parameter.
    pub fn argument(&mut self, block: &Part) -> Result<Argument> {
        Ok(Array { shape: block.shape(), numbers: self.read(block)? }.into_argument())
    }

    /// Points an error at `index`, which is that of a number or of a whole list.
    pub fn at(&mut self, index: &[u64]) -> String {
        let n = ravel(index.iter().copied(), &self.layout.shape);
        let number = (index.len() == self.layout.shape.len()).then(|| self.data.read(n..n + 1));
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
