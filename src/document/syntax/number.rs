//! Numbers as Go's `strconv` reads them, where Rust's `parse` differs.

pub fn leading_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// Without a sign, not even a plus.
pub fn unsigned(text: &str) -> Option<i64> {
    text.parse().ok().filter(|_| !text.starts_with(['+', '-']))
}

/// Also `1_000`, `0x1p-2`, `Inf` and `NaN`, but no finite number that is too large.
pub fn float(text: &str) -> Option<f64> {
    let body = text.strip_prefix(['+', '-']).unwrap_or(text);
    if body.starts_with(char::is_alphabetic) {
        return text.parse().ok().filter(|value: &f64| !value.is_nan() || body == text);
    }
    let value = match body.strip_prefix("0x").or_else(|| body.strip_prefix("0X")) {
        Some(digits) => hexadecimal(digits)? * if text.starts_with('-') { -1.0 } else { 1.0 },
        None if text.contains('_') => without_underscores(text, 10)?.parse().ok()?,
        None => text.parse().ok()?,
    };
    f64::is_finite(value).then_some(value)
}

fn hexadecimal(text: &str) -> Option<f64> {
    // An underscore may follow the prefix as if that were a digit.
    let text = without_underscores(&format!("0{text}"), 16)?;
    let (digits, exponent) = text[1..].split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut digits = whole.chars().chain(fraction.chars()).peekable();
    digits.peek()?;
    let mantissa = digits.try_fold(0.0, |sum, digit| Some(sum * 16.0 + f64::from(digit.to_digit(16)?)))?;
    // An exponent may have any number of digits, and nothing but digits.
    let is_whole = leading_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent)).1.is_empty();
    let exponent = exponent.parse::<f64>().ok().filter(|_| is_whole)? - 4.0 * fraction.len() as f64;
    Some(if mantissa == 0.0 { 0.0 } else { mantissa * exponent.exp2() })
}

/// Each must stand between two digits.
fn without_underscores(text: &str, radix: u32) -> Option<String> {
    let is_digit = |letter: char| letter.is_digit(radix);
    let mut places = text.match_indices('_');
    places
        .all(|(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit))
        .then(|| text.replace('_', ""))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn floats_read_as_in_go() {
        for (text, value) in [
            ("1_000.5", 1000.5),
            (".5", 0.5),
            ("5.", 5.0),
            ("-0x1.8p1", -3.0),
            ("+Inf", f64::INFINITY),
            ("0x0p99999", 0.0),
            ("0x1p-99999999999", 0.0),
        ] {
            assert_eq!(float(text), Some(value), "{text}");
        }
        assert!(float("nan").unwrap().is_nan());
        for text in
            ["", " 1", "1e999", "0x10", "0xp1", "0x1p1.5", "0x1p99999", "_1", "1__0", "1_.5", "+NaN", "70%", "1,5"]
        {
            assert_eq!(float(text), None, "{text}");
        }
    }

    #[test]
    fn an_unsigned_number_has_no_sign() {
        assert_eq!(["7", "+7", "-0"].map(unsigned), [Some(7), None, None]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(300))]

        #[test]
        fn a_printed_float_reads_back(value in proptest::num::f64::NORMAL) {
            prop_assert_eq!(float(&format!("{value:e}")), Some(value));
        }
    }
}
