//! `kn-usher migrate`

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::verdict::{self, Verdict};
use crate::files::Source;
use crate::finding::Severity;
use crate::manifest::migrate::{migrate, separated};
use crate::report::{counted, write_text};

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Rewrite the files, instead of printing them
    #[arg(short, long)]
    in_place: bool,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let reads_input = args.paths.iter().any(|path| path.as_os_str() == "-");
    ensure!(!(args.in_place && reads_input), "standard input cannot be rewritten. Leave out --in-place");

    let (mut verdict, mut migrated, mut stream) = (Verdict::default(), 0, Stream::default());
    let mut sources = Source::read_all(&args.paths).enumerate().peekable();
    while let Some((index, source)) = sources.next() {
        let Some(source) = verdict.readable(source) else { continue };
        let migration = migrate(&source);
        write_text(&migration.diagnostics, &mut anstream::stderr().lock())?;
        verdict.failed |= migration.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
        if !args.in_place {
            let is_alone = index == 0 && sources.peek().is_none();
            let text = if is_alone { migration.text } else { separated(&migration.text) };
            verdict::unless_closed(stream.print(source.undecodable.as_deref().unwrap_or(text.as_bytes())))?;
            migrated += migration.migrated;
        } else if migration.migrated > 0 {
            let replaced = source.replace(&migration.text).with_context(|| format!("cannot rewrite {}", source.name()));
            if verdict.readable(replaced).is_some() {
                eprintln!("Rewrote {}", source.name());
                migrated += migration.migrated;
            }
        }
    }
    let rest = if verdict.failed { ". What has an error is as it was" } else { "" };
    eprintln!("Migrated {}{rest}", counted(migrated, "object"));
    Ok(verdict.exit_code())
}

/// Several files on standard output, as one stream of documents.
#[derive(Default)]
struct Stream {
    separator: &'static str,
}

impl Stream {
    fn print(&mut self, file: &[u8]) -> io::Result<()> {
        let mut out = io::stdout().lock();
        out.write_all(self.separator.as_bytes())?;
        self.separator = if file.ends_with(b"\n") { "---\n" } else { "\n---\n" };
        out.write_all(file)?;
        out.flush()
    }
}
