//! Words of a hook or a server that hold on the author's machine, or in their shell, and not after an install.

use super::scripts::SCRIPT_ENDINGS;
use crate::base::paths::is_in_a_home;
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::project::Project;
use crate::ir::hooks::Command;
use crate::ir::mcp::{Server, ServerText, Transport};
use crate::ir::{Plugin, Scope};

/// Every Unix has its programs there.
const SYSTEM_FOLDERS: [&str; 4] = ["/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/"];
const OWN_HOME: [&str; 3] = ["~/", "$HOME/", "${HOME}/"];

pub fn in_command(project: &Project, plugin: &Plugin, command: &Command) -> Option<Finding> {
    let line = &command.line;
    if command.args.is_some() {
        let mut words = command.words().enumerate();
        return words.find_map(|(at, word)| in_word(project, plugin, &word.value, at == 0, &word.span));
    }
    let words = shlex::split(&line.value)?;
    let mut is_program = true;
    for word in &words {
        if let Some(finding) = in_word(project, plugin, word.trim_end_matches(';'), is_program, &line.span) {
            // The line may look whether the file is there.
            let is_tested = words.iter().any(|word| matches!(word.as_str(), "[" | "[[" | "test" | "||"));
            return Some(if is_tested { finding.warning() } else { finding });
        }
        is_program = word.ends_with([';', '&', '|']) || (is_program && word.contains('='));
    }
    None
}

pub fn in_server(project: &Project, plugin: &Plugin, server: &Server) -> Vec<Finding> {
    let (Transport::Stdio, Some(program)) = (server.transport, server.address.first()) else { return Vec::new() };
    let mut findings = Vec::from_iter(command_line(program));
    let mut before = "";
    for (at, text) in server.templates().enumerate() {
        // A shell expands it in the command that it is given.
        if !matches!(before, "-c" | "-lc") && (text.written.starts_with("~/") || text.written.contains("=~/")) {
            findings.push(tilde(text, at == 0));
        } else if at == 0 || !server.starts_container() {
            findings.extend(in_word(project, plugin, &text.written, at == 0, &text.span));
        }
        before = &text.written;
    }
    findings
}

fn in_word(project: &Project, plugin: &Plugin, word: &str, is_program: bool, span: &Span) -> Option<Finding> {
    // Such a build is for the machine that makes it.
    if project.scope == Scope::User {
        return None;
    }
    let path = word.split_once('=').map_or(word, |(_, value)| value);
    let is_started = (is_program && path == word) || is_script(path);
    let is_users_own = OWN_HOME.iter().any(|home| path.starts_with(home)) && path.contains("/.claude/");
    let dead = |message: &str| Finding::unmasked(Rule::DeadPath, &span.narrow_to(path), message.to_owned());
    if is_users_own || is_in_a_home(path) {
        let mut tails = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
        if let Some(file) = tails.find(|tail| is_started && plugin.resource(tail).is_some()) {
            let root = if project.source.is_project_folder {
                "${CLAUDE_PROJECT_DIR}/.claude"
            } else {
                "${CLAUDE_PLUGIN_ROOT}"
            };
            let help = format!("write `{root}/{file}`");
            return Some(dead("the path names a file of the plugin where no install puts it").help(help));
        }
    }
    let help = if is_program {
        "give the program's name alone, so that it is found on `PATH`"
    } else {
        "ship the file and start its path with `${CLAUDE_PLUGIN_ROOT}`, or start it with `${HOME}`"
    };
    if is_in_a_home(path) {
        let finding = dead("the path leads into one person's home folder, which other users do not have").help(help);
        return Some(if is_started { finding } else { finding.warning() });
    }
    let is_elsewhere = path.starts_with('/') && !SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder));
    let is_certain_start = is_program || !path.starts_with("/tmp/");
    (is_started && is_elsewhere && is_certain_start)
        .then(|| dead("a program or script is named by a path that other machines may not have").help(help).warning())
}

fn is_script(word: &str) -> bool {
    SCRIPT_ENDINGS.iter().any(|ending| word.ends_with(ending))
}

fn tilde(text: &ServerText, is_program: bool) -> Finding {
    let (span, message) = (text.span.narrow_to("~"), "no shell starts a server, so it gets the `~` as it is");
    let mut finding = Finding::unmasked(Rule::DeadPath, &span, message.to_owned()).help("write `${HOME}` in its place");
    if span.text() == "~" {
        finding = finding.unsafe_fix(&span, "${HOME}");
    }
    // Some servers expand it in their own arguments.
    if is_program || is_script(&text.written) { finding } else { finding.warning() }
}

/// `python3 db.py`, and not `/opt/My Tools/db`.
fn command_line(program: &ServerText) -> Option<Finding> {
    let (first, rest) = program.written.trim().split_once(' ')?;
    if first.contains(['/', '\\', '$']) && !rest.starts_with(['-', '$', '/']) && !rest.contains(" -") {
        return None;
    }
    let message = "`command` holds arguments, and the host looks for a program of that whole name";
    let finding = Finding::unmasked(Rule::MissingScript, &program.span, message.to_owned());
    Some(
        finding.help(
            r#"keep the program in `command` and list the rest, as in `"command": "python3", "args": ["db.py"]`"#,
        ),
    )
}
