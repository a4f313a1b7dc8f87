//! A part with index arrays has the values that the whole has at those indices.

use isorand::array::{self, Part, PerElement, Sample, View, ViewMut};
use isorand::distributions::*;
use isorand::like::{jax, triton};
use isorand::native::Native;
use isorand::{Device, Element, Generator, Philox4x32, Result, Rng, Stream, Threefry4x64, f16};
use isorand_tests::{assert_same_bits, devices, with_threads};
use rand::RngExt;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

use crate::{KEY, Layout, any_broadcast, any_start, cases, indices};

/// Index arrays for some neighbouring axes, and ranges along the others.
#[derive(Debug)]
struct Case {
    ranges: Part,
    axis: usize,
    arrays: Vec<(Layout, Vec<i64>)>,
    is_on_gpu: bool,
    /// The shape of what they pick, and the number in the whole array of each element.
    shape: Vec<u64>,
    places: Vec<u64>,
}

impl Case {
    fn any(rng: &mut SmallRng, whole: &[u64]) -> Self {
        let axis = rng.random_range(0..whole.len());
        let named = axis..rng.random_range(axis + 1..=whole.len());
        let mut ranges = Part::whole(whole).unwrap();
        for other in (0..whole.len()).filter(|other| !named.contains(other)) {
            let start = if whole[other] < 40 && rng.random() {
                0
            } else {
                rng.random_range(0..whole[other])
            };
            ranges = ranges.along(other, start..whole[other].min(start + 9)).unwrap();
        }
        let shapes: [&[u64]; 8] = [&[], &[0], &[1], &[5], &[37], &[3, 4], &[2, 1, 3], &[70]];
        let common = *shapes.choose(rng).unwrap();
        let (mut arrays, mut picks) = (Vec::new(), Vec::new());
        for len in whole[named.clone()].iter().map(|&len| len as i64) {
            let all = (common.to_vec(), Vec::from_iter(0..indices(common).len()));
            let (shape, numbers) = if arrays.is_empty() { all } else { any_broadcast(rng, common) };
            let values =
                Vec::from_iter(indices(&shape).iter().map(|_| rng.random_range(-len..len)));
            picks.push(Vec::from_iter(numbers.iter().map(|&n| values[n].rem_euclid(len) as u64)));
            let layout = Layout::any(rng, &shape);
            let memory = layout.lay(&values, i64::MAX);
            arrays.push((layout, memory));
        }
        let (lens, starts) = (ranges.shape(), ranges.ranges());
        let shape = [&lens[..axis], common, &lens[named.end..]].concat();
        let place = |index: Vec<u64>| {
            let (before, rest) = index.split_at(axis);
            let (within, after) = rest.split_at(common.len());
            let n = within.iter().zip(common).fold(0, |n, (i, len)| n * len + i) as usize;
            let index = before
                .iter()
                .copied()
                .chain(picks.iter().map(|own| own[n]))
                .chain(after.iter().copied());
            index
                .zip(starts)
                .zip(whole)
                .fold(0, |place, ((i, range), len)| place * len + range.start + i)
        };
        let places = indices(&shape).into_iter().map(place).collect();
        Self { ranges, axis, arrays, is_on_gpu: rng.random(), shape, places }
    }

    /// Its part, whose indices may be in the memory of `device`.
    fn part(&self, device: &Device) -> Result<Part> {
        let upload = |(_, memory): &(_, Vec<i64>)| match device {
            Device::Gpu(gpu) if self.is_on_gpu => Some(gpu.upload(memory).unwrap()),
            _ => None,
        };
        let buffers = Vec::from_iter(self.arrays.iter().map(upload));
        let views = self.arrays.iter().zip(&buffers).map(|((layout, memory), buffer)| {
            let flat = buffer.as_ref().map_or(View::from(memory), View::from);
            flat.strided(layout.offset, &layout.shape, &layout.strides).unwrap()
        });
        self.ranges.clone().at(self.axis, views)
    }

    fn check<T: Element>(
        &self,
        rng: &mut SmallRng,
        expected: &[T],
        fill: &dyn Fn(&Part, ViewMut<T>) -> Result<()>,
    ) {
        Layout::any(rng, &self.shape)
            .check(expected, &format!("{self:?}"), &|device, out| fill(&self.part(device)?, out));
    }
}

fn check_stream<T: Element>(seed: u64, stream: impl Stream<Value = T> + Sync) {
    let rng = &mut cases(seed);
    let wholes: [&[u64]; 7] = [
        &[9],
        &[1000, 3],
        &[7, 6, 5],
        &[4, 300, 4],
        &[1 << 40, 3],
        &[1 << 30, 1 << 30],
        &[2, 1 << 33, 1, 33],
    ];
    let wholes = Vec::from_iter(
        wholes.into_iter().filter(|whole| whole.iter().product::<u64>() <= stream.end()),
    );
    for _ in 0..25 {
        let whole = *wholes.choose(rng).unwrap();
        let case = Case::any(rng, whole);
        let start = any_start(rng).min(stream.end() - case.ranges.whole_len());
        let expected = Vec::from_iter(case.places.iter().map(|n| stream.at(start + n)));
        case.check(rng, &expected, &|part, out| array::fill(&stream, start, part, out));
    }
}

#[test]
fn any_stream_that_is_a_function_of_an_index() {
    check_stream(1, Native::<Philox4x32, _>::new(KEY, Normal::<f32>::standard()));
    check_stream(2, Native::<Threefry4x64, _>::new(KEY, Normal::<f64>::standard()));
    check_stream(3, Native::<Philox4x32, _>::new(KEY, Uniform::<f16>::standard()));
    check_stream(4, Native::<Threefry4x64, _>::new(KEY, Bernoulli::new(0.3).unwrap()));
    check_stream(5, Native::<Philox4x32, _>::new(KEY, Poisson::new(70.0).unwrap()));
    check_stream(6, Native::<Threefry4x64, _>::new(KEY, Gamma::new(0.7f32, 2.0).unwrap()));
    check_stream(7, Rng::new(KEY).permutation(1 << 45).unwrap());
    check_stream(8, Rng::new(KEY).permutation(211).unwrap());
    check_stream(9, jax::bits::<u8>(jax::key(3), &[50_000]).unwrap());
    check_stream(10, triton::rand4x(5));
}

/// Compares parts with the whole array of `distribution`, which has this shape.
fn check_sample<G: Generator, D: Sample + Copy>(seed: u64, whole: &[u64], distribution: D) {
    let (rng, mut all) =
        (&mut cases(seed), vec![Default::default(); whole.iter().product::<u64>() as usize]);
    for _ in 0..12 {
        let (case, start) = (Case::any(rng, whole), any_start(rng));
        let mut moved = Rng::<G>::at(KEY, start);
        moved.fill_part(distribution, &Part::whole(whole).unwrap(), &mut all).unwrap();
        let expected = Vec::from_iter(case.places.iter().map(|&n| all[n as usize]));
        case.check(rng, &expected, &|part, out| {
            let mut rng = Rng::<G>::at(KEY, start);
            rng.fill_part(distribution, part, out)
                .map(|()| assert_eq!(rng.position(), moved.position()))
        });
    }
}

#[test]
fn vectors_points_and_choices() {
    let weights = [1.0, 0.3, 2.5, 0.7, 4.0];
    check_sample::<Philox4x32, _>(11, &[30, 5], &Dirichlet::<f64>::new(&weights).unwrap());
    check_sample::<Threefry4x64, _>(
        12,
        &[4, 6, 5],
        &Multinomial::<u64>::new(90, &weights).unwrap(),
    );
    check_sample::<Philox4x32, _>(13, &[9, 70], &Sphere::<f32>::new(70).unwrap());
    check_sample::<Philox4x32, _>(14, &[300, 7], &Sobol::<f32>::new(7).unwrap());
    check_sample::<Threefry4x64, _>(15, &[5, 8, 3], &SobolNormal::<f64>::new(3).unwrap());
    check_sample::<Philox4x32, _>(
        16,
        &[6, 9],
        &Choice::<u64>::of(99).unwrap().without_replacement(),
    );
    check_sample::<Philox4x32, _>(
        17,
        &[2, 2],
        &Choice::<u32>::weighted(&weights).unwrap().without_replacement(),
    );
    check_sample::<Threefry4x64, _>(18, &[50, 2], &Choice::<i64>::weighted(&weights).unwrap());
}

#[test]
fn parameters_are_broadcast_against_what_is_picked() {
    let rng = &mut cases(19);
    for _ in 0..20 {
        let (case, start) = (Case::any(rng, &[1 << 35, 11, 3]), any_start(rng));
        let (shape, numbers) = any_broadcast(rng, &case.shape);
        let rates = Vec::from_iter(indices(&shape).iter().map(|_| rng.random_range(0.1..200.0)));
        let layout = Layout::any(rng, &shape);
        let memory = layout.lay(&rates, 1.0);
        let view = || View::from(&memory).strided(layout.offset, &layout.shape, &layout.strides);
        let each = || numbers.iter().zip(&case.places).map(|(&n, place)| (rates[n], start + place));
        let counts =
            Vec::from_iter(each().map(|(rate, at)| KEY.draw(Poisson::new(rate).unwrap(), at)));
        case.check(rng, &counts, &|part, out| {
            Rng::<Philox4x32>::at(KEY, start).fill_part(Poisson::each(view()?), part, out)
        });
        let normals = Vec::from_iter(
            each().map(|(mean, at)| KEY.draw(Normal::<f64>::new(mean, 2.0).unwrap(), at)),
        );
        case.check(rng, &normals, &|part, out| {
            Rng::<Philox4x32>::at(KEY, start).fill_part(Normal::each((view()?, 2.0)), part, out)
        });
    }
}

#[test]
fn many_tags_on_threads_and_with_rows_of_any_length() {
    let (rng, normal) = (&mut cases(20), Normal::<f32>::standard());
    for (count, len) in [(150_000, 1), (50_000, 3), (9_000, 17), (30, 5_001)] {
        let tags = Vec::from_iter((0..count).map(|_| rng.random::<u32>()));
        let (part, mut found) = (
            Part::whole(&[1 << 32, len]).unwrap().at(0, [&tags]).unwrap(),
            vec![0.0; count * len as usize],
        );
        with_threads(3, || Rng::new(KEY).fill_part(normal, &part, &mut found)).unwrap();
        let places = tags.iter().flat_map(|&tag| (0..len).map(move |i| u64::from(tag) * len + i));
        assert_same_bits(&found, &Vec::from_iter(places.map(|n| KEY.draw(normal, n))), len);
    }
}

#[test]
fn every_dtype_of_indices_is_read_to_its_ends() {
    fn check<I: Integer + Into<i128>>(ends: [I; 2]) {
        let (bits, len) = (Bits::<u32>::new(), u64::MAX);
        for device in devices() {
            let (whole, mut found) = (Part::whole(&[len]).unwrap(), [0; 2]);
            let part = match &device {
                Device::Gpu(gpu) => whole.at(0, [&gpu.upload(&ends).unwrap()]),
                _ => whole.at(0, [&ends]),
            };
            Rng::new(KEY).fill_part(bits, &part.unwrap(), device.output(&mut found)).unwrap();
            assert_eq!(
                found,
                ends.map(|end| KEY.draw(bits, end.into().rem_euclid(len.into()) as u64))
            );
        }
    }
    check([i8::MIN, i8::MAX]);
    check([0, u8::MAX]);
    check([i16::MIN, i16::MAX]);
    check([0, u16::MAX]);
    check([i32::MIN, i32::MAX]);
    check([0, u32::MAX]);
    check([i64::MIN, i64::MAX]);
    check([0, u64::MAX - 1]);
}

#[test]
fn the_first_bad_index_is_named() {
    let whole = || Part::whole(&[4, 100]).unwrap();
    for (device, bad) in
        devices().iter().flat_map(|device| [100, -101, i64::MIN, i64::MAX].map(|bad| (device, bad)))
    {
        let mut tags = vec![99; 6000];
        (tags[4321], tags[5000]) = (bad, 777);
        let buffer = if let Device::Gpu(gpu) = device { gpu.upload(&tags).ok() } else { None };
        let view = buffer
            .as_ref()
            .map_or(View::from(&tags), View::from)
            .strided(0, &[6, 1000], &[1000, 1])
            .unwrap();
        let message =
            format!("the index {bad} at [4, 321] does not lie within axis 1, whose length is 100");
        assert_eq!(whole().at(1, [view]).unwrap_err().to_string(), message);
    }
    let refusal = |part: Result<Part>| part.unwrap_err().to_string();
    assert!(refusal(whole().at(0, [&[u64::MAX]])).contains("18446744073709551615"));
    assert!(refusal(whole().at(1, [&[0], &[0]])).contains("no axis 2"));
    assert!(refusal(whole().at(0, [&[0; 2][..], &[0; 3][..]])).contains("broadcast"));
    assert!(refusal(whole().at(0, [&[0]]).unwrap().at(1, [&[0]])).contains("at most 1"));
}
