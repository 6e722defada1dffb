//! Workflow commands, which GitHub Actions shows as annotations.

use std::io::{self, Write};

use super::{Diagnostic, name_of};

pub fn write(diagnostics: &[Diagnostic], out: &mut impl Write) -> io::Result<()> {
    for diagnostic in diagnostics {
        write!(out, "::{} ", name_of(diagnostic.severity))?;
        if let Some(at) = &diagnostic.location {
            let file = escape(&at.file).replace(':', "%3A").replace(',', "%2C");
            write!(out, "file={file},")?;
            if let Some(at) = &at.position {
                write!(out, "line={},col={},endColumn={},", at.line, at.column, at.end_column)?;
            }
        }
        writeln!(out, "title={}::{}", diagnostic.rule, escape(&diagnostic.in_full()))?;
    }
    Ok(())
}

fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}
