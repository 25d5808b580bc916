//! Characters that word processors and web pages put in place of plain ones, and that nobody sees in an editor.

use crate::diagnostics::Finding;

/// Names such a character as the likely cause of a fault in the syntax.
pub fn explain(fault: Finding) -> Finding {
    let (text, start) = (&fault.span.file.text, fault.span.line_start());
    let line = text.get(start..).and_then(|rest| rest.lines().next());
    // A parser may notice only on the next line.
    let previous = text.get(..start).and_then(|before| before.lines().next_back());
    match line.into_iter().chain(previous).find_map(in_syntax) {
        Some((found, name)) => {
            let message = format!("{}; there is {name} (U+{:04X}) here", fault.message, u32::from(found));
            let explained = Finding::new(fault.rule, &fault.span, message);
            explained.help("type the line again with plain spaces, colons and quotes")
        }
        None => fault,
    }
}

/// Looks no further than the start of the value, because prose has such characters on purpose.
fn in_syntax(line: &str) -> Option<(char, &'static str)> {
    let value = line.split_once([':', '=']).map_or("", |(_, value)| value.trim_start_matches(' '));
    let key = line[..line.len() - value.len()].chars();
    key.chain(value.chars().next()).find_map(|c| Some((c, name(c)?)))
}

fn name(c: char) -> Option<&'static str> {
    match c {
        '\u{a0}' | '\u{202f}' => Some("a no-break space"),
        '\u{2000}'..='\u{200a}' | '\u{3000}' => Some("a typographic space"),
        '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => Some("an invisible character"),
        '“' | '”' | '„' | '‘' | '’' => Some("a curly quote"),
        '：' => Some("a full-width colon"),
        _ => None,
    }
}
