//! `kn-usher explain --from`

use serde_json::{Value, json};

const DUMP: &str = include_str!("../support/crashing.yaml");

/// The exit code, standard output and standard error.
fn explain(arguments: &[&str], dump: &str, environment: &[(&str, &str)]) -> (i32, String, String) {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_kn-usher"));
    command.env_clear().envs(environment.iter().copied()).args(["explain", "--from=-"]).args(arguments);
    let output = command.write_stdin(dump).output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, errors)
}

#[test]
fn the_manual_shows_what_it_prints() {
    let (code, text, _) = explain(&["cart"], DUMP, &[]);
    let (answer, _) = text.split_once("\nSettings of Revision cart-1\n").unwrap();
    assert!(code == 1 && include_str!("../../docs/troubleshooting.md").contains(answer), "{text}");
    assert!(text.contains("warning[annotation-misplaced]"), "{text}");
}

#[test]
fn a_cluster_local_host_is_offered_only_for_another() {
    let dump = "{apiVersion: serving.knative.dev/v1, kind: Service, metadata: {name: cart, namespace: shop}}";
    for (host, advice) in
        [("other.example.com", "Add a DomainMapping for it"), ("crat.shop.svc.cluster.local", "cart.shop.svc")]
    {
        let (code, text, _) = explain(&[host], dump, &[]);
        assert!(code == 1 && text.contains(advice), "{text}");
    }
}

#[test]
fn the_json_has_every_promised_key() {
    let answer: Value = serde_json::from_str(&explain(&["cart", "--format=json"], DUMP, &[]).1).unwrap();
    for (pointer, expected) in [
        ("/ready", json!(false)),
        ("/causes/0/object", json!({"kind": "Pod", "namespace": "shop", "name": "cart-2-deployment-7d9c-abcde"})),
        ("/causes/0/reason", json!("ExitCode1")),
        ("/causes/0/fix", json!("Fix what makes it exit")),
        ("/findings/0/rule", json!("annotation-misplaced")),
        ("/hosts/1/host", json!("shop.example.org")),
        ("/hosts/1/public", json!(true)),
        ("/hosts/1/through/kind", json!("DomainMapping")),
        ("/revisions/0/percent", json!(100)),
        ("/revisions/0/tags", json!([])),
        ("/settings/0/key", json!("class")),
    ] {
        assert_eq!(answer.pointer(pointer), Some(&expected), "{pointer}");
    }
}

#[test]
fn kinds_are_named_as_kubectl_names_them() {
    for (target, code, start) in [
        ("ksvc/cart", 1, "Service shop/cart is not ready: "),
        ("service.serving.knative.dev/cart", 1, "Service shop/cart is not ready: "),
        ("rt/cart", 0, "Route shop/cart is ready, but Knative's components could not be seen.\n"),
        ("Revisions/cart-2", 1, "Revision shop/cart-2 is not ready: the container"),
        ("dm/shop.example.org", 0, "DomainMapping shop/shop.example.org is ready, but "),
    ] {
        let answer = explain(&[target], DUMP, &[]);
        assert!(answer.0 == code && answer.1.starts_with(start), "{target}: {answer:?}");
    }
}

#[test]
fn a_wrong_call_says_what_to_do() {
    let twice = format!("{DUMP}---\n{}", DUMP.replace("namespace: shop", "namespace: bank"));
    for (arguments, dump, advice) in [
        (&["crat"][..], DUMP, r#"there is no Service shop/crat. The nearest name is "cart""#),
        (&["rev/cart-22"], DUMP, r#"The nearest names are "cart-2", "cart-1""#),
        (&["cart", "-n", "bank"], DUMP, r#"The nearest name is "cart" in "shop""#),
        (&["cart"], &twice, "Choose one with -n"),
        (&["shop/cart"], DUMP, "Give a namespace with -n"),
        (&["cart"], "", "nor any other Service"),
        (&["cart"], "a: [", "<stdin>:"),
    ] {
        let answer = explain(arguments, dump, &[]);
        assert!(answer.0 == 2 && answer.1.is_empty() && answer.2.contains(advice), "{advice}: {answer:?}");
    }
}

#[test]
fn text_from_the_cluster_stays_text() {
    let dump = DUMP.replace("fatal:", r"\e]0;title\a\x9b2J").replace("reason: RevisionFailed", r#"reason: "\e[5m""#);
    for format in ["--format=text", "--format=json"] {
        let (_, plain, _) = explain(&["cart", format], &dump, &[]);
        assert!(plain.contains("]0;title") && !plain.contains(|it: char| it.is_control() && it != '\n'), "{plain}");
    }
    let (_, coloured, _) = explain(&["cart"], &dump, &[("CLICOLOR_FORCE", "1")]);
    assert!(coloured.starts_with("\x1b[") && ["\x1b]", "\x1b[5m", "\u{9b}"].iter().all(|it| !coloured.contains(it)));
}

#[test]
fn a_kind_may_be_a_word_of_its_own_and_an_unknown_release_is_warned_of() {
    let (code, text, errors) = explain(&["ksvc", "cart", "--knative-version=1.12"], DUMP, &[]);
    assert!(code == 1 && text.starts_with("Service shop/cart is not ready: "), "{text}");
    assert!(errors.starts_with("warning: ") && errors.contains("this is 1.12"), "{errors}");
}

#[test]
fn without_pods_nothing_is_said_to_be_going_well() {
    let revision = "apiVersion: serving.knative.dev/v1\nkind: Revision\nmetadata: {name: cart-1, generation: 1}
status: {observedGeneration: 1, conditions: [{type: Ready, status: Unknown, reason: Deploying}]}";
    let (_, text, _) = explain(&["rev/cart-1"], revision, &[]);
    assert!(text.contains("is not ready: the cause is not known, as no deployments or pods could be read"), "{text}");
}
