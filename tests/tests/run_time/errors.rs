//! An error is data.

use isorand::array::Part;
use isorand::{DType, Key, Number};
use isorand_dynamic::{
    Argument, Array, Cause, Error, Family, Generator, Numbers, Selection, Slice,
};

/// The refusal of a call, and the same in the caller's names.
fn refusal(family: &str, dtype: DType, names: &[&str], values: Vec<Argument>) -> [Error; 2] {
    let family = Family::named(family).unwrap();
    let handle = family.resolve(names).unwrap();
    let arguments = Vec::from_iter(names.iter().copied().zip(values));
    let error = family.stream(Generator::Philox4x32, Key::new(1), dtype, &arguments).unwrap_err();
    [error.clone(), handle.signature.rename(error)]
}

#[test]
fn a_bad_element_has_its_parameter_index_and_value() {
    let scales = Array { shape: vec![2, 2], numbers: Numbers::Floats(vec![1.0, 1.0, -2.5, -3.0]) };
    let [error, renamed] = refusal("normal", DType::F64, &["scale"], vec![scales.into()]);
    assert_eq!((error.cause(), error.parameter()), (Cause::Value, Some("std")));
    assert_eq!((error.index(), error.value()), (&[1, 0][..], Some(Number::Double(-2.5))));
    assert_eq!((renamed.parameter(), renamed.index()), (Some("scale"), error.index()));
    assert!(renamed.to_string().contains("scale must be") && !renamed.to_string().contains("std"));
}

#[test]
fn a_bad_number_has_no_index() {
    let [error, renamed] = refusal("poisson", DType::I64, &["lam"], vec![(-1).into()]);
    assert_eq!((error.parameter(), renamed.parameter()), (Some("rate"), Some("lam")));
    assert_eq!((error.index(), error.value()), (&[][..], Some(Number::Double(-1.0))));

    // The bound is the caller's, and not the last value that the sampler takes.
    let [error, _] = refusal("integers", DType::U8, &["low", "high"], vec![7.into(), 7.into()]);
    assert_eq!((error.parameter(), error.value()), (Some("high"), Some(Number::Integer(7))));
}

#[test]
fn a_wrong_type_is_told_from_a_wrong_value() {
    let [fraction, _] = refusal("binomial", DType::I64, &["n"], vec![2.5.into()]);
    assert_eq!((fraction.cause(), fraction.parameter()), (Cause::Type, Some("trials")));
    let [dtype, _] = refusal("normal", DType::U8, &[], Vec::new());
    assert!(matches!(dtype, Error::DType { found: DType::U8, .. }) && dtype.cause() == Cause::Type);

    let gamma = Family::named("gamma").unwrap();
    assert_eq!(gamma.resolve(&["scale"]).unwrap_err(), Error::Missing("shape"));
    assert!(
        matches!(gamma.resolve(&["shape", "rate"]), Err(Error::Unknown { name, .. }) if name == "rate")
    );
}

#[test]
fn slices_follow_numpy_only_if_they_clamp() {
    let select =
        |slices: &[Slice], clamps| Selection::new(Part::whole(&[4, 5, 6]).unwrap(), slices, clamps);
    let slices = [Slice::Index(-1), Slice::Ellipsis, Slice::Between(Some(-2), Some(9))];
    let selection = select(&slices, true).unwrap();
    assert_eq!((selection.part.ranges(), selection.shape()), (&[3..4, 0..5, 4..6][..], vec![5, 2]));
    assert!(select(&slices, false).unwrap_err().to_string().contains("9 is out of bounds"));
    assert!(
        select(&[Slice::Index(4)], true).is_err()
            && select(&[Slice::Ellipsis, Slice::Ellipsis], true).is_err()
    );
}
