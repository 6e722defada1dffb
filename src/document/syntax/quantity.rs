//! Kubernetes quantities, such as `500m`, `1.5Gi` and `2e3`.

use std::borrow::Cow;
use std::fmt;

pub const EXPECTED: &str = "a quantity, such as 500m, 2 or 128Mi";

/// From 10^-9 up, by thousands.
const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
/// From 1024^0 up.
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/// Anything finer is rounded up to this power of ten.
const FINEST: i64 = -9;

/// A well-formed quantity. It compares by value, and shows in its canonical form.
#[derive(Clone, Copy, Debug)]
pub struct Quantity<'a> {
    text: &'a str,
    whole: &'a str,
    fraction: &'a str,
    unit: Unit,
}

#[derive(Clone, Copy, Debug)]
enum Unit {
    Decimal(i64),
    Exponent(i64),
    Binary(usize),
}

/// `digits` times ten to the `exponent`. No zero leads or ends the digits, so zero has none.
#[derive(PartialEq)]
struct Magnitude {
    digits: Vec<u8>,
    exponent: i64,
}

impl<'a> Quantity<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (whole, rest) = super::number::leading_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), super::number::leading_digits);
        let position = |suffixes: &[&str]| suffixes.iter().position(|known| *known == suffix);
        let unit = match (position(&DECIMAL), position(&BINARY)) {
            (Some(step), _) => Unit::Decimal(FINEST + 3 * step as i64),
            (_, Some(power)) => Unit::Binary(power),
            // Kubernetes reads 64 bits of the exponent and keeps 32.
            _ => Unit::Exponent((suffix.strip_prefix(['e', 'E'])?.parse::<i64>().ok()? as i32).into()),
        };
        // To Kubernetes a bare unit is zero, unless the unit is very large or very small.
        let needs_digits = text.is_empty() || matches!(unit, Unit::Binary(5..) | Unit::Exponent(..FINEST));
        let has_digits = !whole.is_empty() || !fraction.is_empty();
        (has_digits || !needs_digits).then_some(Self { text, whole, fraction, unit })
    }

    /// The form in which Kubernetes stores it.
    pub fn stored(self) -> Cow<'a, str> {
        if self.passes_for_canonical() { self.text.into() } else { self.to_string().into() }
    }

    /// Kubernetes keeps the text when a quick look finds nothing to simplify, which lets `+1` and `1.500` by.
    fn passes_for_canonical(self) -> bool {
        let significant = self.whole.trim_start_matches('0').len();
        if significant == 0 || significant + self.fraction.len() > 18 {
            return false;
        }
        let digits = self.digits().fold(0, |sum, digit| sum * 10 + u64::from(digit));
        match self.unit {
            Unit::Binary(power) => self.fraction.is_empty() && significant + 3 * power < 15 && digits % 8 != 0,
            Unit::Decimal(exponent) | Unit::Exponent(exponent) => {
                let scale = exponent - self.fraction.len() as i64;
                scale >= FINEST && scale % 3 == 0 && digits % 1000 != 0
            }
        }
    }

    pub fn is_negative(self) -> bool {
        self.text.starts_with('-') && self.digits().any(|digit| digit != 0)
    }

    pub fn is_further_from_zero_than(self, other: Self) -> bool {
        let [this, other] = [self, other].map(Self::magnitude).map(|Magnitude { digits, exponent }| {
            (!digits.is_empty()).then_some((digits.len() as i64 + exponent, digits))
        });
        this > other
    }

    /// In thousandths, rounded up as Kubernetes does before it compares or adds. The sign is dropped.
    pub fn milli(self) -> i128 {
        /// Above any real amount, and low enough to add many.
        const MAX_DIGITS: i64 = 27;
        // Nearly every quantity is a small whole number, and each review compares dozens.
        match (self.whole.parse::<u32>().map(i128::from), self.fraction, self.unit) {
            (Ok(whole), "", Unit::Decimal(exponent @ -3..=9)) => return whole * 10i128.pow((exponent + 3) as u32),
            (Ok(whole), "", Unit::Binary(power @ ..=3)) => return (whole << (10 * power)) * 1000,
            _ => {}
        }
        let Magnitude { digits, exponent } = self.magnitude();
        let length = (digits.len() as i64 + exponent + 3).clamp(0, MAX_DIGITS) as usize;
        let whole = digits.iter().copied().chain(std::iter::repeat(0)).take(length);
        whole.fold(0, |sum, digit| sum * 10 + i128::from(digit)) + i128::from(digits.len() > length)
    }

    fn digits(self) -> impl Iterator<Item = u8> {
        self.whole.bytes().chain(self.fraction.bytes()).map(|digit| digit - b'0')
    }

    fn magnitude(self) -> Magnitude {
        let mut value = Magnitude { digits: self.digits().collect(), exponent: -(self.fraction.len() as i64) };
        match self.unit {
            Unit::Decimal(exponent) | Unit::Exponent(exponent) => value.exponent += exponent,
            Unit::Binary(power) => value.multiply_add(1 << (10 * power), 0),
        }
        value.trim();
        if value.exponent < FINEST {
            value.digits.truncate(value.digits.len().saturating_sub((FINEST - value.exponent) as usize));
            value.exponent = FINEST;
            value.multiply_add(1, 1);
            value.trim();
        }
        if matches!(self.unit, Unit::Binary(_)) && value.whole_part().is_none() {
            value = Magnitude { digits: Vec::new(), exponent: 0 };
            value.multiply_add(1, i64::MAX as u128);
        }
        value
    }
}

/// A number of thousandths, as a person would write it.
pub fn of_milli(milli: i128) -> String {
    let unit = if milli > 0 && milli % (1024 * 1000) == 0 { "Ki" } else { "m" };
    let text = format!("{}{unit}", if unit == "m" { milli } else { milli / (1024 * 1000) });
    Quantity::parse(&text).map_or_else(String::new, |quantity| quantity.to_string())
}

impl Magnitude {
    fn multiply_add(&mut self, factor: u128, mut carry: u128) {
        for digit in self.digits.iter_mut().rev() {
            carry += u128::from(*digit) * factor;
            (*digit, carry) = ((carry % 10) as u8, carry / 10);
        }
        if carry > 0 {
            self.digits.splice(..0, carry.to_string().bytes().map(|digit| digit - b'0'));
        }
    }

    fn trim(&mut self) {
        self.digits.drain(..self.digits.iter().take_while(|digit| **digit == 0).count());
        while self.digits.pop_if(|digit| *digit == 0).is_some() {
            self.exponent += 1;
        }
        if self.digits.is_empty() {
            self.exponent = 0;
        }
    }

    /// `None` past 63 bits.
    fn whole_part(&self) -> Option<i64> {
        let length = (self.digits.len() as i64 + self.exponent).max(0) as usize;
        let mut digits = self.digits.iter().copied().chain(std::iter::repeat(0)).take(length);
        digits.try_fold(0i64, |sum, digit| sum.checked_mul(10)?.checked_add(digit.into()))
    }
}

impl PartialEq for Quantity<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.is_negative() == other.is_negative() && self.magnitude() == other.magnitude()
    }
}

impl fmt::Display for Quantity<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let value = self.magnitude();
        if value.digits.is_empty() {
            return f.write_str("0");
        }
        f.write_str(if self.is_negative() { "-" } else { "" })?;
        if let (Unit::Binary(_), 0.., Some(bytes @ 1024..)) = (self.unit, value.exponent, value.whole_part()) {
            let power = bytes.trailing_zeros() as usize / 10;
            return write!(f, "{}{}", bytes >> (10 * power), BINARY[power]);
        }
        let zeros = value.exponent.rem_euclid(3);
        value.digits.iter().chain(&[0, 0][..zeros as usize]).try_for_each(|digit| digit.fmt(f))?;
        let exponent = value.exponent - zeros;
        match DECIMAL.get(((exponent - FINEST) / 3) as usize) {
            Some(suffix) if exponent == 0 || !matches!(self.unit, Unit::Exponent(_)) => f.write_str(suffix),
            _ => write!(f, "e{exponent}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_whole_number_is_as_much_as_with_a_fraction_of_zero() {
        let milli = |text: String| Quantity::parse(&text).unwrap().milli();
        for whole in [0, 1, 250, u64::from(u32::MAX), u64::from(u32::MAX) + 1] {
            for unit in DECIMAL.into_iter().chain(BINARY) {
                assert_eq!(milli(format!("{whole}{unit}")), milli(format!("{whole}.0{unit}")), "{whole}{unit}");
            }
        }
    }

    #[test]
    fn shows_as_kubernetes_stores() {
        for (text, stored) in [
            ("0.5", "500m"),
            ("1000m", "1"),
            ("+2000", "2k"),
            ("1.5Gi", "1536Mi"),
            ("1024Mi", "1Gi"),
            ("0.5Ki", "512"),
            ("1.1Ki", "1126400m"),
            ("12e4", "120e3"),
            ("1E", "1E"),
            ("1000E", "1e21"),
            ("0.0000000001", "1n"),
            ("-0.9999999999", "-1"),
            ("1e-999999999", "1e-9"),
            ("9Ei", "9223372036854775807"),
            ("-0.0", "0"),
            ("Mi", "0"),
            ("1.500", "1.500"),
            ("+07Ki", "+07Ki"),
            ("+08Ki", "8Ki"),
        ] {
            assert_eq!(Quantity::parse(text).unwrap().stored(), stored, "{text}");
        }
    }

    #[test]
    fn refuses_what_kubernetes_refuses() {
        for text in ["", "1K", "1MB", "1mi", "1 Gi", " 1", "1e", "1e1.5", "1.2.3", "--1", "Ei", "1,5", "٣"] {
            assert!(Quantity::parse(text).is_none(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn the_stored_form_keeps_the_value(text in "[+-]?[0-9]{1,25}(\\.[0-9]{0,12})?([numkMGTPE]|[KMGTPE]i|e-?[0-9]{1,3})?") {
            let quantity = Quantity::parse(&text).unwrap();
            let stored = quantity.stored();
            prop_assert_eq!(Quantity::parse(&stored), Some(quantity));
        }

        #[test]
        fn units_scale(count in 1..1_000_000_u64) {
            let same = |a: String, b: String| Quantity::parse(&a).unwrap() == Quantity::parse(&b).unwrap();
            let (kibi, milli) = (format!("{count}Ki"), format!("{count}000m"));
            prop_assert!(same(kibi.clone(), (count * 1024).to_string()) && same(milli, count.to_string()));
            prop_assert!(!same(kibi, (count * 1000).to_string()));
        }
    }
}
