//! How a hook's command names the plugin's files where the source's host does not run it.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use crate::base::paths::{folder_of, within};
use crate::compiler::lower::Unit;
use crate::ir::Item;
use crate::ir::hooks::Command;

/// The variable in which generated scripts give the output's folder.
pub const OUTPUT_VARIABLE: &str = "ARCUS_OUTPUT";

/// A path into `.claude/`, from `$CLAUDE_PROJECT_DIR` or from the start of a word.
static FROM_PROJECT: LazyLock<Result<Regex, regex_lite::Error>> = LazyLock::new(|| {
    Regex::new(
        r#"(?:(?<root>\$\{?CLAUDE_PROJECT_DIR\}?)(?<quote>"?)/|(?<gap>^|[[:space:]])(?:\./)?)\.claude/(?<path>[[:word:]./[:^ascii:]-]+)"#,
    )
});

/// A command as the output has it.
pub struct Relocated {
    pub line: String,
    pub args: Option<Vec<String>>,
}

/// Where a `.claude` folder is built for another place, its files are found from the variable `output`.
pub fn relocate(unit: Unit, command: &Command, output: &str) -> Relocated {
    let Some(args) = &command.args else {
        let line = outside_single_quotes(&command.line.value);
        return Relocated { line: move_paths(unit, &line, output, "\""), args: None };
    };
    // No shell reads these, so they need no quotes.
    let args = args.iter().map(|arg| move_paths(unit, &arg.value, output, "")).collect();
    Relocated { line: move_paths(unit, &command.line.value, output, ""), args: Some(args) }
}

/// `quote` goes around the variable where it starts a word.
fn move_paths(unit: Unit, text: &str, output: &str, quote: &str) -> String {
    let project = unit.target.project;
    let has_moved = project.source.is_project_folder && !project.source_is_in_place;
    let (Ok(paths), true) = (&*FROM_PROJECT, has_moved) else { return text.to_owned() };
    let moved = |found: &Captures| {
        let part = |name| found.name(name).map_or("", |part| part.as_str());
        // Before a wildcard the path ends with the start of a name.
        let is_cut_short = text[found.get(0).map_or(0, |it| it.end())..].starts_with('*');
        let known = if is_cut_short { folder_of(part("path")) } else { part("path").trim_end_matches('/') };
        if known.is_empty() || !ships(unit, known) {
            return found[0].to_owned();
        }
        let quote = if part("root").is_empty() { quote } else { "" };
        format!("{}{quote}${{{output}}}{quote}{}/{}", part("gap"), part("quote"), unit.in_root(part("path")))
    };
    paths.replace_all(text, moved).into_owned()
}

/// Whether the plugin has a file at or under `path`.
fn ships(unit: Unit, path: &str) -> bool {
    let is_there = |item: &Item| item.path == path || within(&item.path, path).is_some();
    unit.plugin.resources_at(path).next().is_some() || unit.plugin.items.iter().any(is_there)
}

/// The source's host pastes the plugin's root into a command, even between single quotes. Elsewhere it is a variable.
fn outside_single_quotes(line: &str) -> String {
    const ROOT: &str = "${CLAUDE_PLUGIN_ROOT}";
    let mut pieces = line.split(ROOT);
    let mut line = pieces.next().unwrap_or_default().to_owned();
    for after in pieces {
        let is_quoted = shlex::split(&line).is_none() && shlex::split(&format!("{line}'")).is_some();
        line += &if is_quoted { format!("'\"{ROOT}\"'{after}") } else { format!("{ROOT}{after}") };
    }
    line
}

/// Text as one word for a POSIX shell.
pub fn quote(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
