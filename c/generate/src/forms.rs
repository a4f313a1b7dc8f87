//! The public forms of a draw, which convert their arguments and call the routines.

use isorand_core::DType;

use crate::catalogue::{Function, Parameter, c_type};

impl Function {
    /// The module and the symbol of its sampler's routine.
    pub fn sampler_routine(&self) -> (&'static str, String) {
        (self.family, format!("{}_{}", self.family, self.sampler.dtype))
    }

    /// The same for its constructor, unless it has no parameters.
    pub fn constructor_routine(&self) -> Option<(&'static str, String)> {
        let symbol = format!("{}_{}", self.sampler.constructor, self.dtype);
        (!self.parameters.is_empty()).then_some((self.family, symbol))
    }
}

/// The name in C of a module's routine.
pub fn routine_name((module, symbol): &(&str, String)) -> String {
    format!("isorand_routine_{module}_{symbol}")
}

/// The parameters of `function`, each after a comma.
pub fn parameters(function: &Function) -> String {
    function.parameters.iter().map(|own| format!(", {} {}", c_type(own.given), own.name)).collect()
}

/// The struct that holds `len` values.
pub fn array_type(dtype: DType, len: usize) -> String {
    let (name, values) = (format!("isorand_{dtype}x{len}"), format!("{} v[{len}];", c_type(dtype)));
    match dtype {
        // On x86-64 a struct of floats is returned in pairs, and Clang then cannot vectorise the caller's loop.
        DType::F32 => {
            format!("typedef union {name} {{ {values} uint32_t bits[{len}]; }} {name};\n")
        }
        _ => format!("typedef struct {name} {{ {values} }} {name};\n"),
    }
}

/// Every form of `function`.
pub fn all(function: &Function) -> String {
    let (name, dtype, len) = (function.name(), function.dtype, function.sampler.per_group);
    let (value, group, bits) = (c_type(dtype), format!("isorand_{dtype}x{len}"), 8 * dtype.size());
    let (sampler, routine) =
        (format!("isorand_{name}_sampler"), routine_name(&function.sampler_routine()));
    let (declared, words) = (parameters(function), function.sampler.words.max(1));
    let passed: String = function.parameters.iter().map(|own| format!(", {}", own.name)).collect();
    let call = |position: &str| match function.parameters[..] {
        [] => format!("((void)sampler, {routine}(key.seed, key.stream, {position}, 0))"),
        _ => format!("{routine}(sampler->words, key.seed, key.stream, {position})"),
    };
    let unpacked = |j: &str| from_bits(dtype, &format!("isorand_ptx_unpack(results, {j}, {bits})"));
    let (refusal, refused) = match nan(dtype) {
        Some(nan) => (String::new(), from_bits(dtype, &format!("{nan:#x}u"))),
        None => {
            (format!("ISORAND_REFUSE(\"isorand_{name} refuses its parameters\"); "), "0".into())
        }
    };
    let (init, first, own) =
        (init(function), call("position"), unpacked(&format!("(uint32_t)(position % {len})")));
    let single = format!(
        "typedef struct {sampler} {{ uint32_t words[{words}]; }} {sampler};
ISORAND_MUST_USE ISORAND_INLINE bool isorand_{name}_init({sampler} *sampler{declared}) {{
const {sampler} blank = {{{{0}}}};
*sampler = blank;
return {init};
}}
ISORAND_INLINE {value} isorand_{name}_draw(const {sampler} *sampler, isorand_key key, uint64_t position) {{
const isorand_ptx_results results = {first};
return {own};
}}
ISORAND_INLINE {value} isorand_{name}(isorand_key key, uint64_t position{declared}) {{
{sampler} sampler;
if (!isorand_{name}_init(&sampler{passed})) {{ {refusal}return {refused}; }}
return isorand_{name}_draw(&sampler, key, position);
}}
"
    );
    let values = Vec::from_iter((0..len).map(|j| unpacked(&j.to_string()))).join(", ");
    let (whole, refused) = (call(&format!("group * {len}")), vec![refused; len].join(", "));
    let grouped = format!(
        "ISORAND_INLINE {group} isorand_{name}x{len}_draw(const {sampler} *sampler, isorand_key key, uint64_t group) {{
const isorand_ptx_results results = {whole};
const {group} values = {{{{{values}}}}};
return values;
}}
ISORAND_INLINE {group} isorand_{name}x{len}(isorand_key key, uint64_t group{declared}) {{
{sampler} sampler;
const {group} refused = {{{{{refused}}}}};
if (!isorand_{name}_init(&sampler{passed})) {{ {refusal}return refused; }}
return isorand_{name}x{len}_draw(&sampler, key, group);
}}
"
    );
    if len > 1 { single + &grouped } else { single }
}

/// Whether the parameters are good, after setting up `sampler` with them.
fn init(function: &Function) -> String {
    let Some(routine) = function.constructor_routine() else { return "true".into() };
    let patterns = function.parameters.iter().map(to_bits).chain(std::iter::repeat("0".into()));
    let patterns = Vec::from_iter(patterns.take(4)).join(", ");
    let call = format!("{}(sampler->words, {patterns}).v[0] != 0", routine_name(&routine));
    Vec::from_iter(function.parameters.iter().flat_map(conditions).chain([call])).join(" && ")
}

/// What must hold for an integer to fit the type that the routine takes.
fn conditions(&Parameter { name, given, taken, is_excluded, .. }: &Parameter) -> Vec<String> {
    let bits = 8 * taken.size() - usize::from(taken.is_signed());
    let least = if taken.is_signed() { -1i128 << bits } else { 0 };
    let [least, most] = [least, (1 << bits) - 1].map(|bound| bound + i128::from(is_excluded));
    let floor = if given == DType::I64 { i64::MIN.into() } else { 0 };
    let bounds = [
        (least > floor).then(|| format!("{name} >= {least}")),
        (most < i64::MAX.into()).then(|| format!("{name} <= {most}")),
    ];
    if nan(given).is_some() { Vec::new() } else { bounds.into_iter().flatten().collect() }
}

/// A float is made opaque here and in `from_bits`, so that no product of the caller's is fused with a sum of ours, and
/// none of ours with one of theirs.
fn to_bits(&Parameter { name, given, is_excluded, .. }: &Parameter) -> String {
    match (given, 8 * given.size()) {
        (DType::F32 | DType::F64, bits) => {
            format!("isorand_ptx_opaque_b{bits}(isorand_ptx_b{bits}({name}))")
        }
        _ => format!("(uint64_t){name}{}", if is_excluded { " - 1" } else { "" }),
    }
}

fn from_bits(dtype: DType, pattern: &str) -> String {
    match (dtype, 8 * dtype.size()) {
        (DType::F32 | DType::F64, bits) => {
            format!("isorand_ptx_f{bits}(isorand_ptx_opaque_b{bits}((uint{bits}_t){pattern}))")
        }
        (DType::Bool, _) => format!("({pattern} & 1) != 0"),
        _ => format!("({}){pattern}", c_type(dtype)),
    }
}

fn nan(dtype: DType) -> Option<u64> {
    match dtype {
        DType::F16 => Some(isorand_core::f16::NAN.to_bits().into()),
        DType::Bf16 => Some(isorand_core::bf16::NAN.to_bits().into()),
        DType::F32 => Some(0x7FC0 << 16),
        DType::F64 => Some(0x7FF8 << 48),
        _ => None,
    }
}

/// A plain block function, such as `philox4x32`.
pub struct Block {
    pub generator: &'static str,
    /// The number of words in its counter, and their dtype.
    pub len: usize,
    pub word: DType,
}

impl Block {
    pub fn all() -> impl Iterator<Item = Self> {
        let shapes = [(2, DType::U32), (4, DType::U32), (2, DType::U64), (4, DType::U64)];
        ["philox", "threefry"]
            .into_iter()
            .flat_map(move |generator| shapes.map(|(len, word)| Self { generator, len, word }))
    }

    pub fn key_len(&self) -> usize {
        if self.generator == "philox" { self.len / 2 } else { self.len }
    }

    pub fn routine(&self) -> (&'static str, String) {
        ("blocks", format!("{}{}x{}", self.generator, self.len, 8 * self.word.size()))
    }

    pub fn declaration(&self) -> String {
        let (word, len, keys) = (self.word, self.len, self.key_len());
        let name = self.routine().1;
        format!(
            "ISORAND_INLINE isorand_{word}x{len} isorand_{name}(isorand_{word}x{len} counter, isorand_{word}x{keys} key)"
        )
    }

    pub fn definition(&self) -> String {
        let list =
            |stem: &str, len| Vec::from_iter((0..len).map(|k| format!("{stem}.v[{k}]"))).join(", ");
        format!(
            "{} {{
const isorand_ptx_results results = {}({}, {});
const isorand_{}x{} block = {{{{{}}}}};
return block;
}}
",
            self.declaration(),
            routine_name(&self.routine()),
            list("counter", self.len),
            list("key", self.key_len()),
            self.word,
            self.len,
            list(&format!("({})results", c_type(self.word)), self.len),
        )
    }
}
