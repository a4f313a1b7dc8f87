//! cust's memory and streams as destinations.

use cust::prelude::*;
use isorand::distributions::Normal;
use isorand::gpu::GpuError;
use isorand::gpu::cust::on_stream;
use isorand::{Error, Rng};
use isorand_tests::sim::Sim;

#[test]
fn a_buffer_a_slice_and_a_stream_continue_one_draw() {
    let (_context, normal) = (cust::quick_init().unwrap(), Normal::<f32>::standard());
    let (mut rng, mut buffer) = (Rng::new(1), DeviceBuffer::<f32>::zeroed(55).unwrap());
    let expected = Rng::new(1).draw_vec(normal, 110).unwrap();
    rng.fill(normal, &mut buffer).unwrap();
    assert_eq!(buffer.as_host_vec().unwrap(), expected[..55]);

    let stream = Stream::new(StreamFlags::NON_BLOCKING, None).unwrap();
    rng.fill(normal, &mut buffer.index(0..7)).unwrap();
    rng.fill(normal, &mut DeviceBuffer::<f32>::zeroed(0).unwrap()).unwrap();
    rng.fill(normal, &mut on_stream(&mut buffer.index(7..55), &stream)).unwrap();
    assert_eq!(buffer.as_host_vec().unwrap(), expected[55..]);
}

#[test]
#[cfg_attr(not(feature = "simulated"), ignore = "needs the simulated driver")]
fn a_fill_runs_on_its_stream_and_compiles_once() {
    Sim::alone(|sim| {
        let (_context, normal) = (cust::quick_init().unwrap(), Normal::<f32>::standard());
        let mut buffer = DeviceBuffer::<f32>::zeroed(5).unwrap();
        let stream = Stream::new(StreamFlags::NON_BLOCKING, None).unwrap();
        for _ in 0..3 {
            Rng::new(1).fill(normal, &mut on_stream(&mut buffer, &stream)).unwrap();
        }
        assert_eq!(sim.last_stream(), stream.as_inner().cast());
        let counts = [c"cuModuleLoadDataEx", c"cuStreamWaitEvent", c"cuStreamSynchronize"];
        // A fill waits for the default stream, and that waits for it.
        assert_eq!(counts.map(|name| sim.calls_named(name)), [1, 6, 0]);

        let _other = Context::new(Device::get_device(1).unwrap()).unwrap();
        let mut elsewhere = DeviceBuffer::<f32>::zeroed(5).unwrap();
        let refusal = Rng::new(1).fill(normal, &mut on_stream(&mut elsewhere, &stream));
        assert_eq!(refusal, Err(Error::Gpu(GpuError::ForeignContext)));
        Rng::new(1).fill(normal, &mut elsewhere).unwrap();
    });
}
