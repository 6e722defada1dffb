//! The ports on which a container is told to listen, as far as its arguments and variables show.

use std::collections::HashSet;

use crate::document::Field;

/// Words in the name of an option that gives the port for requests.
const MAIN: [&str; 15] = [
    "port",
    "http",
    "server",
    "listen",
    "bind",
    "address",
    "addr",
    "app",
    "web",
    "uvicorn",
    "flask",
    "run",
    "b",
    "quarkus",
    "micronaut",
];
/// Words in an option's name that mark a secondary port of the container, such as its metrics port. An option with
/// a word in neither list may give the port of another server.
const OTHER: [&str; 8] = ["grpc", "metrics", "management", "admin", "health", "probe", "debug", "exporter"];

#[derive(Clone, Copy)]
pub struct Listener<'a> {
    pub field: Field<'a>,
    /// The name of the option or the variable.
    option: &'a str,
    pub port: i64,
    pub is_main: bool,
    pub is_grpc: bool,
}

pub fn listeners(container: Field<'_>) -> Vec<Listener<'_>> {
    let list = |name| container.find(name).into_iter().flat_map(Field::items);
    let variables = Vec::from_iter(list("env").filter_map(|it| Some((it.find("name")?.text(), it.find("value")?))));
    let variables = variables.iter().copied();
    // In a script of several commands, an option may be any one's.
    let lines = list("command").chain(list("args")).filter(|it| !it.text().contains(['&', ';', '|', '\n']));
    let lines = lines.chain(variables.clone().filter(|(name, _)| name.starts_with("JAVA_")).map(|(_, value)| value));
    let mut previous = "";
    let words = lines.flat_map(|it| it.text().split(' ').map(move |word| (it, word)));
    let options = words.filter_map(move |(field, word)| {
        let (name, value) = word.split_once('=').unwrap_or((previous, word));
        previous = word;
        name.starts_with('-').then(|| (name.trim_start_matches("-D"), field, value))
    });
    let all = options.chain(variables.map(|(name, value)| (name, value, value.text())));
    let mut listeners = Vec::from_iter(all.clone().filter_map(|(name, field, value)| Listener::of(field, name, value)));
    if !listeners.is_empty() {
        // With another host beside it, it is the port of something that the container calls.
        let remote = all.filter(|(_, _, value)| !LOCAL_HOSTS.contains(value) && !value.contains(':'));
        let remote: HashSet<_> =
            remote.filter_map(|(name, ..)| stem(name, &["host", "hostname", "address", "addr"])).collect();
        listeners.retain(|it| stem(it.option, &["port"]).is_none_or(|stem| !remote.contains(&stem)));
    }
    listeners
}

const LOCAL_HOSTS: [&str; 4] = ["0.0.0.0", "::", "127.0.0.1", "localhost"];

/// The name without that last word.
fn stem(name: &str, ends: &[&str]) -> Option<String> {
    let name = name.to_ascii_lowercase();
    ends.iter().find_map(|end| name.strip_suffix(end)).map(String::from)
}

/// Whether any argument or variable names that port, in whatever way.
pub fn mentions(container: Field, port: i64) -> bool {
    let list = |name| container.find(name).into_iter().flat_map(Field::items);
    let mut texts = list("command").chain(list("args")).chain(list("env").filter_map(|it| it.find("value")));
    let port = port.to_string();
    texts.any(|it| {
        it.text().contains(&port) || ["$PORT", "$(PORT)", "${PORT"].iter().any(|name| it.text().contains(name))
    })
}

impl<'a> Listener<'a> {
    fn of(field: Field<'a>, option: &'a str, value: &str) -> Option<Self> {
        // Most values stop here.
        value.bytes().next_back().filter(u8::is_ascii_digit)?;
        let (host, port) = value.rsplit_once(':').map_or((None, value), |(host, port)| (Some(host), port));
        let port = port.parse::<u16>().ok().filter(|port| *port > 0)?.into();
        let name = option.to_ascii_lowercase();
        let words = || name.split(['-', '_', '.']).filter(|word| !word.is_empty());
        let is_own = match host {
            Some(host) => ["", "0.0.0.0", "[::]", "http://*", "http://+", "http://0.0.0.0"].contains(&host),
            None => words().any(|it| it == "port") && words().all(|it| MAIN.contains(&it) || OTHER.contains(&it)),
        };
        let is_main = name == "aspnetcore_urls" || words().all(|word| MAIN.contains(&word));
        is_own.then(|| Self { field, option, port, is_main, is_grpc: words().any(|word| word == "grpc") })
    }
}
