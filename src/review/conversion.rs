//! ConversionReview, v1 and v1beta1, which differ only in name.

use std::borrow::Cow;
use std::fmt;
use std::panic::catch_unwind;

use serde::de::{Error as _, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use crate::convert;
use crate::syntax::Quoted;

const KIND: &str = "ConversionReview";
const API_VERSIONS: [&str; 2] = ["apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1beta1"];
/// As a tree, each part of an object can take most of a kilobyte.
const MAX_PARTS: usize = 100_000;
/// An object is copied several times on its way. The API server takes none over 3 MiB.
const MAX_MIB: usize = 8;

pub struct Converted {
    pub json: Vec<u8>,
    pub succeeded: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Question<'a> {
    api_version: Cow<'a, str>,
    kind: Cow<'a, str>,
    #[serde(borrow)]
    request: Request<'a>,
}

#[derive(Deserialize)]
struct Request<'a> {
    uid: Cow<'a, str>,
    #[serde(rename = "desiredAPIVersion", default)]
    desired_api_version: Cow<'a, str>,
    /// Go writes an empty list as null.
    #[serde(borrow)]
    objects: Option<&'a RawValue>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Answer<'a> {
    api_version: &'a str,
    kind: &'a str,
    response: Response<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Response<'a> {
    uid: &'a str,
    result: Outcome,
    converted_objects: Vec<Box<RawValue>>,
}

#[derive(Serialize)]
#[serde(tag = "status")]
enum Outcome {
    Success,
    Failure { message: String },
}

/// Fails only if the body is no ConversionReview. An object that cannot be converted is a Failure in the answer.
pub fn answer(body: &[u8]) -> Result<Converted, serde_json::Error> {
    let Question { api_version, kind, request } = serde_json::from_slice(body)?;
    if kind != KIND || !API_VERSIONS.contains(&&*api_version) {
        let (kind, api_version) = (Quoted(&kind), Quoted(&api_version));
        let expected = API_VERSIONS.join(" or ");
        return Err(serde_json::Error::custom(format!("expected a {KIND} of {expected}, not {kind} of {api_version}")));
    }
    let converter = Converter { desired: &request.desired_api_version };
    let converted = request.objects.map_or(Ok(Ok(Vec::new())), |objects| objects.deserialize_seq(converter))?;
    let (result, converted_objects) = match converted {
        Ok(objects) => (Outcome::Success, objects),
        Err(message) => (Outcome::Failure { message }, Vec::new()),
    };
    let succeeded = matches!(result, Outcome::Success);
    // Left to grow by doubling, the answer to a long list would take twice its size.
    let mut json = Vec::with_capacity(1024 + converted_objects.iter().map(|one| one.get().len() + 1).sum::<usize>());
    let response = Response { uid: &request.uid, result, converted_objects };
    serde_json::to_writer(&mut json, &Answer { api_version: &api_version, kind: KIND, response })?;
    Ok(Converted { json, succeeded })
}

/// Takes one object at a time, so that a long list is never in memory as a tree.
struct Converter<'a> {
    desired: &'a str,
}

impl<'de> Visitor<'de> for Converter<'_> {
    type Value = Result<Vec<Box<RawValue>>, String>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of objects")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut objects: A) -> Result<Self::Value, A::Error> {
        let mut converted: Self::Value = Ok(Vec::new());
        while let Some(object) = objects.next_element::<&RawValue>()? {
            converted = converted.and_then(|mut all| {
                let outcome = catch_unwind(|| convert_one(object, self.desired));
                let outcome = outcome.unwrap_or_else(|_| Err("kn-usher failed on it. Please report this bug".into()));
                all.push(outcome.map_err(|cause| format!("cannot convert object {}: {cause}", all.len()))?);
                Ok(all)
            });
        }
        Ok(converted)
    }
}

fn convert_one(object: &RawValue, desired: &str) -> Result<Box<RawValue>, String> {
    if object.get().len() > MAX_MIB << 20 {
        return Err(format!("it is larger than {MAX_MIB} MiB. Use v1beta1 alone"));
    }
    if object.get().bytes().filter(|byte| b",[{".contains(byte)).count() > MAX_PARTS {
        return Err(format!("it has more than {MAX_PARTS} commas and opening brackets. Use v1beta1 alone"));
    }
    let mut object: Value = serde_json::from_str(object.get()).map_err(|error| error.to_string())?;
    convert::convert(&mut object, desired).map_err(|cause| {
        let [namespace, name] = ["namespace", "name"].map(|key| object["metadata"][key].as_str().unwrap_or_default());
        format!("{}: {cause}", Quoted(&format!("{namespace}/{name}")))
    })?;
    to_raw_value(&object).map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn mapping(version: &str, name: &str) -> Value {
        let api_version = format!("serving.knative.dev/{version}");
        json!({"apiVersion": api_version, "kind": "DomainMapping", "metadata": {"namespace": "shop", "name": name}})
    }

    fn ask(api_version: &str, objects: Value) -> (Value, bool) {
        let request = json!({"uid": "7", "desiredAPIVersion": "serving.knative.dev/v1beta1", "objects": objects});
        let review = json!({"apiVersion": api_version, "kind": KIND, "request": request});
        let converted = answer(review.to_string().as_bytes()).unwrap();
        (serde_json::from_slice(&converted.json).unwrap(), converted.succeeded)
    }

    #[test]
    fn a_mixed_list_keeps_its_order_in_either_review_version() {
        for api_version in API_VERSIONS {
            let converted = [mapping("v1beta1", "b"), mapping("v1beta1", "a")];
            let response = json!({"uid": "7", "result": {"status": "Success"}, "convertedObjects": converted});
            assert_eq!(
                ask(api_version, json!([mapping("v1alpha1", "b"), mapping("v1beta1", "a")])),
                (json!({"apiVersion": api_version, "kind": KIND, "response": response}), true)
            );
        }
    }

    #[test]
    fn one_bad_object_fails_the_review_with_the_uid_and_the_cause() {
        let (review, succeeded) = ask(API_VERSIONS[0], json!([mapping("v1alpha1", "a"), mapping("v9", "b")]));
        let response = &review["response"];
        assert_eq!(
            (succeeded, &response["uid"], &response["result"]["status"]),
            (false, &json!("7"), &json!("Failure"))
        );
        let message = response["result"]["message"].as_str().unwrap();
        assert!(message.contains("\"shop/b\"") && message.contains("serving.knative.dev/v9"), "{message}");
        assert!(!ask(API_VERSIONS[0], json!([null])).1);
    }

    #[test]
    fn too_wide_or_too_large_an_object_is_a_failure() {
        for (object, cause) in
            [(json!(vec![0; MAX_PARTS + 1]), "more than 100000"), (json!("x".repeat(8 << 20)), "larger than 8 MiB")]
        {
            let (review, _) = ask(API_VERSIONS[0], json!([object]));
            assert!(review["response"]["result"]["message"].as_str().unwrap().contains(cause), "{cause}");
        }
    }

    #[test]
    fn another_review_is_an_error() {
        let body = br#"{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"7"}}"#;
        assert!(answer(body).err().unwrap().to_string().contains("expected a ConversionReview"));
    }
}
