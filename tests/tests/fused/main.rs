//! Fused simulations: expressions, draws, reductions and the examples.

mod draws;
mod examples;
mod expressions;
mod reductions;

use isorand::Device;

/// Every CPU width and the GPU, and the GPU again in a launch shape that divides nothing.
fn devices() -> Vec<Device> {
    let devices = isorand_tests::devices().into_iter();
    cfg_select! {
        feature = "cuda" => {
            let shape = isorand::gpu::Shape::new(3, 37).unwrap();
            devices.chain([Device::Gpu(isorand_tests::gpu().with_shape(shape))]).collect()
        }
        _ => { devices.collect() }
    }
}
