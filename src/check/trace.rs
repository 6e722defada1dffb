//! From a field of what kustomize or Helm has made, back to the file and the line that wrote it.

use std::collections::HashMap;
use std::path::{Path as FilePath, PathBuf};
use std::sync::OnceLock;

use json_patch::jsonptr::Pointer;

use super::input::{Input, Resident};
use crate::document::syntax::label_selector::LabelSelector;
use crate::document::yaml::{self, Content, Member, Node, Object, Span};
use crate::document::{Path, Step};
use crate::sources::files::Role;
use crate::sources::kustomize::{PATCH_LISTS, may_select};

/// The longest name of an object.
const MAX_NAME_BYTES: usize = 253;

/// The position of a file among the inputs, and the text in it, if that is known.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Place {
    pub file: usize,
    pub span: Option<Span>,
}

impl Place {
    fn at(file: &Input, span: Span) -> Self {
        Self { file: file.position, span: Some(span) }
    }
}

pub struct Tracer<'t> {
    by_path: HashMap<&'t FilePath, &'t Input<'t>>,
    /// The objects of each input.
    by_name: Vec<OnceLock<HashMap<String, Vec<Resident<'t>>>>>,
}

/// How well a text accounts for a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// It has some of the map or the list, or the name that a prefix was added to.
    Part,
    Whole,
}

impl<'t> Tracer<'t> {
    pub fn new(inputs: &'t [Input<'t>]) -> Self {
        // What was made of a file stands in for it only if the file itself is not at hand.
        let (made, read): (Vec<_>, Vec<_>) = inputs.iter().partition(|it| it.source.is_made());
        let by_path = made.into_iter().chain(read).map(|it| (&*it.source.entry.real_path, it)).collect();
        Self { by_path, by_name: inputs.iter().map(|_| OnceLock::new()).collect() }
    }

    /// The position of the file that an input is, or was made of.
    pub fn file_of(&self, input: &Input) -> usize {
        if input.source.is_made() { self.by_path[&*input.source.entry.real_path].position } else { input.position }
    }

    fn read(&self, file: &FilePath) -> Option<&'t Input<'t>> {
        self.by_path.get(file).copied().filter(|input| !input.source.is_made())
    }

    /// The object as its file has it, which is what a fix would change.
    pub fn written<'a>(&'a self, resident: &'a Resident) -> Option<&'a Resident<'a>> {
        match resident.input.source.role {
            Role::Built { .. } => self.original(resident),
            Role::Rendered => None,
            _ => Some(resident),
        }
    }

    /// For an object that kustomize has built. It may have put something around the name.
    fn original(&self, Resident { input, object: built, .. }: &Resident) -> Option<&Resident<'t>> {
        let file = self.read(&input.source.entry.real_path)?;
        let by_name = self.by_name[file.position].get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::new();
            file.residents().for_each(|it| by_name.entry(it.object.metadata("name").into()).or_default().push(it));
            by_name
        });
        let name = Some(built.metadata("name")).filter(|name| name.len() <= MAX_NAME_BYTES)?;
        let of_length = |length| {
            let parts = (0..=name.len() - length).filter_map(|start| by_name.get(name.get(start..start + length)?));
            Some(Vec::from_iter(parts.flatten().filter(|it| it.object.kind == built.kind))).filter(|it| !it.is_empty())
        };
        let mut found = (1..=name.len()).rev().find_map(of_length)?;
        if found.len() > 1 {
            found.retain(|it| it.object.metadata("namespace") == built.metadata("namespace"));
        }
        if let [only] = found[..] { Some(only) } else { None }
    }

    pub fn place(&self, resident: &Resident, path: &Path) -> Place {
        let (source, object, file) = (resident.input.source, &resident.object, self.file_of(resident.input));
        match &source.role {
            Role::Built { layers, .. } => {
                self.in_kustomizations(resident, layers, path).unwrap_or(Place { file, span: None })
            }
            Role::Rendered => {
                let template = self.read(&source.entry.real_path).map_or("", |it| &it.source.text);
                Place { file, span: in_template(template, &source.text, object.node.span_of(path)) }
            }
            _ => Place { file, span: Some(object.node.span_of(path)) },
        }
    }

    fn in_kustomizations(&self, resident: &Resident, layers: &[PathBuf], path: &Path) -> Option<Place> {
        let (built, original) = (&resident.object, self.original(resident));
        // A field that is missing is placed at its nearest parent.
        let steps =
            &path.0[..path.0.iter().scan(built.node, |node, step| child(node, step).map(|it| *node = it)).count()];
        let own = original.and_then(|it| {
            let (fit, span) = follow(it.object.node, built.node, steps)?;
            Some((fit, Place::at(it.input, span)))
        });
        if own.as_ref().is_some_and(|(fit, _)| *fit == Fit::Whole || steps.len() < path.0.len()) {
            return own.map(|(_, place)| place);
        }
        let (mut found, named) = (Vec::new(), original.map_or(built, |it| &it.object));
        for input in layers.iter().filter_map(|layer| self.read(layer)) {
            let Some(root) = input.documents.first().map(|it| &it.root) else { continue };
            found.extend(in_members(root, built, steps).map(|span| (Fit::Whole, Place::at(input, span))));
            let entries = PATCH_LISTS.iter().flat_map(|list| root.at(&[list])).flat_map(Node::items);
            for entry in entries.rev() {
                self.each_patch(input, entry, |patch, place| {
                    let written =
                        if selects(entry, patch, built, named) { in_patch(patch, built.node, steps) } else { None };
                    found.extend(written.map(|(fit, span)| (fit, place(span))));
                });
            }
        }
        found.into_iter().chain(own).rev().max_by_key(|(fit, _)| *fit).map(|(_, place)| place)
    }

    /// Shows each document of an entry in a kustomization's patches, with the way to place a span of it.
    fn each_patch(&self, input: &Input, entry: &Node, mut visit: impl FnMut(&Node, &dyn Fn(Span) -> Place)) {
        let source = input.source;
        let value = entry.at(&["path"]).or(entry.at(&["patch"])).unwrap_or(entry);
        let Content::Text(text) = &value.content else { return };
        let path = source.entry.real_path.with_file_name(&**text).canonicalize();
        if let Some(file) = path.ok().and_then(|path| self.read(&path)) {
            return file.documents.iter().for_each(|it| visit(&it.root, &|span| Place::at(file, span)));
        }
        // The lines of a literal block are YAML where they stand.
        let block = source.text[value.span.clone()].strip_prefix('|').and_then(|rest| Some(rest.find('\n')? + 2));
        match block.and_then(|head| yaml::parse(&source.text, value.span.start + head..value.span.end).ok()) {
            Some(patch) => visit(&patch, &|span| Place::at(input, span)),
            None => (yaml::parse(text, 0..text.len()).iter())
                .for_each(|patch| visit(patch, &|_| Place::at(input, value.span.clone()))),
        }
    }
}

pub fn child<'n, 't>(node: &'n Node<'t>, step: &Step) -> Option<&'n Node<'t>> {
    match step {
        Step::Key(key) => node.at(&[key]),
        Step::Index(index) => node.items().get(*index),
    }
}

fn selects(entry: &Node, patch: &Node, built: &Object, original: &Object) -> bool {
    let own = || {
        let name = patch.at(&["metadata"]).map_or("", |it| it.text_of("name"));
        serde_json::json!({"kind": patch.text_of("kind"), "name": name})
    };
    let target = entry.at(&["target"]).map_or_else(own, Node::to_value);
    let has = |object: &Object, selector: &str, map: &str| {
        let selector = target[selector].as_str().and_then(|it| it.parse::<LabelSelector>().ok());
        let value = |key: &str| {
            object.node.at(&["metadata", map]).filter(|it| it.member(key).is_some()).map(|it| it.text_of(key))
        };
        selector.is_none_or(|selector| selector.matches(value))
    };
    [built, original].into_iter().any(|it| {
        may_select(&target, it, false)
            && has(it, "labelSelector", "labels")
            && has(it, "annotationSelector", "annotations")
    })
}

/// Where `written` has the value that `built` has at those steps. A patch may have put an item elsewhere in its list.
fn follow(root: &Node, mut built: &Node, steps: &[Step]) -> Option<(Fit, Span)> {
    let (mut written, mut path) = (root, Path::default());
    for step in steps {
        built = child(built, step)?;
        let own = match step {
            Step::Key(_) => step.clone(),
            Step::Index(index) => {
                let (items, name, value) = (written.items(), built.text_of("name"), built.to_value());
                let same = items
                    .iter()
                    .position(|it| !name.is_empty() && it.text_of("name") == name || it.to_value() == value);
                Step::Index(same.or(items.get(*index).filter(|it| it.text_of("name").is_empty()).map(|_| *index))?)
            }
        };
        written = child(written, &own)?;
        path.0.push(own);
    }
    let fit = match (&written.content, &built.content) {
        _ if written.to_value() == built.to_value() => Fit::Whole,
        (Content::Text(part), Content::Text(whole))
            if path.to_string() == "metadata.name" && whole.contains(&**part) =>
        {
            Fit::Part
        }
        _ => (written.is_collection() && built.is_collection()).then_some(Fit::Part)?,
    };
    Some((fit, root.span_of(&path)))
}

fn in_patch(patch: &Node, built: &Node, steps: &[Step]) -> Option<(Fit, Span)> {
    let in_operation = |operation: &Node| {
        let tokens = Vec::from_iter(Pointer::parse(operation.text_of("path")).ok()?.tokens());
        let (above, below) = steps.split_at_checked(tokens.len())?;
        let fits = |(token, step): (&json_patch::jsonptr::Token, &Step)| match step {
            Step::Key(key) => token.decoded() == *key,
            Step::Index(index) => token.encoded() == "-" || token.encoded() == index.to_string(),
        };
        let value = above.iter().try_fold(built, child).filter(|_| tokens.iter().zip(above).all(fits))?;
        let (fit, span) = follow(operation.at(&["value"])?, value, below)?;
        Some((fit, if below.is_empty() { operation.span_of(&Path::of_keys(&["path"])) } else { span }))
    };
    match patch.content {
        Content::List(_) => patch.items().iter().rev().find_map(in_operation),
        _ => follow(patch, built, steps),
    }
}

/// What a kustomization writes without a patch.
fn in_members(root: &Node, built: &Object, steps: &[Step]) -> Option<Span> {
    let keys = Vec::from_iter(steps.iter().map(Step::key));
    let value = steps.iter().try_fold(built.node, child)?.to_value();
    let items = |list| root.at(&[list]).into_iter().flat_map(Node::items);
    let with_value = |map: &Node, key| map.member(key).filter(|it| it.value.to_value() == value).map(Member::span);
    match keys[..] {
        ["spec", "selector", ..] => {
            let own =
                items("labels").filter_map(|it| it.member("includeSelectors")).filter(|it| it.value.to_value() == true);
            root.member("commonLabels").into_iter().chain(own).next().map(Member::span)
        }
        [.., "metadata", "labels", key] => {
            let pairs = items("labels").filter_map(|it| it.at(&["pairs"]));
            root.at(&["commonLabels"]).into_iter().chain(pairs).find_map(|map| with_value(map, key))
        }
        [.., "metadata", "annotations", key] => with_value(root.at(&["commonAnnotations"])?, key),
        ["metadata", "namespace"] => with_value(root, "namespace"),
        [.., "image"] => {
            let image = value.as_str()?;
            let gives_it = |entry: &&Node| {
                let name = Some(entry.text_of("newName")).filter(|it| !it.is_empty()).unwrap_or(entry.text_of("name"));
                image.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with([':', '@']))
            };
            Some(items("images").find(gives_it)?.span_of(&Path::default()))
        }
        ["data", key] => {
            let generators =
                items("configMapGenerator").filter(|it| built.metadata("name").contains(it.text_of("name")));
            let mut literals = generators.filter_map(|it| it.at(&["literals"])).flat_map(Node::items);
            let sets_it = |text: &str| {
                text.split_once('=').is_some_and(|(own, it)| own == key && value == it.trim_matches(['"', '\'']))
            };
            literals.find(|it| matches!(&it.content, Content::Text(text) if sets_it(text))).map(|it| it.span.clone())
        }
        _ => None,
    }
}

/// Helm tells no lines. One is certain if only it can have made the rendered line, and it has made no other.
fn in_template(template: &str, rendered: &str, at: Span) -> Option<Span> {
    fn only<T>(mut found: impl Iterator<Item = T>) -> Option<T> {
        found.next().filter(|_| found.next().is_none())
    }
    let start = rendered[..at.start].rfind('\n').map_or(0, |end| end + 1);
    let line = rendered[start..].lines().next()?;
    let can_make = |own: &str, line: &str| match own.split_once("{{") {
        Some((head, _)) => head.contains(':') && line.starts_with(head.trim_end()),
        None => own.trim_end() == line.trim_end(),
    };
    let own = only(template.lines().filter(|own| can_make(own, line)))?;
    only(rendered.lines().filter(|other| can_make(own, other)))?;
    let offset = own.as_ptr().addr() - template.as_ptr().addr();
    // The line may belong to another of the template's objects.
    let document = template[..offset].rfind("\n---").unwrap_or(0)
        ..template[offset..].find("\n---").map_or(template.len(), |it| offset + it);
    let kind = template[document].lines().find(|it| it.starts_with("kind:"));
    kind.is_none_or(|kind| rendered.lines().any(|it| can_make(kind, it))).then_some(())?;
    Some(match own.contains("{{") {
        true => offset + own.len() - own.trim_start_matches([' ', '-']).len()..offset + own.trim_end().len(),
        false => offset + (at.start - start).min(own.len())..offset + (at.end - start).min(own.len()),
    })
}
