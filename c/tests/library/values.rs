//! What `clients/values.c` prints, by the typed Rust API.

use isorand::array::{Part, PerElement, Request, View, ViewMut, sample_good_rows};
use isorand::distributions::*;
use isorand::reduce::Partial;
use isorand::{Checkpoint, Element, Key, Result, Rng, Threefry4x64, bf16};

fn line<T: Element>(name: &str, values: &[T]) -> String {
    let bytes = |value: &T| value.to_pattern().to_le_bytes().into_iter().take(size_of::<T>());
    crate::installed::line(name, &Vec::from_iter(values.iter().flat_map(bytes)))
}

fn parent_and_child() -> Result<[Rng<Threefry4x64>; 2]> {
    let mut parent = Rng::at(Key { seed: 42, stream: 7 }, 5).derive(3);
    let child = parent.spawn(2)?.last().unwrap();
    Ok([parent, child])
}

pub fn states() -> Result<String> {
    let [parent, child] = parent_and_child()?;
    Ok(line("parent", &parent.save()) + &line("child", &child.save()))
}

pub fn deck() -> Result<String> {
    let ([_, mut child], mut deck) = (parent_and_child()?, [0i16, 1, 2, 3, 4, 5, 6]);
    child.shuffle(&mut deck).map(|()| line("deck", &deck))
}

pub fn arrays() -> Result<String> {
    let (mut rng, mut columns, mut kicks) = (Rng::new(42), [0f32; 7], [0f32; 6]);
    let out = ViewMut::from(&mut columns).strided(1, &[3, 2], &[1, 3])?;
    rng.fill_part(Normal::new(0.0, 0.5)?, &Part::whole(&[3, 5])?.along(1, 1..3)?, out)?;
    rng.fill_part(
        Normal::standard(),
        &Part::whole(&[1000, 2])?.at(0, [&[907, 5, 999]])?,
        &mut kicks,
    )?;

    let (mut gamma, mut counts, mut rounded) = ([0f64; 6], [0i32; 6], [bf16::ZERO; 6]);
    rng.fill_array(Gamma::each((&[0.5, 1.0, 2.0, 4.0, 8.0, 16.0], 3.0)), &mut gamma)?;
    rng.fill_array(Multinomial::new(50, View::from(&gamma).shaped(&[2, 3])?)?, &mut counts)?;
    rng.fill_array(StochasticRound::to_bf16(&gamma), &mut rounded)?;

    let (mut points, mut entries, mut chosen) = ([0f64; 6], [0u64; 2], [0i64; 2]);
    rng.fill_array(Sobol::new(3)?, &mut points)?;
    isorand::fill(&rng.permutation((1 << 60) + 1)?, 500, &mut entries)?;
    rng.fill_array(Choice::of(1000)?.without_replacement(), &mut chosen)?;
    let lines = [
        line("columns", &columns),
        line("kicks", &kicks),
        line("gamma", &gamma),
        line("multinomial", &counts),
        line("rounded", &rounded),
        line("sobol", &points),
        line("permutation", &entries),
        line("choice", &chosen),
        line("position", &[rng.position()]),
    ];
    Ok(lines.concat())
}

pub fn logits() -> Result<String> {
    let (mut logits, mut tokens) =
        (Rng::new(42).draw_vec(Normal::standard(), 16 * 20)?, [0i32; 16]);
    logits[23] = f32::NAN;
    let request =
        |seed| Request::new(Key { seed, stream: 1 }, 17, 1.5).top_k(9).top_p(0.9).min_p(0.3);
    let requests = Vec::from_iter((0..16).map(|seed| request(seed).on::<Threefry4x64>()));
    sample_good_rows(&logits, &requests, &mut tokens)?;
    Ok(line("tokens", &tokens))
}

pub fn sums() -> Result<String> {
    let mut partial = Partial::new();
    partial.insert(0, &Rng::new(42).draw_vec(Normal::standard(), 1030)?)?;
    let own = partial.finish(0..1030)?;
    let fields = [own.count as f64, own.sum, own.mean, own.variance, own.min, own.max];
    Ok(line("partial", &partial.to_bytes()) + &line("summary", &fields))
}
