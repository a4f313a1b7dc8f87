//! The Rust part of the wide benchmark, which `scripts/wide.py` runs once for each size.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// What the variable `ISORAND_WIDE` asks for: a number of values, and then words that the name of the work must have.
pub struct Wide {
    pub len: usize,
    words: Vec<String>,
}

pub static WIDE: LazyLock<Option<Wide>> = LazyLock::new(|| {
    let request = std::env::var("ISORAND_WIDE").ok()?;
    let mut words = request.split_whitespace();
    let len = words.next().and_then(|len| len.parse().ok());
    Some(Wide {
        len: len.expect("ISORAND_WIDE starts with a number"),
        words: words.map(String::from).collect(),
    })
});

impl Wide {
    /// Prints the least time of `run`, which is the way `name` of doing some `work` on `len` values.
    pub fn time(&self, (work, len): (&str, usize), name: &str, run: &mut dyn FnMut()) {
        const TURN: Duration = Duration::from_millis(2);
        let label = format!("Rust {work}");
        if !self.words.iter().all(|word| label.contains(word)) {
            return;
        }
        let mut turn = |calls: u32| {
            let start = Instant::now();
            (0..calls).for_each(|_| run());
            start.elapsed()
        };
        let (mut calls, mut least) = (1, turn(1));
        while least < TURN {
            calls *= 2;
            least = turn(calls);
        }
        let turns = if least > 20 * TURN { 1 } else { 5 };
        least = (0..turns).map(|_| turn(calls)).fold(least, Duration::min);
        println!("{work}\t{len}\t{name}\t{}", least.as_nanos() as f64 / f64::from(calls));
    }
}
