//! What a distribution or a framework's function takes.

/// A parameter of a [`Family`](crate::Family), or of a framework's [`Function`](crate::like::Function).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name.
    pub name: &'static str,
    /// Other names for it.
    pub aliases: &'static [&'static str],
    /// What it is, in a few words.
    pub summary: &'static str,
    /// What it takes.
    pub kind: Kind,
    /// Its value if none is given.
    pub default: Option<f64>,
    /// Whether it may be left out, though it has no default.
    pub is_optional: bool,
    /// The parameters that bound it, and so share the blame if it is refused.
    pub related: &'static [&'static str],
}

impl Parameter {
    /// Whichever of its names `name` is.
    pub(crate) fn called(&self, name: &str) -> Option<&'static str> {
        self.aliases.iter().copied().chain([self.name]).find(|own| same_name(name, own))
    }
}

/// What a [`Parameter`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A number, which is rounded once to the type that the distribution computes in. It may be an array.
    Real,
    /// A whole number. It may be an array, unless it gives a size.
    Integer,
    /// Yes or no, as 1 or 0.
    Flag,
    /// A list of numbers, or an array with such a list along its last axis.
    Reals,
    /// A square matrix, as a list of its rows end to end, or an array with it along the last two axes.
    Matrix,
}

impl Kind {
    /// The number of an array's last axes that make one value of this kind.
    pub fn list_rank(self) -> usize {
        match self {
            Self::Reals => 1,
            Self::Matrix => 2,
            _ => 0,
        }
    }
}

/// Whether two names are the same, but for case and for `-` in place of `_`.
pub(crate) fn same_name(a: &str, b: &str) -> bool {
    let plain = |letter: u8| if letter == b'-' { b'_' } else { letter.to_ascii_lowercase() };
    a.trim_ascii().bytes().map(plain).eq(b.bytes().map(plain))
}
