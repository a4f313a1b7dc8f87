//! Every fill and draw, in programs that are written here from the installed header.

#![allow(unsafe_code)]

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use isorand::{DType, Device, Key};
use isorand_dynamic::{AnyRng, Argument, Call, Family, Generator, Kind, Output};

use crate::installed::{PREFIX, assert_same_lines, compile_and_run, line, run, source};

const COUNT: u64 = 36;

/// A function of `fills.h`, and arguments for it.
struct Fill {
    stem: String,
    dtype: DType,
    family: &'static Family,
    /// Each parameter's name, its type in C, and its numbers.
    arguments: Vec<(String, String, Vec<f64>)>,
}

fn header(name: &str) -> String {
    fs::read_to_string(PREFIX.join("include/isorand").join(name)).unwrap()
}

fn fills() -> Vec<Fill> {
    let fill = |declaration: &str| {
        let (name, parameters) = declaration.split_once(')').unwrap().0.split_once('(').unwrap();
        let (stem, dtype) = name.rsplit_once('_').unwrap();
        let family = Family::named(stem.split("_by_").next().unwrap()).unwrap();
        let parameters = parameters.split(',').skip(3).filter(|own| !own.contains("size_t"));
        let arguments = parameters.enumerate().map(|(n, parameter)| {
            let (c_type, name) = parameter.trim().rsplit_once([' ', '*']).unwrap();
            (name.into(), c_type.into(), numbers(family, stem, name, n))
        });
        let dtype = DType::ALL.into_iter().find(|own| own.name() == dtype).unwrap();
        Fill { stem: stem.into(), dtype, family, arguments: arguments.collect() }
    };
    header("fills.h").split("isorand_status isorand_fill_").skip(1).map(fill).collect()
}

/// A good argument for parameter `n`, which differs from its default and from its neighbours.
fn numbers(family: &Family, stem: &str, name: &str, n: usize) -> Vec<f64> {
    match (family.parameter(name).unwrap().kind, name) {
        (_, "colors") => vec![30.0, 15.0, 60.0],
        (_, "exponent") => vec![3.5],
        (Kind::Reals, _) => vec![0.5, 1.5, 2.0],
        (Kind::Matrix, _) => vec![2.0, 0.5, 0.0, 0.5, 1.0, 0.25, 0.0, 0.25, 3.0],
        (Kind::Flag, _) => vec![f64::from(stem != "choice" && stem != "sobol_normal")],
        (_, "p") => vec![0.25],
        (_, "dimensions" | "length") => vec![4.0],
        (Kind::Integer, _) => vec![50.0 + 20.0 * n as f64],
        _ => vec![1.5 + n as f64],
    }
}

impl Fill {
    fn name(&self) -> String {
        format!("{}_{}", self.stem, self.dtype)
    }

    /// The line of its values from position 5 of the key (42, 7), and the position after them.
    fn expected(&self, generator: Generator) -> (String, u64) {
        let names = Vec::from_iter(self.arguments.iter().map(|own| &*own.0));
        let handle = self.family.resolve(&names).unwrap();
        let values = self.arguments.iter().map(|(.., numbers)| match numbers[..] {
            [number] => Argument::from(number),
            _ => numbers.clone().into(),
        });
        let mut arguments = handle.signature.bind(values);
        let rng = AnyRng::at(generator, Key { seed: 42, stream: 7 }, 5);
        let call = Call::new(&rng, &handle, self.dtype, &mut arguments).unwrap();
        let shape = call.vector_len().map_or(vec![COUNT], |len| vec![COUNT / len, len]);
        let mut words = [0u64; COUNT as usize];
        // SAFETY: any bytes are a valid word, and the output is no other library's array.
        unsafe {
            let bytes = &mut words.align_to_mut().1[..COUNT as usize * self.dtype.size()];
            call.fill(&Device::cpu().unwrap(), Output::Whole(&shape, bytes), true).unwrap().keep();
            (line(&self.name(), bytes), rng.position())
        }
    }

    /// Its arguments, each after a comma, as `literal` writes their numbers for their type in C.
    fn literals(&self, literal: impl Fn(&str, &[f64]) -> String) -> String {
        self.arguments
            .iter()
            .map(|(_, c_type, numbers)| format!(", {}", literal(c_type, numbers)))
            .collect()
    }
}

#[test]
#[cfg_attr(not(feature = "toolchains"), ignore = "needs the toolchains")]
fn the_library_exports_what_is_declared_and_a_fill_for_each_distribution() {
    let functions = |text: &str, mark: &str| {
        let words = text.split(|letter: char| !letter.is_alphanumeric() && !"_(".contains(letter));
        let names = words.filter_map(|word| Some(word.strip_prefix(mark)?.split_once('(')?.0));
        BTreeSet::from_iter(names.map(|name| format!("isorand_{name}")))
    };
    let interfaces = fs::read_to_string(source("c/fortran/declarations.inc")).unwrap();
    let declared = &functions(&(header("isorand.h") + &header("fills.h")), "isorand_")
        | &functions(&interfaces, "c_");
    let mut nm = Command::new("nm");
    let exported =
        run(nm.args(["-D", "--defined-only", "-j"]).arg(PREFIX.join("lib/libisorand.so")));
    assert_eq!(BTreeSet::from_iter(exported.lines().map(String::from)), declared);

    for family in Family::all().iter().filter(|own| !own.name.starts_with("stochastic_round")) {
        for dtype in family.dtypes {
            assert!(
                declared.contains(&format!("isorand_fill_{}_{dtype}", family.name)),
                "{family:?} in {dtype}"
            );
        }
    }
}

#[test]
#[cfg_attr(not(feature = "toolchains"), ignore = "needs the toolchains")]
fn every_fill_from_c_equals_rust_on_both_generators() {
    let mut text = format!("#include {:?}\n", source("c/tests/library/clients/check.h"));
    let mut expected = String::new();
    text += &format!(
        "int main(void) {{\nisorand_rng rng = {{{{42, 7}}, 0, 0}};\nuint64_t out[{COUNT}];\n"
    );
    for (fill, generator) in fills().iter().flat_map(|fill| Generator::ALL.map(|own| (fill, own))) {
        let arguments = fill.literals(|_, numbers| match numbers {
            [number] => number.to_string(),
            _ => format!("(double[]){numbers:?}, {}", numbers.len())
                .replace(")[", "){")
                .replace("], ", "}, "),
        });
        let (name, (line, end)) = (fill.name(), fill.expected(generator));
        text += &format!(
            "rng.position = 5, rng.generator = ISORAND_{};
             OK(isorand_fill_{name}(&rng, (void *)out, {COUNT}{arguments}));
             CHECK(rng.position == {end});
             print(\"{name}\", out, {COUNT} * {});\n",
            generator.name().to_uppercase(),
            fill.dtype.size()
        );
        expected += &line;
    }
    assert_same_lines(&compile_and_run("fills.c", &(text + "}\n")), &expected);
}

#[test]
#[cfg_attr(not(feature = "toolchains"), ignore = "needs the toolchains")]
fn every_fill_and_draw_from_fortran_equals_rust() {
    let procedures = fs::read_to_string(source("c/fortran/procedures.inc")).unwrap();
    let (fills, mut expected, mut checked) = (fills(), String::new(), BTreeSet::new());
    let mut text =
        "use isorand\nuse iso_c_binding\ntype(isorand_rng) :: rng\ninteger(8) :: n\n".to_owned();
    for fill in fills
        .iter()
        .filter(|fill| procedures.contains(&format!("subroutine fill_{}(", fill.name())))
    {
        let double = |number: &f64| format!("{number}d0");
        let arguments = fill.literals(|c_type, numbers| match c_type {
            "float" => format!("{:?}", numbers[0]),
            "double" => double(&numbers[0]),
            "bool" => format!(".{}.", numbers[0] != 0.0),
            "int64_t" => format!("{}_8", numbers[0]),
            _ => format!("&\n[{}]", Vec::from_iter(numbers.iter().map(double)).join(", ")),
        });
        let kind = match fill.dtype {
            DType::Bool => "logical",
            _ if fill.dtype.is_float() => "real",
            _ => "integer",
        };
        let (Fill { stem, dtype, .. }, name) = (fill, fill.name());
        let (line, end) = fill.expected(Generator::Philox4x32);
        let print = format!("print '(a, *(z2.2))', '{name} ', transfer(out, [0_1])\n");
        text += &format!(
            "block\n{kind}({}) :: out({COUNT})\nrng = isorand_rng(isorand_key(42, 7), 5)
             call isorand_fill_{stem}(rng, out{arguments})\nif (rng%position /= {end}) error stop\n{print}",
            dtype.size()
        );
        expected += &line;
        if procedures.contains(&format!("function isorand_{name}(")) {
            text += &format!(
                "out = isorand_{name}(rng%key, [(4 + n, n=1, {COUNT})]{arguments})\n{print}"
            );
            expected += &line;
        }
        text += "end block\n";
        checked.insert(stem);
    }
    assert_eq!(checked, fills.iter().map(|fill| &fill.stem).collect());
    assert_same_lines(&compile_and_run("fills.f90", &(text + "end\n")), &expected);
}
