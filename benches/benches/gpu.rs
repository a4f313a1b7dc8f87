//! GPU fills beside cuRAND's host API and a device memset, timed with CUDA events.

#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::time::Duration;

use criterion::{Criterion, Throughput};
use isorand::distributions::{Bits, Normal, Uniform};
use isorand::gpu::{Gpu, Kernel};
use isorand::native::Native;
use isorand::{Element, Philox4x32, Rng};
use isorand_benches::quick;
use libloading::Library;

const SIZES: [(&str, usize); 5] = [
    ("4 KiB", 4 << 10),
    ("256 KiB", 256 << 10),
    ("4 MiB", 4 << 20),
    ("64 MiB", 64 << 20),
    ("1 GiB", 1 << 30),
];

type Handle = *mut c_void;

/// Calls a C function of a library, with the signature that the arguments spell, and wants status 0.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr => $type:ty),*)) => {{
        // Looked up once, so that no peer is charged for it.
        static FUNCTION: OnceLock<unsafe extern "C" fn($($type),*) -> u32> = OnceLock::new();
        let name = stringify!($name);
        // SAFETY: each use spells the documented signature and passes live handles and memory, and
        // the library stays loaded.
        let status = unsafe { FUNCTION.get_or_init(|| *$library.get(name.as_bytes()).unwrap())($($argument),*) };
        assert_eq!(status, 0, "{name} failed");
    }};
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let gpu = Gpu::new(0)?;
    if gpu.name().contains("simulated") {
        return Err("the simulated driver is never timed".into());
    }
    println!("GPU: {}", gpu.name());
    let bench = Bench::new(gpu)?;
    let c = &mut quick(Criterion::default());
    bench.compare(c, "bits", Bits::<u32>::new(), |curand, generator, out, len| {
        call!(curand, curandGenerate(generator => Handle, out => u64, len => usize));
    });
    bench.compare(c, "uniform f32", Uniform::<f32>::standard(), |curand, generator, out, len| {
        call!(curand, curandGenerateUniform(generator => Handle, out => u64, len => usize));
    });
    bench.compare(c, "normal f32", Normal::<f32>::standard(), |curand, generator, out, len| {
        call!(curand, curandGenerateNormal(generator => Handle, out => u64, len => usize, 0.0 => f32, 1.0 => f32));
    });
    c.final_summary();
    Ok(())
}

/// Everything runs on the default stream of the primary context, which stays current.
struct Bench {
    gpu: Gpu,
    driver: Library,
    events: [Handle; 2],
    /// cuRAND and a Philox generator of its, where it is installed.
    curand: Option<(Library, Handle)>,
}

impl Bench {
    fn new(gpu: Gpu) -> Result<Self, libloading::Error> {
        const CURAND_RNG_PSEUDO_PHILOX4_32_10: u32 = 161;
        // SAFETY: loading NVIDIA's libraries has no precondition.
        let load = |name: &str| unsafe { Library::new(name) };
        let (driver, mut context, mut events) =
            (load("libcuda.so.1")?, null_mut(), [null_mut(); 2]);
        call!(driver, cuDevicePrimaryCtxRetain(&mut context => &mut Handle, 0 => i32));
        call!(driver, cuCtxPushCurrent_v2(context => Handle));
        for event in &mut events {
            call!(driver, cuEventCreate(event => &mut Handle, 0 => u32));
        }
        let curand =
            load("libcurand.so.10").inspect_err(|why| println!("cuRAND is not timed: {why}"));
        let curand = curand.ok().map(|curand| {
            let mut generator = null_mut();
            call!(curand, curandCreateGenerator(&mut generator => &mut Handle, CURAND_RNG_PSEUDO_PHILOX4_32_10 => u32));
            (curand, generator)
        });
        Ok(Self { gpu, driver, events, curand })
    }

    fn compare<T: Element, D: Copy>(
        &self,
        c: &mut Criterion,
        work: &str,
        distribution: D,
        peer: fn(&Library, Handle, u64, usize),
    ) where
        Native<Philox4x32, D>: Kernel<T>,
    {
        for (size, bytes) in SIZES {
            let mut buffer = self.gpu.zeros::<T>(bytes / size_of::<T>()).unwrap();
            let (mut rng, address, len) = (Rng::new(1), buffer.address(), buffer.len());
            let mut group = c.benchmark_group(format!("GPU {work}, {size}"));
            group.throughput(Throughput::BytesDecimal(bytes as u64));
            let mut time = |name: &str, fill: &mut dyn FnMut()| {
                // The first call loads a module, which would spoil Criterion's estimate of the pace.
                fill();
                group.bench_function(name, |b| b.iter_custom(|times| self.time(times, fill)));
            };
            time("isorand", &mut || rng.fill(distribution, &mut buffer).unwrap());
            time("memset", &mut || {
                call!(self.driver, cuMemsetD8Async(address => u64, 1 => u8, bytes => usize, null_mut() => Handle));
            });
            if let Some((curand, generator)) = &self.curand {
                time("cuRAND", &mut || peer(curand, *generator, address, len));
            }
        }
    }

    /// The GPU's own time for `times` fills in a row.
    fn time(&self, times: u64, fill: &mut dyn FnMut()) -> Duration {
        let ([start, stop], mut milliseconds) = (self.events, 0f32);
        call!(self.driver, cuEventRecord(start => Handle, null_mut() => Handle));
        (0..times).for_each(|_| fill());
        call!(self.driver, cuEventRecord(stop => Handle, null_mut() => Handle));
        call!(self.driver, cuEventSynchronize(stop => Handle));
        call!(self.driver, cuEventElapsedTime(&mut milliseconds => &mut f32, start => Handle, stop => Handle));
        Duration::from_secs_f64(f64::from(milliseconds) / 1e3)
    }
}
