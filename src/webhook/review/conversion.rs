//! ConversionReview, v1 and v1beta1, which differ only in name.

use std::ops::Range;
use std::panic::catch_unwind;

use serde::de::{Error as _, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::terse_errors;
use crate::document::syntax::Quoted;
use crate::knative::MAX_ANNOTATIONS_KIBIBYTES;
use crate::knative::convert;

const KIND: &str = "ConversionReview";
const API_VERSIONS: [&str; 2] = ["apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1beta1"];
/// An object is converted as a tree, in which a map takes most of a kilobyte.
const MAX_PARTS: usize = 100_000;
/// An object is copied several times on its way. The API server takes none over 3 MiB.
const MAX_MIB: usize = 8;
/// For the uid and the names of versions and kinds.
const MAX_NAME: usize = 1024;
/// Even with every byte escaped, a Failure fits in the least headroom.
const MAX_MESSAGE: usize = 32 * 1024;
/// How much a long list may grow.
const MAX_GROWTH_MIB: usize = 16;
/// [`answer`] touches only this much, at the end of its buffer. So the longest list may grow by about 4 MiB.
pub const MAX_BUFFER_MIB: usize = 68;

pub struct Converted {
    pub uid: String,
    /// Where in the buffer the answer is.
    pub answer: Range<usize>,
    pub succeeded: bool,
    pub panicked: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Question<'a> {
    #[serde(deserialize_with = "name")]
    api_version: String,
    #[serde(deserialize_with = "name")]
    kind: String,
    #[serde(borrow, deserialize_with = "terse_errors::deserialize")]
    request: Request<'a>,
}

#[derive(Deserialize)]
struct Request<'a> {
    #[serde(deserialize_with = "name")]
    uid: String,
    #[serde(rename = "desiredAPIVersion", default, deserialize_with = "name")]
    desired_api_version: String,
    /// Go writes an empty list as null.
    #[serde(borrow)]
    objects: Option<&'a RawValue>,
}

/// Measured before it is copied.
fn name<'de, D: Deserializer<'de>>(reader: D) -> Result<String, D::Error> {
    match <&RawValue>::deserialize(reader)?.get() {
        json if json.len() > MAX_NAME => Err(D::Error::custom(format_args!("a name is over {MAX_NAME} bytes long"))),
        json => serde_json::from_str(json).map_err(D::Error::custom),
    }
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

/// The room that [`answer`] needs in front of a body. Even a short one may need all the annotations of an object.
pub fn headroom(length: usize) -> usize {
    length.min(MAX_GROWTH_MIB << 20) + (MAX_ANNOTATIONS_KIBIBYTES << 10)
}

/// Writes the answer over the body, which begins at `start`, so that a long list is in memory only once.
///
/// Fails only if the body is no ConversionReview. An object that cannot be converted is a Failure in the answer.
pub fn answer(buffer: &mut [u8], start: usize) -> Result<Converted, serde_json::Error> {
    let body = std::str::from_utf8(&buffer[start..]).map_err(serde_json::Error::custom)?;
    let Question { api_version, kind, request: Request { uid, desired_api_version, objects } } =
        terse_errors::from_str(body)?;
    if kind != KIND || !API_VERSIONS.contains(&&*api_version) {
        let (kind, api_version) = (Quoted(&kind), Quoted(&api_version));
        let expected = API_VERSIONS.join(" or ");
        return Err(serde_json::Error::custom(format!("expected a {KIND} of {expected}, not {kind} of {api_version}")));
    }
    let list = objects.map(RawValue::get);
    if let Some(other) = list.filter(|list| !list.starts_with('[')) {
        terse_errors::from_str::<Vec<IgnoredAny>>(other)?;
    }
    let list = list.map(|list| list.as_ptr().addr() - buffer.as_ptr().addr());
    let envelope = |result| {
        let response = Response { uid: &uid, result, converted_objects: [] };
        serde_json::to_vec(&Answer { api_version: &api_version, kind: KIND, response })
    };
    let success = envelope(Outcome::Success)?;
    let (opening, closing) = success.split_at(success.len() - "]}}".len());
    let first = buffer.len().saturating_sub(MAX_BUFFER_MIB << 20);
    let mut rewrite = Rewrite { buffer, written: first };
    rewrite.write(opening);
    let failure = list.and_then(|list| rewrite.convert_list(list, &desired_api_version).err());
    if let Some(Failure { message, .. }) = &failure {
        rewrite.written = first;
        let message = message[..message.floor_char_boundary(MAX_MESSAGE)].into();
        rewrite.write(&envelope(Outcome::Failure { message })?);
    } else {
        rewrite.write(closing);
    }
    let (succeeded, panicked) = (failure.is_none(), failure.is_some_and(|failure| failure.panicked));
    Ok(Converted { uid, answer: first..rewrite.written, succeeded, panicked })
}

/// The answer grows from in front of the body, and never overtakes what is still to be read.
struct Rewrite<'a> {
    buffer: &'a mut [u8],
    written: usize,
}

impl Rewrite<'_> {
    fn write(&mut self, bytes: &[u8]) {
        self.buffer[self.written..][..bytes.len()].copy_from_slice(bytes);
        self.written += bytes.len();
    }

    /// Takes one object at a time, so that the list is never a tree. `at` is the bracket of a list that is valid JSON.
    fn convert_list(&mut self, mut at: usize, desired: &str) -> Result<(), Failure> {
        for index in 0.. {
            let failure = |cause: &str, panicked| Failure {
                message: format!("cannot convert object {index}: {cause}"),
                panicked,
            };
            // A bracket or a comma comes before each object.
            let [b'[' | b',', rest @ ..] = self.buffer[at..].trim_ascii_start() else { break };
            let mut objects = serde_json::Deserializer::from_slice(rest).into_iter::<&RawValue>();
            let Some(Ok(object)) = objects.next() else { break };
            at = self.buffer.len() - rest.len() + objects.byte_offset();
            let converted = catch_unwind(|| convert_one(object, desired))
                .map_err(|_| failure("kn-usher failed on it. Please report this bug", true))?
                .map_err(|cause| failure(&cause, false))?;
            if self.written + converted.len() >= at {
                let limits = format!("to twice its size, by {MAX_GROWTH_MIB} MiB, or past {MAX_BUFFER_MIB} MiB");
                return Err(failure(&format!("the list would grow {limits}. Use v1beta1 alone"), false));
            }
            if index > 0 {
                self.write(b",");
            }
            self.write(&converted);
        }
        Ok(())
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

    struct Answered {
        json: Vec<u8>,
        succeeded: bool,
    }

    fn answer(body: &[u8]) -> Result<Answered, serde_json::Error> {
        let mut buffer = [&vec![0; headroom(body.len())], body].concat();
        let Converted { answer, succeeded, .. } = super::answer(&mut buffer, headroom(body.len()))?;
        Ok(Answered { json: buffer[answer].into(), succeeded })
    }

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
    fn a_list_far_longer_than_its_headroom_is_rewritten_whole_however_it_is_spaced() {
        let all = |version| Value::from_iter((0..500).map(|index| mapping(version, &format!("],{index}"))));
        let mut buffer =
            [&[0; 200], review_of(&format!("{:#}", all("v1alpha1")).replace("},", "} ,")).as_bytes()].concat();
        let answer = super::answer(&mut buffer, 200).unwrap().answer;
        let review: Value = serde_json::from_slice(&buffer[answer]).unwrap();
        assert_eq!(review["response"]["convertedObjects"], all("v1beta1"));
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
    fn only_the_end_of_a_vast_buffer_is_touched() {
        let (body, start) = (review_of(&json!([mapping("v1alpha1", "a")]).to_string()), (MAX_BUFFER_MIB + 1) << 20);
        let mut buffer = vec![0; start + body.len()];
        buffer[start..].copy_from_slice(body.as_bytes());
        let answer = super::answer(&mut buffer, start).unwrap().answer;
        assert_eq!(buffer.len() - answer.start, MAX_BUFFER_MIB << 20);
        let review: Value = serde_json::from_slice(&buffer[answer]).unwrap();
        assert_eq!(review["response"]["convertedObjects"], json!([mapping("v1beta1", "a")]));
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
