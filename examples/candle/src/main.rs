//! The latent that a diffusion pipeline starts from, as a candle tensor. It is what this gives:
//!
//! ```python
//! torch.manual_seed(42)
//! latents = torch.randn(1, 4, 64, 64)
//! ```
//!
//! Run it with `cargo run --manifest-path examples/candle/Cargo.toml`.

use candle_core::{Device, Error, IndexOp, Result, Shape, Tensor, WithDType};
use isorand::Real;
use isorand::like::torch_cpu::Generator;

/// `torch.randn(shape, dtype=T, generator=generator).to(device)`.
fn randn<T: Real + WithDType>(
    generator: &mut Generator,
    shape: impl Into<Shape>,
    device: &Device,
) -> Result<Tensor> {
    let shape = shape.into();
    let mut values = vec![T::default(); shape.elem_count()];
    generator.randn(&mut values).map_err(Error::wrap)?;
    Tensor::from_vec(values, shape, device)
}

fn main() -> Result<()> {
    let mut generator = Generator::manual_seed(42);
    let latents = randn::<f32>(&mut generator, (1, 4, 64, 64), &Device::Cpu)?;
    println!("{}", latents.i((0, .., 0, ..4))?);
    Ok(())
}

/// The values are PyTorch 2.16's: the first of each channel, for two calls in a row.
#[test]
fn the_noise_is_torchs() -> Result<()> {
    let mut generator = Generator::manual_seed(42);
    let calls = [
        [1.9269153, -0.5196931, -0.79778224, 1.1461836],
        [-1.3046587, -0.2932438, 1.8723203, 0.3617403],
    ];
    for torchs in calls {
        let latents = randn::<f32>(&mut generator, (1, 4, 64, 64), &Device::Cpu)?;
        for (ours, torchs) in latents.i((0, .., 0, 0))?.to_vec1::<f32>()?.into_iter().zip(torchs) {
            assert!((ours / torchs - 1.0).abs() <= 7.2e-7, "{ours} is not {torchs}");
        }
    }
    Ok(())
}
