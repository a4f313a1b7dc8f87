//! Loops that end on a condition, requirements, sums and indices.

use isorand::distributions::Uniform;
use isorand::fused::{Expr, Simulation};
use isorand::uops::{Axis, Builder, Op};
use isorand::{Device, Rng};

use crate::{agreed, message, patterns, stored};

/// The steps that Collatz's rule takes from the item's index plus 1 to 1.
fn collatz(cap: u32) -> isorand::Result<Vec<u64>> {
    stored(1100, |item, _| {
        let start = (item.index() + 1, item.constant(0));
        vec![
            item.repeat_while(
                cap,
                start,
                |(n, _)| n.ne(1),
                |pass, (n, _)| ((n & 1).eq(0).select(n >> 1, n * 3 + 1), pass + 1),
            )
            .1,
        ]
    })
}

#[test]
fn a_loop_runs_while_its_condition_holds_and_fails_only_past_its_cap() {
    let next = |&n: &u64| (n != 1).then_some(if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
    let expected: Vec<_> =
        (1..=1100).map(|n| std::iter::successors(Some(n), next).count() as u64 - 1).collect();
    // The longest is from 871.
    assert_eq!(collatz(178).unwrap(), expected);
    assert_eq!(
        message(collatz(177)),
        "item 870: a loop reached its cap while its condition still held"
    );
    assert!(message(collatz(0)).starts_with("item 1:"));
}

#[test]
fn an_item_that_has_failed_does_not_loop_on_to_the_cap() {
    for is_inside in [false, true] {
        let outcome = stored(70, |item, _| {
            let is_good = item.index().ne(40);
            let step = is_good.cast::<u64>();
            item.require(is_good | is_inside, "it has no step");
            let advance = |_, x| {
                item.repeat(2, x, |_, x| {
                    item.require(is_good, "it has no step");
                    x + step
                })
            };
            vec![item.repeat_while(u64::MAX, item.constant(0u64), |x| x.lt(9), advance)]
        });
        assert_eq!(message(outcome), "item 40: it has no step");
    }
}

#[test]
fn loops_of_both_kinds_nest_and_swap_their_values() {
    let found = stored(70, |item, _| {
        let start = (item.constant(0u64), item.constant(1u64));
        let (a, b) = item.repeat(item.index() % 4, start, |_, (a, b)| {
            let (a, b) = item.repeat_while(
                u64::MAX,
                (a, b),
                |(a, _)| a.lt(item.index()),
                |_, (a, b)| (b, a + b),
            );
            item.repeat(3, (a, b + 1), |_, (a, b)| (b, a))
        });
        vec![a, b]
    });
    let expected = (0..70).flat_map(|i| {
        (0..i % 4).fold([0, 1], |[mut a, mut b], _| {
            while a < i {
                (a, b) = (b, a + b);
            }
            [b + 1, a]
        })
    });
    assert_eq!(found.unwrap(), expected.collect::<Vec<_>>());
}

#[test]
fn one_value_may_be_carried_twice() {
    let found = stored(40, |item, _| {
        let start = [item.index(), item.constant(1), item.constant(2)];
        item.repeat(3, start, |_, [a, b, c]| [a + b + c; 3]).into()
    });
    assert_eq!(found.unwrap(), (0..40).flat_map(|i| [9 * (i + 3); 3]).collect::<Vec<_>>());
}

#[test]
fn it_takes_e_uniforms_to_pass_1() {
    let draws = Simulation::<Rng, u64>::new("rng", |item, rng| {
        let start = (item.constant(0.0), item.constant(0));
        item.repeat_while(
            50,
            start,
            |(sum, _)| sum.lt(1.0),
            |pass, (sum, _)| (sum + rng.draw(Uniform::<f64>::standard()), pass + 1),
        )
        .1
    });
    let run = |device: &Device, n| {
        Ok(draws.as_ref().unwrap().run(device, 0..n, &mut Rng::new(1))?.finish(0..n)?)
    };
    agreed(|device| run(device, 3000)).unwrap();
    let found = run(&Device::cpu().unwrap(), 1 << 20).unwrap();
    assert!((found.mean - std::f64::consts::E).abs() < 4.0 * found.standard_error(), "{found:?}");
}

#[test]
fn a_failure_ends_a_long_run_on_the_cpu() {
    let few =
        Simulation::<(), ()>::new([], |item, ()| item.require(item.index().lt(5000), "too far"));
    assert_eq!(
        message(few.unwrap().run(&Device::cpu().unwrap(), 0..1 << 60, ())),
        "item 5000: too far"
    );
}

#[test]
fn a_barrier_may_not_share_a_loop_with_an_exit_that_varies() {
    for barrier_first in [false, true] {
        let b = Builder::new();
        let is_first = b.alu(Op::CmpEq, [b.special(Axis::Thread(0), 4), b.constant(0)]);
        b.repeat(b.constant(2), [], |pass, []| {
            barrier_first.then(|| b.barrier());
            b.exit_if(pass, is_first);
            (!barrier_first).then(|| b.barrier());
            []
        });
        assert!(message(b.build()).contains("the same throughout a group"));
    }
}

#[test]
fn sums_and_products_go_from_left_to_right_and_may_be_empty() {
    let terms = [1e17, 1.0, -1e17, 3.0];
    let found = stored(1, |item, _| {
        let terms = terms.map(|x| item.constant(x));
        // A simulation that is made meanwhile has a builder of its own.
        assert!(
            Simulation::<(), f32>::new([], |_, ()| std::iter::empty::<Expr<f32>>().sum()).is_ok()
        );
        vec![
            terms.iter().sum(),
            terms.into_iter().product(),
            terms[..0].iter().sum(),
            terms[..0].iter().product(),
        ]
    });
    assert_eq!(found.unwrap(), patterns([3.0, terms.iter().product(), 0.0, 1.0f64]));
}

#[test]
fn an_index_may_be_any_integer_that_is_not_negative() {
    let picks = Simulation::<&[f32], f32>::new("x", |_, x| {
        (0..2usize).map(|j| x.get(j)).sum::<Expr<f32>>() + x.get(2) + x.get(3u8)
    });
    let sum = picks.unwrap().run(&Device::cpu().unwrap(), 0..1, &[1.0, 2.0, 4.0, 8.0]).unwrap();
    assert_eq!(sum.finish(0..1).unwrap().sum, 15.0);
    assert_eq!(
        message(Simulation::<&[f32], f32>::new("x", |_, x| x.get(-1))),
        "an index must be at least 0, got -1"
    );
}

#[test]
fn a_loop_carries_lists_whose_lengths_do_not_change() {
    let found = stored(5, |item, _| {
        let start = (vec![item.index(); 3], vec![item.constant(1)]);
        item.repeat(2, start, |_, (all, one)| (all.iter().map(|x| one[0] + x).collect(), one)).0
    });
    assert_eq!(found.unwrap(), (2..7).flat_map(|i| [i; 3]).collect::<Vec<_>>());
    let growing = stored(5, |item, _| item.repeat(2, vec![item.index()], |_, all| all.repeat(2)));
    assert!(message(growing).contains("the same in each `Vec`"));
}
