//! The time to verify, rewrite and render a chain, which should grow in step with its length.

use std::hint::black_box;

use criterion::{BatchSize, Criterion};
use isorand::DType;
use isorand::uops::{Builder, Op, Program, UOp};

/// Each link needs the one before, and no two can be merged.
fn chain(len: u32) -> Vec<UOp> {
    let b = Builder::new();
    let (out, item) = (b.output("out", DType::U32), b.item());
    let link =
        |x, i: u32| b.alu([Op::Add, Op::Mul, Op::Xor][i as usize % 3], [x, b.constant(i + 2)]);
    b.store(out, item, (0..len / 2).fold(b.load(out, item), link));
    b.into_uops()
}

fn main() {
    let mut criterion = isorand_benches::quick(Criterion::default());
    let mut group = criterion.benchmark_group("verify, rewrite and render 10,000 nodes");
    for (name, len) in [("isorand", 10_000), ("100,000 nodes", 100_000)] {
        let uops = chain(len);
        let compile = |uops| black_box(Program::new(uops).unwrap().rewritten().ptx());
        group.bench_function(name, |b| {
            b.iter_batched(|| uops.clone(), compile, BatchSize::PerIteration)
        });
    }
}
