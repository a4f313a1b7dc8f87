//! The planes that the specification names.

use isorand_core::internal::rounding::Format;

/// The name of every plane: `derive`, `fresh`, `spawn`, those of rounding, and those in the table of `docs/streams.md`, in each dtype
/// that the catalogue gives their distribution. Counts have only the plane of their first dtype, and
/// a choice has none of its own.
pub fn names() -> Vec<String> {
    macro_rules! dtypes {
        ($($(#[$summary:meta])* $kind:ident $name:literal: $type:ident $(<$T:ident $(: $bound:ident)?>)? in [$($dtype:ident),*] $constructors:tt)*) => {
            [$(($name, &[$(stringify!($dtype)),*][..])),*]
        };
    }
    let (_, table) = include_str!("../../docs/streams.md").split_once("| Planes").unwrap();
    let last_cells =
        table.lines().take_while(|row| !row.is_empty()).flat_map(|row| row.rsplit('|').nth(1));
    let stems: Vec<&str> = last_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    let mut names = vec!["derive".to_owned(), "fresh".to_owned(), "spawn".to_owned()];
    let families = isorand_core::internal::catalogue!(dtypes);
    for (family, dtypes) in families.into_iter().filter(|&(family, _)| family != "choice") {
        let are_counts = family != "integers" && dtypes.contains(&"i64");
        let dtypes = if are_counts { &dtypes[..1] } else { dtypes };
        let is_its = |stem: &&&str| stem.split('/').next() == Some(&family.replace('_', "-"));
        assert!(
            stems.iter().any(|stem| is_its(&stem)),
            "the specification gives {family} no plane"
        );
        for stem in stems.iter().filter(is_its) {
            names.extend(dtypes.iter().map(|dtype| format!("{stem}/{dtype}")));
        }
    }
    names.extend(Format::NARROW.map(|format| format!("stochastic-round/{}", format.name)));
    names
}
