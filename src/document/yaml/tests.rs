use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;

fn read(text: &str) -> Vec<Result<Value, String>> {
    let documents = split(text).into_iter().map(|span| parse(text, span?));
    let values = documents.map(|node| node.map(|node| node.to_value()).map_err(|broken| broken.message));
    values.filter(|value| *value != Ok(Value::Null)).collect()
}

fn fault(text: &str) -> String {
    read(text).into_iter().find_map(Result::err).unwrap_or_else(|| panic!("{text:?} was read"))
}

#[test]
fn unquoted_words_mean_what_they_mean_to_kubectl() {
    let cases = [
        (
            "[yes, No, on, OFF, y, n, yEs, 'yes', !!str on]",
            json!([true, false, true, false, true, false, "yEs", "yes", "on"]),
        ),
        ("[0644, 0o644, 0x1A4, 420.0, 4_20, +420, 4.2e2, 0b110100100]", json!(vec![420; 8])),
        ("[089, -0x10, .5, 1.10, !!int '7']", json!([89, -16, 0.5, 1.1, 7])),
        (
            "[1.2.3, 2001-01-01, 1:30, 100m, 1e999, -inf, 0x+1]",
            json!(["1.2.3", "2001-01-01", "1:30", "100m", "1e999", "-inf", "0x+1"]),
        ),
        ("a: ~\nb:\non: 1\n0x10: 2", json!({"a": null, "b": null, "true": 1, "16": 2})),
    ];
    for (text, expected) in cases {
        assert_eq!(read(text), [Ok(expected)], "{text}");
    }
}

#[test]
fn what_kubectl_forgives_is_forgiven() {
    let cases = [
        ("a: \"x\"# note", json!({"a": "x"})),
        ("a: [\n\t-, b\n]", json!({"a": ["-", "b"]})),
        ("a: |\n  x", json!({"a": "x\n"})),
        ("---\n\u{feff}a: 1\nb: 2\n...\n# end", json!({"a": 1, "b": 2})),
    ];
    for (text, expected) in cases {
        assert_eq!(read(text), [Ok(expected)], "{text}");
    }
}

#[test]
fn a_hash_in_text_is_no_comment() {
    let text = "#1\na: 'x #' #2 #\nb: | #3\n  #\nc: d#e\n#4";
    assert_eq!(comments(text).iter().map(|at| &text[*at..at + 2]).collect::<Vec<_>>(), ["#1", "#2", "#3", "#4"]);
}

proptest! {
    #![proptest_config(crate::testing::seeded(2000))]

    #[test]
    fn any_text_is_read_or_refused_at_a_place_within_it(text in r#"([a1é:,'"\\#&*!|>%?\[\]{}\t\r\n -]|: |- |\.\.\.|\n  ){0,20}"#) {
        for document in split(&text).into_iter().map(|span| parse(&text, span?)) {
            let span = document.map_or_else(|broken| broken.span, |node| node.span);
            prop_assert!(text.get(span).is_some());
        }
    }
}

#[test]
fn the_last_key_wins_even_when_merged() {
    let text = "x: &x {a: 1, b: 1}\nz: &z {a: 2, c: 2}\nm: {b: 0, <<: [*x, *z], c: 3, c: 4, '<<': 5}";
    assert_eq!(read(text)[0].as_ref().unwrap()["m"], json!({"a": 1, "b": 1, "c": 4, "<<": 5}));
}

#[test]
fn a_broken_document_hides_no_other() {
    let documents = read("a: 1\r\n--- # next\r\nb: [\r\n---\r\n# nothing\r\n---\r\nc: |\r\n  text\r\n");
    assert!(documents[1].is_err());
    assert_eq!([&documents[0], &documents[2]], [&Ok(json!({"a": 1})), &Ok(json!({"c": "text\n"}))]);
}

#[test]
fn json_objects_may_follow_one_another() {
    let text = "{\n\t\"a\":\t\"\\ud83d\\ude00\\/\"\n}{\"b\":2}\n{\"c\":3}\n";
    assert_eq!(read(text), [Ok(json!({"a": "😀/"})), Ok(json!({"b": 2})), Ok(json!({"c": 3}))]);
    assert_eq!(read("{\"a\": 1}\n---\n{b: 2,}"), [Ok(json!({"a": 1})), Ok(json!({"b": 2}))]);
    assert!(fault("{}{}{").contains("not valid JSON"));
}

#[test]
fn the_items_of_a_typed_list_take_its_kind() {
    let text = "kind: List\nitems:\n- {kind: A}\n- {apiVersion: g/v1, kind: BList, items: [{x: 1}]}";
    let objects: Vec<Value> = parse(text, 0..text.len()).unwrap().objects().iter().map(|it| it.to_value()).collect();
    assert_eq!(objects, [json!({"kind": "A"}), json!({"apiVersion": "g/v1", "kind": "B", "x": 1})]);
}

#[test]
fn a_comma_after_an_exclamation_mark_is_harmless_in_text() {
    let text = "a: [b!,'!c,', !<tag:yaml.org,2002:str> 1] # !d,\ne: f !g,";
    assert_eq!(read(text), [Ok(json!({"a": ["b!", "!c,", "1"], "e": "f !g,"}))]);
}

#[test]
fn each_fault_names_its_cause() {
    let bomb: String = (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    let chain: String = (1..120).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1)).collect();
    let cases = [
        ("a:\n\tb: 1", "Indent with spaces"),
        ("a: 1\n\t\nb: 2", "no tab on an empty line"),
        ("a:\n-\tb", "Indent with spaces"),
        ("a: 1\nb:\u{a0}2\nc: 3", "no-break spaces"),
        ("a: \"\\d\"", "Double the backslash"),
        ("  a: 1\nb: 2", "drops all that follows"),
        (&format!("{}1{}", r#"{"a":"#.repeat(120), "}".repeat(120)), "100 levels"),
        ("a: [http://b?c]", "Put the value in quotes"),
        ("a: 1\r---\rb: 2\r", "lone CR"),
        ("```yaml\na: 1\n```", "Markdown fence"),
        ("// shop\n{\n  \"a\": 1\n}", "Remove the // comment"),
        ("{\n  \"a\": 1,\n  // more\n  \"b\": 2\n}", "Remove the // comment"),
        ("a: @latest", "Put the value in quotes"),
        ("a: {{ .Values.a }}", "unrendered template"),
        ("{{- if .Values.on }}\na: 1\n{{- end }}", "unrendered template"),
        ("a:\n  b: 1\n  {{- toYaml .x | nindent 2 }}\nc: 1", "unrendered template"),
        ("a: |\n  {{.Name}}\nb: c: d", "not valid YAML"),
        ("--- a: 1", "only a comment after ---"),
        ("a: 1\n...\nb: 2", "drops all that follows"),
        ("a\0:\0", "control characters"),
        ("a: [1,!+420, 2]", "reads as a tag"),
        ("{\"a\":\"b\"!,}", "reads as a tag"),
        ("a: [!<b>, !!str, c]", "reads as a tag"),
        ("a: .inf", "no such number"),
        ("a: &a [*a]", "such an anchor"),
        (&format!("a0: &a0 x\n{bomb}"), "100 times its size"),
        (&format!("a0: &a0 x\n{chain}"), "100 levels"),
        (&"[".repeat(100_000), "100 levels"),
    ];
    for (text, cause) in cases {
        assert!(fault(text).contains(cause), "{cause}: {}", fault(text));
    }
}

#[test]
fn a_config_maps_yaml_has_tighter_limits() {
    let aliases = |count| format!("a: &a [{}]\nb: [{}]", "x,".repeat(100), "*a,".repeat(count));
    assert_eq!(parse_embedded(&aliases(2)).unwrap().to_value()["b"][1][99], "x");
    for (text, cause) in [(aliases(20), "10 times its size"), (aliases(20_000), "32 KiB")] {
        assert!(parse_embedded(&text).unwrap_err().message.contains(cause), "{cause}");
    }
}
