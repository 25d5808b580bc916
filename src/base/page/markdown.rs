//! A page as GitHub's Markdown.

use itertools::Itertools;

use super::Block;
use crate::base::words::{printable, split_around};

pub fn block(block: &Block) -> Vec<String> {
    match block {
        Block::Heading(level, text) => vec![format!("{} {}", "#".repeat(*level), inline(text))],
        Block::Paragraph(text) => vec![inline(text)],
        Block::List(items) => items.iter().map(|item| format!("- {}", inline(item))).collect(),
        Block::Facts(facts) => {
            facts.iter().map(|(label, value)| format!("- **{}**: {}", inline(label), inline(value))).collect()
        }
        Block::Table(rows) => {
            let mut lines = rows.iter().map(|row| format!("| {} |", row.iter().map(|it| cell(it)).join(" | ")));
            let rule = format!("|{}", "---|".repeat(rows.first().map_or(0, Vec::len)));
            lines.next().into_iter().chain([rule]).chain(lines).collect()
        }
    }
}

/// A `|` ends a cell even inside code.
fn cell(text: &str) -> String {
    text.lines().map(|line| inline(line).replace('|', "\\|")).join("<br>")
}

/// One line in which only the code spans are markup.
fn inline(text: &str) -> String {
    let text = printable(text).replace(['\n', '\t'], " ");
    let mut rest = text.trim();
    let mut line = String::new();
    while let Some((before, code, after)) = split_around(rest, "`", "`") {
        line += &escape(before);
        // Parsers disagree on whether the `|` of `\|` is escaped once a table adds its own backslash.
        line += &if code.is_empty() || code.contains("\\|") { escape(code) } else { format!("`{code}`") };
        rest = after;
    }
    line + &escape(rest)
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if "\\`*_[]<>&~#$".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use crate::base::page::Page;

    proptest! {
        #[test]
        fn any_text_stays_inside_its_cell(text in r"([`|\\<>*_!\[\]()a \n]|<b>|\[a\]\(b\)){0,24}") {
            let mut page = Page::default();
            page.table(["a", "b"], vec![vec![text, "last".to_owned()]]);
            let markdown = page.to_markdown();
            let events: Vec<_> = Parser::new_ext(&markdown, Options::ENABLE_TABLES).collect();
            prop_assert!(events.contains(&Event::Text("last".into())), "{markdown}");
            for event in events {
                let is_inert = match &event {
                    Event::Start(tag) => matches!(tag, Tag::Table(_) | Tag::TableHead | Tag::TableRow | Tag::TableCell),
                    Event::InlineHtml(html) => &**html == "<br>",
                    other => matches!(other, Event::End(_) | Event::Text(_) | Event::Code(_)),
                };
                prop_assert!(is_inert, "{event:?} in {markdown}");
            }
        }
    }
}
