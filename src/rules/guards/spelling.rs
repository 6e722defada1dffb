//! `spelling-conflict`.

use crate::api::Object;
use crate::api::keys::{self, Spellings};
use crate::config::network::{self, HttpProtocol};
use crate::finding::{Report, Rule};
use crate::json::Field;
use crate::syntax::boolean;

pub fn settings(data: Field, report: &mut Report) {
    conflicts(data, network::RESPELT, str::trim, report);
}

pub fn annotations(object: Field, report: &mut Report) {
    conflicts(object.annotations(), keys::ROUTING, |text| text, report);
    conflicts(object.spec().get("template").annotations(), keys::autoscaling::ALL, |text| text, report);
}

fn conflicts(map: Field, keys: &[Spellings], as_read: fn(&str) -> &str, report: &mut Report) {
    for spellings in keys {
        let mut written = spellings.iter().filter_map(|key| map.find(key));
        let Some(winner) = written.next() else { continue };
        for loser in written.filter(|other| !mean_the_same(as_read(winner.text()), as_read(other.text()))) {
            let message = format_args!(
                "{loser} would be ignored, as {} is the same key and wins with {winner}. Remove {} or make them agree",
                winner.key(),
                loser.key()
            );
            report.flag(Rule::SpellingConflict, loser, message);
        }
    }
}

fn mean_the_same(one: &str, other: &str) -> bool {
    one == other
        || boolean::parse(one).is_some_and(|value| boolean::parse(other) == Some(value))
        || HttpProtocol::parse(one).is_some_and(|value| HttpProtocol::parse(other) == Some(value))
}
