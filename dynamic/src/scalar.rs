//! A distribution of single values in one dtype, whose arguments are numbers or arrays.

#![allow(unsafe_code)]

use std::sync::Arc;

use isorand::array::Part;
use isorand::internal::{Packed, RawView, Sampler, blame, broadcast};
use isorand::lanes::Precision;
use isorand::{DType, Number, ParameterError};
use isorand_core::internal::AnyKey;
use isorand_core::internal::degenerate::{Argument as Wide, Degenerate};

use crate::arguments::{Argument, Array};
use crate::column::{Column, Convert, double, number, pattern, whole};
use crate::error::{Error, Result};
use crate::parameter::Parameter;
use crate::pieces::count;
use crate::signature::{Arguments, Given, MAX_ARGUMENTS};
use crate::stream::{AnyStream, Arrays, Writable};

/// One constructor of the catalogue in one dtype.
pub struct Scalar {
    pub sampler: Sampler,
    pub quirk: Quirk,
}

/// How the run-time layer's arguments differ from those of the sampler.
pub enum Quirk {
    None,
    /// `high` is excluded and may not fit the dtype, so the main sampler is given `high - 1`. This sampler takes `high`
    /// itself, so that an array which has the dtype needs no copy.
    Excluded(Sampler),
    /// Degenerate ones are allowed, unless rounding made them so. This has the strict sampler, which finds any, and [`allow`].
    Degenerate(Sampler, fn([Number; 2]) -> Result<()>),
}

impl Scalar {
    /// Its stream. Arguments for each element are left for [`AnyStream::check`] or a fill to refuse.
    #[inline]
    pub fn stream(&'static self, key: AnyKey, arguments: &Arguments) -> Result<AnyStream> {
        let is_array = |value: &_| matches!(value, Argument::Array(_) | Argument::Foreign(_));
        if arguments.values.iter().flatten().any(is_array) {
            return self.each(key, arguments);
        }
        let mut numbers = [Number::Integer(0); _];
        for (k, own) in numbers.iter_mut().enumerate().take(arguments.parameters.len()) {
            *own = number(arguments, k)?.1;
        }
        self.with_stream(key, (arguments.parameters, &numbers), |own| Ok(AnyStream::packed(*own)))
    }

    /// Lends `work` the stream whose `parameters` are these `numbers`. A stream is large, so this spares moving it.
    #[inline(always)]
    pub fn with_stream<R>(
        &self,
        key: AnyKey,
        (parameters, numbers): (&[Parameter], &[Number; MAX_ARGUMENTS]),
        work: impl FnOnce(&Packed) -> Result<R>,
    ) -> Result<R> {
        match &self.sampler.stream(key, self.patterns(parameters, numbers)?) {
            Ok(stream) => work(stream),
            &Err(error) => Err(self.restate(error.into())),
        }
    }

    /// The bits that the sampler takes for these `numbers`.
    #[inline(always)]
    pub fn patterns(
        &self,
        parameters: &[Parameter],
        numbers: &[Number; MAX_ARGUMENTS],
    ) -> Result<[u64; MAX_ARGUMENTS]> {
        let mut patterns = [0; _];
        for k in 0..self.sampler.dtypes().len() {
            patterns[k] = self.pattern(k, parameters[k].name, numbers[k])?;
        }
        if let Quirk::Degenerate(_, allow) = self.quirk {
            allow([numbers[0], numbers[1]])?;
        }
        Ok(patterns)
    }

    /// The same for parameter `k` alone, which has this `name`.
    #[inline(always)]
    pub fn pattern(&self, k: usize, name: &'static str, number: Number) -> Result<u64> {
        let dtype = self.sampler.dtypes()[k];
        if self.takes_last(k) { last_below(number, dtype) } else { pattern(name, number, dtype) }
    }

    /// Whether the sampler takes one less than the argument of parameter `k`.
    #[inline(always)]
    pub fn takes_last(&self, k: usize) -> bool {
        matches!((&self.quirk, k), (Quirk::Excluded(_), 1))
    }

    #[inline(never)]
    fn each(&'static self, key: AnyKey, arguments: &Arguments) -> Result<AnyStream> {
        let dtype = self.sampler.dtypes()[0];
        let is_own = |high: Given| matches!(high.1, Argument::Foreign(all) if all.dtype() == dtype);
        let (sampler, takes_last) = match &self.quirk {
            Quirk::Excluded(exclusive) if is_own(arguments.get(1)?) => (exclusive, false),
            quirk => (&self.sampler, matches!(quirk, Quirk::Excluded(_))),
        };
        let last: Convert = &|high| last_below(high, dtype);
        let convert = |k| (takes_last && k == 1).then_some(last);
        let column = |(k, &dtype)| Column::new(arguments.get(k)?, dtype, convert(k));
        let columns = Result::<Vec<_>>::from_iter(sampler.dtypes().iter().enumerate().map(column))?;
        if let Quirk::Degenerate(strict, allow) = &self.quirk {
            let given = [arguments.get(0)?, arguments.get(1)?];
            // The constructor that takes no degenerate element is the quick way to learn that there is none.
            let may_round = given.iter().any(|own| may_round(own.1, dtype));
            if may_round && strict.check(views(&columns)?).is_err() {
                for_each_pair(given, *allow)?;
            }
        }
        let shapes = columns.iter().map(Column::shape);
        let shape = broadcast(sampler.names().iter().copied().zip(shapes))?;
        let converts = columns.iter().any(|column| matches!(column, Column::Converted(_)));
        let columns = Arc::new(columns);
        let checked = columns.clone();
        let restate = move |why| if takes_last { self.restate(why) } else { why };
        let check = move || sampler.check(views(&checked)?).map_err(|why| restate(why.into()));
        let write = Box::new(move |start, part: &Part, out: RawView, _: Writable| {
            // SAFETY: the view may be written, and has the sampler's dtype.
            Ok(unsafe { sampler.write((key, views(&columns)?), start, part, out) }?)
        });
        let arrays = Arrays { shape, vector_len: None, converts, check: Box::new(check), write };
        Ok(AnyStream::of_arrays(sampler.dtype(), arrays))
    }

    /// Puts a refusal of the sampler's arguments in terms of those that were given.
    pub fn restate(&self, mut error: Error) -> Error {
        if let (Quirk::Excluded(_), Some(refusal)) = (&self.quirk, error.refusal_mut())
            && let Number::Integer(last) = refusal.found
        {
            (refusal.expected, refusal.found) = ("above low", (last + 1).into());
        }
        error
    }
}

fn views(columns: &[Column]) -> Result<Vec<RawView<'_>>> {
    columns.iter().map(Column::raw).collect()
}

/// The bits of the last value of `dtype` that is below `high`.
fn last_below(high: Number, dtype: DType) -> Result<u64> {
    let high = whole("high", high)?;
    let expected = if high > 0 { "within the dtype's range" } else { "above low" };
    let refusal = |_| ParameterError { name: "high", expected, found: high.into() }.into();
    pattern("high", high.saturating_sub(1).into(), dtype).map_err(refusal)
}

/// Refuses the `given` parameters of `D` if they are degenerate only once they are rounded.
pub fn allow<D: Degenerate>(given: [Number; 2]) -> Result<()> {
    let parameters = given.map(|number| Wide::<D>::from_f64(rounded(number, size_of::<Wide<D>>())));
    if !D::is_degenerate(parameters) {
        return Ok(());
    }
    let excess = given.map(|number| excess(number, size_of::<Wide<D>>()));
    match D::allow_rounding(parameters, excess) {
        // Those that are not finite are refused for that.
        Err(error) if excess.iter().all(|x| x.is_finite()) => {
            let found = given[usize::from(error.name != D::NAMES[0])];
            Err(ParameterError { found, ..error }.into())
        }
        _ => Ok(()),
    }
}

/// `number`, rounded once to a float of `size` bytes.
fn rounded(number: Number, size: usize) -> f64 {
    match (number, size) {
        (Number::Integer(n), 4) => (n as f32).into(),
        (float, 4) => (double(float) as f32).into(),
        _ => double(number),
    }
}

/// How far `number` is above what it is [`rounded`] to.
fn excess(number: Number, size: usize) -> f64 {
    match number {
        Number::Integer(n) => (n - rounded(number, size) as i128) as f64,
        float => double(float) - rounded(number, size),
    }
}

/// Whether the float `dtype` might not hold every number of `argument`.
fn may_round(argument: &Argument, dtype: DType) -> bool {
    match argument {
        &Argument::Number(number) => excess(number, dtype.size()) != 0.0,
        Argument::Foreign(array) => array.dtype() != dtype && array.dtype().size() >= dtype.size(),
        _ => true,
    }
}

/// Calls `check` on each element of two arguments that are broadcast together.
fn for_each_pair(given: [Given; 2], check: fn([Number; 2]) -> Result<()>) -> Result<()> {
    let arrays = [given[0].1.to_array()?, given[1].1.to_array()?];
    let shape = broadcast([0, 1].map(|k| (given[k].0.name, &arrays[k].shape[..])))?;
    let at = |array: &Array, mut n: u64| {
        let (mut place, mut stride) = (0, 1);
        for (&own, &len) in array.shape.iter().rev().zip(shape.iter().rev()) {
            (place, stride, n) = (place + n % own * stride, stride * own, n / len);
        }
        array.numbers.nth(place as usize)
    };
    (0..count(&shape)).try_for_each(|n| {
        let point = |why: Error| why.refusal().map_or(why, |own| blame(&shape, n, own).into());
        check(arrays.each_ref().map(|array| at(array, n))).map_err(point)
    })
}
