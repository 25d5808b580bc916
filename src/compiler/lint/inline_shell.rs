//! Inline shell that its host would refuse to run, which stops the whole skill.

use itertools::Itertools;

use super::Linter;
use crate::base::wildcards;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::source::text::inline_commands;
use crate::hosts::ApprovedCommands;
use crate::ir::{Builtin, Field, Item, Kind, Plugin, Tool, Value};

/// A path that starts so lies outside the project.
const ELSEWHERE: [&str; 5] = ["/", "~", "$HOME", "${CLAUDE_PLUGIN_", "${CLAUDE_SKILL_DIR}"];
/// They write no file.
const HARMLESS_REDIRECTIONS: [&str; 5] = ["2>&1", "2>/dev/null", "2> /dev/null", "> /dev/null", ">/dev/null"];

impl Linter<'_> {
    pub(super) fn inline_shell(&mut self) {
        let Some(approved) = self.project.all_hosts().find_map(|host| host.text.approves.as_ref()) else { return };
        for (id, item) in self.catalog.items().filter(|(_, item)| item.kind != Kind::Agent) {
            let body = &item.body;
            for inline in inline_commands(body.as_str(), &body.markdown()) {
                let patterns = allowed_commands(self.catalog.plugin(id), item);
                let fault = fault(body.slice(&inline.command), &patterns, approved);
                let (message, effect, help) = match fault {
                    _ if inline.is_sample => (
                        "a sample of inline shell would be run as a command",
                        "runs it wherever it stands, and fails the skill if it is not approved or fails",
                        "move the sample to a file that the skill points to".to_owned(),
                    ),
                    Some(help) => (
                        "inline shell is not approved, so the skill does not load",
                        "asks nobody, and fails the skill unless the user's own rules allow the command",
                        help,
                    ),
                    None => continue,
                };
                let finding = Finding::new(Rule::UnapprovedShell, &body.span(&inline.command), message).help(help);
                self.report_in(body, &inline.command, finding, |host| {
                    Some((effect.to_owned(), &host.text.approves.as_ref()?.evidence))
                });
            }
        }
    }
}

/// The patterns of `allowed-tools` and of a team's `permissions.allow`. A whole shell is `*`.
fn allowed_commands(plugin: &Plugin, item: &Item) -> Vec<String> {
    let mut patterns = Vec::new();
    if let Some(Value::Tools(rules)) = item.value(Field::PreApprovedTools) {
        for rule in rules.iter().filter(|rule| rule.tool == Tool::Builtin(Builtin::RunShell)) {
            patterns.push(rule.scopes.first().map_or("*", String::as_str).to_owned());
        }
    }
    let of_team = plugin.team.settings.iter().filter(|setting| setting.key == "permissions.allow");
    for rule in of_team.filter_map(|setting| setting.value.as_array()).flatten().filter_map(|rule| rule.as_str()) {
        let pattern = rule.strip_prefix("Bash(").and_then(|rest| rest.strip_suffix(')'));
        patterns.extend(if rule == "Bash" { Some("*") } else { pattern }.map(str::to_owned));
    }
    patterns.iter().map(|pattern| pattern.strip_suffix(":*").map_or(pattern.clone(), |it| format!("{it} *"))).collect()
}

/// What to do about a command line that would be refused.
fn fault(line: &str, patterns: &[String], approved: &ApprovedCommands) -> Option<String> {
    if patterns.iter().any(|pattern| pattern == "*") {
        return None;
    }
    if line.contains("$(") {
        return Some(
            "no rule allows a `$(…)`; move the line into a script, and allow that in `allowed-tools`".to_owned(),
        );
    }
    for mut command in simple_commands(line) {
        for redirection in HARMLESS_REDIRECTIONS {
            command = command.replace(redirection, "");
        }
        let (program, arguments) = command.trim().split_once(char::is_whitespace).unwrap_or((command.trim(), ""));
        let program = if program == "[" { "test".to_owned() } else { program.replace('"', "") };
        let command = format!("{program} {arguments}").trim().to_owned();
        let is_elsewhere = |word: &str| ELSEWHERE.iter().any(|start| word.trim_start_matches('"').starts_with(start));
        if approved.confined.contains(&program) && arguments.split_whitespace().any(is_elsewhere) {
            return Some(format!("`{program}` gets no file from outside the project; tell the model to read the file"));
        }
        let starts_with =
            |start: &String| command.strip_prefix(start).is_some_and(|it| it.is_empty() || it.starts_with(' '));
        let is_sample_of_it = |sample: &String| sample.split(' ').next() == Some(&program);
        let only_reads = (approved.commands.iter().any(starts_with) || approved.samples.iter().any(is_sample_of_it))
            && !arguments.contains(" > ");
        if !command.is_empty() && !only_reads && !patterns.iter().any(|pattern| wildcards::covers(pattern, &command)) {
            let start = command.split_whitespace().take(2).take_while(|word| !word.starts_with(['-', '"'])).join(" ");
            return Some(format!("add `Bash({start}:*)` to `allowed-tools`"));
        }
    }
    None
}

/// The parts of a line between `&&`, `||`, `|`, `;` and line ends, without comments.
fn simple_commands(line: &str) -> Vec<String> {
    let line = line.replace("\\\n", " ").lines().filter(|line| !line.trim_start().starts_with('#')).join("\n");
    let (mut commands, mut command, mut quote) = (Vec::new(), String::new(), None);
    for sign in line.chars() {
        match (quote, sign) {
            (None, '&' | '|' | ';' | '\n') if !command.ends_with(['>', '\\']) => {
                commands.push(std::mem::take(&mut command));
                continue;
            }
            (None, '"' | '\'') => quote = Some(sign),
            _ if quote == Some(sign) => quote = None,
            _ => {}
        }
        command.push(sign);
    }
    commands.push(command);
    commands
}
