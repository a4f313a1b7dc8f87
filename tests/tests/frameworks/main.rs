//! The streams of other frameworks, against what those frameworks drew.

mod command_line;
mod numba;
mod triton;
mod tvm;

use isorand::{Device, Element, Stream};

/// All the values of a finite stream, which every device must agree on.
fn tensor<T: Element, S>(stream: &S) -> Vec<T>
where
    S: Stream<Value = T> + isorand::gpu::Kernel<T> + Sync,
{
    isorand_tests::draw_everywhere(stream, 0, stream.end() as usize)
}

/// The mean and the standard deviation.
fn moments<T: Copy + Into<f64>>(values: &[T]) -> (f64, f64) {
    let mean_of = |f: &dyn Fn(f64) -> f64| {
        values.iter().map(|&x| f(x.into())).sum::<f64>() / values.len() as f64
    };
    let mean = mean_of(&|x| x);
    (mean, mean_of(&|x| (x - mean).powi(2)).sqrt())
}

/// The raw output of `isorand like` with these arguments on the CPU, or its error message.
fn like(arguments: &str) -> Result<Vec<u8>, String> {
    let arguments = ["like"].into_iter().chain(arguments.split(' '));
    isorand_cli::raw_output(arguments, &Device::cpu().unwrap()).map_err(|why| format!("{why:#}"))
}
