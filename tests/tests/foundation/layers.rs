//! Dependencies point one way, as `docs/architecture.md` has them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// The modules of each crate, from the lowest up. Each may use only itself and those before it. An entry stands for
/// every file below it that has no longer entry of its own, and `lib` is the crate's root.
const LAYERS: [(&str, &str); 7] = [
    (
        "shared",
        "lib catalogue listed fields error lanes math element integer real index batch table kernel stream checkpoint
         generators native each distributions rng vectors sobol rounding logits leaf tally like alu internal",
    ),
    (
        "gpu-kernels",
        "lib thread memory routine blocks chunks fill parts arrays sobol native torch numba frameworks alu coordinates logits reduce",
    ),
    (
        "host",
        // Errors, then devices, arrays, generators with state, programs, and the back ends that run those.
        "lib fork cpu/width cpu/pages gpu/error array/error reduce/error uops/node uops/limits uops/error error memory interrupt
         cpu destination walk gpu device
         array distributions
         draws lookahead rng checkpoint like
         reduce uops uops/cpu uops/ptx uops/gpu uops/run uops/apply recorder fused internal",
    ),
    (
        "dynamic",
        "lib error place parameter dtypes pieces foreign dlpack selection arguments signature column stream scalar family rounding catalogue keyed ahead rng
         call logits like record",
    ),
    (
        "cli",
        "number indices progress destination format input part options parameters refusal job block generate like
         command usage verify lib main",
    ),
    (
        "python",
        "interpreter error dtype convert catalogue array borrow part target request parameters shuffle permuted chances state bit_source logits
         like reductions simulation numba lib",
    ),
    ("c", "lib status pointers rng fill catalogue fortran tensors logits partial"),
];

/// The types of a simulation are one vocabulary, in which each has methods that give the others.
const MUTUAL: [&str; 2] = ["fused", "recorder"];

/// A module's path from the crate's root.
type Module = Vec<String>;

/// A path that some code names, and the name that it has there.
struct Named {
    path: Vec<String>,
    alias: String,
    is_reexport: bool,
}

/// The paths that each module of a crate names.
struct Crate(BTreeMap<Module, Vec<Named>>);

impl Crate {
    fn read(name: &str) -> Self {
        let mut all = Self(BTreeMap::new());
        all.add(&Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name).join("src"), &[]);
        all
    }

    fn add(&mut self, folder: &Path, parent: &[String]) {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let stem = path.file_stem().unwrap().to_str().unwrap();
            let own = (!["mod", "lib"].contains(&stem)).then(|| stem.to_owned());
            let module: Module = parent.iter().cloned().chain(own).collect();
            if path.is_dir() {
                self.add(&path, &module);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                self.0.insert(module, named(&fs::read_to_string(path).unwrap()));
            }
        }
    }

    /// The module that defines what `path` names in the module `from`, unless another crate does.
    fn resolve(&self, from: &Module, path: &[String]) -> Option<Module> {
        let mut at = from.clone();
        for (i, segment) in path.iter().enumerate() {
            let child = [&at[..], std::slice::from_ref(segment)].concat();
            match &**segment {
                "crate" => at.clear(),
                "super" => _ = at.pop(),
                "self" | "*" => {}
                _ if self.0.contains_key(&child) => at = child,
                _ if i == 0 => return None,
                _ => {
                    let import = self.0[&at].iter().find(|own| own.alias == *segment);
                    return import.map_or(Some(at.clone()), |own| self.resolve(&at, &own.path));
                }
            }
        }
        Some(at)
    }

    /// The other modules that `module` uses.
    fn uses(&self, module: &Module) -> BTreeSet<Module> {
        let named = self.0[module].iter().filter(|named| !named.is_reexport);
        named
            .filter_map(|named| self.resolve(module, &named.path))
            .filter(|used| used != module)
            .collect()
    }
}

/// The paths in the `use` declarations of `source`, and any others that start with `crate` or `super`.
fn named(source: &str) -> Vec<Named> {
    let code = source
        .split("#[cfg(test)]")
        .next()
        .unwrap()
        .lines()
        .map(|line| line.split("//").next().unwrap());
    let spaced = code.collect::<Vec<_>>().join(" ").replace("::", " :: ");
    let spaced = "{}()<>,;&[]!=.|"
        .chars()
        .fold(spaced, |text, mark| text.replace(mark, &format!(" {mark} ")));
    let (tokens, mut all) = (Vec::from_iter(spaced.split_whitespace()), Vec::new());
    let mut rest = &tokens[..];
    loop {
        rest = match rest {
            ["pub", "use", tree @ ..] | [")", "use", tree @ ..] => {
                leaves(tree, Vec::new(), Some(true), &mut all)
            }
            ["use", tree @ ..] => leaves(tree, Vec::new(), Some(false), &mut all),
            ["crate" | "super", "::", ..] => leaves(rest, Vec::new(), None, &mut all),
            [_, rest @ ..] => rest,
            [] => return all,
        };
    }
}

/// Adds the paths of the tree that `tokens` start with, and returns the rest. `is_reexport` is `None` outside a `use`.
fn leaves<'a>(
    mut tokens: &'a [&'a str],
    mut path: Vec<String>,
    is_reexport: Option<bool>,
    all: &mut Vec<Named>,
) -> &'a [&'a str] {
    while let [segment, "::", rest @ ..] = tokens {
        path.push(segment.to_string());
        tokens = rest;
    }
    let (name, alias, rest) = match tokens {
        ["{", rest @ ..] => {
            tokens = rest;
            while tokens[0] != "}" {
                tokens = leaves(tokens, path.clone(), is_reexport, all);
                tokens = tokens.strip_prefix(&[","]).unwrap_or(tokens);
            }
            return &tokens[1..];
        }
        [name, "as", alias, rest @ ..] => (name, alias, rest),
        [name, rest @ ..] => (name, name, rest),
        [] => unreachable!("a file does not end within a path"),
    };
    path.push(name.to_string());
    let alias = is_reexport.map_or("", |_| alias).into();
    all.push(Named { path, alias, is_reexport: is_reexport == Some(true) });
    rest
}

#[test]
fn every_module_has_a_layer_and_uses_none_above_it() {
    let mut faults = Vec::new();
    for (name, layers) in LAYERS {
        let (code, layers) = (Crate::read(name), Vec::from_iter(layers.split_whitespace()));
        let layer = |module: &Module| {
            let entry = |len: usize| if len == 0 { "lib".into() } else { module[..len].join("/") };
            let mut lens = (module.len().min(1)..=module.len()).rev();
            let found = lens.find_map(|len| layers.iter().position(|own| *own == entry(len)));
            found.unwrap_or_else(|| panic!("{name} has no layer for {module:?}"))
        };
        let met: BTreeSet<_> = code.0.keys().map(layer).collect();
        assert_eq!(met.len(), layers.len(), "{name} has a layer with no module");
        assert!(
            code.0.keys().any(|module| !code.uses(module).is_empty()),
            "no import of {name} was read"
        );
        for module in code.0.keys() {
            let above = code.uses(module).into_iter().filter(|used| layer(used) > layer(module));
            faults.extend(
                above.map(|used| format!("{name}: {} uses {}", module.join("/"), used.join("/"))),
            );
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    for (name, _) in LAYERS {
        let code = Crate::read(name);
        // A folder's root may hold a trait whose provided methods are in its files.
        let uses = |module: &Module| {
            Vec::from_iter(code.uses(module).into_iter().filter(|used| !used.starts_with(module)))
        };
        let files = code
            .0
            .keys()
            .filter(|module| module.first().is_none_or(|top| !MUTUAL.contains(&&**top)));
        let mut left: BTreeMap<_, _> = files.map(|module| (module.clone(), uses(module))).collect();
        while let Some(leaf) =
            left.keys().find(|own| left[*own].iter().all(|used| !left.contains_key(used)))
        {
            left.remove(&leaf.clone());
        }
        assert!(left.is_empty(), "in {name}, these are in a circle or use one: {:?}", left.keys());
    }
}
