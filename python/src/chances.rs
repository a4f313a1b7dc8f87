//! NumPy's `pvals` as the weights of a multinomial. `docs/streams.md` has the rule.

use isorand::DType;
use isorand::internal::collect;
use isorand::math::with_ieee_defaults;
use isorand_dynamic::{Array, Numbers};
use numpy::{IntoPyArray, PyArray1, PyArrayMethods};
use pyo3::prelude::*;

use crate::borrow::{Lent, lend};
use crate::error::{ensure, raise};
use crate::interpreter::{Object, is_long, run};

/// Chances whose sum is this close to 1 go on as they are, and so give Rust's values.
pub const CLOSE: f64 = 1e-6;

/// The chances, where the last of each list is what the others leave.
#[pyfunction]
pub fn completed<'py>(pvals: &Object<'py>) -> PyResult<Object<'py>> {
    // The usual list needs no change, and so no copy.
    if let Ok(array) = pvals.cast_exact::<PyArray1<f64>>()
        && let Ok(list) = array.try_readonly()
        && let Ok(list @ &[.., own]) = list.as_slice()
        && with_ieee_defaults(|| last(list, slack(DType::F64, list.len())))
            .is_some_and(|last| last.to_bits() == own.to_bits())
    {
        return Ok(pvals.clone());
    }
    let (py, array) = match lend("pvals", pvals, false)? {
        Lent::Borrowed(memory) => (pvals.py(), memory.array),
        Lent::Integers(array) => return completed(&array.call_method1("astype", ("float64",))?),
    };
    let Array { shape, numbers } = run(py, is_long(&array), || array.to_array()).map_err(raise)?;
    let mut all = match numbers {
        Numbers::Floats(all) => all,
        Numbers::Integers(all) => collect(all.into_iter().map(|n| n as f64)).map_err(raise)?,
    };
    let (rows, len) = match shape[..] {
        [] | [.., 0] => (0, 1),
        [.., len] => (all.len() / len as usize, len as usize),
    };
    let is_column =
        shape.len() == 2 && rows > 1 && len == 1 && all.iter().any(|&x| x < 1.0 - CLOSE);
    ensure!(
        !is_column,
        "pvals has the shape ({rows}, 1), which is a column, and a list lies along the last axis"
    );
    let is_good = with_ieee_defaults(|| {
        let slack = slack(array.dtype(), len);
        all.chunks_exact_mut(len)
            .take(rows)
            .all(|list| last(list, slack).map(|x| list[len - 1] = x).is_some())
    });
    ensure!(is_good, "pvals must be chances, and all but the last must add up to at most 1");
    let flat = all.into_pyarray(py).into_any();
    if shape.len() == 1 { Ok(flat) } else { flat.call_method1("reshape", (shape,)) }
}

/// How far from 1 the sum of `len` chances may be. Each has been rounded to its dtype, and divided by a sum in at least `f32`.
fn slack(dtype: DType, len: usize) -> f64 {
    let epsilon = match dtype {
        DType::Bf16 => 1.0 / 128.0,
        DType::F16 => 1.0 / 1024.0,
        DType::F32 => f32::EPSILON.into(),
        _ => f64::EPSILON,
    };
    CLOSE.max(epsilon + (len as f64 * epsilon.min(f32::EPSILON.into())).min(1.0 / 128.0))
}

/// What the last of `list` becomes, if they are chances.
fn last(list: &[f64], slack: f64) -> Option<f64> {
    let (&last, others) = list.split_last()?;
    let sum: f64 = others.iter().sum();
    let rest = 1.0 - sum;
    let stays = (sum + last - 1.0).abs() <= if rest < -CLOSE { slack } else { CLOSE };
    (rest >= -slack && (0.0..=1.0 + slack).contains(&last)).then_some(if stays {
        last
    } else {
        rest.max(0.0)
    })
}
