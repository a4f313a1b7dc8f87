//! The rules that define a simulation's values, with no types.
//!
//! [`fused`](crate::fused) wraps these in typed expressions, and Python's tracer calls them as they are. So the same
//! function records the same program in either language.

mod bindings;
mod choices;
mod counters;
mod draws;
mod keys;
mod loops;
mod sobol;
mod term;
mod vectors;

use std::cell::RefCell;

pub use bindings::Bindings;
pub use choices::Order;
pub use counters::Counter;
pub use keys::{Fresh, KeyTerm, Site};
pub use loops::Loop;
pub use sobol::Point;
pub use term::Term;
pub use vectors::OfVectors;

use crate::uops::{Builder, Function, Kind, Node, Program, UOp};
use crate::{DType, Element, Error, Result};

/// A simulation that is being recorded. A mistake is kept until it is [asked for](Self::verdict).
#[derive(Debug, Default)]
pub struct Recorder {
    pub(crate) builder: Builder,
    place: RefCell<String>,
}

impl Recorder {
    /// The value that `node` has.
    #[inline]
    pub fn term(&self, node: Node) -> Term<'_> {
        Term { recorder: self, node }
    }

    /// The item's index.
    #[inline]
    pub fn index(&self) -> Term<'_> {
        self.term(self.builder.item())
    }

    /// A constant.
    pub fn constant<T: Element>(&self, value: T) -> Term<'_> {
        self.pattern(T::DTYPE, value.to_pattern())
    }

    /// The constant that has these `bits`.
    #[inline]
    pub fn pattern(&self, dtype: DType, bits: u64) -> Term<'_> {
        self.push(Kind::Const(bits & dtype.mask()), dtype, Vec::new())
    }

    /// Declares a scalar parameter.
    #[inline]
    pub fn argument(&self, name: &str, dtype: DType) -> Term<'_> {
        self.term(self.builder.argument(name, dtype))
    }

    /// Declares a buffer. One that is not `writable` becomes so if it is stored to.
    #[inline]
    pub fn buffer(&self, name: &str, dtype: DType, writable: bool) -> Term<'_> {
        self.push(Kind::Global { name: name.into(), writable }, dtype, Vec::new())
    }

    /// Ends the message of each later requirement with `place`, which says where the user's source has it.
    #[inline]
    pub fn locate(&self, place: &str) {
        place.clone_into(&mut self.place.borrow_mut());
    }

    /// `message`, as a requirement here has it.
    #[inline]
    pub fn located(&self, message: &str) -> String {
        format!("{message}{}", self.place.borrow())
    }

    /// Gives `values` to the reduction of a covariance, each as the nearest `f64`.
    #[inline]
    pub fn covary(&self, values: &[Term]) {
        let wide = |value: &Term| match value.dtype() {
            DType::F64 => value.node,
            _ => value.cast(DType::F64).node,
        };
        self.push(Kind::Covary, None, values.iter().map(wide).collect());
    }

    /// Whether `outcome` is good. If it is not, the simulation is refused with it.
    pub fn check(&self, outcome: Result<(), impl Into<Error>>) -> bool {
        outcome.map_err(|mistake| self.builder.refuse(mistake)).is_ok()
    }

    /// Takes out the first mistake so far.
    ///
    /// # Errors
    ///
    /// If there is one.
    #[inline]
    pub fn verdict(&self) -> Result<()> {
        self.builder.verdict()
    }

    /// The program, which leaves this empty. Its parameters may have been declared anywhere.
    ///
    /// # Errors
    ///
    /// If there was a mistake, or the verifier refuses it.
    #[inline]
    pub fn finish(&self) -> Result<Program> {
        self.builder.hoist_buffers();
        self.builder.take()
    }

    #[inline]
    fn push(&self, kind: Kind, dtype: impl Into<Option<DType>>, sources: Vec<Node>) -> Term<'_> {
        self.term(self.builder.push(UOp::new(kind, dtype, sources)))
    }

    /// All the results of a function.
    #[inline]
    pub(crate) fn call<'a>(&'a self, function: &Function, operands: &[Term]) -> Vec<Term<'a>> {
        let (results, nodes) = (function.results(), operands.iter().map(|term| term.node));
        let call = self.push(Kind::Call(function.clone()), results[0], nodes.collect());
        let nth = |(&dtype, n)| self.push(Kind::Nth(n), dtype, vec![call.node]);
        [call].into_iter().chain(results[1..].iter().zip(1..).map(nth)).collect()
    }
}
