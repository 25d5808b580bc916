//! How a hook's command names the plugin's files where the source's host does not run it.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::base::words::{folder_of, within};
use crate::compiler::lower::Unit;
use crate::ir::hooks::Command;

/// The variable in which generated scripts give the output's folder.
pub const OUTPUT_VARIABLE: &str = "ARCUS_OUTPUT";

static FROM_PROJECT: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
    Regex::new(
        r#"(?:(?<root>\$\{?CLAUDE_PROJECT_DIR\}?)(?<quote>"?)/|(?<gap>^|[[:space:]])(?:\./)?)\.claude/(?<path>[[:word:]./[:^ascii:]-]+)"#,
    )
});

/// The command's line and arguments. Where a `.claude` folder is built for another place, its files are found from
/// the variable `output`.
pub fn relocate(unit: Unit, command: &Command, output: &str) -> (String, Option<Vec<String>>) {
    let project = unit.target.project;
    let has_moved = project.source.is_project_folder && !project.source_is_in_place;
    let relocate = |text: &str| {
        let (Ok(paths), true) = (&*FROM_PROJECT, has_moved) else { return text.to_owned() };
        let moved = |found: &Captures| {
            let part = |name| found.name(name).map_or("", |part| part.as_str());
            // Before a wildcard the path ends with the start of a name.
            let is_cut_short = text[found.get(0).map_or(0, |it| it.end())..].starts_with('*');
            let known = if is_cut_short { folder_of(part("path")) } else { part("path").trim_end_matches('/') };
            let is_at = |path: &str| path == known || within(path, known).is_some();
            let ships = unit.plugin.resources_at(known).next().is_some()
                || unit.plugin.items.iter().any(|item| is_at(&item.path));
            if !ships || known.is_empty() {
                return found[0].to_owned();
            }
            let own_quote = if part("root").is_empty() && command.args.is_none() { "\"" } else { "" };
            let place = unit.in_root(part("path"));
            format!("{}{own_quote}${{{output}}}{own_quote}{}/{place}", part("gap"), part("quote"))
        };
        paths.replace_all(text, moved).into_owned()
    };
    (
        relocate(&if command.args.is_none() {
            outside_single_quotes(&command.line.value)
        } else {
            command.line.value.clone()
        }),
        command.args.as_ref().map(|args| args.iter().map(|arg| relocate(&arg.value)).collect()),
    )
}

/// The source's host pastes the plugin's root into a command, even between single quotes. Elsewhere it is a variable.
fn outside_single_quotes(line: &str) -> String {
    const ROOT: &str = "${CLAUDE_PLUGIN_ROOT}";
    let mut pieces = line.split(ROOT);
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |before, after| {
        let is_quoted = shlex::split(&before).is_none() && shlex::split(&format!("{before}'")).is_some();
        if is_quoted { format!("{before}'\"{ROOT}\"'{after}") } else { format!("{before}{ROOT}{after}") }
    })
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
