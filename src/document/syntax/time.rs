//! Times of RFC 3339, as Kubernetes reads them. It is laxer about hours and zones than the standard.

use std::ops::Range;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, date};

use super::number::leading_digits;

/// What an absent time stands for.
const ZERO: DateTime = date(1, 1, 1).at(0, 0, 0, 0);

/// To the second, which is all that Kubernetes keeps.
#[derive(Clone, Copy, Debug)]
pub struct Time<'a> {
    text: &'a str,
    /// `None` past the year 9999.
    utc: Option<DateTime>,
}

impl<'a> Time<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (day, rest) = text.split_once('T')?;
        let (hour, rest) = rest.split_once(':').filter(|(hour, _)| hour.len() <= 2)?;
        let (clock, rest) = rest.split_at_checked(5)?;
        let zone = match rest.strip_prefix(['.', ',']).map(leading_digits) {
            Some((fraction, zone)) if !fraction.is_empty() => zone,
            _ => rest,
        };
        if !matches!((day.as_bytes(), clock.as_bytes()), ([_, _, _, _, b'-', _, _, b'-', _, _], [_, _, b':', _, _])) {
            return None;
        }
        let day = Date::new(number(day, 0..4)?, number(day, 5..7)?, number(day, 8..10)?).ok()?;
        let clock = jiff::civil::Time::new(number(hour, 0..hour.len())?, number(clock, 0..2)?, number(clock, 3..5)?, 0);
        Some(Self { text, utc: day.to_datetime(clock.ok()?).checked_sub(offset(zone)?).ok() })
    }

    pub fn is_zero(self) -> bool {
        self.utc == Some(ZERO)
    }

    /// The form in which Kubernetes stores it, unless it has that form or there is none that can be read back.
    pub fn respelt(self) -> Option<String> {
        let is_stored = self.text.len() == "2030-01-31T12:00:00Z".len() && self.text.ends_with('Z');
        self.utc.filter(|utc| !is_stored && utc.year() >= 0).map(|utc| format!("{utc}Z"))
    }
}

impl PartialEq for Time<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.utc == other.utc && (self.utc.is_some() || self.text == other.text)
    }
}

fn offset(zone: &str) -> Option<SignedDuration> {
    let sign = match zone.as_bytes() {
        b"Z" => return Some(SignedDuration::ZERO),
        [b'+', _, _, b':', _, _] => 1,
        [b'-', _, _, b':', _, _] => -1,
        _ => return None,
    };
    let (hours, minutes): (i64, i64) = (number(zone, 1..3)?, number(zone, 4..6)?);
    (hours <= 24 && minutes <= 60).then(|| SignedDuration::from_mins(sign * (hours * 60 + minutes)))
}

fn number<T: std::str::FromStr>(text: &str, place: Range<usize>) -> Option<T> {
    text.get(place).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_stored_in_utc_to_the_second() {
        for (text, respelt) in [
            ("2030-01-31T12:00:00Z", None),
            ("9999-12-31T23:59:59Z", None),
            ("9999-12-31T23:59:59-01:00", None),
            ("2030-01-31T9:15:00Z", Some("2030-01-31T09:15:00Z")),
            ("2030-01-31T12:00:00,9999999999999Z", Some("2030-01-31T12:00:00Z")),
            ("2030-01-31T12:00:00+01:60", Some("2030-01-31T10:00:00Z")),
            ("0000-01-31T12:00:00.5-24:00", Some("0000-02-01T12:00:00Z")),
        ] {
            assert_eq!(Time::parse(text).unwrap().respelt().as_deref(), respelt, "{text}");
        }
    }

    #[test]
    fn refuses_what_go_refuses() {
        let times = ["t12:00:00Z", " 12:00:00Z", "T24:00:00Z", "T12:00:60Z", "T12:00Z", "T12:00:00.Z", "T+1:00:00Z"];
        let zones = ["", "z", "ZZ", "+0100", "+25:00", "+01:61", "Z[UTC]"].map(|zone| format!("T12:00:00{zone}"));
        for time in times.into_iter().chain(zones.iter().map(String::as_str)) {
            assert_eq!(Time::parse(&format!("2030-01-31{time}")), None, "{time}");
        }
        assert_eq!(["2030-02-30T12:00:00Z", "2030-1-31T12:00:00Z", ""].map(Time::parse), [None; 3]);
    }
}
