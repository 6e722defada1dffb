//! How `check`, `audit` and `migrate` end: the report, and the exit code.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anstream::AutoStream;
use anyhow::{Error, Result};

use crate::finding::Severity;
use crate::knative::config::detection::Detected;
use crate::report::{Diagnostic, Format, Outcome, printable, write_text};

#[derive(clap::Args)]
pub struct ReportFlags {
    /// How to print the findings
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,

    /// Exit with 1 on warnings too
    #[arg(long)]
    deny_warnings: bool,
}

#[derive(Default)]
pub struct Verdict {
    pub failed: bool,
    pub is_incomplete: bool,
}

impl Verdict {
    /// Says what went wrong and goes on, so that one bad input hides no other.
    pub fn go_on_after(&mut self, error: Error) {
        self.is_incomplete = true;
        tell(format_args!("error: {error:#}"));
    }

    /// The value, or nothing after its error has been told.
    pub fn readable<T>(&mut self, input: Result<T>) -> Option<T> {
        input.map_err(|error| self.go_on_after(error)).ok()
    }

    pub fn report(mut self, outcome: &Outcome, flags: &ReportFlags) -> Result<ExitCode> {
        outcome
            .releases
            .iter()
            .copied()
            .filter_map(Detected::warning)
            .for_each(|it| tell(format_args!("warning: {it}")));
        outcome.unread_lines().filter(|_| flags.format == Format::Sarif).for_each(tell);
        to_stdout(|out| outcome.write(flags.format, out))?;
        self.weigh(outcome, flags);
        Ok(self.exit_code())
    }

    pub fn weigh(&mut self, outcome: &Outcome, flags: &ReportFlags) {
        self.failed |= outcome.count(Severity::Error) > 0 || (flags.deny_warnings && !outcome.diagnostics.is_empty());
    }

    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(if self.is_incomplete { 2 } else { u8::from(self.failed) })
    }
}

/// With colour only where it is wanted.
pub fn to_stdout(write: impl FnOnce(&mut AutoStream<Box<dyn Write>>) -> io::Result<()>) -> io::Result<()> {
    // Buffered below the colour filter, which writes piecemeal: each line would be a system call.
    let buffered: Box<dyn Write> = Box::new(BufWriter::new(io::stdout().lock()));
    let mut out = AutoStream::new(buffered, AutoStream::choice(&io::stdout()));
    unless_closed(write(&mut out).and_then(|()| out.flush()))
}

/// A line on standard error. `eprintln!` would panic once nobody reads it, with some files written and some not.
pub fn tell(line: impl Display) {
    writeln!(io::stderr(), "{}", printable(&line.to_string())).unwrap_or_default();
}

/// As [`tell`], for findings.
pub fn tell_of(diagnostics: &[Diagnostic]) {
    write_text(diagnostics, &mut anstream::stderr().lock()).unwrap_or_default();
}

/// A reader such as `head` may leave early, which changes no verdict.
pub fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}
