//! The catalogue, as the library's fills.

use isorand_core::{DType, Element, bf16, f16};

use crate::catalogue::{Function, unsigned};

/// One constructor in one dtype.
pub struct Fill {
    pub family: &'static str,
    /// As [`Function::stem`].
    pub stem: String,
    pub summary: &'static str,
    pub dtype: DType,
    pub parameters: Vec<Parameter>,
    /// Whether it makes single values from single numbers.
    pub is_scalar: bool,
}

pub struct Parameter {
    pub name: &'static str,
    pub summary: &'static str,
    /// The type of a number, or none for a list of doubles.
    pub dtype: Option<DType>,
}

impl Fill {
    /// Its stem and dtype, such as `normal_f32`.
    pub fn name(&self) -> String {
        format!("{}_{}", self.stem, self.dtype)
    }

    /// Whether Fortran has its dtype. It has no halves, and takes an unsigned integer as its bits only if `all` the fills
    /// have no signed twin of it.
    pub fn is_in_fortran(&self, all: &[Self]) -> bool {
        let is_twin = |other: &Self| {
            other.stem == self.stem
                && other.dtype != self.dtype
                && unsigned(other.dtype) == self.dtype
        };
        !matches!(self.dtype, DType::F16 | DType::Bf16) && !all.iter().any(is_twin)
    }
}

/// The name, the summary and the kind of a parameter.
type Listed = (&'static str, &'static str, &'static str);

/// A distribution's name and summary, its dtypes, and the parameters of each constructor.
type Entry = (&'static str, &'static str, &'static [DType], &'static [&'static [Listed]]);

macro_rules! entries {
    ($(#[doc = $summary:literal] $kind:ident $name:literal: $type:ident $(<$T:ident $(: $bound:ident)?>)? in [$($dtype:ty),+] {
        $(($(#[doc = $about:literal] $parameter:ident $($word:ident)*: $takes:ident $(= $default:expr)?,)*)
            $(as $variant:ty)? $(=> $call:expr)?;)+
    })*) => {
        &[$(($name, $summary, &[$(<$dtype>::DTYPE),+], &[$(&[$((stringify!($parameter), $about, stringify!($takes))),*]),+])),*]
    };
}

const ENTRIES: &[Entry] = isorand_core::internal::catalogue!(entries);

/// Every fill: those of the scalar `functions`, and then those of lists, vectors, points and orders.
pub fn all(functions: &[Function]) -> Vec<Fill> {
    let mut all = Vec::from_iter(functions.iter().map(scalar));
    let others = ENTRIES.iter().filter(|entry| functions.iter().all(|own| own.family != entry.0));
    for &(family, summary, dtypes, constructors) in others {
        for (n, listed) in constructors.iter().enumerate() {
            let stem = if n == 0 { family.into() } else { format!("{family}_by_{}", listed[0].0) };
            all.extend(dtypes.iter().map(|&dtype| Fill {
                family,
                stem: stem.clone(),
                summary: summary.trim(),
                dtype,
                // The generator gives the position that selects a scramble or a permutation.
                parameters:
                    listed.iter().filter(|own| own.0 != "position").map(parameter).collect(),
                is_scalar: false,
            }));
        }
    }
    all
}

fn scalar(function: &Function) -> Fill {
    let parameters = function.parameters.iter();
    let parameters = parameters
        .map(|own| Parameter { name: own.name, summary: own.summary, dtype: Some(own.given) })
        .collect();
    let &Function { family, ref stem, summary, dtype, .. } = function;
    Fill { family, stem: stem.clone(), summary, dtype, parameters, is_scalar: true }
}

fn parameter(&(name, summary, kind): &Listed) -> Parameter {
    let dtype = match kind {
        "Real" => Some(DType::F64),
        "Integer" | "Integers" => Some(DType::I64),
        "Flag" => Some(DType::Bool),
        "Reals" | "Matrix" => None,
        _ => panic!("C has no type for {name}, whose kind is {kind}"),
    };
    Parameter { name, summary: summary.trim(), dtype }
}
