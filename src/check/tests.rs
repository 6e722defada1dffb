//! Fixes as the guards give them, applied to documents as people write them.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::fix::{Fix, Fixer};
use super::input::Input;
use crate::document::{Document, Edits, Field, yaml};
use crate::sources::files::{Entry, Source};

/// From, to, and the value.
type Move = (String, String, Value);

fn fixed(text: &str, moves: &[Move]) -> Result<String, String> {
    let source = Source::decode(Entry::named("-".as_ref()), text.as_bytes());
    let input = Input::parse(0, &source);
    let object = input.documents[0].root.to_value();
    let document = Document::of(&object).unwrap();
    let fix = |(from, to, value): &Move| {
        let [from, to] = [from, to].map(|path| path.split('/').skip(1).fold(document.root(), Field::entry));
        let mut edits = Edits::default();
        edits.replace(from, to, value);
        (0, Fix::Patch(String::new(), edits))
    };
    Ok(Fixer::new(&source, &input.documents[0], &Vec::from_iter(moves.iter().map(fix)))?.fix()?.text)
}

fn moving(from: &str, to: &str, value: impl Into<Value>) -> Move {
    (from.into(), to.into(), value.into())
}

#[track_caller]
fn assert_fixes(before: &str, patches: &[Move], after: &str) {
    for newline in ["\n", "\r\n"] {
        assert_eq!(fixed(&before.replace('\n', newline), patches), Ok(after.replace('\n', newline)));
    }
}

#[test]
fn a_renamed_key_changes_alone() {
    for text in [
        "m:\n  # above\n  KEY:   'v'  # beside\n  z: 1",
        "m: { a: 1,   'KEY' : v, z: 1 } # beside\n",
        "{\"m\":{\"KEY\":\"v\"}}",
        "m: &anchor\n  \"KEY\": >-\n    v\n",
    ] {
        assert_fixes(&text.replace("KEY", "old"), &[moving("/m/old", "/m/new", "v")], &text.replace("KEY", "new"));
    }
    assert_fixes("m:\n  old: 'true' # c\n", &[moving("/m/old", "/m/new", "enabled")], "m:\n  new: 'enabled' # c\n");
}

#[test]
fn a_moved_key_takes_its_comments_to_parents_that_the_file_lacks() {
    let before = "metadata:
    annotations: # ours
        # Keep one warm.
        min: '1' # for now
    name: a
spec:
    template:
        # The Pod.
        spec: {}
";
    let after = "metadata:
    # ours
    name: a
spec:
    template:
        metadata:
            annotations:
                # Keep one warm.
                min: '1' # for now
        # The Pod.
        spec: {}
";
    let from = "/metadata/annotations/min";
    assert_fixes(before, &[moving(from, "/spec/template/metadata/annotations/min", "1")], after);
}

#[test]
fn a_key_moves_between_styles() {
    let patch = [moving("/a/k", "/b/k", "x, y")];
    assert_fixes("a: {k: 'x, y', z: 1}\nb:\n  z: 1\n", &patch, "a: {z: 1}\nb:\n  z: 1\n  k: 'x, y'\n");
    assert_fixes("a:\n  k: x, y # c\n  z: 1\nb: {z: 1}\n", &patch, "a:\n  # c\n  z: 1\nb: {z: 1, k: \"x, y\"}\n");
    assert_fixes("a:\n  k: x, y\n  z: 1\nb: # c\n", &patch, "a:\n  z: 1\nb: # c\n  k: x, y\n");
    assert_fixes("a:\n  k: x, y\nb: {}", &patch, "b: {k: \"x, y\"}");
    assert_fixes(
        "{\n\t\"a\": {\n\t\t\"z\": 1,\n\t\t\"k\": \"x, y\"\n\t}\n}",
        &patch,
        "{\n\t\"a\": {\n\t\t\"z\": 1\n\t},\n\t\"b\": {\n\t\t\"k\": \"x, y\"\n\t}\n}",
    );
}

#[test]
fn of_two_fixes_that_add_one_parent_the_second_waits() {
    let patches = ["x", "z"].map(|key| moving(&format!("/a/{key}"), &format!("/b/{key}"), "1"));
    assert_fixes("a:\n  x: '1'\n  z: '1'\n", &patches, "a:\n  z: '1'\nb:\n  x: '1'\n");
}

#[test]
fn an_unsafe_fix_is_refused_and_holds_up_no_other() {
    let [shared, own] = [moving("/a/old", "/a/new", 1), moving("/c/old", "/c/new", 1)];
    let text = "a: &a {old: 1}\nb: *a\nc: {old: 1}\n";
    for refused in [shared.clone(), moving("/b/old", "/b/new", 1)] {
        assert!(fixed(text, &[refused]).unwrap_err().contains("Edit it by hand"));
    }
    assert!(fixed("a:\n  old: 0\n  old: 1\n", std::slice::from_ref(&shared)).is_err());
    assert_fixes(text, &[shared.clone(), own], "a: &a {old: 1}\nb: *a\nc: {new: 1}\n");
    assert_fixes(text, &[shared, moving("/b/old", "/b/new", 1)], "a: &a {new: 1}\nb: *a\nc: {old: 1}\n");
}

/// A map of strings under `name`, whose keys are `name` and a number.
fn section(name: &'static str) -> impl Strategy<Value = String> {
    let value = prop::sample::select(&["v", "'v # w'", "\"é\\n\"", "1.10", "a b"][..]);
    let members = prop::collection::vec((value, any::<bool>(), any::<bool>()), 1..4);
    (members, 0..4usize, 1..5usize).prop_map(move |(members, style, indent)| {
        let (lead, members) = (" ".repeat(indent), members.iter().enumerate());
        let inline = Vec::from_iter(members.clone().map(|(index, (value, ..))| format!("{name}{index}: {value}")));
        let lines = members.map(|(index, (value, has_above, has_beside))| {
            let above = if *has_above { format!("{lead}# above {name}{index}\n") } else { String::new() };
            format!("{above}{lead}{name}{index}:  {value}{}\n", if *has_beside { "   # beside" } else { "" })
        });
        match style {
            0 => format!("{name}: {{ {} }}\n", inline.join(", ")),
            1 => format!("{name}: {{\n{lead}{},\n{lead}}}\n", inline.join(&format!(",\n{lead}"))),
            _ => format!("{name}:\n{}", String::from_iter(lines)),
        }
    })
}

proptest! {
    #![proptest_config(crate::testing::seeded(400))]

    #[test]
    fn a_move_changes_one_member_and_keeps_its_spelling(
        sections in [section("a"), section("b"), section("c")],
        index in 0..3usize,
        to in prop::sample::select(&["/a/new", "/c/new", "/d/e/new"][..]),
        newline in prop::sample::select(&["\n", "\r\n"][..]),
    ) {
        let text = format!("# head\n\n{}", sections.concat()).replace('\n', newline);
        let root = yaml::parse(&text, 0..text.len()).unwrap();
        let members = root.at(&["a"]).unwrap().members();
        let member = &members[index % members.len()];
        let (from, value) = (format!("/a/{}", member.name), member.value.to_value());
        let result = fixed(&text, &[moving(&from, to, value.clone())]).unwrap();

        let mut wanted = root.to_value();
        wanted["a"].as_object_mut().unwrap().remove(&*member.name);
        *to.split('/').skip(1).fold(&mut wanted, |parent, key| &mut parent[key]) = value;
        wanted.as_object_mut().unwrap().retain(|_, map| *map != json!({}));
        let after = yaml::parse(&result, 0..result.len()).unwrap();
        prop_assert_eq!(after.to_value(), wanted);

        let moved = after.at(&Vec::from_iter(to.split('/').skip(1))).unwrap();
        prop_assert_eq!(&result[moved.span.clone()], &text[member.value.span.clone()]);
        prop_assert!(result.starts_with(&"# head\n\n".replace('\n', newline)), "{}", result);
        prop_assert!(result.contains(&sections[1].replace('\n', newline)), "{}", result);
        prop_assert!(!result.replace(newline, "").contains(['\r', '\n']));
        prop_assert_eq!(result.matches('#').count(), text.matches('#').count());
    }

    #[test]
    fn json_stays_json(keys in prop::collection::btree_set("[a-c]", 1..4), is_pretty: bool, to in "/(a|b|c/d)/new") {
        let object = json!({"a": Value::from_iter(keys.iter().map(|key| (key, "\"é"))), "b": {}});
        let text = if is_pretty { format!("{object:#}") } else { object.to_string() };
        let result = fixed(&text, &[moving(&format!("/a/{}", keys.first().unwrap()), &to, "\"é")]).unwrap();
        prop_assert_eq!(serde_json::from_str::<Value>(&result).unwrap().pointer(&to).cloned(), Some(json!("\"é")));
        prop_assert_eq!(result.contains([' ', '\n']), is_pretty);
    }
}
