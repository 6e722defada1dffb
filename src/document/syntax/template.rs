//! Go text templates, as Knative's ConfigMaps use them to make names.

use std::collections::HashMap;
use std::mem::discriminant;

use gtmpl_ng::{Context, FuncError, Limits, Value, funcs};

const MAX_SOURCE: usize = 16 * 1024;
/// A host has at most 253 characters; the rest is room to report one that is too long.
const MAX_OUTPUT: usize = 4 * 1024;
/// Bytes of source times turns of loops, since each turn can run all of the source.
const MAX_WORK: usize = 100_000;
/// The library recurses without a limit on each `(` and `else if`, and a full stack ends the process.
const MAX_BRANCHES: usize = 64;

pub struct Template(Program);

enum Program {
    /// Text and `{{.Field}}` alone, which is nearly every template in use. These skip the interpreter's copies.
    Plain(Vec<Piece>),
    Full(Box<gtmpl_ng::Template>),
}

enum Piece {
    Text(String),
    Field(String),
}

/// A field of the struct that a template is given.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    Text(&'a str),
    Integer(i64),
    /// Called only for templates that need the interpreter.
    Map(&'a dyn Fn() -> Vec<(&'a str, &'a str)>),
    Texts(&'a dyn Fn() -> Vec<&'a str>),
    Structs(&'a dyn Fn() -> Vec<Vec<(&'a str, &'a str)>>),
}

#[derive(Debug, thiserror::Error)]
#[error("{}", .0.escape_debug())]
pub struct TemplateError(String);

impl Template {
    pub fn parse(source: &str) -> Result<Self, TemplateError> {
        if source.len() > MAX_SOURCE {
            return Err(TemplateError(format!("it is longer than {MAX_SOURCE} bytes")));
        }
        if let Some(pieces) = plain_pieces(source) {
            return Ok(Self(Program::Plain(pieces)));
        }
        if source.matches('(').count() + source.matches("else").count() > MAX_BRANCHES {
            return Err(TemplateError(format!("it has more than {MAX_BRANCHES} parentheses and else branches")));
        }
        let limits = Limits::default()
            .with_output_bytes(MAX_OUTPUT)
            .with_function_output(MAX_OUTPUT)
            .with_total_iterations(MAX_WORK / source.len());
        let mut template = gtmpl_ng::Template::with_limits(limits);
        template.add_func("index", index);
        template.add_func("eq", |arguments| comparable(arguments).and_then(funcs::eq));
        template.add_func("ne", |arguments| comparable(arguments).and_then(funcs::ne));
        template.parse(source).map_err(|error| TemplateError(error.to_string()))?;
        Ok(Self(Program::Full(Box::new(template))))
    }

    /// For the defaults that Knative builds in, all of which are plain.
    pub fn built_in(source: &'static str) -> Self {
        Self(Program::Plain(plain_pieces(source).unwrap_or_default()))
    }

    pub fn render(&self, inputs: &[(&str, Input)]) -> Result<String, TemplateError> {
        match &self.0 {
            Program::Plain(pieces) => render_plain(pieces, inputs),
            Program::Full(template) => {
                let fields = inputs.iter().map(|(name, input)| (name.to_string(), input.to_value())).collect();
                template.render(&Context::from(Value::Object(fields))).map_err(|error| TemplateError(error.to_string()))
            }
        }
    }
}

impl Input<'_> {
    fn to_value(self) -> Value {
        match self {
            Self::Text(text) => text.into(),
            Self::Integer(number) => number.into(),
            Self::Map(members) => Value::Map(owned(members())),
            Self::Texts(items) => Value::Array(items().into_iter().map(Value::from).collect()),
            Self::Structs(items) => Value::Array(items().into_iter().map(owned).map(Value::Object).collect()),
        }
    }
}

fn owned(members: Vec<(&str, &str)>) -> HashMap<String, Value> {
    members.into_iter().map(|(key, value)| (key.to_owned(), value.into())).collect()
}

/// Go's maps of strings give "" for a missing key, where the library's untyped ones give "<no value>".
fn index(arguments: &[Value]) -> Result<Value, FuncError> {
    if matches!(arguments, [Value::Map(_), key, ..] if !matches!(key, Value::String(_))) {
        return Err(FuncError::Generic("a map's key must be text".into()));
    }
    funcs::index(arguments).map(|value| if value == Value::NoValue { "".into() } else { value })
}

/// Go fails on a comparison of different types, up to the first match. The library finds them unequal.
fn comparable(arguments: &[Value]) -> Result<&[Value], FuncError> {
    let [first, others @ ..] = arguments else { return Ok(arguments) };
    let is_missing = |value: &Value| matches!(value, Value::NoValue | Value::Nil);
    let clashes =
        |other: &Value| !is_missing(first) && !is_missing(other) && discriminant(first) != discriminant(other);
    if others.iter().take_while(|other| *other != first).any(clashes) {
        return Err(FuncError::Generic("values of different types cannot be compared".into()));
    }
    Ok(arguments)
}

fn plain_pieces(mut source: &str) -> Option<Vec<Piece>> {
    let mut pieces = Vec::new();
    while let Some((text, rest)) = source.split_once("{{") {
        let (action, rest) = rest.split_once("}}")?;
        let field = action.trim_matches(' ').strip_prefix('.')?;
        if field.is_empty() || !field.bytes().all(|byte| byte.is_ascii_alphabetic()) {
            return None;
        }
        pieces.extend([Piece::Text(text.to_owned()), Piece::Field(field.to_owned())]);
        source = rest;
    }
    pieces.push(Piece::Text(source.to_owned()));
    Some(pieces)
}

fn render_plain(pieces: &[Piece], inputs: &[(&str, Input)]) -> Result<String, TemplateError> {
    let mut output = String::new();
    for piece in pieces {
        match piece {
            Piece::Text(text) => output.push_str(text),
            Piece::Field(field) => match inputs.iter().find(|(name, _)| name == field) {
                Some((_, Input::Text(text))) => output.push_str(text),
                Some((_, other)) => output.push_str(&other.to_value().to_string()),
                None => return Err(TemplateError(format!("there is no field .{field}"))),
            },
        }
        if output.len() > MAX_OUTPUT {
            return Err(TemplateError(format!("it writes more than {MAX_OUTPUT} bytes")));
        }
    }
    Ok(output)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render(source: &str) -> Result<String, TemplateError> {
        let labels = || vec![("zone", "eu")];
        Template::parse(source)?.render(&[("Name", Input::Text("cart")), ("Labels", Input::Map(&labels))])
    }

    #[test]
    fn renders_as_go_does() {
        for (source, expected) in [
            ("{{.Name}}.{{ .Name }}", "cart.cart"),
            ("{{- .Name -}} .x", "cart.x"),
            ("{{.Labels.zone}}", "eu"),
            ("{{.Labels.absent}}", "<no value>"),
            (r#"a{{index .Labels "absent"}}b"#, "ab"),
            (r#"{{eq .Labels.absent "a"}} {{eq .Name "cart" 1}}"#, "false true"),
            (r#"{{if eq .Name "cart"}}shop{{else}}{{.Name}}{{end}}"#, "shop"),
        ] {
            assert_eq!(render(source).unwrap(), expected, "{source}");
        }
    }

    #[test]
    fn refuses_what_go_refuses() {
        for source in [
            "{{.Name",
            "{{.Tag}}",
            "{{if .Tag}}x{{end}}",
            "{{upper .Name}}",
            "{{eq .Name 1}}",
            "{{ne .Name .Labels}}",
            "{{index .Labels 1}}",
        ] {
            assert!(render(source).is_err(), "{source}");
        }
    }

    #[test]
    fn nesting_cannot_fill_the_stack() {
        let parentheses = |count| ["{{", &"(".repeat(count), "1", &")".repeat(count), "}}"].concat();
        let branches = |count| ["{{if 0}}", &"{{else if 1}}1".repeat(count), "{{end}}"].concat();
        for (deepest, too_deep) in [(parentheses(64), parentheses(8000)), (branches(64), branches(1100))] {
            assert_eq!(render(&deepest).unwrap(), "1");
            assert!(render(&too_deep).unwrap_err().to_string().contains("more than 64"));
        }
    }

    #[test]
    fn output_and_work_are_bounded() {
        for source in [
            &"{{.Name}}".repeat(1500),
            r#"{{printf "%999999d" 1}}"#,
            "{{range 9999}}{{range 9999}}{{end}}{{end}}",
            &["{{range 9999}}", &r#"{{$x := printf "%4000d" 1 | js}}"#.repeat(400), "{{end}}"].concat(),
            r#"{{define "a"}}{{template "a"}}{{end}}{{template "a"}}"#,
        ] {
            assert!(render(source).is_err(), "{source}");
        }
    }
}
