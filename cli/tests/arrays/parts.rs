//! `--part` gives a slice of the whole output.

use std::ops::Range;

use rand::{RngExt, SeedableRng};

use crate::Folder;

fn slice(all: &[u32], dims: [u64; 3], [a, b, c]: &[Range<u64>; 3]) -> Vec<u32> {
    let rows = a.clone().flat_map(|i| b.clone().map(move |j| (i * dims[1] + j) * dims[2]));
    rows.flat_map(|row| c.clone().map(move |k| all[(row + k) as usize])).collect()
}

#[test]
fn a_part_is_a_slice_of_the_whole() {
    let (folder, mut rng) = (Folder::new(), rand::rngs::SmallRng::seed_from_u64(16));
    for command in [
        "generate normal",
        "generate gamma --shape 0.5 --generator threefry4x64",
        "generate categorical --weights 1,2,3",
        "generate choice --population 1e9 --no-replace --dtype u32",
        "like jax.normal --legacy",
        "like jax.permutation",
        "like torch.randn --gpu a100",
        "like torch-cpu.randn",
        "like curand.normal",
        "like triton.rand4x",
        "like tvm.uniform",
        "like numba.uniform",
        "like numpy.random --dtype f32",
        "like numpy.integers --high 1e9 --dtype u32",
    ] {
        // One thread has small pieces, so the last two are cut along each axis.
        for dims in [[3, 5, 7], [7, 30, 1100], [2, 2, 70_001]] {
            let call = format!("{command} --seed 5 --skip 3 --threads 1 --dims '{dims:?}'");
            let (_, all) = folder.array::<u32>(&call);
            let random = dims.map(|len| {
                let start = rng.random_range(0..len);
                start..rng.random_range(start..len) + 1
            });
            let [a, b, c] = dims;
            for ranges in [random, [0..a, 0..b, 1..c], [0..a, 0..b, 4..5], [0..a, 1..1, 0..c]] {
                let part = format!("{ranges:?}").replace("..", ":");
                let shape = ranges.iter().map(|range| range.end - range.start).collect();
                let found = folder.array(&format!("{call} --part '{part}'"));
                assert!(found == (shape, slice(&all, dims, &ranges)), "{call} {part}");
            }
        }
    }
}

#[test]
fn slices_are_spelt_as_in_numpy() {
    let (folder, call) = (Folder::new(), "generate bits --seed 1 --dims 4,5,16");
    let (_, all) = folder.array::<u32>(call);
    for (part, shape, ranges) in [
        (":", &[4, 5, 16][..], [0..4, 0..5, 0..16]),
        ("...", &[4, 5, 16], [0..4, 0..5, 0..16]),
        ("-3:", &[3, 5, 16], [1..4, 0..5, 0..16]),
        ("[ :-1 , 2 : , ::, ]", &[3, 3, 16], [0..3, 2..5, 0..16]),
        ("-1", &[5, 16], [3..4, 0..5, 0..16]),
        ("1,...,0xA:1.2e1", &[5, 2], [1..2, 0..5, 10..12]),
        ("...,-16", &[4, 5], [0..4, 0..5, 0..1]),
        ("1,2,...,3", &[], [1..2, 2..3, 3..4]),
        ("4:", &[0, 5, 16], [4..4, 0..5, 0..16]),
    ] {
        let expected = (shape.to_vec(), slice(&all, [4, 5, 16], &ranges));
        assert_eq!(folder.array(&format!("{call} --part '{part}'")), expected, "{part}");
    }
}

#[test]
fn the_whole_may_be_huge() {
    let folder = Folder::new();
    for command in ["generate bits", "like numpy.random --dtype f32", "like numba.uniform"] {
        let call = format!("{command} --seed 1");
        let one = |skip| folder.array::<u32>(&format!("{call} -n 1 --skip {skip}")).1[0];
        let corner = folder.array::<u32>(&format!("{call} --dims 4e9,4e9 --part -2:,-1")).1;
        assert_eq!(corner, [one("15999999995999999999"), one("15999999999999999999")]);
        for dims in ["1e19,1e19,0", "0,1e19,1e19", "1e19,0,1e19 --part 5:,:,7"] {
            let output = folder.run(&format!("$0 {call} --dims {dims}"));
            assert!(output.status.success() && output.stdout.is_empty(), "{dims}: {output:?}");
        }
    }
}

#[test]
fn a_bad_part_is_named() {
    let cases = [
        ("2:9", "2:9 for axis 0, whose length is 8: 9 is out of bounds"),
        (":,-17:", "axis 1, whose length is 16: -17 is out of bounds"),
        ("8", "8 is out of bounds"),
        ("6:2", "6:2 for axis 0, whose length is 8: the range is reversed"),
        ("::2", "at \"::2\", a slice cannot have a step"),
        (":,:,:", "too many slices for the shape [8, 16]"),
        ("...,...", "only one ..."),
        ("1.5:", "whole number"),
        ("2..6", "expected 2:6"),
        ("''", "expected 2:6"),
    ];
    Folder::new().refuses("generate normal --seed 1 --dims 8,16 --part", &cases);
    let cases = [
        ("normal --dims 1e10,1e10 --part 0,0", "passes 2^64 - 1"),
        ("normal --dims 4,4 --part 0,0 --skip 0xfffffffffffffff0", "passes the end"),
        ("permutation --size 15 --dims 4,4 --part 0,0", "passes the end"),
    ];
    Folder::new().refuses("generate --seed 1", &cases);
    Folder::new().refuses("like torch-cpu.rand --seed 1", &[("--dims 1e6,1e6 --part :,0", "2^30")]);
}

#[test]
fn files_of_indices_pick_from_the_whole() {
    // These are more values than are made at a time.
    let (folder, tags) =
        (Folder::new(), Vec::from_iter((0..40_000).map(|i| (i * 7919 % 100 - 50) as i16)));
    let rates = Vec::from_iter((0..50).map(f64::from));
    folder.save("tags", &[40_000], &tags);
    folder.save("columns", &[40_000], &Vec::from_iter(tags.iter().map(|&tag| tag as u8 % 3)));
    folder.save("rates", &[50, 1], &rates);
    folder.save(
        "picked",
        &[40_000, 1],
        &Vec::from_iter(tags.iter().map(|tag| rates[tag.rem_euclid(50) as usize])),
    );
    let commands = [
        ("generate normal --dtype f64", "", ""),
        ("generate dirichlet --alpha 1,2,3 --dtype f64", "", ""),
        ("generate sobol --dtype f64", "", ""),
        ("generate poisson", "--rate @rates", "--rate @picked"),
        ("like numpy-default.random", "", ""),
    ];
    for (command, of_whole, of_part) in commands {
        let array = |rest: String| {
            folder.array::<u64>(&format!("{command} --seed 1 --dims 50,3 --threads 1 {rest}"))
        };
        let whole = array(of_whole.into()).1;
        let rows = || {
            tags.iter().map(|tag| (&whole[3 * tag.rem_euclid(50) as usize..][..3], *tag as u8 % 3))
        };
        assert_eq!(
            array(format!("{of_part} --part @tags,:")),
            (vec![40_000, 3], rows().flat_map(|row| row.0.to_vec()).collect())
        );
        if of_part.is_empty() {
            assert_eq!(
                array("--part @tags,@columns".into()),
                (vec![40_000], rows().map(|(row, k)| row[k as usize]).collect())
            );
        }
    }
    let cases = [
        ("@tags", "the index -50 at [0] does not lie within axis 0"),
        ("@rates", "--part must have integers for axis 0"),
    ];
    folder.refuses("generate normal --seed 1 --count 9 --part", &cases);
    folder.refuses(
        "like numpy-default.normal --seed 1 --count 9 --part",
        &[("@columns", "sequential")],
    );
}
