//! `--format github`: workflow commands, which GitHub Actions shows beside the lines of a pull request.

use super::{Checkout, ci};
use crate::base::words::printable;
use crate::diagnostics::Diagnostic;

/// One annotation for each place, so that each file's author sees it.
pub fn render(diagnostics: &[Diagnostic], checkout: &Checkout) -> String {
    let mut text = String::new();
    for diagnostic in diagnostics {
        let message = data(&format!("{}\nhelp: {}", diagnostic.full_message(), diagnostic.help));
        for span in &diagnostic.locations {
            let title = format!("{} on {}", diagnostic.rule, diagnostic.hosts_at(span).join(", "));
            let (line, column) = span.line_and_column();
            let place = if span.file.text.is_empty() { String::new() } else { format!(",line={line},col={column}") };
            let (file, title) = (property(&checkout.path_of(span.path())), property(&title));
            text += &format!("::{} file={file}{place},title={title}::{message}\n", diagnostic.severity);
        }
    }
    text
}

/// A line break would let authored text start a command of its own.
fn data(text: &str) -> String {
    ci::without_openers(&printable(text)).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
