//! What the benchmarks share.
//!
//! A Criterion group is one piece of work. Its entry `isorand` is ours, and each other entry is a
//! peer that does the same work in the same run.

#[cfg(mkl)]
mod mkl;
mod wide;

use std::hint::black_box;
use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, Throughput};

use self::wide::WIDE;

/// The bytes of a fill that stays in a core's cache.
pub const IN_CACHE: usize = 256 << 10;

/// The number of values that the wide benchmark asks for, or else the `usual` one.
pub fn len_or(usual: usize) -> usize {
    WIDE.as_ref().map_or(usual, |wide| wide.len)
}

/// Whether this is a run of the wide benchmark, which leaves out the work that has a fixed size.
pub fn is_wide() -> bool {
    WIDE.is_some()
}

/// Criterion with short runs, and rayon held to one core.
pub fn one_core() -> Criterion {
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .use_current_thread()
        .build_global()
        .expect("no pool exists yet");
    if cfg!(not(mkl)) && !is_wide() {
        eprintln!("oneMKL will not be timed: set MKLROOT");
    }
    quick(Criterion::default())
}

/// Settings under which all benchmarks finish in a few minutes.
pub fn quick<M: criterion::measurement::Measurement>(criterion: Criterion<M>) -> Criterion<M> {
    (criterion.sample_size(20).nresamples(2000))
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_millis(800))
        .configure_from_args()
}

/// Ways to fill one buffer, timed side by side.
pub struct Fills<'a, T> {
    group: BenchmarkGroup<'a, WallTime>,
    work: String,
    len: usize,
    buffer: Vec<T>,
}

impl<'a, T: Clone + Default> Fills<'a, T> {
    /// The group `work`, on a buffer that stays in the cache, or on as many values as the wide benchmark asks for.
    pub fn in_cache(criterion: &'a mut Criterion, work: &str) -> Self {
        Self::new(criterion, work, len_or(IN_CACHE / size_of::<T>()) * size_of::<T>())
    }

    /// The group `work`, on a buffer of `bytes` bytes.
    pub fn new(criterion: &'a mut Criterion, work: &str, bytes: usize) -> Self {
        let mut fills = Self::of_len(criterion, work, bytes / size_of::<T>());
        fills.group.throughput(Throughput::BytesDecimal(bytes as u64));
        fills
    }

    /// The group `work`, on `len` values. Its report gives times, and no speeds.
    pub fn of_len(criterion: &'a mut Criterion, work: &str, len: usize) -> Self {
        Self { group: criterion.benchmark_group(work), work: work.into(), len, buffer: Vec::new() }
    }

    /// Times `fill` as the entry `name`.
    pub fn time(mut self, name: &str, mut fill: impl FnMut(&mut [T])) -> Self {
        let mut run = || {
            self.buffer.resize(self.len, T::default());
            fill(black_box(&mut self.buffer));
        };
        match &*WIDE {
            Some(wide) => wide.time((&self.work, self.len), name, &mut run),
            None => _ = self.group.bench_function(name, |bencher| bencher.iter(&mut run)),
        }
        self
    }

    /// Times oneMKL on as many values, if it is installed and has this piece of work.
    pub fn one_mkl(self) -> Self {
        #[cfg(mkl)]
        if let Some((name, mut fill)) = mkl::fastest(&self.work, self.len) {
            return self.time(&name, |_| fill());
        }
        self
    }

    /// Times a loop over a `rand_distr` distribution on `SmallRng`.
    pub fn rand_distr(self, distribution: impl rand_distr::Distribution<T>) -> Self {
        let mut rng: rand::rngs::SmallRng = rand::SeedableRng::seed_from_u64(1);
        self.time("rand_distr", |out| out.fill_with(|| distribution.sample(&mut rng)))
    }
}
