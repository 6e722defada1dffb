//! Cuts a file into documents before any is parsed, as kubectl does. So a broken one hides no other.

use serde::de::IgnoredAny;

use super::{Broken, Span};

const SEPARATOR: &str = "---";

pub fn split(text: &str) -> Vec<Result<Span, Broken>> {
    let (mut documents, mut start) = (Vec::new(), 0);
    if text.trim_start().starts_with('{') {
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
        while let Some(value) = values.next() {
            match value {
                Ok(_) => documents.push(Ok(std::mem::replace(&mut start, values.byte_offset())..start)),
                // After two objects kubectl is sure of JSON. Until then, what is no JSON may be YAML.
                Err(error) if documents.len() > 1 => {
                    let at = text.len() - text[start..].trim_start().len();
                    documents.push(Err(Broken::new(at..at, format!("this is not valid JSON: {error}"))));
                    return documents;
                }
                Err(_) => break,
            }
        }
    }

    let mut at = start;
    for line in text[start..].split_inclusive('\n') {
        if let Some(rest) = line.strip_prefix(SEPARATOR).map(str::trim) {
            documents.push(Ok(start..at));
            start = at + line.len();
            if !rest.is_empty() && !rest.starts_with('#') {
                let message = "kubectl allows only a comment after ---. Move the rest to the next line";
                documents.push(Err(Broken::new(at..at + line.trim_end().len(), message)));
            }
        }
        at += line.len();
    }
    documents.push(Ok(start..text.len()));
    documents
}
