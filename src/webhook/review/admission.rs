//! Reads an AdmissionReview and runs the rules of one endpoint on it.

use std::borrow::Cow;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::de::{IgnoredAny, IntoDeserializer};
use serde::{Deserialize, Deserializer};

use super::answer::{Answer, Version};
use super::{cost, terse_errors};
use crate::document::Reviewed;
use crate::document::syntax::Quoted;
use crate::knative::Kind;
use crate::rules::Context;
use crate::rules::{Endpoint, Operation, Origin, Request, Stage, Verdict, guards, judge, stock};
use crate::world::{Filter, Query};

#[derive(Debug, thiserror::Error)]
pub enum NotAReview {
    #[error("the body is not UTF-8: {0}")]
    Encoding(#[from] std::str::Utf8Error),
    #[error("the body is not an AdmissionReview: {0}")]
    Json(#[from] serde_json::Error),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object with apiVersion, kind and request")]
struct Review<'a, O: Default> {
    #[serde(deserialize_with = "variant")]
    api_version: Version,
    #[serde(rename = "kind", deserialize_with = "variant")]
    _kind: ReviewKind,
    #[serde(borrow, deserialize_with = "terse_errors::deserialize", bound = "O: Deserialize<'de>")]
    request: AdmissionRequest<'a, O>,
}

#[derive(Deserialize)]
enum ReviewKind {
    AdmissionReview,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a request with a uid")]
struct AdmissionRequest<'a, O: Default> {
    #[serde(borrow)]
    uid: Cow<'a, str>,
    #[serde(borrow, default, deserialize_with = "terse_errors::deserialize")]
    kind: GroupVersionKind<'a>,
    #[serde(borrow, default)]
    operation: Cow<'a, str>,
    #[serde(borrow, default)]
    sub_resource: Option<Text<'a>>,
    #[serde(borrow, default)]
    namespace: Option<Text<'a>>,
    #[serde(borrow, default)]
    name: Option<Text<'a>>,
    #[serde(borrow, default, deserialize_with = "terse_errors::deserialize")]
    user_info: Option<UserInfo<'a>>,
    #[serde(default, deserialize_with = "terse_errors::deserialize")]
    dry_run: Option<bool>,
    #[serde(default)]
    object: O,
    #[serde(default)]
    old_object: O,
}

impl<O: Default> AdmissionRequest<'_, O> {
    fn user(&self) -> &str {
        self.user_info.as_ref().map_or("", |user| text(&user.username))
    }
}

/// Serde borrows a `Cow` only where it is a field's whole type.
#[derive(Deserialize)]
#[serde(transparent)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

fn text<'a>(text: &'a Option<Text>) -> &'a str {
    text.as_ref().map_or("", |text| &text.0)
}

/// From a string alone. Serde also takes an enum from a map, and would quote a string inside that.
fn variant<'de, T: Deserialize<'de>, D: Deserializer<'de>>(reader: D) -> Result<T, D::Error> {
    T::deserialize(Text::deserialize(reader)?.0.into_deserializer())
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GroupVersionKind<'a> {
    #[serde(borrow)]
    group: Cow<'a, str>,
    #[serde(borrow)]
    version: Cow<'a, str>,
    #[serde(borrow)]
    kind: Cow<'a, str>,
}

#[derive(Deserialize)]
struct UserInfo<'a> {
    #[serde(borrow, default)]
    username: Option<Text<'a>>,
}

pub fn decide(endpoint: Endpoint, body: &[u8], context: &Context) -> Result<Answer, NotAReview> {
    let body = std::str::from_utf8(body)?;
    match terse_errors::from_str::<Review<Reviewed>>(body) {
        Ok(review) => {
            Ok(answer(endpoint, &review, |kind, answer| run_rules(endpoint, kind, &review.request, context, answer)))
        }
        // If it reads without its objects, the fault is theirs, and the API server is owed an answer with its uid.
        Err(cause) => Ok(answer(endpoint, &terse_errors::from_str::<Review<IgnoredAny>>(body)?, |_, answer| {
            cannot_judge(endpoint, answer, format_args!("the object cannot be decoded: {cause}"));
        })),
    }
}

/// Gives every request an answer with its uid: of a kind that we do not judge, and after a panic too.
fn answer<O: Default>(endpoint: Endpoint, review: &Review<O>, rules: impl FnOnce(Kind, &mut Answer)) -> Answer {
    let request = &review.request;
    let GroupVersionKind { group, version, kind: name } = &request.kind;
    let kind = Kind::of(group, name).filter(|kind| match endpoint {
        Endpoint::Mutate | Endpoint::Validate => true,
        Endpoint::Defaulting | Endpoint::ResourceValidation => stock::KINDS.contains(kind) && kind.version() == version,
        Endpoint::ConfigValidation => *kind == Kind::ConfigMap,
    });
    let blank = || {
        let shown = [text(&request.namespace), text(&request.name), request.user()];
        let [namespace, name, user] = shown.map(|text| Quoted(text).cut().into());
        let uid = String::from(&*request.uid);
        Answer { version: review.api_version, uid, kind, namespace, name, user, ..Answer::default() }
    };
    let mut answer = blank();
    match kind {
        Some(kind) if catch_unwind(AssertUnwindSafe(|| rules(kind, &mut answer))).is_err() => {
            answer = Answer { panicked: true, ..blank() };
            let message = "kn-usher failed on this object and could not judge it. Please report this bug";
            cannot_judge(endpoint, &mut answer, message);
        }
        None if !endpoint.is_guard() => {
            let kind = format!("{group}/{version} {name}");
            answer.deny(format_args!(
                "{} does not handle {}. Correct the webhook's rules",
                endpoint.path(),
                Quoted(&kind)
            ));
        }
        _ => {}
    }
    answer
}

/// The guards only add to Knative, so what they cannot judge passes. Stock's endpoints are Knative's only check.
fn cannot_judge(endpoint: Endpoint, answer: &mut Answer, message: impl Display) {
    if endpoint.is_guard() { answer.warn(message) } else { answer.deny(message) }
}

fn run_rules(
    endpoint: Endpoint,
    kind: Kind,
    request: &AdmissionRequest<Reviewed>,
    context: &Context,
    answer: &mut Answer,
) {
    let operation = match &*request.operation {
        "CREATE" => Operation::Create,
        "UPDATE" => Operation::Update,
        "DELETE" => Operation::Delete,
        _ => return,
    };
    let request = &Request {
        origin: Origin::Review,
        kind,
        operation,
        subresource: text(&request.sub_resource),
        namespace: text(&request.namespace),
        user: request.user(),
        dry_run: request.dry_run == Some(true),
        object: request.object.0.root(),
        old: request.old_object.0.root(),
        written: request.object.0.root(),
        is_excused: &|_| false,
    };
    if operation != Operation::Delete && !request.object.is_map() {
        return answer.deny(format_args!("the object cannot be decoded: expected a {kind}, found {}", request.object));
    }
    if !cost::is_affordable(kind, request.object) || !cost::is_affordable(kind, request.old) {
        return;
    }
    let (world, settings) = (context.world.lister(), &context.world.settings);
    let Verdict { report, edits } = judge(world, context.policy, request, &[Stage::Webhook(endpoint)]);
    answer.report = report;
    let report = &answer.report;
    if endpoint == Endpoint::Validate && report.has_errors() {
        answer.evidence = guards::evidence(world, context.policy, request, report);
    }
    if endpoint.is_guard() && context.policy.lacks_labels_of(world, request.namespace) {
        let filter = Filter::Name(request.namespace.into());
        answer.evidence.insert(Query { kind: Kind::Namespace, namespace: String::new(), filter });
        answer.lacks_labels = true;
    }
    if endpoint == Endpoint::ResourceValidation && !report.has_errors() {
        answer.pod_to_try = stock::dry_run_pod(request, settings);
    }
    // Defaulting is always followed by validation, and a status is a controller's.
    if let Some(warning) = &settings.release_warning
        && matches!(endpoint, Endpoint::ResourceValidation | Endpoint::ConfigValidation)
        && request.subresource.is_empty()
    {
        answer.warn(warning);
    }
    match edits.check_size() {
        Ok(()) => answer.patch = edits,
        Err(cause) => cannot_judge(endpoint, answer, format_args!("{cause}. Make it smaller")),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::world::World;

    fn review(kind: &str, object: &str) -> String {
        format!(
            r#"{{"apiVersion":"admission.k8s.io/v1beta1","kind":"AdmissionReview","request":{{"object":{object},"uid":"u\"1",
            "operation":"CREATE","userInfo":null,"kind":{{"group":"serving.knative.dev","version":"v1","kind":"{kind}"}}}}}}"#
        )
    }

    fn ask(endpoint: Endpoint, body: &str) -> Result<Value, String> {
        let context = Context { policy: &Default::default(), world: &World::default() };
        let answer = decide(endpoint, body.as_bytes(), &context).map_err(|error| error.to_string())?;
        Ok(serde_json::from_slice(&answer.to_json()).unwrap())
    }

    #[test]
    fn echoes_the_envelope_and_adds_nothing() {
        let expected = json!({
            "apiVersion": "admission.k8s.io/v1beta1", "kind": "AdmissionReview", "response": {"uid": "u\"1", "allowed": true},
        });
        assert_eq!(ask(Endpoint::Mutate, &review("Route", "{}")), Ok(expected));
    }

    #[test]
    fn an_undecodable_object_is_denied_with_its_uid() {
        let deep = format!("{}{}", "[".repeat(500), "]".repeat(500));
        for (object, cause) in
            [("7", "found 7"), ("null", "found nothing"), (&deep, "recursion limit"), ("{\"a\":1e999}", "out of range")]
        {
            let response = &ask(Endpoint::Defaulting, &review("Route", object)).unwrap()["response"];
            assert_eq!((&response["uid"], &response["allowed"]), (&json!("u\"1"), &json!(false)));
            assert!(response["status"]["message"].as_str().unwrap().contains(cause), "{response}");
        }
    }

    #[test]
    fn an_object_past_our_limits_passes_the_guards_with_a_warning() {
        let deep = format!("{}{}", "[".repeat(500), "]".repeat(500));
        let response = &ask(Endpoint::Validate, &review("Route", &deep)).unwrap()["response"];
        assert!(response["allowed"] == true && response["warnings"][0].as_str().unwrap().contains("recursion limit"));
    }

    #[test]
    fn an_object_that_needs_too_many_defaults_is_denied() {
        let response = |targets| {
            let route = json!({"spec": {"traffic": vec![json!({}); targets]}}).to_string();
            ask(Endpoint::Defaulting, &review("Route", &route)).unwrap()["response"].take()
        };
        assert_eq!(response(24_000)["allowed"], true);
        assert!(response(26_000)["status"]["message"].as_str().unwrap().contains("more than 50000 defaults"));
    }

    #[test]
    fn an_unknown_kind_passes_the_guards_but_not_stock() {
        let allowed =
            Endpoint::ALL.map(|endpoint| ask(endpoint, &review("Widget", "7")).unwrap()["response"]["allowed"] == true);
        assert_eq!(allowed, [true, true, false, false, false]);
    }

    #[test]
    fn what_is_no_review_is_refused_with_the_cause() {
        for (body, cause) in [
            ("", "EOF"),
            ("7", "an object with apiVersion, kind and request"),
            (r#"{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview"}"#, "missing field `request`"),
            (r#"{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{}}"#, "missing field `uid`"),
            (r#"{"apiVersion":{"admission.k8s.io/v1":"x"}}"#, "invalid type: map"),
            (r#"{"kind":{"AdmissionReview":"x"}}"#, "invalid type: map"),
            (r#"{"apiVersion":"admission.k8s.io/v2"}"#, "admission.k8s.io/v1beta1"),
        ] {
            let error = ask(Endpoint::Validate, body).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn a_string_in_the_wrong_place_is_not_quoted() {
        let request = json!({"uid": "1", "kind": {}, "userInfo": {}, "dryRun": true});
        let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});
        assert!(ask(Endpoint::Validate, &review.to_string()).is_ok());
        for place in ["", "/request", "/request/kind", "/request/userInfo", "/request/dryRun"] {
            let mut review = review.clone();
            *review.pointer_mut(place).unwrap() = "misplaced".into();
            let error = ask(Endpoint::Validate, &review.to_string()).unwrap_err();
            assert!(error.contains("invalid type: string, expected"), "{error}");
        }
    }

    #[test]
    fn a_panic_still_answers_with_the_uid() {
        let body = review("Route", "{}");
        let review: Review<IgnoredAny> = serde_json::from_str(&body).unwrap();
        for (endpoint, allowed) in [(Endpoint::Validate, true), (Endpoint::ResourceValidation, false)] {
            let answer = answer(endpoint, &review, |_, _| panic!("a bug in a rule"));
            assert_eq!((answer.panicked, answer.is_allowed()), (true, allowed));
            let json: Value = serde_json::from_slice(&answer.to_json()).unwrap();
            assert_eq!(json["response"]["uid"], "u\"1");
            assert!(json.to_string().contains("report this bug"));
        }
    }
}
