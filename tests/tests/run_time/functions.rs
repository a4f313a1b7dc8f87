//! Each row of the frameworks' catalogue keeps what it says of itself. `frameworks` compares the values with the peers'.

use isorand::like::{jax, numba, numpy, python, torch, torch_cpu, tvm};
use isorand::{DType, Device};
use isorand_dynamic::like::{Access, Call, Context, Function, State};
use isorand_dynamic::pieces::lengths;
use isorand_dynamic::{Argument, Arguments, Cause, Error, Kind};

use crate::bytes;

const LEN: usize = 100;

fn state(function: &Function) -> State {
    match function.framework {
        "curand" | "triton" => State::Seed(7),
        "jax" => State::Jax { key: jax::key(7), x64: false },
        "tvm" => State::Tvm(tvm::Key::from_seed([7; 4])),
        "numba" => State::Numba(vec![numba::State::new(7, 0)]),
        "torch" => State::Torch(torch::Generator::manual_seed(7)),
        "torch-cpu" => State::TorchCpu(torch_cpu::Generator::manual_seed(7).into()),
        "numpy" => State::Numpy(numpy::default_rng(7u128)),
        "numpy-legacy" => State::NumpyLegacy(numpy::RandomState::new(7).into()),
        "python" => State::Python(python::Random::new(7).into()),
        other => panic!("there is no state for {other}"),
    }
}

/// Good arguments for the parameters that have no default.
fn arguments(function: &Function, dtype: DType) -> Arguments {
    let needed = function
        .parameters
        .iter()
        .filter(|own| own.default.is_none() && (!own.is_optional || own.name == "a"));
    let value = |(k, own): (usize, &isorand_dynamic::Parameter)| -> Argument {
        match (own.kind, own.name) {
            (Kind::Reals, _) => vec![0.5; LEN].into(),
            (_, "population") => LEN.into(),
            _ if dtype == DType::Bool => 2.into(),
            _ => (k + 2).into(),
        }
    };
    let signature =
        function.signature(&Vec::from_iter(needed.clone().map(|own| own.name))).unwrap();
    signature.bind(needed.enumerate().map(value))
}

fn call(function: &'static Function, state: &State, dtype: DType) -> Result<Call, Error> {
    function.call(state, arguments(function, dtype), Some(dtype))
}

fn fill(call: &Call, state: &mut State, skip: u64, len: usize) -> Result<Vec<u8>, Error> {
    let (cpu, mut words) = (Device::cpu()?, vec![0; len]);
    let out = bytes(&mut words, len * call.dtype.size());
    call.fill(state, Context { skip, ..Context::new(&cpu) }, out).map(|()| out.into())
}

#[test]
fn values_can_be_reached_in_the_way_that_a_row_says() {
    for (function, &dtype) in
        Function::all().iter().flat_map(|own| own.dtypes.iter().map(move |dtype| (own, dtype)))
    {
        let (len, size) = (function.len.map_or(LEN, |len| len as usize), dtype.size());
        let (mut after, mut own, cpu) = (state(function), state(function), Device::cpu().unwrap());
        let call = call(function, &own, dtype).unwrap();
        let whole = fill(&call, &mut after, 0, len)
            .unwrap_or_else(|error| panic!("{function:?} in {dtype}: {error}"));
        let (found, from) = match call.access {
            Access::Seeks => {
                let (stream, start) = call.stream(&mut own, len as u64).unwrap();
                let mut words = [0; LEN];
                let out = bytes(&mut words, (len - 37) * size);
                stream.fill(&cpu, start + 37, out).unwrap();
                (out.to_vec(), 37)
            }
            Access::Skips => (fill(&call, &mut own, 37, len - 37).unwrap(), 37),
            Access::InTurn => {
                let pieces = lengths(len as u64, 16);
                (pieces.flat_map(|len| fill(&call, &mut own, 0, len).unwrap()).collect(), 0)
            }
            Access::Listed => {
                let list = call.list(&mut own, &cpu, len).unwrap();
                (list.into_iter().flat_map(i64::to_ne_bytes).collect(), 0)
            }
            Access::AtOnce => continue,
        };
        assert_eq!((&found[..], own), (&whole[from * size..], after), "{function:?} in {dtype}");
    }
}

#[test]
fn another_dtype_or_frameworks_state_is_refused() {
    for function in Function::all() {
        let named = Function::named(&format!("{function:?}").to_uppercase()).unwrap();
        assert!(std::ptr::eq(named, function));
        for dtype in DType::ALL.into_iter().filter(|dtype| !function.dtypes.contains(dtype)) {
            let error = call(function, &state(function), dtype).unwrap_err();
            assert!(matches!(error, Error::DType { .. }), "{function:?} in {dtype}: {error}");
        }
        let other = if function.framework == "jax" { "tvm.key" } else { "jax.bits" };
        let mut other = state(Function::named(other).unwrap());
        let call = call(function, &other, function.dtypes[0]).unwrap();
        assert_eq!(fill(&call, &mut other, 0, 2).unwrap_err().cause(), Cause::Type);
    }
}
