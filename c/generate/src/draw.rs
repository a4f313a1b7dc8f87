//! The generated parts of `draw.h`: the list that people read, and the bodies.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use isorand_core::distributions::{Categorical, Permutation};
use isorand_core::{DType, Distribution, Stream};

use crate::catalogue::{Function, c_type};
use crate::forms::{self, Block, routine_name};
use crate::ptx::Routine;
use crate::{File, routine, self_test};

/// The routines that `draw/others.h` calls, as modules and symbols.
const OTHERS: [(&str, &str); 6] = [
    ("functions", "derive_u64"),
    ("permutation", "make_u64"),
    ("permutation", "entries_u64_block"),
    ("categorical", "table_len"),
    ("categorical", "set_up_u64"),
    ("categorical", "categorical_u32"),
];

/// `ptx` is the folder of the committed modules.
pub fn files(functions: &[Function], ptx: &Path) -> Result<[File; 3]> {
    Ok([
        (
            "include/isorand/draw/distributions.h",
            header("DISTRIBUTIONS", "compiler.h", &listed(functions)),
        ),
        (
            "include/isorand/draw/blocks.h",
            header("BLOCKS", "compiler.h", &arrays_and_blocks(functions)),
        ),
        (
            "include/isorand/draw/generated.h",
            header("GENERATED", "instructions.h", &bodies(functions, ptx)?),
        ),
    ])
}

fn header(guard: &str, included: &str, text: &str) -> String {
    let guard = format!("ISORAND_DRAW_{guard}_H");
    format!(
        "/* Written by `cargo xtask headers`. */\n#ifndef {guard}\n#define {guard}\n\n#include \"{included}\"\n{text}\n#endif\n"
    )
}

/// The one-call form of each function, under a comment for each constructor.
fn listed(functions: &[Function]) -> String {
    let mut text = String::new();
    for dtypes in functions.chunk_by(|a, b| a.stem == b.stem) {
        text += &format!("\n/* {}.", dtypes[0].summary);
        text.extend(
            dtypes[0].parameters.iter().map(|own| format!("\n *   {}: {}.", own.name, own.summary)),
        );
        text += " */\n";
        for function in dtypes {
            let (value, name, len) =
                (c_type(function.dtype), function.name(), function.sampler.per_group);
            let group = if len > 1 { format!(" /* and x{len} */") } else { String::new() };
            let parameters = forms::parameters(function);
            text += &format!(
                "ISORAND_INLINE {value} isorand_{name}(isorand_key key, uint64_t position{parameters});{group}\n"
            );
        }
    }
    text
}

fn arrays_and_blocks(functions: &[Function]) -> String {
    let groups =
        functions.iter().map(|own| (own.dtype, own.sampler.per_group)).filter(|group| group.1 > 1);
    let blocks = Block::all().flat_map(|own| [(own.word, own.len), (own.word, own.key_len())]);
    let arrays = groups
        .chain(blocks)
        .map(|(dtype, len)| guarded(forms::array_type(dtype, len), dtype == DType::F64));
    let arrays = String::from_iter(BTreeSet::from_iter(arrays));
    let blocks = String::from_iter(Block::all().map(|own| own.declaration() + ";\n"));
    format!(
        "\n/* The values of a group, or the words of a block. */\n{arrays}\n\
         /* The block of a counter under a key, as Random123 has it: after 10 rounds of Philox, or 20 of Threefry. */\n{blocks}"
    )
}

/// An OpenCL device may lack doubles, and still have all that needs none.
fn guarded(text: String, has_doubles: bool) -> String {
    if has_doubles { format!("#if defined(ISORAND_HAS_DOUBLE)\n{text}#endif\n") } else { text }
}

/// The text so far, and for each routine in it, whether that has doubles.
struct Bodies<'a> {
    ptx: &'a Path,
    text: String,
    routines: BTreeMap<String, bool>,
}

impl Bodies<'_> {
    /// Adds a routine unless it is there, and tells whether it has doubles.
    fn add(&mut self, name: String, (module, symbol): &(&str, String)) -> Result<bool> {
        if !self.routines.contains_key(&name) {
            let source = fs::read_to_string(self.ptx.join(format!("{module}.ptx")))?;
            let text =
                Routine::parse(&source, symbol).and_then(|own| routine::translate(&own, &name));
            let text = text.with_context(|| format!("in {symbol} of {module}.ptx"))?;
            let has_doubles = text.contains("double") || text.contains("f64(");
            self.text += &guarded(text, has_doubles);
            self.routines.insert(name.clone(), has_doubles);
        }
        Ok(self.routines[&name])
    }
}

fn bodies(functions: &[Function], ptx: &Path) -> Result<String> {
    let text = format!(
        "#include \"blocks.h\"\n\n#define ISORAND_PERMUTATION_WORDS {}\n#define ISORAND_PERMUTATION_BLOCK {}\n#define ISORAND_CATEGORICAL_GROUP {}\n",
        size_of::<Permutation>().div_ceil(4),
        Permutation::BLOCK_LEN,
        Categorical::<&[u64]>::PER_GROUP,
    );
    let mut bodies = Bodies { ptx, text, routines: BTreeMap::new() };
    bodies.add("isorand_routine_generator".into(), &("arrays", "philox4x32".into()))?;
    for routine in OTHERS.map(|(module, symbol)| (module, symbol.into())) {
        bodies.add(routine_name(&routine), &routine)?;
    }
    for block in Block::all() {
        bodies.add(routine_name(&block.routine()), &block.routine())?;
        bodies.text += &block.definition();
    }
    for function in functions {
        let forms = forms::all(function);
        let mut has_doubles = forms.contains("double");
        for routine in function.constructor_routine().iter().chain([&function.sampler_routine()]) {
            has_doubles |= bodies.add(routine_name(routine), routine)?;
        }
        bodies.text += &guarded(forms, has_doubles);
    }
    Ok(bodies.text + &self_test::definition()?)
}
