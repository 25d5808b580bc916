//! The commands that Claude Code runs when it loads a skill. It knows no Markdown, and neither does this.

use std::ops::Range;

use crate::base::search::places;
use crate::syntax::markdown::{Code, Markdown};

pub struct InlineCommand {
    /// Where its `!` or its fence is.
    pub start: usize,
    pub command: Range<usize>,
    /// To a reader it is a sample of the syntax, and nothing to run.
    pub is_sample: bool,
}

/// In order.
pub fn inline_commands(text: &str, markdown: &Markdown) -> Vec<InlineCommand> {
    let mut commands = Vec::new();
    let mut resume = 0;
    for start in places(text, "```!") {
        if start < resume {
            continue;
        }
        let from = start + "```!".len();
        let Some(length) = text[from..].find("```") else { break };
        resume = from + length + "```".len();
        let is_own_block = markdown.code_around(start).is_some_and(|around| around.info.as_deref() == Some("!"));
        commands.push(InlineCommand { start, command: from..from + length, is_sample: !is_own_block });
    }
    let (mut resume, mut line_end, mut hidden) = (0, 0, Vec::new());
    for start in places(text, "!`") {
        if start < resume || !(start == 0 || text[..start].ends_with(char::is_whitespace)) {
            continue;
        }
        if start >= line_end {
            line_end = text[start..].find('\n').map_or(text.len(), |end| start + end);
            hidden = code_spans(text, text[..start].rfind('\n').map_or(0, |end| end + 1)..line_end);
        }
        let span = hidden.get(hidden.partition_point(|span: &Range<usize>| span.end <= start));
        let from = start + "!`".len();
        let Some(length) = text[from..].find('`') else { break };
        if length > 0 && !span.is_some_and(|span| span.contains(&start)) {
            resume = from + length + 1;
            commands.push(InlineCommand { start, command: from..from + length, is_sample: is_sample(markdown, start) });
        }
    }
    commands.sort_by_key(|command| command.start);
    commands
}

/// What Claude Code passes over in a line: text between two backticks, unless a `!` or a third one stands before it.
fn code_spans(text: &str, line: Range<usize>) -> Vec<Range<usize>> {
    let (mut spans, mut open) = (Vec::new(), None);
    for at in places(&text[line.clone()], "`").map(|at| line.start + at) {
        match open.take() {
            Some(start) if at > start + 1 => spans.extend((!text[..start].ends_with(['!', '`'])).then_some(start..at)),
            _ => open = Some(at),
        }
    }
    spans
}

fn is_sample(markdown: &Markdown, at: usize) -> bool {
    let Some(around) = markdown.code_around(at) else { return false };
    around.code == Code::Inline || matches!(around.info.as_deref(), Some("markdown" | "md"))
}
