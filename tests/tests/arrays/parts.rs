//! A part has the values of the whole, in any layout.

use isorand::array::{self, Part, ViewMut};
use isorand::distributions::{Bernoulli, Bits, Categorical, Gamma, Normal, Poisson, Uniform};
use isorand::like::{jax, triton};
use isorand::native::Native;
use isorand::{Element, Philox4x32, Result, Rng, Stream, Tabled, Threefry4x64, f16};
use isorand_tests::{assert_same_bits, with_threads};
use ndarray::{Array2, ShapeBuilder, s};

use crate::{KEY, Layout, any_part, any_start, cases, places};

fn check<S: Stream + Sync>(seed: u64, stream: S) {
    let fill = |start, part: &Part, out: ViewMut<S::Value>| array::fill(&stream, start, part, out);
    check_erased(seed, stream.end(), &|start, out| isorand::fill(&stream, start, out), &fill);
}

type FillPart<'a, T> = dyn Fn(u64, &Part, ViewMut<T>) -> Result<()> + 'a;

fn check_erased<T: Element>(
    seed: u64,
    end: u64,
    plain: &dyn Fn(u64, &mut [T]) -> Result<()>,
    fill: &FillPart<T>,
) {
    let rng = &mut cases(seed);
    for case in 0..40 {
        let part = any_part(rng, end.min(if case % 8 == 0 { 20_000 } else { 600 }), &[]);
        let start = any_start(rng).min(end - part.whole_len());
        let mut whole = vec![T::default(); part.whole_len() as usize];
        plain(start, &mut whole).unwrap();
        let expected: Vec<_> = places(&part).into_iter().map(|n| whole[n as usize]).collect();
        let context = format!("{part:?} from {start}");
        Layout::any(rng, &part.shape())
            .check(&expected, &context, &|_, out| fill(start, &part, out));
    }
}

#[test]
fn any_part_of_a_native_stream() {
    check(1, Native::<Philox4x32, _>::new(KEY, Bits::<u32>::new()));
    check(2, Native::<Threefry4x64, _>::new(KEY, Normal::<f64>::standard()));
    check(3, Native::<Philox4x32, _>::new(KEY, Uniform::<f16>::standard()));
    check(4, Native::<Threefry4x64, _>::new(KEY, Bernoulli::new(0.3).unwrap()));
}

#[test]
fn any_part_of_a_stream_that_rejects() {
    check(5, Native::<Philox4x32, _>::new(KEY, Poisson::new(70.0).unwrap()));
    check(6, Native::<Threefry4x64, _>::new(KEY, Gamma::new(0.7f32, 2.0).unwrap()));
}

#[test]
fn any_part_of_a_stream_with_an_end_or_a_table() {
    check(7, Rng::new(KEY).permutation(1 << 36).unwrap());
    check(8, jax::bits::<u8>(jax::key(3), &[50_000]).unwrap());
    let offsets: Vec<u64> = (0..3000).map(|i| i * i * 7919).collect();
    check(9, triton::rand4x(5).at_offsets(&offsets[..]));
    let table = &mut [0; 4];
    let categorical = Categorical::new(&[1.0, 0.0, 2.5], table).unwrap();
    check(10, Native::<Philox4x32, _>::new(KEY, categorical.with_table(*categorical.table())));
}

#[test]
fn a_part_may_have_more_axes_than_one_launch_takes() {
    let part = (0..11)
        .try_fold(Part::whole(&[3; 11]).unwrap(), |part, axis| part.along(axis, 1..))
        .unwrap();
    let expected: Vec<_> =
        places(&part).into_iter().map(|n| KEY.draw(Bits::<u32>::new(), n)).collect();
    let fill = |_: &_, out: ViewMut<u32>| Rng::new(KEY).fill_part(Bits::<u32>::new(), &part, out);
    Layout::any(&mut cases(11), &part.shape()).check(&expected, "11 axes", &fill);
}

#[test]
fn a_transposed_output_whose_stride_is_a_power_of_two() {
    // Rows that start within a block, and tiles that end within a row.
    for (rows, columns) in [(128, 17), (256, 251), (128, 4001)] {
        let (normal, mut memory) = (Normal::<f32>::standard(), vec![0.0; rows * columns]);
        let (shape, strides) = ([rows as u64, columns as u64], [1, rows as isize]);
        let out = ViewMut::from(&mut memory).strided(0, &shape, &strides).unwrap();
        Rng::new(1).fill_array(normal, out).unwrap();
        let transposed = (0..rows * columns).map(|i| memory[i % columns * rows + i / columns]);
        assert!(transposed.eq(Rng::new(1).draw_vec(normal, rows * columns).unwrap()));
    }
}

#[test]
fn every_way_of_cutting_an_array_into_tiles() {
    fn check<T: Element>(seed: u64, stream: impl Stream<Value = T> + Sync) {
        // The axes in the order of memory, and the gap after each of the innermost runs.
        let layouts: [(&[u64], &[usize], usize); 10] = [
            (&[3, 2500], &[1, 0], 0),
            (&[2, 64, 131], &[0, 2, 1], 0),
            (&[67, 67], &[1, 0], 3),
            (&[2100, 3], &[1, 0], 0),
            (&[5, 7, 9, 11], &[3, 1, 0, 2], 0),
            (&[1500, 4], &[0, 1], 4),
            (&[700, 7], &[0, 1], 1),
            (&[3, 3101], &[0, 1], 5),
            (&[3000], &[0], 0),
            (&[7001], &[0], 0),
        ];
        let rng = &mut cases(seed);
        for ((shape, order, gap), is_cut) in
            layouts.into_iter().flat_map(|own| [(own, false), (own, true)])
        {
            // Rows of a wider array start at different places within their blocks.
            let (mut whole, last) = (shape.to_vec(), shape.len() - 1);
            whole[last] += 3 * u64::from(is_cut);
            let part =
                Part::whole(&whole).unwrap().along(last, whole[last] - shape[last]..).unwrap();
            let (mut strides, mut len) = (vec![0; shape.len()], 1);
            for (k, &axis) in order.iter().rev().enumerate() {
                (strides[axis], len) =
                    (len as isize, len * shape[axis] as usize + if k == 0 { gap } else { 0 });
            }
            let layout = Layout { shape: shape.into(), strides, offset: 1, len: len + 9 };
            for start in [0, any_start(rng).saturating_sub(2000)] {
                let expected: Vec<_> = places(&part).iter().map(|n| stream.at(start + n)).collect();
                let fill = |_: &_, out: ViewMut<T>| array::fill(&stream, start, &part, out);
                layout.check(&expected, &format!("{part:?} from {start}"), &fill);
            }
        }
    }
    check(12, Native::<Philox4x32, _>::new(KEY, Bits::<u32>::new()));
    check(13, Native::<Threefry4x64, _>::new(KEY, Normal::<f64>::standard()));
    check(14, Native::<Philox4x32, _>::new(KEY, Uniform::<f16>::standard()));
    check(15, Native::<Threefry4x64, _>::new(KEY, Bernoulli::new(0.3).unwrap()));
}

#[test]
fn a_column_of_a_vast_array_takes_no_longer_than_its_length() {
    let part =
        Part::whole(&[300, 1 << 55]).unwrap().along(1, (1 << 34) - 2..(1 << 34) + 3).unwrap();
    let expected: Vec<_> =
        places(&part).into_iter().map(|n| KEY.draw(Bits::<u32>::new(), n)).collect();
    let fill = |_: &_, out: ViewMut<u32>| Rng::new(KEY).fill_part(Bits::<u32>::new(), &part, out);
    Layout::any(&mut cases(12), &part.shape()).check(&expected, "a vast array", &fill);
}

/// Joins `ranks` shards along `axis`, and checks that every rank's generator ends past the whole.
fn joined(shape: [u64; 2], axis: usize, ranks: u64) -> Vec<f32> {
    let mut all = vec![f32::NAN; (shape[0] * shape[1]) as usize];
    let each = shape[axis].div_ceil(ranks);
    for rank in 0..ranks {
        let range = (rank * each).min(shape[axis])..((rank + 1) * each).min(shape[axis]);
        let (part, mut rng) =
            (Part::whole(&shape).unwrap().along(axis, range.clone()).unwrap(), Rng::new(KEY));
        let strides = [shape[1] as isize, 1];
        let out = ViewMut::from(&mut all).strided(
            range.start as usize * strides[axis] as usize,
            &part.shape(),
            &strides,
        );
        rng.fill_part(Normal::standard(), &part, out.unwrap()).unwrap();
        assert_eq!(rng.position(), shape[0] * shape[1]);
    }
    all
}

#[test]
fn shards_along_any_axis_join_to_the_whole() {
    // Four ranks leave the last with none of 5 rows.
    for (shape, axis, ranks) in
        [([4096, 11008], 1, 4), ([5, 7], 0, 3), ([5, 7], 1, 3), ([5, 7], 0, 4)]
    {
        let whole = Rng::new(KEY)
            .draw_vec(Normal::<f32>::standard(), (shape[0] * shape[1]) as usize)
            .unwrap();
        assert_same_bits(
            &with_threads(3, || joined(shape, axis, ranks)),
            &whole,
            format!("{shape:?}"),
        );
    }
}

#[test]
fn ndarray_gets_its_values_by_their_index() {
    let (bits, mut array) = (Bits::<u32>::new(), Array2::zeros((6, 5).f()));
    Rng::new(KEY).fill_array(bits, &mut array).unwrap();
    assert_eq!(
        array,
        Array2::from_shape_fn((6, 5), |(i, j)| KEY.draw(bits, 5 * i as u64 + j as u64))
    );

    let mut array = Array2::zeros((6, 5));
    Rng::new(KEY).fill_array(bits, array.slice_mut(s![..;-2, 1..3])).unwrap();
    assert_eq!(
        [array[[5, 1]], array[[1, 2]], array[[0, 1]]],
        [KEY.draw(bits, 0), KEY.draw(bits, 5), 0]
    );
}
