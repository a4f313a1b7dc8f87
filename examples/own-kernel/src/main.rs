//! Runs a kernel of our own, and checks it against the same function on the CPU.
//!
//!     cargo run --manifest-path examples/own-kernel/Cargo.toml

use isorand::Key;
use isorand::gpu::{Argument, Gpu, Shape};
use kernel::{WORDS, particle};

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernel.ptx"));

fn main() -> isorand::Result<()> {
    let (key, a, c) = (Key::new(42), 1.0 + 2f32.powi(-12), -1.0 - 2f32.powi(-11));
    let (gpu, shape) = (Gpu::new(0)?, Shape::new(40, 250)?);
    let particles = shape.blocks() * shape.threads();
    let out = gpu.zeros::<u32>(particles as usize * WORDS)?;

    let (walk, address) = (gpu.load(PTX)?.function("walk")?, out.address());
    let arguments =
        [Argument::new(&key), Argument::new(&a), Argument::new(&c), Argument::new(&address)];
    // SAFETY: these are the kernel's parameters, and `out` has room for every thread's result.
    unsafe { gpu.launch(&walk, shape, &arguments)? };

    let on_gpu = out.to_vec()?;
    assert!(on_gpu.iter().copied().eq((0..particles).flat_map(|tag| particle(key, tag, a, c))));
    assert_eq!(on_gpu[1..3], [0.0, 2f32.powi(-24)].map(f32::to_bits), "separate, then fused");
    assert_eq!(on_gpu[3..5], [0xef1d3c23, 0xe88af6ca], "xoroshiro128++ from seed 42");
    assert!(!PTX.contains("trap;"), "the kernel has no path to a panic");
    println!("{particles} particles have the same bits on the CPU and on {}", gpu.name());
    Ok(())
}
