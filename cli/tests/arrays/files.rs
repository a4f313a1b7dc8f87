//! `@FILE.npy` gives a parameter for each element.

use isorand::array::{Part, PerElement, View};
use isorand::distributions::{Binomial, Normal, Poisson};
use isorand::{Key, Rng, f16};

use crate::{Folder, fields, npy};

#[test]
fn each_element_is_what_its_own_parameters_give() {
    let (folder, rates) = (Folder::new(), [0.0, 1e-9, 1.0, 63.9, 64.0, 1e6]);
    folder.save("rates", &[2, 3], &rates);
    let one = |(&rate, at)| Key::new(7).draw(Poisson::new(rate).unwrap(), at);
    let expected = (vec![2, 3], rates.iter().zip(5..).map(one).collect::<Vec<u64>>());
    let call = "generate poisson --seed 7 --skip 5 --rate";
    assert_eq!(folder.array(&format!("{call} @rates")), expected);
    assert_eq!(folder.load(&format!("cat rates | $0 {call} @/dev/stdin --format npy")), expected);
    assert_eq!(
        folder.load(&format!("$0 {call} @rates --format npy -o rates; cat rates")),
        expected
    );

    // No f64 holds this many trials.
    folder.save("trials", &[1], &[u64::MAX - 2]);
    let expected = Key::new(7).draw(Binomial::new(u64::MAX - 2, 1.0).unwrap(), 0);
    assert_eq!(
        folder.array::<u64>("generate binomial --seed 7 --p 1 --trials @trials").1,
        [expected]
    );
}

#[test]
fn arrays_are_broadcast_against_the_part() {
    let folder = Folder::new();
    // The first has more means than are read at a time.
    for (rows, columns) in [(700, 500), (2, 300_000), (3, 4), (0, 4)] {
        let means: Vec<_> = (0..rows * columns).map(|i| i as f32).collect();
        let stds: Vec<_> = (0..rows).map(|i| i as f32).collect();
        folder.save("means", &[rows, columns], &means);
        folder.save("stds", &[rows, 1], &stds);
        let part = Part::whole(&[2, rows + 1, 3, columns + 2]).unwrap().along(1, 1..).unwrap();
        let part = part.along(2, 1..2).unwrap().along(3, 2..).unwrap();
        let normals = Normal::each((
            View::from(&means).shaped(&[rows, 1, columns]).unwrap(),
            View::from(&stds).shaped(&[rows, 1, 1]).unwrap(),
        ));
        let mut expected = vec![0f32; 2 * means.len()];
        Rng::new(1).fill_part(normals, &part, &mut expected).unwrap();
        let whole = format!("--dims '{:?}' --part :,1:,1,2:", part.whole_shape());
        let found =
            folder.array(&format!("generate normal --seed 1 --mean @means --std @stds {whole}"));
        assert!(found == (vec![2, rows, columns], expected), "{whole}");
    }
}

/// With a deviation of 0, the output is the file.
const ECHO: &str = "generate normal --seed 1 --std 0 --dtype f64 --mean @x";

#[test]
fn every_dtype_byte_order_and_version_is_read() {
    let folder = Folder::new();
    for (descr, bytes, value) in [
        ("b1", &[1][..], 1.0),
        ("u1", &[200], 200.0),
        ("i1", &[200], -56.0),
        ("u2", &60_000u16.to_le_bytes(), 6e4),
        ("i2", &(-300i16).to_le_bytes(), -300.0),
        ("u4", &4_000_000_000u32.to_le_bytes(), 4e9),
        ("i4", &(-70_000i32).to_le_bytes(), -7e4),
        ("u8", &10u64.pow(19).to_le_bytes(), 1e19),
        ("i8", &(-10i64.pow(18)).to_le_bytes(), -1e18),
        ("f2", &f16::from_f32(-1.5).to_le_bytes(), -1.5),
        ("f4", &0.1f32.to_le_bytes(), f64::from(0.1f32)),
        ("f8", &0.1f64.to_le_bytes(), 0.1),
    ] {
        let swapped: Vec<_> = bytes.iter().rev().copied().collect();
        for (version, order, bytes, shape) in
            [(1, '<', bytes, &[][..]), (2, '>', &swapped, &[1]), (3, '<', bytes, &[1, 1])]
        {
            folder
                .write("x", npy(version, &fields(&format!("{order}{descr}"), false, shape), bytes));
            assert_eq!(folder.array(ECHO), (shape.to_vec(), vec![value]), "{order}{descr}");
        }
    }
}

#[test]
fn fortrans_order_is_read() {
    let folder = Folder::new();
    for [a, b, c] in [[2, 3, 4], [1100, 1, 1300], [3, 50_001, 5], [70, 41, 90], [3, 0, 2]] {
        let number = |n: u64| (n % a * b + n / a % b) * c + n / a / b;
        let data: Vec<_> = (0..a * b * c).flat_map(|n| (number(n) as u32).to_le_bytes()).collect();
        folder.write("x", npy(1, &fields("<u4", true, &[a, b, c]), &data));
        let expected: Vec<_> = (0..a * b * c).map(|n| n as f64).collect();
        assert!(folder.array(ECHO) == (vec![a, b, c], expected), "{a} {b} {c}");
    }
}

#[test]
fn a_large_file_is_not_held() {
    let folder = Folder::new();
    folder.write("x", npy(1, &fields("<f8", false, &[5000, 5000]), &[]));
    let limited = "truncate -s +200000000 x; ulimit -d 100000; $0";
    let output = folder.run(&format!("{limited} {ECHO} --threads 1 --format raw | wc -c"));
    assert_eq!(output.stdout, b"200000000\n", "{output:?}");
}

#[test]
fn a_bad_element_is_named_and_nothing_is_written() {
    let (folder, mut values) = (Folder::new(), vec![1.0; 600_000]);
    values[599_123] = -2.5;
    folder.save("late", &[600, 1000], &values);
    folder.save("flat", &[600_000], &values);
    folder.save("column", &[3, 1], &[1, 2, -3]);
    folder.save("row", &[2], &[0.0, 1e39]);
    folder.save("ones", &[3, 1], &[1, 1, 1]);
    folder.save("pair", &[2], &[1, 2]);
    folder.save("huge", &[1], &[1e18]);
    folder.save("zeros", &[2, 2], &[1u8, 1, 0, 0]);
    let cases = [
        ("poisson --rate @late", "--rate @late has -2.5 at index [599, 123]: rate must be"),
        ("poisson --rate @late --dims 2,601,1000 --part :,1:", "at index [599, 123]"),
        ("binomial --trials @late", "has -2.5 at index [599, 123]: trials must be a whole"),
        ("normal --std @column --mean @row --dtype f64", "--std @column has -3 at index [2, 0]"),
        ("normal --mean @row", "--mean @row has 1e39 at index [1]"),
        ("poisson --rate @huge --dtype i32", "--rate @huge has 1e18 at index [0]"),
        ("normal --mean @column --std -1", "error: std must be at least 0"),
        ("uniform --low @column --high 1.5", "--low @column has 2 at index [1, 0]: high must be"),
        ("uniform --low 1e-50 --high 2e-50 -n 1", "high must be far enough above low"),
        (
            "categorical --weights @ones -n 3",
            "--weights @ones has the shape [3, 1], which is a column",
        ),
        ("dirichlet --alpha @ones", "--alpha @ones has the shape [3, 1], which is a column"),
        ("tokens --logits @ones", "--logits @ones has the shape [3, 1], which is a column"),
        ("dirichlet --alpha '0,25, 0,75'", "\"0,25\" looks like a number with a decimal comma"),
        (
            "normal --mean @pair --dims 2,2 --part :,1",
            "--mean @pair: mean has the shape [2], which is ambiguous",
        ),
        ("categorical --weights @flat -n 1", "--weights @flat has -2.5 at index [599123]"),
        ("categorical --weights @late", "--weights @late has -2.5 at index [599, 123]"),
        ("choice --weights @flat", "--weights @flat has -2.5 at index [599123]"),
        ("dirichlet --alpha @zeros", "--alpha @zeros at index [1]: alpha must be above 0"),
        ("dirichlet --alpha 1,-1", "at index [1]: alpha must be"),
        ("normal --mean @late --std @row", "--std @row has the shape [2], and must broadcast with"),
        ("normal --mean @column --dims 3,4 --part 1:", "broadcast to the output's [2, 4]"),
        ("normal --mean @column --count 3", "broadcast to the output's [3]"),
        ("normal --mean @column --part 1:", "--dims"),
        ("categorical --weights @row", "--count"),
        ("permutation --size @row", "--size @row has the shape [2], and must be a number"),
        ("choice --weights @zeros", "--weights @zeros has the shape [2, 2], and must be one list"),
        ("multivariate-normal --mean 0,0 --cov @row", "too few axes for a matrix"),
    ];
    folder.refuses("generate --seed 1", &cases);
}

#[test]
fn an_unsuitable_file_is_named_with_the_cause() {
    let folder = Folder::new();
    let of = |descr, shape: &[u64]| npy(1, &fields(descr, false, shape), &[0; 16]);
    let record = "{'descr': [('a', '<f8')], 'fortran_order': False, 'shape': ()}";
    for (bytes, cause) in [
        (Vec::new(), "it is not an npy file"),
        (b"1.0, 2.0, 3.0\n".to_vec(), "it is not an npy file"),
        (of("<f8", &[2])[..7].to_vec(), "it is truncated"),
        (of("<f8", &[2])[..30].to_vec(), "it is truncated"),
        (of("<f8", &[3]), "it is truncated: the shape [3] needs 24 bytes, and it has 16"),
        (of("<f8", &[1 << 50]), "it is truncated"),
        (of("<f8", &[1 << 62]), "its shape is too large"),
        (of("<f8", &[1 << 40, 1 << 40]), "its shape is malformed or too large"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "its header has 4294967295 bytes"),
        (
            npy(9, &fields("<f8", false, &[]), &[0; 8]),
            "its header is malformed: unsupported version",
        ),
        (npy(1, &"[".repeat(5000), &[]), "its header is malformed"),
        (npy(1, "{'shape': (1,) oops", &[]), "its header is malformed"),
        (npy(1, record, &[0; 8]), "it holds records"),
        (of("<M8[ns]", &[1]), "it holds times"),
        (of("<c16", &[1]), "its dtype is '<c16'"),
        (of("<f16", &[1]), "its dtype is '<f16'"),
        (of("<U2", &[1]), "its dtype is '<U2'"),
        (of("|O", &[1]), "its dtype is '|O'"),
    ] {
        folder.write("x", bytes);
        folder.refuses(ECHO, &[("", &format!("cannot read --mean @x: {cause}"))]);
    }
    let cases =
        [("@absent", "No such file"), ("@.", "directory"), ("@/dev/zero", "not an npy file")];
    folder.refuses("generate poisson --seed 1 --rate", &cases);
}
