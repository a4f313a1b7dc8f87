//! The library's recorder, with numbers for its terms. It has no rule of its own.

use std::sync::{Mutex, PoisonError};

use isorand::DType;
use isorand::internal::{self, Counter, Fresh, KeyTerm, Loop, OrderTerm, Point, Site, Term};
use isorand::uops::{Node, Op};
use isorand_dynamic::internal::Operand;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use super::program::{Parameter, Program, bits};
use crate::catalogue::Handle;
use crate::dtype;
use crate::error::{raise, raise_in, type_error, value_error};
use crate::interpreter::Object;
use crate::parameters::{Inputs, bind};
use crate::request::Request;

/// A simulation that is being traced.
#[pyclass(frozen, module = "isorand._native")]
#[derive(Default)]
pub struct Recorder(Mutex<Recording>);

#[derive(Default)]
struct Recording {
    recorder: internal::Recorder,
    parameters: Vec<Parameter>,
    /// The draws that have terms for parameters, by the message with which they fail a run.
    draws: Vec<(String, isorand_dynamic::Handle)>,
}

/// Something of a recording that is more than a term, which Python only holds and hands back.
#[pyclass(frozen, module = "isorand._native")]
pub struct Token(Held);

enum Held {
    Generator(Fresh),
    Counter(Counter),
    Loop(Loop),
    Point(Point),
}

/// What a token holds, which must be of this kind.
macro_rules! held {
    ($token:expr, $kind:ident) => {
        match &$token.0 {
            Held::$kind(own) => own,
            _ => return Err(type_error!("expected a {}", stringify!($kind))),
        }
    };
}

/// Where a draw is made: at the next of a generator, or at a seed, a stream and a position.
#[derive(FromPyObject)]
enum At<'py> {
    Fresh(Bound<'py, Token>),
    Named([usize; 3]),
}

impl At<'_> {
    fn site<'a>(&self, recorder: &'a internal::Recorder) -> PyResult<Site<'a, '_>> {
        Ok(match *self {
            Self::Fresh(ref token) => held!(token.get(), Generator).next(recorder),
            Self::Named([seed, stream, at]) => {
                key(recorder, [seed, stream]).at(recorder.term(Node(at)))
            }
        })
    }
}

fn key(recorder: &internal::Recorder, words: [usize; 2]) -> KeyTerm<'_> {
    let [seed, stream] = words.map(|node| recorder.term(Node(node)));
    KeyTerm { seed, stream }
}

fn words(key: KeyTerm) -> [usize; 2] {
    [key.seed.node.0, key.stream.node.0]
}

fn terms<'a>(recorder: &'a internal::Recorder, nodes: &[usize]) -> Vec<Term<'a>> {
    nodes.iter().map(|&node| recorder.term(Node(node))).collect()
}

fn numbers(terms: impl IntoIterator<Item = Node>) -> Vec<usize> {
    terms.into_iter().map(|node| node.0).collect()
}

impl Recorder {
    /// Does `work`, and raises any mistake that it has made. It must call no Python, since it holds the lock.
    fn with<R>(&self, work: impl FnOnce(&mut Recording) -> PyResult<R>) -> PyResult<R> {
        let recording = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let result = work(recording);
        recording.recorder.verdict().map_err(raise).and(result)
    }

    /// The same for work on these `nodes` that gives a term.
    fn term<const N: usize>(
        &self,
        nodes: [usize; N],
        work: impl FnOnce([Term; N]) -> Term,
    ) -> PyResult<usize> {
        self.with(|own| Ok(work(nodes.map(|node| own.recorder.term(Node(node)))).node.0))
    }

    fn declare<R>(
        &self,
        parameter: Parameter,
        work: impl FnOnce(&internal::Recorder) -> R,
    ) -> PyResult<R> {
        self.with(|own| {
            own.parameters.push(parameter);
            Ok(work(&own.recorder))
        })
    }
}

#[pymethods]
impl Recorder {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn argument(&self, name: &str, dtype: &Object) -> PyResult<usize> {
        let dtype = dtype::parse(dtype)?;
        self.declare(Parameter::Scalar(dtype), |own| own.argument(name, dtype).node.0)
    }

    fn buffer(&self, name: &str, dtype: &Object) -> PyResult<usize> {
        let dtype = dtype::parse(dtype)?;
        self.declare(Parameter::Buffer(name.into()), |own| own.buffer(name, dtype, false).node.0)
    }

    fn key(&self, name: &str) -> PyResult<[usize; 2]> {
        self.declare(Parameter::Key, |own| words(KeyTerm::declare(own, name)))
    }

    fn generator(&self, name: &str) -> PyResult<Token> {
        self.declare(Parameter::Generator, |own| Token(Held::Generator(Fresh::declare(own, name))))
    }

    fn counter(&self, name: &str, is_histogram: bool) -> PyResult<Token> {
        let declare = if is_histogram { Counter::histogram } else { Counter::quantiles };
        self.declare(Parameter::Counter(name.into()), |own| {
            Token(Held::Counter(declare(own, name)))
        })
    }

    /// The constant that has the value and the dtype of one of NumPy's scalars.
    fn constant(&self, scalar: &Object) -> PyResult<usize> {
        let dtype = dtype::parse(&scalar.getattr("dtype")?)?;
        let bits = bits(scalar, dtype)?;
        self.with(|own| Ok(own.recorder.pattern(dtype, bits).node.0))
    }

    fn index(&self) -> PyResult<usize> {
        self.with(|own| Ok(own.recorder.index().node.0))
    }

    /// An op of the ALU, or one of the operations of a term, by its name.
    #[pyo3(signature = (name, *operands))]
    fn apply(&self, name: &str, operands: Vec<usize>) -> PyResult<usize> {
        self.with(|own| {
            let op = Op::ALL.into_iter().find(|op| op.name() == name);
            let result = match (name, &terms(&own.recorder, &operands)[..]) {
                (_, [first, others @ ..]) if let Some(op) = op => first.alu(op, others),
                ("le", &[a, b]) => a.le(b),
                ("min", &[a, b]) => a.min(b),
                ("remainder", &[a, b]) => a.remainder(b),
                ("load", &[buffer, index]) => buffer.load(index),
                ("entry", &[seed, stream, at, size, index]) => {
                    OrderTerm([seed, stream, at, size]).at(index)
                }
                ("abs", &[a]) => a.abs(),
                ("not", &[a]) => !a,
                _ => {
                    return Err(value_error!(
                        "there is no operation {name} of {} terms",
                        operands.len()
                    ));
                }
            };
            Ok(result.node.0)
        })
    }

    fn cast(&self, value: usize, dtype: &Object) -> PyResult<usize> {
        let dtype = dtype::parse(dtype)?;
        self.term([value], |[value]| value.cast(dtype))
    }

    fn bitcast(&self, value: usize, dtype: &Object) -> PyResult<usize> {
        let dtype = dtype::parse(dtype)?;
        self.term([value], |[value]| value.bitcast(dtype))
    }

    fn fitted(&self, value: usize, dtype: &Object, message: &str) -> PyResult<usize> {
        let dtype = dtype::parse(dtype)?;
        self.term([value], |[value]| value.fitted(dtype, message))
    }

    fn locate(&self, place: &str) -> PyResult<()> {
        self.with(|own| {
            own.recorder.locate(place);
            Ok(())
        })
    }

    fn require(&self, condition: usize, message: &str) -> PyResult<()> {
        self.with(|own| {
            own.recorder.term(Node(condition)).require(message);
            Ok(())
        })
    }

    fn store(&self, buffer: usize, index: usize, value: usize) -> PyResult<()> {
        self.with(|own| {
            let [buffer, index, value] =
                [buffer, index, value].map(|node| own.recorder.term(Node(node)));
            buffer.store(index, value);
            Ok(())
        })
    }

    /// Begins a loop, and gives it with its pass and its carried values.
    fn begin_loop(
        &self,
        count: usize,
        initial: Vec<usize>,
        is_cap: bool,
    ) -> PyResult<(Token, usize, Vec<usize>)> {
        self.with(|own| {
            let (count, initial) =
                (own.recorder.term(Node(count)), Vec::from_iter(initial.into_iter().map(Node)));
            let open =
                if is_cap { Loop::capped(count, &initial) } else { Loop::counted(count, &initial) };
            let (pass, carried) = (open.pass.0, numbers(open.carried.iter().copied()));
            Ok((Token(Held::Loop(open)), pass, carried))
        })
    }

    fn go_on_if(&self, open: &Token, condition: usize) -> PyResult<()> {
        self.with(|own| {
            held!(open, Loop).go_on_if(own.recorder.term(Node(condition)));
            Ok(())
        })
    }

    fn end_loop(&self, open: &Token, next: Vec<usize>) -> PyResult<Vec<usize>> {
        let next = Vec::from_iter(next.into_iter().map(Node));
        self.with(|own| Ok(numbers(held!(open, Loop).end(&own.recorder, &next))))
    }

    fn key_of(&self, generator: &Token) -> PyResult<[usize; 2]> {
        self.with(|own| Ok(words(held!(generator, Generator).key(&own.recorder))))
    }

    fn derive_key(&self, parent: [usize; 2], index: usize) -> PyResult<[usize; 2]> {
        self.with(|own| {
            Ok(words(key(&own.recorder, parent).derive(own.recorder.term(Node(index)))))
        })
    }

    fn derive(&self, generator: &Token, index: usize) -> PyResult<Token> {
        let generator = held!(generator, Generator);
        self.with(|own| {
            Ok(Token(Held::Generator(generator.derive(own.recorder.term(Node(index))))))
        })
    }

    /// A draw of `handle`. For each parameter it has an entry of `given`, which lists its terms, or else one of `constants`.
    fn draw(
        &self,
        at: At,
        handle: &Handle,
        dtype: &Object,
        constants: &Bound<PyTuple>,
        given: &Bound<PyList>,
    ) -> PyResult<Vec<usize>> {
        let (handle, dtype) = (handle.inner, dtype::parse(dtype)?);
        let (mut arguments, request) =
            (handle.signature.defaults(), Request::new(given.py(), None)?);
        bind(&handle.signature, constants, &mut arguments, |named, value| {
            Inputs::default().take(named, value, &request)
        })?;
        let given: Vec<Option<Vec<usize>>> = given.extract()?;
        self.with(|Recording { recorder, draws, .. }| {
            let operand = |(constant, nodes): (_, &Option<Vec<_>>)| match nodes {
                Some(nodes) => Operand::Terms(terms(recorder, nodes)),
                None => Operand::Constant(constant),
            };
            let operands = handle.signature.unbind(arguments).zip(&given).map(operand).collect();
            if given.iter().any(Option::is_some) {
                draws.push((recorder.located(&handle.refusal()), handle));
            }
            let values = handle.record(at.site(recorder)?, dtype, operands);
            let values = values.map_err(|why| raise_in(&handle.signature, why))?;
            Ok(numbers(values.iter().map(|value| value.node)))
        })
    }

    /// `count` indices into the `weights`, or without any below the `population`.
    fn choices(
        &self,
        at: At,
        count: usize,
        population: usize,
        weights: Vec<usize>,
        replaces: bool,
    ) -> PyResult<Vec<usize>> {
        self.with(|Recording { recorder, .. }| {
            let chosen = match terms(recorder, &weights) {
                none if none.is_empty() => {
                    at.site(recorder)?.choices(count, recorder.term(Node(population)), replaces)
                }
                weights => at.site(recorder)?.weighted(count, || weights, replaces),
            };
            Ok(numbers(chosen.iter().map(|value| value.node)))
        })
    }

    /// The terms of a permutation, which the operation `entry` takes before its index.
    fn permutation(&self, at: At, size: usize) -> PyResult<[usize; 4]> {
        self.with(|Recording { recorder, .. }| {
            Ok(at.site(recorder)?.permutation(recorder.term(Node(size))).0.map(|term| term.node.0))
        })
    }

    /// A Sobol point, which is plain unless there is a place for its scramble.
    fn sobol(&self, at: Option<At>, dimensions: usize) -> PyResult<Token> {
        self.with(|Recording { recorder, .. }| {
            Ok(Token(Held::Point(match at {
                None => Point::plain(recorder, dimensions),
                Some(At::Fresh(token)) => {
                    Point::fresh(recorder, held!(token.get(), Generator), dimensions)
                }
                Some(At::Named([seed, stream, at])) => {
                    Point::named(key(recorder, [seed, stream]), recorder.term(Node(at)), dimensions)
                }
            })))
        })
    }

    fn coordinate(
        &self,
        point: &Token,
        dimension: usize,
        dtype: &Object,
        is_normal: bool,
    ) -> PyResult<usize> {
        let point = held!(point, Point);
        match (dtype::parse(dtype)?, is_normal) {
            (DType::F32, false) => self.term([dimension], |[k]| point.coordinate::<f32, false>(k)),
            (DType::F32, true) => self.term([dimension], |[k]| point.coordinate::<f32, true>(k)),
            (DType::F64, false) => self.term([dimension], |[k]| point.coordinate::<f64, false>(k)),
            (DType::F64, true) => self.term([dimension], |[k]| point.coordinate::<f64, true>(k)),
            (found, _) => Err(crate::error::not_offered("dtype", found, &[DType::F32, DType::F64])),
        }
    }

    fn count(&self, counter: &Token, gate: usize, value: usize) -> PyResult<()> {
        self.with(|Recording { recorder, .. }| {
            held!(counter, Counter).add_if(recorder.term(Node(gate)), recorder.term(Node(value)));
            Ok(())
        })
    }

    /// The program, whose items give each of `reduced` to a reduction, and any `covaried` to a covariance.
    fn finish(&self, reduced: Vec<usize>, covaried: Vec<usize>) -> PyResult<Program> {
        self.with(|Recording { recorder, parameters, draws }| {
            terms(recorder, &reduced).into_iter().for_each(Term::reduce);
            if !covaried.is_empty() {
                internal::AnyCovariance::new(covaried.len()).map_err(raise)?;
                recorder.covary(&terms(recorder, &covaried));
            }
            let program = recorder.finish().map_err(raise)?;
            Ok(Program::new(program, std::mem::take(parameters), std::mem::take(draws)))
        })
    }
}
