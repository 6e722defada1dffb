//! The ports on which a container is told to listen, as far as its arguments and variables show.

use crate::document::Field;

/// Words in the name of an option that gives the port for requests.
const MAIN: [&str; 12] =
    ["port", "http", "server", "listen", "bind", "address", "addr", "app", "web", "uvicorn", "flask", "run"];
/// Words in an option's name that mark a secondary port of the container, such as its metrics port. An option with
/// a word in neither list may give the port of another server.
const OTHER: [&str; 8] = ["grpc", "metrics", "management", "admin", "health", "probe", "debug", "exporter"];

#[derive(Clone, Copy)]
pub struct Listener<'a> {
    pub field: Field<'a>,
    pub port: i64,
    pub is_main: bool,
    pub is_grpc: bool,
}

pub fn listeners(container: Field<'_>) -> Vec<Listener<'_>> {
    let list = |name| container.find(name).into_iter().flat_map(Field::items);
    let mut options = Vec::new();
    let mut previous = "";
    for (field, word) in
        list("command").chain(list("args")).flat_map(|it| it.text().split(' ').map(move |word| (it, word)))
    {
        let (name, value) = word.split_once('=').unwrap_or((previous, word));
        options.extend(Listener::of(field, name, value).filter(|_| name.starts_with('-')));
        previous = word;
    }
    let name_of = |variable: Field| variable.find("name").map_or("", Field::text).to_owned();
    let variables = list("env").filter_map(|variable| {
        let value = variable.find("value")?;
        let listener = Listener::of(value, variable.find("name")?.text(), value.text())?;
        // With a host beside it, it is the port of something that the container calls.
        let host = name_of(variable).replace("PORT", "HOST");
        let is_remote = |it: Field| name_of(it) == host && !["0.0.0.0", "::"].contains(&it.get("value").text());
        (!host.ends_with("HOST") || !list("env").take(MAX_SIBLINGS).any(is_remote)).then_some(listener)
    });
    options.extend(variables.take(MAX_SIBLINGS));
    options
}

/// Keeps the search for a variable's host linear.
const MAX_SIBLINGS: usize = 200;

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
    fn of(field: Field<'a>, name: &str, value: &str) -> Option<Self> {
        let (host, port) = value.rsplit_once(':').map_or((None, value), |(host, port)| (Some(host), port));
        let port = port.parse::<u16>().ok().filter(|port| *port > 0)?.into();
        let name = name.to_ascii_lowercase();
        let words = || name.split(['-', '_', '.']).filter(|word| !word.is_empty());
        let is_own = match host {
            Some(host) => ["", "0.0.0.0", "[::]", "http://*", "http://+", "http://0.0.0.0"].contains(&host),
            None => words().any(|it| it == "port") && words().all(|it| MAIN.contains(&it) || OTHER.contains(&it)),
        };
        let is_main = name == "aspnetcore_urls" || words().all(|word| MAIN.contains(&word));
        is_own.then(|| Self { field, port, is_main, is_grpc: words().any(|word| word == "grpc") })
    }
}
