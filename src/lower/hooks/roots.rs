//! Paths into the plugin, for an output in which its files do not all lie under one root.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::ir::hooks::Command;
use crate::lower::Unit;
use crate::words::{join_path, within};

/// The variable in which generated scripts give the output's folder.
pub const OUTPUT_VARIABLE: &str = "ARCUS_OUTPUT";

static FROM_PLUGIN: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
    Regex::new(r#"(?<root>\$\{?CLAUDE_PLUGIN_ROOT\}?)(?<quote>"?)/(?<path>[[:word:]./[:^ascii:]-]+)"#)
});
static FROM_PROJECT: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
    Regex::new(
        r#"(?:(?<root>\$\{?CLAUDE_PROJECT_DIR\}?)(?<quote>"?)/|(?<gap>^|[[:space:]])(?:\./)?)\.claude/(?<path>[[:word:]./[:^ascii:]-]+)"#,
    )
});

/// Where a path from the plugin's root leads, from the output's folder. A skill's files move with the skill.
pub fn place(unit: Unit, path: &str) -> String {
    let holds = |folder: &str| within(path, folder).is_some() || path == folder;
    unit.place_of(path, unit.plugin.items.iter().position(|item| item.folder().is_some_and(holds)))
}

/// The command's line and arguments, in which each file that moved is found from the variable `output`.
pub fn relocate(unit: Unit, command: &Command, output: &str) -> (String, Option<Vec<String>>) {
    let project = unit.target.project;
    let is_project_folder = project.source.is_project_folder;
    let relocate = |text: &str| {
        let paths = if is_project_folder { &FROM_PROJECT } else { &FROM_PLUGIN };
        let (Ok(paths), false) = (&**paths, project.source_is_in_place) else { return text.to_owned() };
        let moved = |found: &Captures| {
            let part = |name| found.name(name).map_or("", |part| part.as_str());
            let place = place(unit, part("path"));
            let stays = !is_project_folder && place == join_path(&unit.resource_folder(), part("path"));
            let holds_files = |folder: &str| {
                unit.plugin.resources.iter().any(|it| it.path == folder || within(&it.path, folder).is_some())
            };
            // Before a wildcard the path ends with the start of a name.
            let folder = part("path")
                .rsplit_once('/')
                .map(|(folder, _)| folder)
                .filter(|_| text[found.get(0).map_or(0, |it| it.end())..].starts_with('*'));
            if stays || !holds_files(folder.unwrap_or(part("path").trim_end_matches('/'))) {
                return found[0].to_owned();
            }
            let own_quote = if part("root").is_empty() && command.args.is_none() { "\"" } else { "" };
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
