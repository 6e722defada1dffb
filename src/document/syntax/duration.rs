//! Go durations, such as `90s` and `1h30m`.

use jiff::SignedDuration;

use super::number::leading_digits;

pub const EXPECTED: &str = "a duration with a unit, such as 90s or 1h30m";

pub fn parse(text: &str) -> Option<SignedDuration> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(SignedDuration::ZERO);
    }
    let mut total = 0u64;
    loop {
        let (whole, after) = leading_digits(rest);
        let (fraction, after) = after.strip_prefix('.').map_or(("", after), leading_digits);
        let (unit, after) = after.split_at(after.find(|c: char| c == '.' || c.is_ascii_digit()).unwrap_or(after.len()));
        let unit = nanoseconds_in(unit).filter(|_| !whole.is_empty() || !fraction.is_empty())?;
        let whole = if whole.is_empty() { 0 } else { whole.parse::<u64>().ok()? };
        total = total.checked_add(whole.checked_mul(unit)?)?.checked_add(part_of(unit, fraction))?;
        rest = after;
        if rest.is_empty() {
            let signed = i128::from(total) * if text.starts_with('-') { -1 } else { 1 };
            return signed.try_into().ok().map(SignedDuration::from_nanos);
        }
    }
}

fn nanoseconds_in(unit: &str) -> Option<u64> {
    Some(match unit {
        "ns" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
        "ms" => 1_000_000,
        "s" => 1_000_000_000,
        "m" => 60_000_000_000,
        "h" => 3_600_000_000_000,
        _ => return None,
    })
}

/// In floating point as in Go, whose rounding decides whether `0.1h` is a whole number of seconds.
fn part_of(unit: u64, fraction: &str) -> u64 {
    let digits = &fraction[..fraction.len().min(18)];
    (digits.parse::<u64>().unwrap_or(0) as f64 * (unit as f64 / 10u64.pow(digits.len() as u32) as f64)) as u64
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn reads_as_go_does() {
        for (text, milliseconds) in
            [("0", 0), ("-0", 0), ("1h30m", 5_400_000), ("+.5s", 500), ("-1.m", -60_000), ("2000µs", 2)]
        {
            assert_eq!(parse(text), Some(SignedDuration::from_millis(milliseconds)), "{text}");
        }
        for text in ["", "-", "60", "00", "1d", "1S", "s", ".s", "1s ", "1m-1s", "2562048h"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(300))]

        #[test]
        fn parts_add_up(hours in 0..99_999_i64, seconds in 0..9999_i64, milliseconds in 0..1000_i64) {
            let expected = SignedDuration::from_millis((hours * 3600 + seconds) * 1000 + milliseconds);
            prop_assert_eq!(parse(&format!("{hours}h{seconds}.{milliseconds:03}s")), Some(expected));
        }

        #[test]
        fn every_count_of_nanoseconds_fits(count: i64) {
            prop_assert_eq!(parse(&format!("{count}ns")), Some(SignedDuration::from_nanos(count)));
        }
    }
}
