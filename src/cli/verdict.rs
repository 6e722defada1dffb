//! How `check`, `audit` and `migrate` end: the report, and the exit code.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anstream::AutoStream;
use anyhow::Result;

use crate::finding::Severity;
use crate::knative::config::detection::Detected;
use crate::report::{Format, Outcome, printable};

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
    pub fn readable<T>(&mut self, input: Result<T>) -> Option<T> {
        self.is_incomplete |= input.is_err();
        input.inspect_err(|error| tell(format_args!("error: {error:#}"))).ok()
    }

    pub fn report(mut self, outcome: &Outcome, flags: &ReportFlags) -> Result<ExitCode> {
        let releases = outcome.release.iter().chain(&outcome.other_releases).copied();
        releases.filter_map(Detected::warning).for_each(|warning| tell(format_args!("warning: {warning}")));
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

/// A reader such as `head` may leave early, which changes no verdict.
pub fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}
