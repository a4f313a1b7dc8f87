//! Degenerate parameters give constant streams, unless only rounding has made them degenerate.

use isorand::array::{ArrayError, broadcast};
use isorand::distributions::degenerate::{Argument as Wide, Degenerate, OrConstant};
use isorand::{Ieee, Number, ParameterError};

use crate::arguments::{Argument, Array, FromNumber, Numbers};
use crate::each::{Columns, Owned};
use crate::error::Error;
use crate::pieces::count;

/// The constant distribution of these `arguments`, if they are two numbers and are degenerate.
pub fn constant<D: Degenerate>(arguments: &[Argument]) -> Result<Option<D>, Error>
where
    Wide<D>: FromNumber,
{
    let &[Argument::Number(a), Argument::Number(b)] = arguments else { return Ok(None) };
    Ok(rounded::<D>([a, b])?.map(D::constant).transpose()?)
}

/// The distribution of `arguments` that are arrays, in which any element may be degenerate.
pub fn each<D>(arguments: Vec<Argument>) -> Result<Owned<OrConstant<D>>, Error>
where
    D: Degenerate<Parameters: Columns>,
    Wide<D>: FromNumber,
{
    let given = arguments.iter().any(may_round::<Wide<D>>).then(|| arguments.clone());
    let owned = Owned::<OrConstant<D>>::new(arguments)?;
    // The constructor that takes no degenerate element is the quick way to learn that there is none.
    if let Some(given) = given.filter(|_| owned.each::<D>().check().is_err()) {
        for_each_pair(D::NAMES, &given, &|pair| rounded::<D>(pair).map(drop))?;
    }
    Ok(owned)
}

/// The parameters that the `given` numbers round to, if those are degenerate.
fn rounded<D: Degenerate>(given: [Number; 2]) -> Result<Option<[Wide<D>; 2]>, ParameterError>
where
    Wide<D>: FromNumber,
{
    let parameters = given.map(round);
    if !D::is_degenerate(parameters) {
        return Ok(None);
    }
    let excess = [0, 1].map(|k| excess(given[k], parameters[k].into()));
    match D::allow_rounding(parameters, excess) {
        // Those that are not finite are refused for that.
        Err(error) if excess.iter().all(|x| x.is_finite()) => {
            Err(ParameterError { found: given[usize::from(error.name != D::NAMES[0])], ..error })
        }
        _ => Ok(Some(parameters)),
    }
}

fn round<F: FromNumber>(number: Number) -> F {
    F::from_number("", number).expect("a float takes any number")
}

/// How far `given` is above `rounded`, to which it is near.
fn excess(given: Number, rounded: f64) -> f64 {
    match given {
        Number::Integer(n) => (n - rounded as i128) as f64,
        float => round::<f64>(float) - rounded,
    }
}

/// Whether an `F` might not hold every number of `argument`.
fn may_round<F: Ieee + FromNumber>(argument: &Argument) -> bool {
    match argument {
        &Argument::Number(number) => excess(number, round::<F>(number).into()) != 0.0,
        Argument::Foreign(array) => {
            array.dtype() != F::DTYPE && array.dtype().size() >= size_of::<F>()
        }
        _ => true,
    }
}

/// Calls `check` on each element of two `arguments` that are broadcast together.
fn for_each_pair(
    names: &[&'static str],
    arguments: &[Argument],
    check: &dyn Fn([Number; 2]) -> Result<(), ParameterError>,
) -> Result<(), Error> {
    let [a, b] = [array(&arguments[0])?, array(&arguments[1])?];
    let shape = broadcast([(names[0], &a.shape[..]), (names[1], &b.shape)])?;
    let at = |array: &Array, mut n: u64| {
        let (mut place, mut stride) = (0, 1);
        for (&own, &len) in array.shape.iter().rev().zip(shape.iter().rev()) {
            (place, stride, n) = (place + n % own * stride, stride * own, n / len);
        }
        array.numbers.nth(place as usize)
    };
    (0..count(&shape)).try_for_each(|n| {
        Ok(check([at(&a, n), at(&b, n)]).map_err(|error| ArrayError::at(&shape, n, error))?)
    })
}

fn array(argument: &Argument) -> Result<Array, Error> {
    let single = |numbers| Array { shape: Vec::new(), numbers };
    Ok(match argument {
        &Argument::Number(Number::Integer(n)) => single(Numbers::Integers(vec![n])),
        &Argument::Number(float) => single(Numbers::Floats(vec![round(float)])),
        Argument::List(list) => {
            Array { shape: vec![list.len() as u64], numbers: Numbers::Floats(list.clone()) }
        }
        Argument::Array(array) => array.clone(),
        Argument::Foreign(array) => array.to_array()?,
    })
}
