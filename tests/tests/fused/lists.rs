//! Draws of vectors, of choices and of permutations have the bits of their fills.

use isorand::array::{Sample, View};
use isorand::distributions::*;
use isorand::fused::{Choices, Expr, Item, Simulation};
use isorand::{Philox4x32, Rng, Stream};

use crate::{KEY, agreed, message, patterns, stored};

const ITEMS: u64 = 70;

/// For each item, the `len` values that its own distribution has from `len` times its index on.
fn filled<D: Sample>(
    len: u64,
    distribution: impl Fn(u64) -> isorand::Result<D>,
) -> isorand::Result<Vec<u64>> {
    let fill = |i| {
        let (mut rng, mut out) = (Rng::new(KEY), vec![D::Value::default(); len as usize]);
        rng.seek(i * len);
        rng.fill_array(distribution(i).unwrap(), &mut out).unwrap();
        patterns(out)
    };
    Ok((0..ITEMS).flat_map(fill).collect())
}

/// Numbers that differ from item to item, as expressions and as themselves.
fn own<'a>(item: Item<'a>, list: [f64; 4]) -> [Expr<'a, f64>; 4] {
    list.map(|x| (item.index() % 3 + 1).cast::<f64>().sqrt() * x)
}

fn owned(i: u64, list: [f64; 4]) -> [f64; 4] {
    list.map(|x| ((i % 3 + 1) as f64).sqrt() * x)
}

const WEIGHTS: [f64; 4] = [0.01, 0.0, 2.5, 1.0];
const COVARIANCE: [f64; 4] = [2.0, 0.7, 0.7, 1.1];

#[test]
fn constant_lists() {
    let alpha = [0.3f32, 0.0, 1.0, 7.0, 0.01];
    assert_eq!(
        stored(ITEMS, |item, key| key.draw(Dirichlet::new(&alpha).unwrap(), item.index())),
        filled(5, |_| Dirichlet::new(&alpha))
    );
    let counts = Multinomial::<u32>::new(500, &WEIGHTS).unwrap();
    assert_eq!(
        stored(ITEMS, |item, key| key.draw(&counts, item.index())),
        filled(4, |_| Ok(&counts))
    );
    let normals = MultivariateNormal::new(
        &[0.3f32, -1.0, 2.0],
        &[2.0, 0.7, -0.3, 0.7, 1.1, 0.2, -0.3, 0.2, 0.9],
    )
    .unwrap();
    assert_eq!(
        stored(ITEMS, |item, key| key.draw(&normals, item.index())),
        filled(3, |_| Ok(&normals))
    );
    for len in [1, 3, 7] {
        let sphere = Sphere::<f64>::new(len).unwrap();
        assert_eq!(
            stored(ITEMS, |item, key| key.draw(&sphere, item.index())),
            filled(len, |_| Ok(&sphere))
        );
    }
}

#[test]
fn lists_of_each_items_own() {
    assert_eq!(
        stored(ITEMS, |item, key| key.draw(Dirichlet::given(own(item, WEIGHTS)), item.index())),
        filled(4, |i| Dirichlet::new(&owned(i, WEIGHTS))),
    );
    assert_eq!(
        stored(ITEMS, |item, key| key
            .draw(Multinomial::given(item.index() * 9, own(item, WEIGHTS)), item.index())),
        filled(4, |i| Multinomial::<u64>::new(i * 9, &owned(i, WEIGHTS))),
    );
    // The second is singular, and has a factor only with jitter.
    for covariance in [COVARIANCE, [3.0; 4]] {
        assert_eq!(
            stored(ITEMS, |item, key| {
                let mean = [item.index().cast::<f64>(), item.constant(-1.0)];
                key.draw(MultivariateNormal::given(mean, own(item, covariance)), item.index())
            }),
            filled(2, |i| MultivariateNormal::new(&[i as f64, -1.0], &owned(i, covariance))),
        );
    }
    assert_eq!(
        stored(ITEMS, |item, key| vec![key.draw(
            Categoricals::given([
                item.index().cast::<f64>(),
                item.constant(9.0),
                item.constant(20.0)
            ]),
            item.index()
        )]),
        filled(1, |i| Categoricals::<u32>::new(&[i as f64, 9.0, 20.0])),
    );
}

#[test]
fn samples_without_replacement_and_orders() {
    const COLORS: [f64; 4] = [900.0, 0.0, 2e9, 5.0];
    assert_eq!(
        stored(ITEMS, |item, key| key.draw(
            MultivariateHypergeometric::given(COLORS, item.index() * 9_000_000),
            item.index()
        )),
        filled(4, |i| MultivariateHypergeometric::<u64>::new(&COLORS, i * 9_000_000)),
    );
    let too_many = stored(ITEMS, |item, key| {
        key.draw(MultivariateHypergeometric::given([2.0, 3.0], item.index()), item.index())
    });
    assert!(too_many.unwrap_err().to_string().contains("larger than its items"));
    let orders = Permuted::<u32>::new(7).unwrap();
    assert_eq!(
        stored(ITEMS, |item, key| key.draw(&orders, item.index())),
        filled(7, |_| Ok(&orders))
    );
}

#[test]
fn lists_that_all_items_share() {
    let narrow = COVARIANCE.map(|x| x as f32);
    assert_eq!(
        stored(ITEMS, |item, key| key
            .draw(MultivariateNormal::given([1f32, 2.0], narrow), item.index())),
        filled(2, |_| MultivariateNormal::new(&[1f32, 2.0], &narrow)),
    );
    assert_eq!(
        stored(ITEMS, |item, key| key.draw(Dirichlet::given([0.5f32; 3]), item.index())),
        filled(3, |_| Dirichlet::new(&[0.5f32; 3])),
    );
    assert_eq!(
        stored(ITEMS, |item, key| key.draw(Multinomial::given(7, [1.0]), item.index())),
        Ok(vec![7; ITEMS as usize])
    );
}

#[test]
fn choices() {
    assert_eq!(
        stored(ITEMS, |item, key| key.draw(Choices::of(3, item.index() + 1), item.index())),
        filled(3, |i| Choice::<u64>::of(i + 1)),
    );
    assert_eq!(
        stored(ITEMS, |item, key| key.draw(Choices::of(3, 52).without_replacement(), item.index())),
        filled(3, |_| Ok(Choice::<u64>::of(52)?.without_replacement())),
    );
    assert_eq!(
        stored(ITEMS, |item, key| key.draw(Choices::weighted(2, own(item, WEIGHTS)), item.index())),
        filled(2, |i| Choice::<u64>::weighted(&owned(i, WEIGHTS))),
    );
    assert_eq!(
        stored(ITEMS, |item, key| key
            .draw(Choices::weighted(3, WEIGHTS.iter()).without_replacement(), item.index())),
        filled(3, |_| Ok(Choice::<u64>::weighted(&WEIGHTS)?.without_replacement())),
    );
}

#[test]
fn a_sample_is_drawn_before_the_weights_that_an_iterator_draws() {
    let last_weight = |is_sample: bool| {
        let simulation = Simulation::<Rng, f64>::new("rng", |item, rng| {
            let (uniform, mut last) = (Uniform::<f64>::standard(), item.constant(0.0));
            let weights = (0..5).map(|_| rng.draw(uniform)).inspect(|&own| last = own);
            if is_sample {
                rng.draw(Choices::weighted(2, weights));
            } else {
                _ = rng.draw(uniform);
                weights.for_each(drop);
            }
            last
        });
        agreed(|device| simulation.as_ref().unwrap().run(device, 0..9, &mut Rng::new(1))).unwrap()
    };
    assert_eq!(last_weight(true), last_weight(false));
}

#[test]
fn a_permutation_that_all_items_share() {
    let order = Permutation::new::<Philox4x32>(KEY, 5, 1100);
    let found = stored(1100, |item, key| vec![key.permutation(1100, 5).at(item.index())]);
    assert_eq!(found.unwrap(), (0..1100).map(|i| order.at(i)).collect::<Vec<_>>());
    let past = stored(1101, |item, key| vec![key.permutation(1100, 5).at(item.index())]);
    assert_eq!(message(past), "item 1100: an index is past the end of a permutation");
}

#[test]
fn bad_lists_are_refused_by_name() {
    let pairs = Simulation::<(Rng, [f64; 4]), Vec<f64>>::new(
        ["rng", "covariance"],
        |_, (rng, covariance)| rng.draw(MultivariateNormal::given([0.0; 2], covariance)),
    );
    let (pairs, lopsided) = (pairs.unwrap(), [1.0, 0.5, 0.2, 1.0]);
    let outcome = agreed(|device| pairs.run(device, 0..9, (&mut Rng::new(1), lopsided)));
    assert_eq!(outcome.unwrap_err(), MultivariateNormal::new(&[0.0; 2], &lopsided).unwrap_err());

    let rows = View::from(&WEIGHTS).shaped(&[2, 2]).unwrap();
    let refusals = [
        (stored(9, |_, key| key.draw(Choices::weighted(200, [1.0; 200]), 0)), "at most 2^15"),
        (
            stored(ITEMS, |item, key| {
                key.draw(Dirichlet::given([40.0 - item.index().cast::<f64>()]), 0)
            }),
            "item 40: a draw was given a list that is refused as its alpha",
        ),
        (
            stored(9, |item, key| {
                key.draw(MultivariateNormal::given([item.index().cast::<f64>().ln()], [1.0]), 0)
            }),
            "item 0: a draw was given a mean",
        ),
        (
            stored(9, |_, key| key.draw(MultivariateNormal::given([0.0; 2], [1.0; 3]), 0)),
            "covariance has the shape [3]",
        ),
        (stored(9, |_, key| key.draw(Dirichlet::given([1f64; 0]), 0)), "alpha has the shape [0]"),
        (
            stored(9, |_, key| key.draw(Dirichlet::given(std::iter::repeat(1f64)), 0)),
            "1 to 1024 expressions",
        ),
        (stored(9, |_, key| key.draw(Dirichlet::new(rows).unwrap(), 0)), "be one list"),
        (stored(9, |_, key| key.draw(Sphere::<f32>::new(1025).unwrap(), 0)), "at most 1024"),
        (
            stored(9, |_, key| key.draw(Sphere::<f32>::new(3).unwrap(), u64::MAX / 3)),
            "passes the end",
        ),
        (
            stored(9, |_, key| key.draw(Choices::of(4, 3).without_replacement(), 0)),
            "more choices than",
        ),
        (stored(9, |_, key| key.draw(Choices::of(1, 0), 0)), "more choices than"),
        (
            stored(9, |_, key| key.draw(Choices::weighted(4, WEIGHTS).without_replacement(), 0)),
            "more choices than",
        ),
    ];
    for (outcome, expected) in refusals {
        let found = message(outcome);
        assert!(found.contains(expected), "{found}");
    }
}
