//! Standard output and error. A reader that went away, as `head` does, is no failure.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::{Mutex, OnceLock};

use crate::base::error::{IoContext, Result};
use crate::diagnostics::render::ci;

/// Enough to tell a log of arcus from any other file.
const REMEMBERED_LINES: usize = 5;

static LOST: OnceLock<ErrorKind> = OnceLock::new();
static LAST_ON_STDOUT: Mutex<Vec<String>> = Mutex::new(Vec::new());
static LAST_ON_STDERR: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub fn print(text: &str) {
    print_verbatim(&ci::defuse(text));
}

pub fn print_json(json: &str) {
    print_verbatim(&ci::defuse_json(json));
}

/// Only for text that is meant to hold commands for CI, or that has nothing authored in it.
pub fn print_verbatim(text: &str) {
    remember(&LAST_ON_STDOUT, text);
    let mut stdout = io::stdout().lock();
    let error = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()).err();
    if let Some(kind) = error.map(|error| error.kind()).filter(|kind| *kind != ErrorKind::BrokenPipe) {
        LOST.get_or_init(|| kind);
    }
}

/// Fails when some output could not be written: a report that a full disk cut short must not pass for a whole one.
pub fn finish() -> Result<()> {
    LOST.get().map_or(Ok(()), |kind| Err(io::Error::from(*kind))).cannot("write to", "standard output".as_ref())
}

pub fn eprint(text: &str) {
    let text = ci::defuse(text);
    remember(&LAST_ON_STDERR, &text);
    let _ = std::io::stderr().write_all(text.as_bytes());
}

fn remember(stream: &Mutex<Vec<String>>, text: &str) {
    if let Ok(mut lines) = stream.lock() {
        *lines = text.lines().rev().take(REMEMBERED_LINES).map(str::to_owned).collect();
    }
}

/// Whether a text ends with what was printed last on either stream. A logger may have added to each line.
pub fn was_printed_last(text: &str) -> bool {
    let ends_with = |stream: &Mutex<Vec<String>>| {
        let Ok(printed) = stream.lock() else { return false };
        let mut lines = text.lines().rev();
        !printed.is_empty() && printed.iter().all(|own| lines.next().is_some_and(|line| line.contains(own.as_str())))
    };
    ends_with(&LAST_ON_STDOUT) || ends_with(&LAST_ON_STDERR)
}

pub fn stderr_has_colour() -> bool {
    std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
