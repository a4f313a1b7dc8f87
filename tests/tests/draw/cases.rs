//! The calls that `c/tests/draw/cases.h` makes, and what the library gives for them.

use std::sync::LazyLock;

use isorand::generators::{philox, threefry};
use isorand::native::Plane;
use isorand::{DType, Device, Element, Key, bf16, f16};
use isorand_dynamic::{Argument, Family, Generator, Kind};
use isorand_tests::{planes, planted_in, regimes, seeded};
use rand::RngExt;

pub static CASES: LazyLock<Cases> = LazyLock::new(Cases::new);

const LISTED: &str = include_str!("../../../c/include/isorand/draw/distributions.h");

/// Each parameter is also tried with these, most of which are refused.
const ODD: [f64; 9] =
    [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -1.0, 0.0, 1e38, 1e300, 257.0, -3e9];

const NO_PARAMETERS: (&[&str], &[&[f64]]) = (&[], &[&[]]);

/// The words of a case, and of its results.
type Words = [u64; 8];

#[derive(Default)]
pub struct Cases {
    /// The name and the definition of each function, by its number.
    functions: Vec<(String, String)>,
    pub inputs: Vec<Words>,
    expected: Vec<Words>,
}

impl Cases {
    fn new() -> Self {
        let mut cases = Self::default();
        cases.categorical();
        cases.others();
        let is_scalar =
            |family: &&Family| family.name == "bits" || !regimes(family.name).is_empty();
        for family in Family::all().iter().filter(is_scalar) {
            let constructors =
                if family.name == "bits" { vec![NO_PARAMETERS] } else { regimes(family.name) };
            for (k, (names, regimes)) in constructors.into_iter().enumerate() {
                let stem = if k == 0 {
                    family.name.into()
                } else {
                    format!("{}_by_{}", family.name, names[0])
                };
                for &dtype in family.dtypes {
                    cases.distribution(
                        &format!("{stem}_{dtype}"),
                        &Form { family, dtype, names },
                        regimes,
                    );
                }
            }
        }
        let declared = LISTED.lines().filter(|line| line.starts_with("ISORAND_INLINE")).count();
        assert_eq!(cases.functions.iter().filter(|own| own.1.contains("SINGLE")).count(), declared);
        cases
    }

    /// A new folder with `functions.h`, and with the inputs in `cases`.
    pub fn folder(&self) -> tempfile::TempDir {
        let definitions: String = self.functions.iter().map(|own| own.1.clone() + "\n").collect();
        let numbered = self.functions.iter().enumerate().skip(1);
        let calls: String =
            numbered.map(|(k, own)| format!("case {k}: run_{}(c, out); break;\n", own.0)).collect();
        let dispatch = "ISORAND_FUNCTION void dispatch(draw_case c, ISORAND_GLOBAL uint64_t *out)";
        let text = format!("{definitions}{dispatch} {{ switch (c.function) {{\n{calls}}} }}\n");
        let folder = crate::folder_with("functions.h", &text);
        let bytes =
            Vec::from_iter(self.inputs.as_flattened().iter().flat_map(|word| word.to_le_bytes()));
        std::fs::write(folder.path().join("cases"), bytes).unwrap();
        folder
    }

    pub fn check_bytes(&self, results: &[u8]) {
        self.check(&Vec::from_iter(results.as_chunks().0.iter().copied().map(u64::from_le_bytes)));
    }

    pub fn check(&self, results: &[u64]) {
        assert_eq!(results.len(), self.expected.as_flattened().len());
        let all = self.inputs.iter().zip(&self.expected).zip(results.as_chunks::<8>().0);
        let wrong = Vec::from_iter(all.filter(|((_, expected), found)| expected != found));
        if let Some(((input, expected), found)) = wrong.first() {
            let (name, count) = (&self.functions[input[0] as usize].0, wrong.len());
            panic!(
                "{count} cases differ. {name} of {input:x?} gave\n{found:x?}, and not\n{expected:x?}"
            );
        }
    }

    /// Adds a case of the last function.
    fn push(&mut self, (key, position): (Key, u64), [a, b, c, d]: [u64; 4], expected: &[u64]) {
        self.inputs.push([
            self.functions.len() as u64 - 1,
            key.seed,
            key.stream,
            position,
            a,
            b,
            c,
            d,
        ]);
        self.expected.push(std::array::from_fn(|k| expected.get(k).copied().unwrap_or(0)));
    }

    fn categorical(&mut self) {
        self.functions.push(("weights".into(), String::new()));
        for (count, step) in [(0, 1), (1, 1), (2, 3), (7, 0), (64, 1), (65, 2), (100, 5)] {
            for [scale, first] in
                [[1.0, 0.0], [1e-320, 1e-318], [1e300, 1.0], [0.1, -1.0], [0.1, f64::NAN]]
            {
                let weights =
                    (0..count).map(|i| if i == 0 { first } else { (i * step % 7) as f64 * scale });
                let arguments = [("weights", Argument::List(weights.collect()))];
                for place in scattered(count + step) {
                    let value = filled("categorical", DType::U32, &arguments, place);
                    let words = [count, step, scale.to_bits(), first.to_bits()];
                    self.push(place, words, &[value.is_some().into(), value.unwrap_or(0)]);
                }
            }
        }
    }

    fn others(&mut self) {
        self.functions.push(("self_test".into(), String::new()));
        self.push((Key::new(0), 0), [0; 4], &[1]);
        self.functions.push(("derive".into(), String::new()));
        for (key, index) in scattered(0) {
            self.push((key, index), [0; 4], &[key.derive(index).seed, key.derive(index).stream]);
        }
        self.functions.push(("permutation".into(), String::new()));
        for size in [1, 2, 3, 255, 257, 1 << 32, (1 << 32) + 1, i64::MAX as u64] {
            for (key, position) in scattered(size) {
                let (place, arguments) = (
                    (key, key.seed % size),
                    [("size", size.into()), ("position", position.into())],
                );
                let entry = filled("permutation", DType::U64, &arguments, place).unwrap();
                self.push(place, [size, position, 0, 0], &[entry]);
            }
        }
        self.block("philox", philox::<u32, 2, 1>, 10);
        self.block("philox", philox::<u32, 4, 2>, 10);
        self.block("philox", philox::<u64, 2, 1>, 10);
        self.block("philox", philox::<u64, 4, 2>, 10);
        self.block("threefry", threefry::<u32, 2>, 20);
        self.block("threefry", threefry::<u32, 4>, 20);
        self.block("threefry", threefry::<u64, 2>, 20);
        self.block("threefry", threefry::<u64, 4>, 20);
    }

    fn block<W: Element, const N: usize, const K: usize>(
        &mut self,
        name: &str,
        block: fn([W; N], [W; K], u32) -> [W; N],
        rounds: u32,
    ) {
        let name = format!("{name}{N}x{}", 8 * size_of::<W>());
        self.functions.push((name.clone(), format!("BLOCK({name}, {}, {N}, {K})", W::DTYPE)));
        for (key, position) in scattered(0) {
            let (counter, words): ([u64; 4], _) =
                (seeded(position).random(), [key.seed, key.stream, position, !position]);
            let (first, second) = (|k| W::from_pattern(counter[k]), |k| W::from_pattern(words[k]));
            let found = block(std::array::from_fn(first), std::array::from_fn(second), rounds);
            self.push((key, position), counter, &found.map(W::to_pattern));
        }
    }

    fn distribution(&mut self, name: &str, form: &Form, regimes: &[&[f64]]) {
        let line = LISTED.lines().find(|line| line.contains(&format!(" isorand_{name}(")));
        let line = line.unwrap_or_else(|| panic!("draw.h lacks {name}"));
        let per_group = line.split_once("and x").map_or(1, |(_, rest)| rest[..1].parse().unwrap());
        let value = line.split(' ').nth(1).unwrap();
        let plain = regimes[0];

        let passed: String =
            (0..plain.len()).map(|k| format!(", {}({k})", form.reader(k))).collect();
        let mut body = format!("SINGLE({name}, {value}, ({passed}))");
        if per_group > 1 {
            body += &format!(" GROUP({name}, {value}, {per_group}, ({passed}))");
        }
        let has_literal =
            matches!(form.dtype, DType::F32 | DType::F64) && plain.iter().all(|x| x.is_finite());
        if has_literal {
            body += &format!(
                " LITERAL({name}, {value}, ({}))",
                String::from_iter(plain.iter().map(|x| format!(", {x:?}")))
            );
        }
        self.functions.push((name.into(), format!("DEFINE({name}) {{ {body} }}")));

        let odd = (0..plain.len())
            .flat_map(|k| ODD.map(|x| [&plain[..k], &[x], &plain[k + 1..]].concat()));
        for (number, values) in regimes.iter().map(|own| own.to_vec()).chain(odd).enumerate() {
            let Some(patterns) = form.patterns(&values) else { continue };
            let mut places = scattered(number as u64);
            match form.value(&values, places[0]) {
                Some(_) => places.extend(form.planted(&values, per_group)),
                None => places.truncate(1),
            }
            for place in places {
                let found = form.value(&values, place);
                let [good, one, prepared] =
                    [found.is_some().into(), found.unwrap_or(form.refusal()), found.unwrap_or(0)];
                let [group, prepared_group] = if per_group > 1 { [one, prepared] } else { [0, 0] };
                let sum = form.value(plain, place).filter(|_| has_literal).map_or(0, |bits| {
                    match form.dtype {
                        DType::F32 => (f32::from_pattern(bits) - 0.75).to_pattern(),
                        _ => (f64::from_pattern(bits) - 0.75).to_pattern(),
                    }
                });
                self.push(place, patterns, &[good, one, prepared, group, prepared_group, sum]);
            }
        }
    }
}

/// A constructor in one dtype.
struct Form {
    family: &'static Family,
    dtype: DType,
    names: &'static [&'static str],
}

impl Form {
    /// The macro that reads argument `k`.
    fn reader(&self, k: usize) -> &'static str {
        match (self.family.parameter(self.names[k]).unwrap().kind, self.dtype) {
            (Kind::Integer, _) => "INTEGER",
            (_, DType::F32 | DType::F16 | DType::Bf16) => "REAL32",
            _ => "REAL64",
        }
    }

    /// The arguments' bits, unless C's type cannot hold one.
    fn patterns(&self, values: &[f64]) -> Option<[u64; 4]> {
        let is_unsigned = self.family.name == "integers" && self.dtype == DType::U64;
        let least = if is_unsigned { 0.0 } else { i64::MIN as f64 };
        let mut patterns = [0; 4];
        for (k, &x) in values.iter().enumerate() {
            patterns[k] = match self.reader(k) {
                "REAL32" => (x as f32).to_pattern(),
                "REAL64" => x.to_pattern(),
                _ => (least..least + 2f64.powi(64)).contains(&x).then_some(x as i128 as u64)?,
            };
        }
        Some(patterns)
    }

    fn value(&self, values: &[f64], place: (Key, u64)) -> Option<u64> {
        let rounded = |k: usize| {
            if self.reader(k) == "REAL32" { f64::from(values[k] as f32) } else { values[k] }
        };
        let arguments =
            Vec::from_iter((0..values.len()).map(|k| (self.names[k], rounded(k).into())));
        filled(self.family.name, self.dtype, &arguments, place)
    }

    fn refusal(&self) -> u64 {
        match self.dtype {
            DType::F16 => f16::NAN.to_pattern(),
            DType::Bf16 => bf16::NAN.to_pattern(),
            DType::F32 => f32::NAN.to_pattern(),
            DType::F64 => f64::NAN.to_pattern(),
            _ => 0,
        }
    }

    /// Places at which one of its planes has extreme words, or words that tie with a chance or with a bound of an integer.
    fn planted(&self, values: &[f64], per_group: u64) -> Vec<(Key, u64)> {
        static NAMES: LazyLock<Vec<String>> = LazyLock::new(planes::names);
        let stem = self.family.name.replace('_', "-") + "/";
        // The dtypes of a count share the planes of the first.
        let has_own = NAMES.contains(&format!("{stem}{}", self.dtype));
        let dtype = if has_own { self.dtype } else { self.family.dtypes[0] };
        let names = NAMES
            .iter()
            .filter(|name| name.starts_with(&stem) && name.ends_with(&format!("/{dtype}")));
        let share = match values {
            [low, high] => 1.0 / (high - low),
            _ => values.first().copied().unwrap_or(0.5),
        };
        let (tie, all) = ((share * 2f64.powi(32)) as u32, u32::MAX);
        let groups = [
            [0; 4],
            [all; 4],
            [0, all, all, 0],
            [all, 0, 0, all],
            [1 << 31; 4],
            [tie; 4],
            [0, 0, all, all],
            [all, all, 0, 0],
        ];
        let places = names
            .flat_map(|name| groups.map(|group| planted_in(Plane::named(name), per_group, group)));
        let places =
            Vec::from_iter(places.zip(0..).map(|((key, first), k)| (key, first + k % per_group)));
        assert!(!places.is_empty(), "{stem}{dtype} has no plane");
        places
    }
}

/// Some keys, each with a position. The positions have every size.
fn scattered(seed: u64) -> Vec<(Key, u64)> {
    let mut rng = seeded(seed);
    (1..9)
        .map(|k| {
            (Key { seed: rng.random(), stream: rng.random() }, rng.random::<u64>() >> (k * k - 1))
        })
        .collect()
}

/// The bits that the library's fill has there, unless it refuses the arguments.
fn filled(
    family: &str,
    dtype: DType,
    arguments: &[(&str, Argument)],
    (key, position): (Key, u64),
) -> Option<u64> {
    let stream =
        Family::named(family).unwrap().stream(Generator::Philox4x32, key, dtype, arguments).ok()?;
    let mut word = [0u64];
    // SAFETY: any bytes are a valid word.
    let bytes = unsafe { word.align_to_mut().1 };
    stream.fill(&Device::cpu().unwrap(), position, &mut bytes[..dtype.size()]).unwrap();
    Some(word[0])
}
