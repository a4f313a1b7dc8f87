//! The core's catalogue, as functions whose parameters are C's scalars and lists.

use isorand_core::distributions::*;
use isorand_core::internal::Listed;
use isorand_core::internal::degenerate::OrConstant;
use isorand_core::internal::each::{Parametric, Tuple};
use isorand_core::{DType, Distribution, Element, bf16, f16};

/// One constructor of a distribution of single values, in one dtype.
pub struct Function {
    /// The distribution's name in the catalogue, which is also that of its PTX module.
    pub family: &'static str,
    /// That name, and for a second constructor `_by_` and its first parameter, as in `exponential_by_scale`.
    pub stem: String,
    pub summary: &'static str,
    pub dtype: DType,
    pub parameters: Vec<Parameter>,
    pub sampler: Sampler,
}

pub struct Parameter {
    pub name: &'static str,
    pub summary: &'static str,
    /// The type that a caller gives it in. An integer is an `i64`, so that a negative one or one too large for the
    /// dtype is refused and does not wrap. Only the bounds of `u64`s need more.
    pub given: DType,
    /// The type that the constructor's routine takes.
    pub taken: DType,
    /// Whether it is a bound that is excluded, where that routine takes the greatest value.
    pub is_excluded: bool,
}

/// What `draw.h` needs to know of the routines.
#[derive(Clone, Copy)]
pub struct Sampler {
    /// The name of the constructor's routine, before its dtype.
    pub constructor: &'static str,
    /// The dtype of the sampler's routine, which several may share.
    pub dtype: DType,
    /// The number of values in a group.
    pub per_group: usize,
    /// The number of 32-bit words that the constructor sets.
    pub words: usize,
}

impl Function {
    /// Its stem and dtype, such as `normal_f32`.
    pub fn name(&self) -> String {
        format!("{}_{}", self.stem, self.dtype)
    }
}

/// The C type of a value. A half is its bits.
pub fn c_type(dtype: DType) -> String {
    match dtype {
        DType::F32 => "float".into(),
        DType::F64 => "double".into(),
        DType::Bool => "bool".into(),
        DType::F16 | DType::Bf16 => format!("isorand_{dtype}"),
        _ if dtype == unsigned(dtype) => format!("uint{}_t", 8 * dtype.size()),
        _ => format!("int{}_t", 8 * dtype.size()),
    }
}

/// The dtype whose sampler this one shares.
pub fn unsigned(dtype: DType) -> DType {
    match dtype {
        DType::I8 => DType::U8,
        DType::I16 => DType::U16,
        DType::I32 => DType::U32,
        DType::I64 => DType::U64,
        _ => dtype,
    }
}

/// An entry of the catalogue: its name, its summary, and the name and summary of each parameter of one constructor.
type Entry = (&'static str, &'static str, &'static [(&'static str, &'static str)]);

fn sampler<D: Distribution>(constructor: &'static str) -> Sampler {
    let (dtype, words) = (unsigned(D::Value::DTYPE), size_of::<D>().div_ceil(4));
    Sampler { constructor, dtype, per_group: D::PER_GROUP, words }
}

fn constant<D: Distribution>((family, summary, _): Entry) -> Function {
    let (dtype, sampler) = (D::Value::DTYPE, sampler::<D>(""));
    let summary = summary.trim();
    Function { family, stem: family.into(), summary, dtype, parameters: Vec::new(), sampler }
}

/// The constructor `P`, whose values come from the sampler of `D`.
fn parametric<P: Parametric, D: Distribution + Listed>(entry: Entry) -> Function {
    let (family, _, listed) = entry;
    let (first, is_range) = (listed[0].0, family == Integers::<u64>::NAME);
    let parameter = |(&(name, summary), &taken): (&(&'static str, &'static str), &DType)| {
        let is_kept = matches!(taken, DType::F32 | DType::F64) || is_range && taken == DType::U64;
        let given = if is_kept { taken } else { DType::I64 };
        let is_excluded = is_range && name != first;
        Parameter { name, summary: summary.trim(), given, taken, is_excluded }
    };
    Function {
        stem: if first == D::NAMES[0] { family.into() } else { format!("{family}_by_{first}") },
        parameters: listed.iter().zip(P::Parameters::DTYPES).map(parameter).collect(),
        sampler: sampler::<D>(P::ROUTINE),
        ..constant::<P::Made>(entry)
    }
}

macro_rules! functions {
    ($(#[doc = $summary:literal] $kind:ident $name:literal: $type:ident $(<$T:ident $(: $bound:ident)?>)? in $dtypes:tt {
        $(($(#[doc = $about:literal] $parameter:ident $($word:ident)*: $takes:ident $(= $default:expr)?,)*)
            $(as $variant:ty)? $(=> $call:expr)?;)+
    })*) => {{
        let mut all = Vec::new();
        $({
            // A macro and not an alias, since `T` is not yet any one type.
            #[allow(unused_macros)]
            macro_rules! named { () => { $type $(<$T>)? }; }
            $(functions!(@$kind all, ($name, $summary, &[$((stringify!($parameter), $about)),*]), $dtypes,
                [$($parameter)*] named!(), [$($variant,)? named!(),]);)+
        })*
        all
    }};
    (@hot $($entry:tt)*) => { functions!(@plain $($entry)*) };
    (@plain $all:ident, $entry:expr, $dtypes:tt, [] $type:ty, $variants:tt) => {
        functions!(@each $all, $dtypes, constant::<$type>($entry))
    };
    (@plain $all:ident, $entry:expr, $dtypes:tt, $parameters:tt $type:ty, [$constructor:ty, $($plain:ty,)?]) => {
        functions!(@each $all, $dtypes, parametric::<$constructor, $type>($entry))
    };
    (@counts $all:ident, $entry:expr, $dtypes:tt, $parameters:tt $type:ty, $variants:tt) => {
        functions!(@each $all, $dtypes, parametric::<Counts<$type, T>, $type>($entry))
    };
    (@each $all:ident, [$($dtype:ident),+], $function:expr) => {
        $all.extend([$({
            #[allow(dead_code)]
            type T = $dtype;
            $function
        }),+])
    };
    (@$other:ident $($entry:tt)*) => {};
}

/// Each distribution whose parameters are single numbers, in each of its dtypes.
pub fn functions() -> Vec<Function> {
    isorand_core::internal::catalogue!(functions)
}
