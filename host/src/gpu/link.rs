//! Puts a kernel together from the text of *routines*, which are functions of the shipped PTX.
//!
//! One routine for each sampler then serves both generators and every kernel. ptxas does not inline a
//! function of PTX, and so could not move a key schedule out of a loop. A routine's text is therefore
//! copied to where it is called. The kernels crate leaves these comments to say where:
//!
//! | Comment | Becomes |
//! | --- | --- |
//! | `//@call ROLE RESULTS = OPERANDS` | the routine that has that role |
//! | `//@words` | the registers `%w0` and on, loaded from the kernel's first parameter |
//! | `//@get K REGISTER`, and the load on the next line | a move from `%wK` |
//! | `//@set K REGISTER` | a move to `%wK` |

use std::fmt::Write;

use isorand_core::internal::kernel::{Entry, MAX_WORDS};

use super::embedded::Embedded;

/// How the text of a routine starts, up to its name.
pub const ROUTINE: &str = ".visible .func (.param .align 8 .b8 func_retval0[32]) ";

/// The marker of a load of one of a routine's words.
const GET: &str = "//@get ";

/// A routine of a shipped module.
#[derive(Clone, Debug)]
pub struct Routine {
    pub module: &'static Embedded,
    pub symbol: String,
}

impl Routine {
    /// The one that `entry` names, which is in `module`.
    #[inline]
    pub fn named(module: &'static Embedded, Entry { name, dtype, .. }: Entry) -> Self {
        Self { module, symbol: format!("{name}_{dtype}") }
    }

    /// The group of the generator `name`.
    #[inline]
    pub fn generator(name: &str) -> Self {
        Self { module: const { Embedded::named("arrays") }, symbol: name.into() }
    }

    /// A name for it that no other module's routine has.
    #[inline]
    pub fn full_name(&self) -> String {
        format!("{}_{}", self.module.name, self.symbol)
    }

    /// Its text, from the parenthesis after its name on.
    #[inline]
    pub fn text(&self) -> &'static str {
        let mut routines = self.module.items().filter_map(|item| item.strip_prefix(ROUTINE));
        let text = routines.find_map(|item| item.strip_prefix(&self.symbol)?.strip_prefix('('));
        text.expect("the tests link every routine")
    }
}

/// The routines of a kernel, by their roles.
pub type Roles<'a> = &'a [(&'a str, Routine)];

/// A module with just the `kernel` of `arrays.ptx`, and its routines within it.
#[inline]
pub fn module(kernel: &str, roles: Roles) -> String {
    let (arrays, start) =
        (const { Embedded::named("arrays") }, format!(".visible .entry {kernel}("));
    let text = arrays.items().find(|item| item.starts_with(&start));
    let words = (0..MAX_WORDS)
        .map(|k| format!(".reg .b32 %w{k};\nld.param.b32 %w{k}, [{kernel}_param_0+{}];\n", 4 * k));
    let module = with_words(&expand(text.expect("the tests link every kernel"), roles), "%w")
        .replace("//@words\n", &words.collect::<String>());
    // The routines that are not generators all come from one module, whose tables they may read.
    let home =
        roles.iter().map(|(_, routine)| routine.module).find(|module| module.name != "arrays");
    let header = home.unwrap_or(arrays).items().filter(|item| !item.starts_with(".visible"));
    header.collect::<String>() + &module
}

/// `text`, with the words of its routines kept in the numbered registers of this `stem`.
#[inline]
pub fn with_words(text: &str, stem: &str) -> String {
    let (mut changed, mut lines) = (String::new(), text.lines());
    while let Some(line) = lines.next() {
        let operands = |marker| line.strip_prefix(marker)?.split_once(' ');
        let _ = if let Some((k, to)) = operands(GET) {
            lines.next();
            writeln!(changed, "mov.b32 {to}, {stem}{k};")
        } else if let Some((k, from)) = operands("//@set ") {
            writeln!(changed, "mov.b32 {stem}{k}, {from};")
        } else {
            writeln!(changed, "{line}")
        };
    }
    changed
}

/// `text`, with the words of its routines loaded from a generic address, which may be of local memory.
#[inline]
pub fn with_generic_words(text: &str) -> String {
    let mut pieces = text.split(GET);
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| text + GET + &piece.replacen("ld.global.nc", "ld", 1))
}

/// `text`, with each call replaced by the routine that has its role.
#[inline]
pub fn expand(text: &str, roles: Roles) -> String {
    let mut expanded = String::new();
    for line in text.split_inclusive('\n') {
        let Some((role, rest)) =
            line.strip_prefix("//@call ").and_then(|call| call.split_once(' '))
        else {
            expanded += line;
            continue;
        };
        let (_, routine) = roles.iter().find(|(own, _)| *own == role).expect("each role is cast");
        let (results, operands) = rest.split_once('=').unwrap_or_default();
        let names = [format!("%{role}_in"), format!("%{role}_out")];
        let body =
            inlined(&routine.symbol, routine.text(), &names).expect("it makes no other calls");
        let [inputs, outputs] = names;
        expanded += &format!("{{\n.reg .b64 {inputs}<5>;\n.reg .b64 {outputs}<4>;\n");
        for (i, operand) in operands.split_whitespace().enumerate() {
            expanded += &format!("mov.b64 {inputs}{i}, {operand};\n");
        }
        expanded += &expand(&body, roles);
        for (i, result) in results.split_whitespace().enumerate() {
            expanded += &format!("mov.b64 {result}, {outputs}{i};\n");
        }
        expanded += "}\n";
    }
    expanded
}

/// A block that does what the routine `name` does, unless that makes calls of its own. Its operands and
/// results are the numbered registers of those two stems. Its other registers and its labels hide any
/// outer ones that have the same names.
#[inline]
pub fn inlined(
    name: &str,
    text: &str,
    [inputs, outputs]: &[impl std::fmt::Display; 2],
) -> Option<String> {
    let (mut block, operand) = (String::from("{\n"), format!(", [{name}_param_"));
    let (_, body) = text.trim_end().strip_suffix('}')?.split_once("{\n")?;
    for line in body.lines() {
        if let Some((load, i)) = line.strip_suffix("];").and_then(|line| line.split_once(&operand))
        {
            writeln!(block, "mov.b64 {}, {inputs}{i};", load.strip_prefix("ld.param.b64 ")?)
                .ok()?;
        } else if let Some(store) = line.strip_prefix("st.param.b64 [func_retval0") {
            let (offset, from) = store.split_once(']')?;
            writeln!(block, "mov.b64 {outputs}{}{from}", offset.parse().unwrap_or(0) / 8).ok()?;
        } else if line.contains(".param") {
            return None;
        } else {
            writeln!(block, "{}", if line == "ret;" { "bra RETURN;" } else { line }).ok()?;
        }
    }
    Some(block + "RETURN:\n}\n")
}

/// The PTX of a linked module, where each role comes with the names of a module and of a routine. It is for the tests,
/// which give the result to ptxas.
#[inline]
pub fn linked_module(kernel: &str, roles: &[[&str; 3]]) -> String {
    let routine =
        |module, symbol: &str| Routine { module: Embedded::named(module), symbol: symbol.into() };
    let roles: Vec<_> =
        roles.iter().map(|&[role, module, symbol]| (role, routine(module, symbol))).collect();
    module(kernel, &roles)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_marked_loads_are_of_words() {
        let table = "ld.global.nc.b32 %r2, [%rd2+4];\n";
        let text = format!("{table}//@get 2 %r1\nld.global.nc.b32 %r1, [%rd1+8];\n{table}");
        assert_eq!(with_words(&text, "%w"), format!("{table}mov.b32 %r1, %w2;\n{table}"));
        let generic = format!("{table}//@get 2 %r1\nld.b32 %r1, [%rd1+8];\n{table}");
        assert_eq!(with_generic_words(&text), generic);
    }
}
