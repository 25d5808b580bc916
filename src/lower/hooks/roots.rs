//! Paths into the plugin, for an output in which its files do not all lie under one root.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::ir::hooks::Command;
use crate::lower::Unit;
use crate::words::join_path;

/// The variable in which generated scripts give the output's folder.
pub const OUTPUT_VARIABLE: &str = "ARCUS_OUTPUT";

static FROM_PLUGIN: LazyLock<Result<Regex, regex::Error>> =
    LazyLock::new(|| Regex::new(r#"(?<root>\$\{?CLAUDE_PLUGIN_ROOT\}?)(?<quote>"?)/(?<path>[\w./-]+)"#));
static FROM_PROJECT: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
    Regex::new(r#"(?:(?<root>\$\{?CLAUDE_PROJECT_DIR\}?)(?<quote>"?)/|(?<gap>^|\s)(?:\./)?)\.claude/(?<path>[\w./-]+)"#)
});

/// Where a path from the plugin's root leads, from the output's folder. A skill's files move with the skill.
pub fn place(unit: Unit, path: &str) -> String {
    unit.place_of(path, unit.plugin.resource(path).and_then(|resource| resource.skill))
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
            if stays || unit.plugin.resource(part("path")).is_none() {
                return found[0].to_owned();
            }
            let own_quote = if part("root").is_empty() && command.args.is_none() { "\"" } else { "" };
            format!("{}{own_quote}${{{output}}}{own_quote}{}/{place}", part("gap"), part("quote"))
        };
        paths.replace_all(text, moved).into_owned()
    };
    (
        relocate(&command.line.value),
        command.args.as_ref().map(|args| args.iter().map(|arg| relocate(&arg.value)).collect()),
    )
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
