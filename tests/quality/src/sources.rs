//! The sequences of words under test.

use isorand::distributions::Permutation;
use isorand::generators::xoroshiro::{Plus, Plus2016, PlusPlus, StarStar, Variant, Xoroshiro128};
use isorand::lanes::Lanes;
use isorand::native::{Native, Plane, Source};
use isorand::rand_core::Rng;
use isorand::{Distribution, Generator, Key, Philox4x32, Threefry4x64};

const KEY: Key = Key::new(42);

/// How many neighbours are interleaved.
const NEIGHBOURS: u64 = 64;

/// How many words of each neighbour are made at once.
const RUN: usize = 256;

/// Each call replaces the words with the next ones.
pub type Feed = Box<dyn FnMut(&mut Vec<u32>)>;

/// Every source, with its name.
pub fn all() -> Vec<(String, Feed)> {
    let others = [
        ("permutation", permutation()),
        ("xoroshiro128+2016", xoroshiro::<Plus2016>()),
        ("xoroshiro128+", xoroshiro::<Plus>()),
        ("xoroshiro128++", xoroshiro::<PlusPlus>()),
        ("xoroshiro128**", xoroshiro::<StarStar>()),
    ];
    let others = others.map(|(name, words)| (name.into(), words));
    native::<Philox4x32>().into_iter().chain(native::<Threefry4x64>()).chain(others).collect()
}

fn native<G: Generator>() -> [(String, Feed); 6] {
    let bits = Raw { plane: Plane::new(0), attempt: 0 };
    let keys = |key: fn(u64) -> Key| (0..NEIGHBOURS).map(|i| (key(i), bits)).collect();
    let plane = |name: String| if name == "bits/u32" { bits.plane } else { Plane::named(&name) };
    let planes = crate::planes::names().into_iter().map(plane);
    let attempts = (0..NEIGHBOURS as u32).map(|attempt| (KEY, Raw { attempt, ..bits }));
    [
        ("", vec![(KEY, bits)]),
        ("/seeds", keys(Key::new)),
        ("/streams", keys(|stream| Key { stream, ..KEY })),
        ("/children", keys(|i| KEY.derive(i))),
        ("/planes", planes.map(|plane| (KEY, Raw { plane, ..bits })).collect()),
        ("/attempts", attempts.collect()),
    ]
    .map(|(suffix, parts)| (format!("{}{suffix}", G::NAME), interleaved::<G>(parts)))
}

/// Word 0 of each part, then word 1 of each, and so on.
fn interleaved<G: Generator>(parts: Vec<(Key, Raw)>) -> Feed {
    let mut run = vec![0; RUN * (NEIGHBOURS as usize).div_ceil(parts.len())];
    let mut position = 0;
    Box::new(move |words| {
        words.resize(run.len() * parts.len(), 0);
        for (i, &(key, raw)) in parts.iter().enumerate() {
            isorand::fill(&Native::<G, _>::new(key, raw), position, &mut run)
                .expect("no battery reads 2^64 words");
            words[i..].iter_mut().step_by(parts.len()).zip(&run).for_each(|(to, from)| *to = *from);
        }
        position += run.len() as u64;
    })
}

/// The low words of successive entries, of so many that they may repeat as random words do.
fn permutation() -> Feed {
    let order = Permutation::new::<Philox4x32>(KEY, 0, 1_000_000_000_000_000);
    let (mut entries, mut position) = (vec![0; RUN * NEIGHBOURS as usize], 0);
    Box::new(move |words| {
        isorand::fill(&order, position, &mut entries).expect("no battery reads 10^15 words");
        *words = entries.iter().map(|&entry| entry as u32).collect();
        position += entries.len() as u64;
    })
}

fn xoroshiro<V: Variant + 'static>() -> Feed {
    let mut generator = Xoroshiro128::<V>::new(KEY.seed);
    Box::new(move |words| {
        words.resize(RUN * NEIGHBOURS as usize, 0);
        words.fill_with(|| generator.next_u32());
    })
}

/// The words of any plane and attempt, as they come.
#[derive(Clone, Copy)]
struct Raw {
    plane: Plane,
    attempt: u32,
}

impl Distribution for Raw {
    type Value = u32;
    const PER_GROUP: usize = 4;

    fn plane(&self) -> Plane {
        self.plane
    }

    #[inline(always)]
    fn sample<G: Generator, L: Lanes>(
        &self,
        group: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [L::U32],
    ) {
        let group = if self.attempt == 0 { group } else { more.group(self.plane, self.attempt) };
        out.copy_from_slice(&group);
    }
}
