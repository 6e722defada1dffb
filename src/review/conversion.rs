//! ConversionReview, v1 and v1beta1, which differ only in name.

use std::borrow::Cow;
use std::fmt;
use std::panic::catch_unwind;

use serde::de::{Error as _, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::terse_errors::{self, Terse};
use crate::api::MAX_ANNOTATIONS_KIBIBYTES;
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
    pub panicked: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Question<'a> {
    #[serde(borrow)]
    api_version: Cow<'a, str>,
    #[serde(borrow)]
    kind: Cow<'a, str>,
    #[serde(borrow, deserialize_with = "terse_errors::deserialize")]
    request: Request<'a>,
}

#[derive(Deserialize)]
struct Request<'a> {
    #[serde(borrow)]
    uid: Cow<'a, str>,
    #[serde(borrow, rename = "desiredAPIVersion", default)]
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
    converted_objects: [(); 0],
}

#[derive(Serialize)]
#[serde(tag = "status")]
enum Outcome {
    Success,
    Failure { message: String },
}

struct Failure {
    message: String,
    panicked: bool,
}

/// Fails only if the body is no ConversionReview. An object that cannot be converted is a Failure in the answer.
pub fn answer(body: &[u8]) -> Result<Converted, serde_json::Error> {
    let body = std::str::from_utf8(body).map_err(serde_json::Error::custom)?;
    let Question { api_version, kind, request } = terse_errors::from_str(body)?;
    if kind != KIND || !API_VERSIONS.contains(&&*api_version) {
        let (kind, api_version) = (Quoted(&kind), Quoted(&api_version));
        let expected = API_VERSIONS.join(" or ");
        return Err(serde_json::Error::custom(format!("expected a {KIND} of {expected}, not {kind} of {api_version}")));
    }
    let write_envelope = |json: &mut Vec<u8>, result| {
        let response = Response { uid: &request.uid, result, converted_objects: [] };
        serde_json::to_writer(json, &Answer { api_version: &api_version, kind: KIND, response })
    };
    // Even a short request may need all the annotations that one object can have.
    let room = 2 * body.len() + (MAX_ANNOTATIONS_KIBIBYTES << 10);
    let mut json = Vec::with_capacity(room);
    write_envelope(&mut json, Outcome::Success)?;
    // The objects go straight into the envelope's list, so that a long one is held only once.
    let closing = json.split_off(json.len() - "]}}".len());
    let converter = Converter { desired: &request.desired_api_version, json: &mut json, room: room - closing.len() };
    let failure = request.objects.map_or(Ok(None), |objects| Terse(objects).deserialize_seq(converter))?;
    let (succeeded, panicked) = (failure.is_none(), failure.as_ref().is_some_and(|failure| failure.panicked));
    if let Some(Failure { message, .. }) = failure {
        json.clear();
        write_envelope(&mut json, Outcome::Failure { message })?;
    } else {
        json.extend(closing);
    }
    json.shrink_to_fit();
    Ok(Converted { json, succeeded, panicked })
}

/// Takes one object at a time, so that a long list is never in memory as a tree.
struct Converter<'a> {
    desired: &'a str,
    json: &'a mut Vec<u8>,
    room: usize,
}

impl Converter<'_> {
    fn append(&mut self, index: usize, object: &RawValue) -> Result<(), Failure> {
        let failure =
            |cause: &str, panicked| Failure { message: format!("cannot convert object {index}: {cause}"), panicked };
        let converted = catch_unwind(|| convert_one(object, self.desired))
            .map_err(|_| failure("kn-usher failed on it. Please report this bug", true))?
            .map_err(|cause| failure(&cause, false))?;
        if self.json.len() + converted.len() >= self.room {
            return Err(failure("the list would grow to more than twice its size. Use v1beta1 alone", false));
        }
        self.json.extend((index > 0).then_some(b','));
        self.json.extend(converted);
        Ok(())
    }
}

impl<'de> Visitor<'de> for Converter<'_> {
    type Value = Option<Failure>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of objects")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut objects: A) -> Result<Self::Value, A::Error> {
        let (mut index, mut failure) = (0, None);
        while let Some(object) = objects.next_element::<&RawValue>()? {
            failure = failure.or_else(|| self.append(index, object).err());
            index += 1;
        }
        Ok(failure)
    }
}

fn convert_one(object: &RawValue, desired: &str) -> Result<Vec<u8>, String> {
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
    serde_json::to_vec(&object).map_err(|error| error.to_string())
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

    fn review_of(objects: &str) -> String {
        let request = format!(r#"{{"uid":"7","desiredAPIVersion":"serving.knative.dev/v1beta1","objects":{objects}}}"#);
        format!(r#"{{"apiVersion":"{}","kind":"{KIND}","request":{request}}}"#, API_VERSIONS[0])
    }

    #[test]
    fn no_objects_are_an_empty_list() {
        for objects in [json!(null), json!([])] {
            let response = json!({"uid": "7", "result": {"status": "Success"}, "convertedObjects": []});
            assert_eq!(ask(API_VERSIONS[0], objects).0["response"], response);
        }
    }

    #[test]
    fn a_list_that_more_than_doubles_is_a_failure() {
        // Written out, each of these numbers takes four times the room.
        let spec = format!(r#"{{"spec":{{"x":[{}0]}},"#, "1e15,".repeat(20_000));
        let object = mapping("v1alpha1", "a").to_string().replacen('{', &spec, 1);
        assert!(answer(review_of(&format!("[{object}]")).as_bytes()).unwrap().succeeded);
        let converted = answer(review_of(&format!("[{object},{object}]")).as_bytes()).unwrap();
        let response = serde_json::from_slice::<Value>(&converted.json).unwrap()["response"].take();
        assert!(response["result"]["message"].as_str().unwrap().contains("object 1: the list would grow"));
        assert_eq!((converted.succeeded, &response["convertedObjects"]), (false, &json!([])));
    }

    #[test]
    fn a_string_in_the_wrong_place_is_not_quoted() {
        for body in [r#""misplaced""#, r#"{"request":"misplaced"}"#, &review_of(r#""misplaced""#)] {
            let error = answer(body.as_bytes()).err().unwrap().to_string();
            assert!(error.contains("invalid type: string, expected"), "{error}");
        }
    }

    #[test]
    fn another_review_is_an_error() {
        let body = br#"{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"7"}}"#;
        assert!(answer(body).err().unwrap().to_string().contains("expected a ConversionReview"));
    }
}
