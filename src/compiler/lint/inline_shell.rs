//! Inline shell that its host would refuse to run, which stops the whole skill.

use itertools::Itertools;

use super::Linter;
use crate::base::wildcards;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::source::text::inline_commands;
use crate::hosts::ApprovedCommands;
use crate::ir::{Builtin, Field, Item, Kind, Plugin, Tool, Value};

/// A path that starts so lies outside the project.
const ELSEWHERE: [&str; 6] = ["/", "..", "~", "$HOME", "${CLAUDE_PLUGIN_", "${CLAUDE_SKILL_DIR}"];
/// They write no file.
const HARMLESS_REDIRECTIONS: [&str; 5] = ["2>&1", "2>/dev/null", "2> /dev/null", "> /dev/null", ">/dev/null"];
const KEYWORDS: [&str; 5] = ["if", "then", "elif", "else", "fi"];

/// Why a host would not run a line.
struct Refusal {
    /// The part of the line that it objects to.
    part: String,
    help: String,
}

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
                        "a sample of inline shell would be run as a command".to_owned(),
                        "runs it wherever it stands, and fails the skill if it is not approved or fails",
                        "move the sample to a file that the skill points to".to_owned(),
                    ),
                    Some(Refusal { part, help }) => (
                        format!("`{part}` in inline shell is not approved, so the skill does not load"),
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

fn fault(line: &str, patterns: &[String], approved: &ApprovedCommands) -> Option<Refusal> {
    if patterns.iter().any(|pattern| pattern == "*") {
        return None;
    }
    simple_commands(line).iter().find_map(|command| command.fault(patterns, approved))
}

/// A part of a line between `&&`, `||`, `|`, `;` and line ends, without its comment.
#[derive(Default)]
struct SimpleCommand {
    text: String,
    /// What stands outside any quotes.
    bare: String,
    has_substitution: bool,
}

impl SimpleCommand {
    fn fault(&self, patterns: &[String], approved: &ApprovedCommands) -> Option<Refusal> {
        if self.has_substitution {
            let help = "no rule allows it; move the line into a script, and allow that in `allowed-tools`".to_owned();
            return Some(Refusal { part: "$(…)".to_owned(), help });
        }
        let (mut text, mut bare) = (self.text.clone(), self.bare.clone());
        for redirection in HARMLESS_REDIRECTIONS {
            (text, bare) = (text.replace(redirection, ""), bare.replace(redirection, ""));
        }
        let is_harmless =
            |word: &str| word.split_once('=').is_some_and(|(name, _)| approved.variables.iter().any(|it| it == name));
        let mut words = text.split_whitespace().skip_while(|word| KEYWORDS.contains(word) || is_harmless(word));
        let program = match words.next()? {
            "[" => "test".to_owned(),
            program => program.replace('"', ""),
        };
        let is_elsewhere = |word: &str| ELSEWHERE.iter().any(|start| word.trim_start_matches('"').starts_with(start));
        if approved.confined.contains(&program) && words.clone().any(is_elsewhere) {
            let help = format!("`{program}` gets no file from outside the project; tell the model to read the file");
            return Some(Refusal { part: program, help });
        }
        let command = std::iter::once(program.as_str()).chain(words).join(" ");
        let starts_with =
            |start: &String| command.strip_prefix(start).is_some_and(|it| it.is_empty() || it.starts_with(' '));
        let is_sample_of_it = |sample: &String| sample.split(' ').next() == Some(&program);
        let is_known = approved.commands.iter().any(starts_with) || approved.samples.iter().any(is_sample_of_it);
        if (is_known && !bare.contains('>')) || patterns.iter().any(|pattern| wildcards::covers(pattern, &command)) {
            return None;
        }
        if is_known {
            let help = "take out the redirection, or move the line into a script and allow that in `allowed-tools`";
            return Some(Refusal { part: ">".to_owned(), help: help.to_owned() });
        }
        let part = command.split(' ').take(2).take_while(|word| !word.starts_with(['-', '"'])).join(" ");
        Some(Refusal { help: format!("add `Bash({part}:*)` to `allowed-tools`"), part })
    }
}

fn simple_commands(line: &str) -> Vec<SimpleCommand> {
    let (mut commands, mut command, mut quote) = (Vec::new(), SimpleCommand::default(), None);
    let mut is_comment = false;
    for sign in line.replace("\\\n", " ").chars() {
        let starts_word = command.text.is_empty() || command.text.ends_with(char::is_whitespace);
        is_comment = (is_comment && sign != '\n') || (sign == '#' && quote.is_none() && starts_word);
        match (quote, sign) {
            _ if is_comment => continue,
            (None, '&' | '|' | ';' | '\n') if !command.text.ends_with(['>', '\\']) => {
                commands.push(std::mem::take(&mut command));
                continue;
            }
            (None, '"' | '\'') => quote = Some(sign),
            (None | Some('"'), '(') if command.text.ends_with('$') => command.has_substitution = true,
            (None, _) => command.bare.push(sign),
            _ if quote == Some(sign) => quote = None,
            _ => {}
        }
        command.text.push(sign);
    }
    commands.push(command);
    commands
}
