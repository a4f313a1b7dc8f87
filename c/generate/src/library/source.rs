//! Reads what a Rust file exports. It relies on rustfmt's layout, and refuses an export that it cannot read.

use anyhow::{Context, Result, ensure};

/// A file's own comment, and its public constants, C types and exported functions.
pub struct Module {
    pub comment: Vec<String>,
    pub items: Vec<Item>,
}

pub struct Item {
    /// The lines of its comment, up to the first heading.
    pub comment: Vec<String>,
    pub name: String,
    pub kind: Kind,
}

pub enum Kind {
    /// A constant of this value.
    Constant(String),
    Enum(Vec<Member>),
    Struct(Vec<Member>),
    /// A struct whose fields C cannot see.
    Opaque,
    /// Its parameters, and the type of any result.
    Function(Vec<Member>, Option<String>),
}

/// A field or a parameter and its type, or a variant and its value.
pub struct Member {
    pub comment: String,
    pub name: String,
    pub rest: String,
}

impl Module {
    pub fn parse(source: &str) -> Result<Self> {
        let comment = source.lines().filter_map(|line| line.strip_prefix("//!"));
        let comment = comment.map(|line| line.trim().to_owned()).collect();
        let (mut lines, mut items, mut above) = (source.lines(), Vec::new(), Vec::new());
        while let Some(line) = lines.next() {
            if line.starts_with("///") || line.starts_with("#[") {
                above.push(line);
                continue;
            }
            if let Some((name, kind)) = item(line, &mut lines, &above).context(line.to_owned())? {
                let comment =
                    above.iter().filter_map(|line| line.strip_prefix("///")).map(str::trim);
                let comment = Vec::from_iter(comment.take_while(|line| !line.starts_with('#')));
                let comment = comment.join("\n").trim_end().lines().map(Into::into).collect();
                items.push(Item { comment, name, kind });
            }
            above.clear();
        }
        Ok(Self { comment, items })
    }
}

/// The item that starts at `line`, under the comments and attributes `above`. It takes any further `lines` of it.
fn item<'a>(
    line: &'a str,
    lines: &mut impl Iterator<Item = &'a str>,
    above: &[&str],
) -> Result<Option<(String, Kind)>> {
    let name = || line.split([' ', '(', ':']).nth(2).unwrap_or_default().to_owned();
    let is_plain = above.contains(&"#[repr(C)]");
    Ok(Some(if above.contains(&"#[unsafe(no_mangle)]") {
        let mut signature = line.to_owned();
        while !signature.ends_with('{') {
            signature += lines.next().context("it has no body")?.trim();
        }
        function(&signature).context("this is no signature of an `extern \"C\" fn`")?
    } else if line.starts_with("pub const ") {
        let value = line.split_once(" = ").and_then(|(_, value)| value.strip_suffix(';'));
        (name(), Kind::Constant(value.context("a constant must take one line")?.into()))
    } else if line.starts_with("pub enum ") {
        ensure!(is_plain, "it must be `repr(C)`");
        (name(), Kind::Enum(members(lines, " = ")?))
    } else if line.starts_with("pub struct ") {
        (name(), if is_plain { Kind::Struct(members(lines, ": ")?) } else { Kind::Opaque })
    } else {
        return Ok(None);
    }))
}

fn function(signature: &str) -> Option<(String, Kind)> {
    let (name, rest) = signature.split_once("extern \"C\" fn ")?.1.split_once('(')?;
    let (parameters, rest) = rest.split_once(')')?;
    let parameters = parameters.split(',').filter(|own| !own.is_empty()).map(|own| {
        let (name, rest) = own.trim().split_once(": ")?;
        Some(Member { comment: String::new(), name: name.into(), rest: rest.into() })
    });
    let result = rest.trim_end_matches([' ', '{']).strip_prefix(" -> ").map(Into::into);
    Some((name.into(), Kind::Function(parameters.collect::<Option<_>>()?, result)))
}

/// The members up to a closing brace, each of which has a `separator` after its name.
fn members<'a>(lines: &mut impl Iterator<Item = &'a str>, separator: &str) -> Result<Vec<Member>> {
    let (mut all, mut comment) = (Vec::new(), Vec::new());
    for line in lines.take_while(|&line| line != "}").map(str::trim) {
        if let Some(text) = line.strip_prefix("/// ") {
            comment.push(text);
            continue;
        }
        let parts = line.trim_start_matches("pub ").trim_end_matches(',').split_once(separator);
        let (name, rest) = parts.with_context(|| format!("`{line}` lacks `{separator}`"))?;
        all.push(Member { comment: comment.join(" "), name: name.into(), rest: rest.into() });
        comment.clear();
    }
    Ok(all)
}

/// The name that C and Fortran have for a type, a variant or a constant: `isorand_data_type` for `DataType`.
pub fn prefixed(name: &str) -> String {
    let (mut text, is_constant) = ("isorand".to_owned(), !name.contains(char::is_lowercase));
    for (n, letter) in name.chars().enumerate() {
        if n == 0 || letter.is_uppercase() && !is_constant {
            text.push('_');
        }
        text.push(letter.to_ascii_lowercase());
    }
    text
}
