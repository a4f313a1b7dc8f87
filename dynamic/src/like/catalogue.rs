//! The catalogue of the frameworks' functions. The command line's subcommands and Python's calls are made from it.
//!
//! A row is:
//!
//! ```text
//! /// A summary
//! "name" | "another name" (parameter | another name: its type = its default => "a summary", ..) in [the dtypes T]
//!     ACCESS |what the body is given| the body;
//! ```
//!
//! | ACCESS | The body is given, beside the framework's state | It returns |
//! | --- | --- | --- |
//! | `Seeks` | the length of the call | a stream, and a start in that |
//! | `Skips`, `InTurn`, `AtOnce` | the values to fill, and the [`Context`](super::Context) | nothing |
//! | `Listed` | the length of the call | the values |
//!
//! Only the CPU runs a function that does not seek, unless `anywhere` follows. `* N` after the dtypes fixes the number of its values.
//! A row that seeks may end with `or` and a body that fills host memory, if a few values come sooner without a stream.

use std::ops::Bound::{Excluded, Included, Unbounded};

use isorand::like::{curand, jax, numba, triton, tvm};
use isorand::{ParameterError, bf16, f16};

use super::function::{Access, Body, Function};
use super::rows::{self, all, copy, deferred, keyed};
use super::state::State;
use crate::column::FromArgument;
use crate::dtypes::{self, dtypes, with_dtype};
use crate::error::{Error, Result, require};
use crate::parameter::{Parameter, same_name};
use crate::signature::Given as List;
use crate::stream::AnyStream;

macro_rules! functions {
    ($($framework:literal, $state:pat => {$(
        #[doc = $summary:literal]
        $($name:literal)|+ ($($parameter:ident $(| $alias:ident)*: $type:ty $(= $default:expr)? => $about:literal),*) in $dtypes:tt
            $(* $len:literal)? $access:ident $($anywhere:ident)? |$($given:pat_param),+| $body:expr $(, or |$host:pat_param| $direct:expr)?;
    )*})*) => {
        &[$($(Function {
            framework: $framework,
            names: &[$($name),+],
            summary: $summary.trim_ascii(),
            parameters: &[$(Parameter {
                name: stringify!($parameter),
                aliases: &[$(stringify!($alias)),*],
                summary: $about,
                kind: <$type>::KIND,
                default: [$(Some($default as f64),)? None][0],
                is_optional: <$type>::IS_OPTIONAL,
                related: &[],
            }),*],
            dtypes: dtypes!($dtypes),
            len: [$(Some($len),)? None][0],
            runs_on_gpu: matches!(Access::$access, Access::Seeks) || !stringify!($($anywhere)?).is_empty(),
            access: Access::$access,
            body: functions!(@$access ($state, $($parameter: $type),*), $dtypes, $($given),+ => $body),
            direct: functions!(@direct ($state, $($parameter: $type),*), $dtypes $(, $host => $direct)?),
        },)*)*]
    };
    (@direct $takes:tt, $dtypes:tt) => { None };
    (@direct $takes:tt, $dtypes:tt, $out:pat => $body:expr) => { Some(functions!(@InTurn $takes, $dtypes, $out => $body)) };
    (@take $given:ident, $call:ident, ($state:pat, $($parameter:ident: $type:ty),*)) => {
        let $state = $given else { return Err(Error::Kind { name: "the state", expected: "that of the function's framework" }) };
        let (_arguments, mut _places) = (&$call.arguments, 0..);
        $(let $parameter: $type = FromArgument::take(_arguments, _places.next().unwrap_or_default())?;)*
    };
    (@Seeks $takes:tt, $dtypes:tt, $len:pat => $body:expr) => {
        Body::Stream(|state, call, $len| {
            functions!(@take state, call, $takes);
            with_dtype!(call.dtype, T in $dtypes => Ok($body))
        })
    };
    (@Listed $takes:tt, [i64], $len:pat => $body:expr) => {
        Body::List(|state, call, $len| {
            functions!(@take state, call, $takes);
            Ok($body)
        })
    };
    (@$fills:ident $takes:tt, $dtypes:tt, $out:pat $(, $on:pat)? => $body:expr) => {
        Body::Fill(|state, call, _on, bytes| {
            functions!(@take state, call, $takes);
            $(let $on = _on;)?
            with_dtype!(call.dtype, T in $dtypes => dtypes::lend::<T>(bytes, &mut |$out| {
                $body;
                Ok(())
            }))
        })
    };
}

impl Function {
    /// Every function of every framework.
    // Were this a constant or inline, each crate that names it would compile every function again.
    #[inline(never)]
    pub fn all() -> &'static [Self] {
        const {
            functions! {
                "torch-cpu", State::TorchCpu(g) => {
                    /// A tensor of uniforms, as on the CPU
                    "rand" | "uniform_" (low: f64 = 0 => "The lower bound", high: f64 = 1 => "The upper bound") in [f32, f64, f16, bf16]
                        InTurn |out| g.uniform_(low, high, out)?;
                    /// A tensor of normals, as on the CPU
                    "randn" | "normal_" (mean: f64 = 0 => "The mean", std: f64 = 1 => "The standard deviation") in [f32, f64, f16, bf16]
                        InTurn |out| g.normal_(mean, std, out)?;
                    /// A tensor of integers, as on the CPU
                    "randint" (low: i64 = 0 => "The least value", high: i64 => "The bound, which is excluded") in [i64]
                        InTurn |out| g.randint(low, high, out)?;
                    /// A permutation, as on the CPU
                    "randperm" () in [i64] Listed |len| g.randperm(len)?;
                    /// Tensor.bernoulli_ on the CPU
                    "bernoulli_" | "bernoulli" (p: f64 = 0.5 => "The chance of a 1") in [bool, u8, i8, i16, i32, i64, f32, f64, f16, bf16]
                        InTurn |out| g.bernoulli_(p, out)?;
                    /// torch.bernoulli of a tensor of chances on the CPU
                    "bernoulli_each" (p: List => "A chance for each value, as an f32 tensor", double: bool = 0 => "The chances are an f64 tensor") in [bool]
                        AtOnce |out| with_dtype!(rows::tensor_dtype(p, double), F in [f32, f64] => Ok(g.bernoulli(&p.to_vec::<F>()?, out)?))?;
                    /// Which elements dropout keeps on the CPU
                    "dropout_mask" | "dropout" (p: f64 = 0.5 => "The chance of a 0") in [bool] InTurn |out| g.dropout_mask(p, out)?;
                    /// Tensor.exponential_ on the CPU
                    "exponential_" | "exponential" (lambd | rate: f64 = 1 => "The rate, which is 1 / mean") in [f32, f64, f16, bf16]
                        InTurn |out| g.exponential_(lambd, out)?;
                    /// torch.multinomial on the CPU
                    "multinomial" (
                        weights | input: List => "One row of weights, as an f32 tensor",
                        replacement: bool = 0 => "Whether an index may be chosen again",
                        double: bool = 0 => "The weights are an f64 tensor"
                    ) in [i64] Listed |len|
                    with_dtype!(rows::tensor_dtype(weights, double), F in [f32, f64] => rows::multinomial::<F>(g, weights, replacement, len))?;
                    /// Tensor.random_ on the CPU
                    "random_" (
                        from | low: Option<i64> => "The least value",
                        to | high: Option<i64> => "The bound, which is excluded [default: past the last integer that the dtype holds with no gap]"
                    ) in [i64, i32, i16, i8, u8, bool, f32, f64, f16, bf16]
                        InTurn |out| g.random_((from.map_or(Unbounded, Included), to.map_or(Unbounded, Excluded)), out)?;
                    /// nn.init.trunc_normal_ on the CPU, from PyTorch 2.12 on
                    "trunc_normal_" | "trunc_normal" (
                        mean: f64 = 0 => "The mean", std: f64 = 1 => "The standard deviation",
                        a | low: f64 = -2 => "The least value", b | high: f64 = 2 => "The greatest value"
                    ) in [f32, f64, f16, bf16] AtOnce |out| g.trunc_normal_(mean, std, a, b, out)?;
                    /// The order of one epoch of DataLoader(shuffle=True)
                    "data_loader_order" | "dataloader" (
                        epoch: u32 = 0 => "Which epoch, from 0, if nothing else draws between them",
                        own_generator: bool = 0 => "The seed is that of the loader's own generator="
                    ) in [i64] Listed |len| rows::loader_order(g, epoch, own_generator, len)?;
                }
                "torch", State::Torch(g) => {
                    /// A tensor of uniforms, as on CUDA
                    "rand" | "uniform_" (low: f64 = 0 => "The lower bound", high: f64 = 1 => "The upper bound") in [f32, f16, bf16]
                        Seeks |len| deferred(len, |out| g.uniform_::<T, _>(low, high, out))?;
                    /// A tensor of normals, as on CUDA
                    "randn" | "normal_" (mean: f64 = 0 => "The mean", std: f64 = 1 => "The standard deviation") in [f32, f16, bf16]
                        Seeks |len| deferred(len, |out| g.normal_::<T, _>(mean, std, out))?;
                }
                "jax", &mut State::Jax { key, x64: _x64 } => {
                    /// The two words of the key
                    "key_data" () in [u32] * 2 AtOnce anywhere |out| copy(&key.key_data(), out)?;
                    /// An array of bits
                    "bits" () in [u32, u64, u16, u8] Seeks |len| all(jax::bits::<T>(key, &[len])?);
                    /// An array of uniforms
                    "uniform" (low | minval: f64 = 0 => "The lower bound", high | maxval: f64 = 1 => "The upper bound") in [f32, f64, f16, bf16]
                        Seeks |len| all(jax::uniform::<T>(key, &[len], low, high)?);
                    /// An array of normals
                    "normal" () in [f32, f64, f16, bf16] Seeks |len| all(jax::normal::<T>(key, &[len])?);
                    /// An array of normals between two bounds
                    "truncated_normal" (low | lower: f64 => "The lower bound", high | upper: f64 => "The upper bound") in [f32, f64]
                        Seeks |len| all(jax::truncated_normal::<T>(key, low, high, &[len])?);
                    /// An array of truth values
                    "bernoulli" (p: f64 = 0.5 => "The chance of 1") in [bool]
                        Seeks |len| if _x64 { all(jax::bernoulli(key, p, &[len])?) } else { all(jax::bernoulli(key, p as f32, &[len])?) };
                    /// An array of integers
                    "randint" (low | minval: i128 = 0 => "The least value", high | maxval: i128 => "The bound, which is excluded") in [i32, u32, i64, u64]
                        Seeks |len| all(jax::randint::<T>(key, &[len], low, high)?);
                    /// A permutation
                    "permutation" () in [i32, i64] AtOnce anywhere |out, on| copy(&jax::permutation(key, out.len(), on.device)?, out)?;
                }
                "numpy", State::Numpy(g) => {
                    /// Words
                    "random_raw" () in [u64] Seeks |len| deferred(len, |out| g.random_raw(out))?, or |out| g.random_raw(out)?;
                    /// Uniforms in [0, 1)
                    "random" () in [f64, f32] Seeks |len| deferred(len, |out| g.random::<T, _>(out))?, or |out| g.random(out)?;
                    /// Uniforms
                    "uniform" (low: f64 = 0 => "The lower bound", high: f64 = 1 => "The upper bound") in [f64] Skips anywhere |out, on| {
                        g.skip::<T>(on.skip);
                        g.uniform_on(on.device, low, high, out)?
                    };
                    /// Integers
                    "integers" (
                        low: i128 = 0 => "The least value", high: i128 => "The bound, which is excluded",
                        endpoint: bool = 0 => "Whether the bound may be drawn"
                    ) in [i64, u64, i32, u32, i16, u16, i8, u8, bool] InTurn anywhere |out, on| {
                        require(!endpoint || low <= high, "high", high, "at least low")?;
                        g.integers_on(on.device, low, high.saturating_add(endpoint.into()), out)?
                    };
                    /// Standard normals
                    "standard_normal" () in [f64, f32] InTurn |out| g.standard_normal(out)?;
                    /// Normals
                    "normal" (loc | mean: f64 = 0 => "The mean", scale | std: f64 = 1 => "The standard deviation") in [f64]
                        InTurn |out| g.normal(loc, scale, out)?;
                    /// Standard exponentials
                    "standard_exponential" () in [f64, f32] InTurn |out| g.standard_exponential(out)?;
                    /// Exponentials
                    "exponential" (scale: f64 = 1 => "The mean") in [f64] InTurn |out| g.exponential(scale, out)?;
                    /// A permutation
                    "permutation" | "shuffle" () in [i64] Listed |len| g.permutation(len)?;
                    /// A sample of indices
                    "choice" (
                        a | population: Option<u64> => "The number of indices to choose from [default: the length of p]",
                        p: Option<List> => "The chance of each index",
                        replace: bool = 1 => "Whether an index may be chosen again",
                        shuffle: bool = 1 => "Whether a sample without replacement is shuffled"
                    ) in [i64] AtOnce |out| rows::choice((a, p, replace, shuffle), |a, how| g.choice(a, how, out))?;
                }
                "numpy-legacy", State::NumpyLegacy(g) => {
                    /// Uniforms in [0, 1)
                    "rand" | "random" | "random_sample" () in [f64] InTurn |out| g.rand(out);
                    /// Uniforms
                    "uniform" (low: f64 = 0 => "The lower bound", high: f64 = 1 => "The upper bound") in [f64] InTurn |out| g.uniform(low, high, out)?;
                    /// Standard normals
                    "randn" | "standard_normal" () in [f64] InTurn |out| g.randn(out)?;
                    /// Normals
                    "normal" (loc | mean: f64 = 0 => "The mean", scale | std: f64 = 1 => "The standard deviation") in [f64]
                        InTurn |out| g.normal(loc, scale, out)?;
                    /// Integers
                    "randint" (low: i128 = 0 => "The least value", high: i128 => "The bound, which is excluded")
                        in [i64, u64, i32, u32, i16, u16, i8, u8, bool] InTurn |out| g.randint(low, high, out)?;
                    /// A permutation
                    "permutation" | "shuffle" () in [i64] Listed |len| g.permutation(len)?;
                    /// A sample of indices
                    "choice" (
                        a | population: Option<u64> => "The number of indices to choose from [default: the length of p]",
                        p: Option<List> => "The chance of each index",
                        replace: bool = 1 => "Whether an index may be chosen again"
                    ) in [i64] AtOnce |out, on| rows::choice((a, p, replace, true), |a, how| {
                        ParameterError::require(replace || a <= on.most_held, "a", a, "at most 2^28, since it is held in memory")?;
                        g.choice(a, how, out)
                    })?;
                }
                "python", State::Python(g) => {
                    /// Calls of random.random
                    "random" () in [f64] InTurn |out| out.fill_with(|| g.random());
                    /// Calls of random.uniform
                    "uniform" (a | low: f64 = 0 => "One bound", b | high: f64 = 1 => "The other") in [f64] InTurn |out| out.fill_with(|| g.uniform(a, b));
                    /// Calls of random.gauss
                    "gauss" (mu | mean: f64 = 0 => "The mean", sigma | std: f64 = 1 => "The standard deviation") in [f64]
                        InTurn |out| out.fill_with(|| g.gauss(mu, sigma));
                    /// Calls of random.getrandbits
                    "getrandbits" (k: u32 => "The number of bits, up to the dtype's") in [u64, u32] InTurn |out| {
                        require(k <= T::BITS, "k", k, "at most the dtype's bits")?;
                        out.iter_mut().try_for_each(|to| g.getrandbits(k).map(|bits| *to = bits as T))?
                    };
                    /// Calls of random.randrange
                    "randrange" (
                        start: i128 = 0 => "The first value of the range", stop: i128 => "The bound, which is excluded",
                        step: i128 = 1 => "The distance between its values"
                    ) in [i64, u64] InTurn |out| rows::randrange(g, [start, stop, step], out)?;
                    /// Calls of random.randint
                    "randint" (a: i128 => "The least value", b: i128 => "The greatest value") in [i64, u64] InTurn |out| {
                        g.clone().randint(a, b)?;
                        rows::randrange(g, [a, b + 1, 1], out)?
                    };
                    /// Calls of random.choice(range(N))
                    "choice" (population | seq: u64 => "The length of the sequence") in [i64, u64] InTurn |out| {
                        require(population > 0, "population", 0, "at least 1")?;
                        rows::randrange(g, [0, population.into(), 1], out)?
                    };
                    /// The list of the numbers below the size, after random.shuffle
                    "shuffle" () in [i64] Listed |len| {
                        let mut order = isorand::internal::collect(0..len as i64)?;
                        g.shuffle(&mut order);
                        order
                    };
                    /// random.sample(range(N), size)
                    "sample" (population | seq: u64 => "The length of the sequence") in [i64] Listed |len| g.sample(population, len)?;
                }
                "curand", &mut State::Seed(seed) => {
                    /// Successive calls of curand
                    "next" | "words" (subsequence: u64 = 0 => "The subsequence of curand_init", offset: u64 = 0 => "Its offset, in 32-bit words") in [u32]
                        Seeks |_| all(curand::words(seed, subsequence, offset));
                    /// Successive calls of curand_uniform or curand_uniform_double
                    "uniform" | "uniforms" (subsequence: u64 = 0 => "The subsequence of curand_init", offset: u64 = 0 => "Its offset, in 32-bit words") in [f32, f64]
                        Seeks |_| all(curand::uniforms::<T>(seed, subsequence, offset));
                    /// Successive calls of curand_normal or curand_normal_double
                    "normal" | "normals" (subsequence: u64 = 0 => "The subsequence of curand_init", offset: u64 = 0 => "Its offset, in 32-bit words") in [f32, f64]
                        Seeks |_| all(curand::normals::<T>(seed, subsequence, offset));
                }
                "triton", &mut State::Seed(seed) => {
                    /// A word at each offset
                    "randint" (offset: u64 = 0 => "The first offset", rounds | n_rounds: u32 = 10 => "Philox's rounds, up to 4096") in [u32]
                        Seeks |_| all(triton::randint(seed).with_rounds(rounds)?.starting_at(offset));
                    /// A uniform at each offset
                    "rand" (offset: u64 = 0 => "The first offset", rounds | n_rounds: u32 = 10 => "Philox's rounds, up to 4096") in [f32]
                        Seeks |_| all(triton::rand(seed).with_rounds(rounds)?.starting_at(offset));
                    /// A normal at each offset
                    "randn" (offset: u64 = 0 => "The first offset", rounds | n_rounds: u32 = 10 => "Philox's rounds, up to 4096") in [f32]
                        Seeks |_| all(triton::randn(seed).with_rounds(rounds)?.starting_at(offset));
                    /// Four words at each offset
                    "randint4x" (offset: u64 = 0 => "The first offset", rounds | n_rounds: u32 = 10 => "Philox's rounds, up to 4096") in [u32]
                        Seeks |_| all(triton::randint4x(seed).with_rounds(rounds)?.starting_at(offset));
                    /// Four uniforms at each offset
                    "rand4x" (offset: u64 = 0 => "The first offset", rounds | n_rounds: u32 = 10 => "Philox's rounds, up to 4096") in [f32]
                        Seeks |_| all(triton::rand4x(seed).with_rounds(rounds)?.starting_at(offset));
                    /// Four normals at each offset
                    "randn4x" (offset: u64 = 0 => "The first offset", rounds | n_rounds: u32 = 10 => "Philox's rounds, up to 4096") in [f32]
                        Seeks |_| all(triton::randn4x(seed).with_rounds(rounds)?.starting_at(offset));
                }
                "numba", State::Numba(states) => {
                    /// The two words of each state of an array
                    "states" () in [u64] Seeks |_| (AnyStream::states(*states.first().ok_or(Error::Missing("a state"))?), 0);
                    /// Successive words of one state
                    "next" () in [u64] Skips anywhere |out, on| rows::numba(states, numba::Next, on, out)?;
                    /// Successive uniforms of one state
                    "uniform" () in [f32, f64] Skips anywhere |out, on| rows::numba(states, numba::Uniform, on, out)?;
                    /// Successive normals of one state
                    "normal" () in [f32, f64] Skips anywhere |out, on| rows::numba(states, numba::Normal, on, out)?;
                }
                "tvm", State::Tvm(key) => {
                    /// The ten words of the key
                    "key" () in [u64] * 10 AtOnce anywhere |out| copy(&key.words(), out)?;
                    /// A tensor of words
                    "generate" () in [u64] Seeks |len| keyed(key, tvm::threefry_generate(*key, &[len])?);
                    /// A tensor of uniforms
                    "uniform" (low: f64 = 0 => "The lower bound", high: f64 = 1 => "The upper bound") in [f32, f64]
                        Seeks |len| keyed(key, tvm::uniform::<T>(*key, &[len], low, high)?);
                    /// A tensor of normals
                    "normal" (mean: f64 = 0 => "The mean", scale: f64 = 1 => "The standard deviation") in [f32, f64]
                        Seeks |len| keyed(key, tvm::normal::<T>(*key, &[len], mean, scale)?);
                }
            }
        }
    }

    /// The one of this name, such as `jax.normal`, in either case and with `-` or `_`.
    ///
    /// # Errors
    ///
    /// If there is none.
    pub fn named(name: &str) -> Result<&'static Self> {
        let (framework, own) = name.split_once('.').unwrap_or_default();
        let siblings = || Self::all().iter().filter(|each| same_name(framework, each.framework));
        let found = siblings().find(|each| each.names.iter().any(|name| same_name(own, name)));
        found.ok_or_else(|| Error::unknown("function", name, siblings().map(|each| each.names[0])))
    }
}
