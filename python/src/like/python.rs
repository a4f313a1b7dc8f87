//! Python's `random`. A call gives one value, so these are methods of their own, with no Python between.

#![allow(unsafe_code)]

use isorand::Checkpoint;
use isorand::internal::{Order, collect};
use isorand::like::python::Random;
use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyInt};
use pyo3::{IntoPyObjectExt, intern};

use crate::convert::{extract, word};
use crate::error::{ensure, raise, type_error, value_error};
use crate::interpreter::Object;
use crate::shuffle::Deck;

type Indices<'py> = Bound<'py, PyArray1<i64>>;

/// The base of `isorand.like.python.Random`.
///
/// A method borrows the generator only around its draws. Any other step may run Python code, which may draw too.
#[pyclass(subclass, module = "isorand._native")]
pub struct Mersenne(Random);

#[pymethods]
impl Mersenne {
    #[new]
    #[pyo3(signature = (*_args, **_kwargs))]
    fn new(_args: &Object, _kwargs: Option<&Object>) -> Self {
        Self(Random::new(0))
    }

    /// A uniform in [0, 1).
    ///
    /// Examples
    /// --------
    /// >>> like.python.Random(2137).random()
    /// 0.571786152497536
    fn random(&mut self) -> f64 {
        self.0.random()
    }

    /// A uniform between two bounds.
    ///
    /// Parameters
    /// ----------
    /// a, b : float
    ///     The bounds.
    ///
    /// Examples
    /// --------
    /// >>> like.python.Random(2137).uniform(2, 5)
    /// 3.715358457492608
    fn uniform(this: &Bound<Self>, a: f64, b: f64) -> f64 {
        this.borrow_mut().0.uniform(a, b)
    }

    /// A normal.
    ///
    /// Parameters
    /// ----------
    /// mu, sigma : float
    ///     The mean and the standard deviation.
    ///
    /// Examples
    /// --------
    /// >>> round(like.python.Random(2137).gauss(10, 2), 12)
    /// 5.99052446538
    #[pyo3(signature = (mu = 0.0, sigma = 1.0))]
    fn gauss(this: &Bound<Self>, mu: f64, sigma: f64) -> f64 {
        this.borrow_mut().0.gauss(mu, sigma)
    }

    /// An integer of random bits.
    ///
    /// Parameters
    /// ----------
    /// k : int
    ///     The number of bits.
    ///
    /// Examples
    /// --------
    /// >>> like.python.Random(2137).getrandbits(100)
    /// 1102565376847908802000559576023
    fn getrandbits<'py>(this: &Bound<Self>, k: &Object<'py>) -> PyResult<Object<'py>> {
        Self::bits(this, k.py(), word("k", k)?)
    }

    /// A member of a range.
    ///
    /// Parameters
    /// ----------
    /// start, stop, step : int
    ///     As `range` takes them, of any size.
    ///
    /// Examples
    /// --------
    /// >>> like.python.Random(2137).randrange(0, 100, 7)
    /// 63
    #[pyo3(signature = (start, stop = None, step = None))]
    fn randrange<'py>(
        this: &Bound<Self>,
        start: &Object<'py>,
        stop: Option<&Object<'py>>,
        step: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        if let (None, Some(step)) = (stop, step)
            && step.ne(1)?
        {
            return Err(type_error!("a step needs a stop"));
        }
        let (py, (start, stop)) =
            (start.py(), stop.map_or((None, start), |stop| (Some(start), stop)));
        let small = |n: Option<&Object>, usual| n.map_or(Some(usual), small);
        if let (Some(start), Some(stop), Some(step)) =
            (small(start, 0), small(Some(stop), 0), small(step, 1))
        {
            let member = this.borrow_mut().0.randrange(start, stop, step);
            return (member.map_err(raise)? as i64).into_bound_py_any(py);
        }
        let integer = |n: Option<&Object<'py>>, usual: i64| match n {
            Some(n) if n.is_exact_instance_of::<PyInt>() => Ok(n.clone()),
            Some(n) => py.import("operator")?.call_method1("index", (n,)),
            None => usual.into_bound_py_any(py),
        };
        let (start, stop, step) = (integer(start, 0)?, integer(Some(stop), 0)?, integer(step, 1)?);
        ensure!(step.is_truthy()?, "step must be other than 0, got 0");
        let len = start.sub(&stop)?.floor_div(&step)?.neg()?;
        ensure!(len.gt(0)?, "stop must be beyond start, got {stop}");
        let k = len.call_method0(intern!(py, "bit_length"))?.extract()?;
        loop {
            let index = Self::bits(this, py, k)?;
            if index.lt(&len)? {
                return index.mul(step)?.add(start);
            }
        }
    }

    /// An integer from a to b, both included.
    ///
    /// Parameters
    /// ----------
    /// a, b : int
    ///     The least value and the greatest.
    ///
    /// Examples
    /// --------
    /// >>> like.python.Random(2137).randint(1, 6)
    /// 5
    fn randint<'py>(this: &Bound<Self>, a: &Object<'py>, b: &Object<'py>) -> PyResult<Object<'py>> {
        match (small(a), small(b)) {
            (Some(low), Some(high)) => {
                let member = this.borrow_mut().0.randint(low, high);
                (member.map_err(raise)? as i64).into_bound_py_any(a.py())
            }
            _ => Self::randrange(this, a, Some(&b.add(1)?), None),
        }
    }

    /// A member of a sequence.
    ///
    /// Parameters
    /// ----------
    /// seq : sequence
    ///     What to choose from.
    ///
    /// Examples
    /// --------
    /// >>> like.python.Random(2137).choice("abcdef")
    /// 'e'
    fn choice<'py>(this: &Bound<Self>, seq: &Object<'py>) -> PyResult<Object<'py>> {
        let len = seq.len()?;
        let index = this.borrow_mut().0.randrange(0, len as i128, 1);
        seq.get_item(index.map_err(|_| PyIndexError::new_err("seq is empty"))? as usize)
    }

    fn _order<'py>(this: &Bound<'py, Self>, len: i64) -> PyResult<Indices<'py>> {
        let mut order = collect(0..len).map_err(raise)?;
        this.borrow_mut().0.shuffle(&mut order);
        Ok(order.into_pyarray(this.py()))
    }

    fn _shuffle(this: &Bound<Self>, x: &Object) -> PyResult<bool> {
        let Some(deck) = Deck::new(x, 0) else { return Ok(false) };
        let mut order = collect((0..deck.len()).map(|n| n as u64)).map_err(raise)?;
        this.borrow_mut().0.shuffle(&mut order);
        // SAFETY: it is a permutation of that length.
        unsafe { deck.reorder(Order::Listed(&order)) }.map(|()| true)
    }

    fn _sample<'py>(this: &Bound<'py, Self>, len: u64, k: &Object) -> PyResult<Indices<'py>> {
        let k = word("k", k)?.try_into().unwrap_or(usize::MAX);
        let sample = this.borrow_mut().0.sample(len, k);
        Ok(sample.map_err(raise)?.into_pyarray(this.py()))
    }

    fn _seed(&mut self, digits: Vec<u32>) {
        self.0 = Random::from_words(&digits);
    }

    fn _set(this: &Bound<Self>, state: &Object, gauss_next: &Object) -> PyResult<()> {
        let new = Random::from_state(extract("state", state)?, extract("gauss_next", gauss_next)?);
        new.map(|random| this.borrow_mut().0 = random).map_err(raise)
    }

    fn _save(&self) -> Vec<u8> {
        self.0.save().into()
    }

    fn _restore(&mut self, saved: &[u8]) -> PyResult<()> {
        Random::restore(saved).map(|random| self.0 = random).map_err(|why| value_error!("{why}"))
    }
}

impl Mersenne {
    /// `getrandbits(k)`.
    #[inline]
    fn bits<'py>(this: &Bound<Self>, py: Python<'py>, k: u64) -> PyResult<Object<'py>> {
        let digit = |from: u64| {
            this.borrow_mut().0.getrandbits((k - from).min(64) as u32).unwrap_or_default() as u64
        };
        if k <= 64 {
            return digit(0).into_bound_py_any(py);
        }
        let len = (8 * k.div_ceil(64)).try_into().unwrap_or(usize::MAX >> 1);
        let bytes = PyBytes::new_with(py, len, |bytes| {
            let digits = bytes.as_chunks_mut().0.iter_mut().zip(0..);
            digits.for_each(|(to, i)| *to = digit(64 * i).to_le_bytes());
            Ok(())
        })?;
        static FROM_BYTES: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let find = || py.get_type::<PyInt>().getattr("from_bytes").map(Bound::unbind);
        FROM_BYTES.get_or_try_init(py, find)?.bind(py).call1((bytes, intern!(py, "little")))
    }
}

/// `n`, if it is an integer of 64 bits.
fn small(n: &Object) -> Option<i128> {
    n.extract::<i64>().ok().map(i128::from)
}
