//! Fills, beside cuRAND's host API, a memset, or the native fill that is nearest to them.

use anyhow::Result;
use criterion::Criterion;
use isorand::array::{Part, PerElement, Request, sample_logits};
use isorand::distributions::{
    Beta, Bits, Gamma, Gumbel, Integers, Normal, StochasticRound, Uniform,
};
use isorand::like::numba;
use isorand::like::torch::{Generator, Geometry};
use isorand::{Device, Distribution, Key, Philox4x32, Rng, bf16, f16};
use libloading::Library;

use crate::bench::{Bench, Handle, LARGE, Size};

const SIZES: [Size; 5] = [
    ("4 KiB", 4 << 10),
    ("256 KiB", 256 << 10),
    ("4 MiB", 4 << 20),
    ("64 MiB", 64 << 20),
    ("1 GiB", 1 << 30),
];

pub fn main_streams(bench: &Bench, c: &mut Criterion) -> Result<()> {
    beside_curand(bench, c, "bits", Bits::<u32>::new(), |curand, generator, out, len| {
        call!(curand, curandGenerate(generator => Handle, out => u64, len => usize));
    })?;
    let (uniform, normal) = (Uniform::<f32>::standard(), Normal::<f32>::standard());
    beside_curand(bench, c, "uniform f32", uniform, |curand, generator, out, len| {
        call!(curand, curandGenerateUniform(generator => Handle, out => u64, len => usize));
    })?;
    beside_curand(bench, c, "normal f32", normal, |curand, generator, out, len| {
        call!(curand, curandGenerateNormal(generator => Handle, out => u64, len => usize, 0.0 => f32, 1.0 => f32));
    })
}

fn beside_curand(
    bench: &Bench,
    c: &mut Criterion,
    work: &str,
    distribution: impl Distribution,
    peer: fn(&Library, Handle, u64, usize),
) -> Result<()> {
    for size in SIZES {
        let (mut rng, mut out) = (Rng::new(1), bench.zeros(size)?);
        let mut group = bench.sized(c, work, size);
        group.queued("isorand", || rng.fill(distribution, &mut out))?;
        group.queued("memset", || {
            bench.clear(&mut out);
            Ok(())
        })?;
        if let Some((curand, generator)) = &bench.curand {
            group.queued("cuRAND", || {
                peer(curand, *generator, out.address(), out.len());
                Ok(())
            })?;
        }
    }
    Ok(())
}

/// From position 1, a kernel cannot store 16 bytes at a time.
pub fn out_of_phase(bench: &Bench, c: &mut Criterion) -> Result<()> {
    fn time(bench: &Bench, c: &mut Criterion, work: &str, of: impl Distribution) -> Result<()> {
        let mut out = bench.zeros(LARGE)?;
        let mut from = |position| Rng::<Philox4x32>::at(Key::new(1), position).fill(of, &mut out);
        let mut group = bench.sized(c, &format!("{work} out of phase"), LARGE);
        group.queued("isorand", || from(1))?;
        group.queued("in phase", || from(0))
    }
    time(bench, c, "uniform f32", Uniform::<f32>::standard())?;
    time(bench, c, "normal f32", Normal::<f32>::standard())
}

pub fn like_torch(bench: &Bench, c: &mut Criterion) -> Result<()> {
    let mut torch = Generator::manual_seed(1).with_geometry(Geometry::H100_SXM);
    let mut rng = Rng::new(1);
    macro_rules! time {
        ($($work:literal: $method:ident beside $native:ty;)*) => {$({
            let mut out = bench.zeros(LARGE)?;
            let mut group = bench.sized(c, concat!("PyTorch's ", $work), LARGE);
            group.queued("native", || rng.fill(<$native>::standard(), &mut out))?;
            group.queued("isorand", || torch.$method(&mut out))?;
        })*};
    }
    time! {
        "uniform f32": rand beside Uniform<f32>;
        "uniform f16": rand beside Uniform<f16>;
        "normal f32": randn beside Normal<f32>;
        "normal f16": randn beside Normal<f16>;
    }
    Ok(())
}

pub fn like_numba(bench: &Bench, c: &mut Criterion) -> Result<()> {
    let (mut rng, mut out) = (Rng::new(1), bench.zeros::<f32>(LARGE)?);
    let device = Device::Gpu(bench.gpu.clone());
    let mut states = numba::create_xoroshiro128p_states(out.len() / 64, 1, 0, &device)?;
    let mut group = bench.sized(c, "Numba's uniform f32, 64 a state", LARGE);
    group.queued("isorand", || states.fill_on_gpu(numba::Uniform, &mut out.as_slice_mut()))?;
    group.queued("native", || rng.fill(Uniform::standard(), &mut out))
}

/// Each try of these draws a normal, so a fill of normals is the most that they could reach.
pub fn rejection_samplers(bench: &Bench, c: &mut Criterion) -> Result<()> {
    fn time(
        bench: &Bench,
        c: &mut Criterion,
        work: &str,
        distribution: impl Distribution<Value = f32>,
    ) -> Result<()> {
        let (mut rng, mut out) = (Rng::new(1), bench.zeros(LARGE)?);
        let mut group = bench.sized(c, work, LARGE);
        group.queued("isorand", || rng.fill(distribution, &mut out))?;
        group.queued("normal f32", || rng.fill(Normal::standard(), &mut out))
    }
    time(bench, c, "gamma(2.5, 1) f32", Gamma::<f32>::new(2.5, 1.0)?)?;
    time(bench, c, "beta(2, 3) f32", Beta::<f32>::new(2.0, 3.0)?)
}

/// A shard of columns, a mean for each element, scattered tags, rounding and tokens, each beside the plain fill that it contains.
pub fn arrays(bench: &Bench, c: &mut Criterion) -> Result<()> {
    let (mut rng, normal) = (Rng::new(1), Normal::<f32>::standard());
    let (mut out, mut means) =
        (bench.gpu.zeros::<f32>(LARGE.1 / 4)?, bench.gpu.zeros::<f32>(LARGE.1 / 4)?);
    let shard = Part::whole(&[out.len() as u64 / 256, 1001])?.along(1, 3..259)?;
    let mut group = bench.sized(c, "rows of 256 normal f32", LARGE);
    group.queued("isorand", || rng.fill_part(normal, &shard, &mut out))?;
    group.queued("a plain fill", || rng.fill(normal, &mut out))?;
    drop(group);

    let mut group = bench.sized(c, "a mean each, normal f32", LARGE);
    group.waited("isorand", || {
        rng.fill_array(Normal::each((&means, 1.0)), &mut out).and(bench.gpu.synchronize())
    })?;
    group.waited("a plain fill", || rng.fill(normal, &mut out).and(bench.gpu.synchronize()))?;
    drop(group);

    let mut tags = bench.gpu.zeros::<u64>(out.len() / 3)?;
    rng.fill(Integers::new(0, 1 << 40)?, &mut tags)?;
    let (pick, mut kicks) =
        (|| Part::whole(&[1 << 40, 3])?.at(0, [&tags]), out.slice_mut(..3 * tags.len())?);
    let (mut group, picked) =
        (bench.sized(c, "3 normal f32 for each scattered tag", LARGE), pick()?);
    group.queued("isorand", || Rng::new(1).fill_part(normal, &picked, &mut kicks))?;
    group.waited("checking the tags", || pick().map(drop))?;
    group.queued("a plain fill", || rng.fill(normal, &mut kicks))?;
    drop(group);

    rng.fill(Normal::new(0.0, 3.0)?, &mut means)?;
    let mut halves = bench.gpu.zeros::<bf16>(out.len())?;
    let mut group = bench.sized(c, "f32 rounded at random to bf16", LARGE);
    group.queued("isorand", || rng.fill_array(StochasticRound::to_bf16(&means), &mut halves))?;
    group.queued("a plain fill", || rng.fill(Uniform::standard(), &mut out))?;
    drop(group);

    let requests: Vec<_> =
        (0..out.len() as u64 >> 17).map(|seed| Request::new(seed, 0, 1.0)).collect();
    let mut tokens = vec![0u32; requests.len()];
    let mut group = bench.sized(c, "rows of 2^17 logits", LARGE);
    group.waited("isorand", || sample_logits(&means, &requests, &mut tokens))?;
    for (name, top_k) in [("top-k 50 and top-p 0.9", 50), ("top-p 0.9", 0)] {
        let requests =
            Vec::from_iter(requests.iter().map(|request| request.top_k(top_k).top_p(0.9)));
        group.waited(name, || sample_logits(&means, &requests, &mut tokens))?;
    }
    group.waited("the Gumbel fill alone", || {
        rng.fill(Gumbel::standard(), &mut out).and(bench.gpu.synchronize())
    })
}

/// `Device::output` is a fill and a download, so it should take as long as the two together.
pub fn into_host_memory(bench: &Bench, c: &mut Criterion) -> Result<()> {
    let (mut rng, normal) = (Rng::new(1), Normal::<f32>::standard());
    let (device, mut buffer) = (Device::Gpu(bench.gpu.clone()), bench.zeros(LARGE)?);
    let mut host = vec![0.0; buffer.len()];
    let mut group = bench.sized(c, "normal f32 into host memory", LARGE);
    group.waited("isorand", || rng.fill(normal, &mut device.output(&mut host)))?;
    group.waited("fill alone", || rng.fill(normal, &mut buffer).and(bench.gpu.synchronize()))?;
    group.waited("download alone", || buffer.as_slice().copy_to(&mut host))
}
