//! Variables, inline shell and attached files in the body of a definition.

use std::ops::Range;

use crate::base::paths::{file_name, folder_of};
use crate::base::search::places;
use crate::ir::{Kind, Mark, Token, Variable};
use crate::syntax::markdown::{Code, Markdown};

const VARIABLES: [(&str, Variable); 6] = [
    ("CLAUDE_PLUGIN_ROOT", Variable::PluginRoot),
    ("CLAUDE_SKILL_DIR", Variable::SkillFolder),
    ("CLAUDE_PROJECT_DIR", Variable::ProjectRoot),
    ("CLAUDE_PLUGIN_DATA", Variable::PluginData),
    ("CLAUDE_SESSION_ID", Variable::SessionId),
    ("CLAUDE_EFFORT", Variable::Effort),
];

pub fn scan(text: &str, kind: Kind, markdown: &Markdown) -> Vec<Mark> {
    let mut found: Vec<_> = variables(text).collect();
    if kind != Kind::Agent {
        found.extend(
            inline_shell(text, markdown).chain(shell_blocks(text, markdown)).chain(attached_files(text, markdown)),
        );
    }
    found.into_iter().map(|(range, token)| Mark { range, token }).collect()
}

/// A root's mark takes in the path after it, up to the last part that is spelled out.
pub fn variables(text: &str) -> impl Iterator<Item = (Range<usize>, Token)> {
    places(text, "${").filter_map(|start| variable_at(text, start))
}

fn variable_at(text: &str, start: usize) -> Option<(Range<usize>, Token)> {
    let inner = &text[start + "${".len()..];
    let name = inner.split(|c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c)).next()?;
    let after = inner[name.len()..].strip_prefix('}')?;
    let end = text.len() - after.len();
    if let Some(key) = name.strip_prefix("user_config.") {
        return Some((
            start..end,
            Token::Variable { variable: Variable::UserOption, quote: None, path: key.to_owned() },
        ));
    }
    let (_, variable) = *VARIABLES.iter().find(|(known, _)| *known == name)?;

    // As in `"${CLAUDE_PLUGIN_ROOT}"/run.sh`.
    let quote = after.chars().next().filter(|c| matches!(c, '"' | '\''));
    let rest = after[usize::from(quote.is_some())..].strip_prefix('/').unwrap_or_default();
    let path = spelled_out_path(rest);
    if path.is_empty() || !matches!(variable, Variable::PluginRoot | Variable::SkillFolder) {
        return Some((start..end, Token::Variable { variable, quote: None, path: String::new() }));
    }
    let end = text.len() - rest.len() + path.len();
    Some((start..end, Token::Variable { variable, quote, path: path.to_owned() }))
}

/// `scripts/a.sh` from `scripts/a.sh.`, and `config` from `config/$1.json`.
fn spelled_out_path(text: &str) -> &str {
    let end = text.find(|c: char| !c.is_alphanumeric() && !"/._-+@".contains(c)).unwrap_or(text.len());
    let is_cut_short = text[end..].starts_with(['$', '*', '<', '{', '[']) && !text[end..].starts_with("**");
    let path = if is_cut_short { folder_of(&text[..end]) } else { &text[..end] };
    path.trim_end_matches(['.', '/'])
}

/// Marks each `!` before a backtick: as the start of a command where it is meant to run, and else as a sample.
fn inline_shell<'a>(text: &'a str, markdown: &'a Markdown) -> impl Iterator<Item = (Range<usize>, Token)> {
    let commands = super::inline_commands(text, markdown);
    places(text, "!`").map(move |at| {
        let found = commands.binary_search_by_key(&at, |command| command.start);
        let is_meant = found.is_ok_and(|position| !commands[position].is_sample);
        (at..at + 1, if is_meant { Token::InlineShell } else { Token::PlainBang })
    })
}

fn shell_blocks<'a>(text: &'a str, markdown: &'a Markdown) -> impl Iterator<Item = (Range<usize>, Token)> {
    let fence = "```!";
    places(text, fence).filter_map(|at| {
        let around = markdown.code_around(at).filter(|around| around.info.as_deref() == Some("!"))?;
        let is_opening = text[around.range.start..at].bytes().all(|byte| byte == b'`');
        is_opening.then(|| (around.range.start..at + fence.len(), Token::ShellBlock))
    })
}

/// `@src/main.rs` and `@$1`, and not `@octocat` or `@scope/package`.
fn attached_files<'a>(text: &'a str, markdown: &'a Markdown) -> impl Iterator<Item = (Range<usize>, Token)> {
    let starts_word = |at: &usize| *at == 0 || text[..*at].ends_with(char::is_whitespace);
    places(text, "@").filter(starts_word).filter_map(|at| {
        let word = text[at + 1..].split(char::is_whitespace).next()?.trim_end_matches(['.', ',', ':', ';', ')']);
        let is_path = word.starts_with(['$', '.', '~']) || file_name(word).contains('.');
        (is_path && markdown.code_at(at) == Code::No).then_some((at..at + 1, Token::AttachedFile))
    })
}
