//! Numbers as people type them: `1000000`, `1_000_000`, `1e6`, `0xF4240`, and lists of those.

use std::str::FromStr;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use isorand::lanes::Precision;
use num_bigint::BigInt;

/// No integer has more digits than this. NumPy's seeds may have any size, and usually have 39.
const MAX_DIGITS: usize = 10_000;

/// An integer that must fit `T`.
pub fn integer<T: TryFrom<BigInt>>(text: &str) -> Result<T> {
    let value = any_integer(text).context("expected a whole number, such as 1000, 1e3 or 0x3e8")?;
    T::try_from(value).map_err(|_| match std::any::type_name::<T>() {
        path if path.contains("::") => anyhow!("it must not be negative"),
        name => anyhow!("it is outside the range of {name}"),
    })
}

fn any_integer(text: &str) -> Option<BigInt> {
    let text = text.trim().replace('_', "").to_ascii_lowercase();
    let magnitude = text.strip_prefix(['-', '+']).unwrap_or(&text);
    let (digits, radix) = match magnitude.strip_prefix("0x") {
        Some(digits) => (digits.to_owned(), 16),
        None => (written_out(magnitude)?, 10),
    };
    if digits.len() > MAX_DIGITS || !digits.chars().all(|digit| digit.is_digit(radix)) {
        return None;
    }
    let value = BigInt::parse_bytes(digits.as_bytes(), radix)?;
    Some(if text.starts_with('-') { -value } else { value })
}

/// The digits of a decimal such as `1.5e3`, if it is whole. No float is involved, so it is exact.
fn written_out(text: &str) -> Option<String> {
    let (significand, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let (whole, fraction) = significand.split_once('.').unwrap_or((significand, ""));
    let digits = format!("{whole}{fraction}");
    let zeros = i64::from(exponent.parse::<i16>().ok()?) - fraction.len() as i64;
    match usize::try_from(zeros) {
        _ if digits.is_empty() => None,
        Ok(zeros) => Some(digits + &"0".repeat(zeros)),
        Err(_) => digits.strip_suffix(&"0".repeat(-zeros as usize)).map(|kept| format!("0{kept}")),
    }
}

/// A real number, rounded once to each precision.
#[derive(Clone, Copy, Debug)]
pub struct Float {
    single: f32,
    double: f64,
}

impl Float {
    /// The nearest `f32` or `f64`.
    pub fn get<F: Precision>(self) -> F {
        F::from_f64(if size_of::<F>() == 4 { self.single.into() } else { self.double })
    }

    /// The nearest `f64`, unless rounding that again would miss the nearest `f32`.
    pub fn before_single(self) -> f64 {
        if self.double as f32 == self.single { self.double } else { self.single.into() }
    }
}

impl FromStr for Float {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let read = |it: &str| Some(Self { single: it.parse().ok()?, double: it.parse().ok()? });
        (read(&text.trim().replace('_', "")).or_else(|| read(&any_integer(text)?.to_string())))
            .context("expected a number, such as 0.5, -2 or 1e-3")
    }
}

/// Values with commas between them.
#[derive(Clone, Debug, Default)]
pub struct List<T>(pub Vec<T>);

/// `text` without the spaces and brackets around it, and without a last comma.
pub fn bare(text: &str) -> &str {
    let text = text.trim().trim_start_matches(['[', '(']).trim_end_matches([']', ')']).trim();
    text.strip_suffix(',').unwrap_or(text)
}

/// What `read` makes of each of the `items`.
pub fn each<T>(items: Vec<&str>, read: impl Fn(&str) -> Result<T>) -> Result<List<T>> {
    let read = |text: &str| read(text).map_err(|why| anyhow!("at {text:?}, {why}"));
    items.into_iter().map(str::trim).map(read).collect::<Result<_>>().map(List)
}

/// The items of a list, which has commas or else spaces between them.
fn items(list: &str) -> Result<Vec<&str>> {
    let (text, has_commas) = (bare(list), list.contains(',') || bare(list).is_empty());
    let is_gap = |letter: char| if has_commas { letter == ',' } else { letter.is_whitespace() };
    let items = Vec::from_iter(text.split(is_gap).filter(|item| has_commas || !item.is_empty()));
    // `1,000` and `1 000` are far more likely to mean a thousand than a 1 and a 0. So is `1,500` in
    // a list whose other commas have a space after them.
    let has_three_digits = |part: &&str| part.bytes().take_while(u8::is_ascii_digit).count() == 3;
    let padded = items.iter().skip(1).map(|item| item.trim()).filter(|item| item.starts_with('0'));
    let tight = text.split(',').skip(1).filter(|_| text.contains(", "));
    if let Some(part) = padded.chain(tight).find(has_three_digits) {
        bail!("at {part:?}, a comma separates items, as a space does; write 1000 or 1_000");
    }
    Ok(items)
}

/// A list of whatever `item` reads.
pub fn list<T>(text: &str, item: impl Fn(&str) -> Result<T>) -> Result<List<T>> {
    each(items(text)?, item)
}

/// A list of integers that must each fit `T`.
pub fn integers<T: TryFrom<BigInt>>(text: &str) -> Result<List<T>> {
    list(text, integer)
}

/// A list of real numbers.
pub fn floats(text: &str) -> Result<List<Float>> {
    let list = each(items(text)?, str::parse);
    let Some(number) = decimal_comma(text, list.is_ok()) else { return list };
    let (one, two) = (number.replace(',', "."), number.replace(',', ", "));
    let hint = format!("write {one:?}, or for two numbers {two:?}");
    bail!("{number:?} looks like a number with a decimal comma; {hint}")
}

/// The first number that seems to have a decimal comma, in a list such as `0,25, 0,75` or `1,5; 2`. One that `is_plain`,
/// and is only wrapped after a comma or lacks just one space, is taken as it stands.
fn decimal_comma(text: &str, is_plain: bool) -> Option<&str> {
    let is_gap = |letter: char| letter.is_whitespace() || "[]();".contains(letter);
    let words = text.split(is_gap).map(|word| word.trim_matches(',')).filter(|it| !it.is_empty());
    let suspects = Vec::from_iter(words.clone().filter(|word| word.contains(',')));
    let all_read = suspects.iter().all(|word| word.replace(',', ".").parse::<f64>().is_ok());
    let has_others = words.count() > 1;
    let is_telling = |word: &&str| {
        let starts_with_zero = word.trim_start_matches(['-', '+']).starts_with("0,");
        let is_padded = word.split_once(",0").is_some_and(|it| it.1.starts_with(char::is_numeric));
        let is_spaced = text.contains(", ") && (starts_with_zero || suspects.len() > 1);
        is_padded || has_others && (is_spaced || !is_plain)
    };
    suspects.iter().copied().find(is_telling).filter(|_| all_read && !text.contains('.'))
}

/// Lists of one length, with `;` between them or with brackets around each.
pub fn rows(text: &str) -> Result<Vec<List<Float>>> {
    let text = text.replace("],", ";");
    // Decimal commas need no check of their own here, since they leave no square.
    let rows = text.trim_end().split_terminator(';').map(|row| list(row, str::parse));
    let rows = rows.collect::<Result<Vec<_>>>()?;
    let are_even = !rows.is_empty() && rows.iter().all(|row| row.0.len() == rows[0].0.len());
    ensure!(are_even, "expected rows of one length, such as \"2,1;1,2\"");
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_spellings_of_an_integer_agree() {
        let spellings =
            "1500000 1_500_000 1.5e6 15E5 +1500000 0x16E360 0X16e360 1500000.0 150000000e-2";
        for text in spellings.split(' ') {
            assert_eq!(integer::<u64>(text).unwrap(), 1_500_000, "{text}");
        }
        assert_eq!(integer::<i64>("-0x10").unwrap(), -16);
        assert_eq!(integer::<u64>("1.8446744073709551615e19").unwrap(), u64::MAX);
    }

    #[test]
    fn what_is_no_integer_is_refused() {
        let texts =
            ["", "-", "0x", "1.5", "1e-1", "e5", ".", "--1", "0x-1", "1e99999", "1,000", "１"];
        for text in texts {
            assert!(integer::<i128>(text).is_err(), "{text}");
        }
        assert_eq!(integer::<u64>("-1").unwrap_err().to_string(), "it is outside the range of u64");
    }

    #[test]
    fn an_f32_is_rounded_once() {
        // Just above a tie, by less than an f64 can tell.
        let x: Float = "1.00000005960464477539062500001".parse().unwrap();
        assert_eq!(x.get::<f32>(), 1f32.next_up());
        assert_eq!("0x10".parse::<Float>().unwrap().get::<f64>(), 16.0);
    }

    #[test]
    fn lists_may_have_spaces_and_brackets() {
        for text in ["4,64", "4, 64", " 4 ,64, ", "4 64", "(4, 64)", "[4, 0x40]"] {
            assert_eq!(integers::<u64>(text).unwrap().0, [4, 64], "{text}");
        }
        for text in ["", "4,,64", ",4", "4 5,6", "1,000"] {
            assert!(integers::<u64>(text).is_err(), "{text}");
        }
    }

    #[test]
    fn decimal_commas_are_named() {
        let texts =
            ["0,25, 0,75", "0,25; 0,75", "0,25 0,75", "1,5\n2", "[1,5, -2,5]", "1, 0,5", "0,05"];
        for text in texts {
            assert!(floats(text).unwrap_err().to_string().contains("decimal comma"), "{text}");
        }
        for text in ["0,25,75", "0, 25, 75", "1,2, 3", "0,1,\n2", "0.5,1, 2", "0 1 2"] {
            assert_eq!(floats(text).unwrap().0.len(), 3, "{text}");
        }
        assert_eq!(rows("2,1, 1,2").unwrap()[0].0.len(), 4);
    }

    #[test]
    fn a_comma_between_thousands_is_refused_in_any_list() {
        let len = |text| list(text, str::parse::<Float>).map(|list| list.0.len());
        for text in
            ["1,000, 2,000", "10 000", "1, 000", "1,000.5", "2,050", "1,500, 2,500", "[7, 1,250.5]"]
        {
            let why = len(text).unwrap_err().to_string();
            assert!(why.contains("a comma separates items"), "{text}");
        }
        for text in
            ["1,500,250", "1, 500, 250", "100,0.125,0", "1,2, 3", "1,500,\n250", "1,500,250, "]
        {
            assert_eq!(len(text).unwrap(), 3, "{text}");
        }
    }
}
