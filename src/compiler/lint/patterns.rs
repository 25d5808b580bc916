//! Scopes that limit nothing, and patterns that no command fits.

use super::Linter;
use crate::base::paths::file_name;
use crate::diagnostics::{Finding, Rule};
use crate::ir::{Item, Power, ToolRule};

/// Each runs the code or the command in its arguments. A version, as in `python3.12`, is no part of the name.
const RUNNERS: &[&str] = &[
    "awk",
    "bash",
    "bun",
    "bunx",
    "command",
    "dash",
    "deno",
    "doas",
    "env",
    "eval",
    "exec",
    "fish",
    "ksh",
    "lua",
    "nice",
    "node",
    "nohup",
    "npx",
    "perl",
    "php",
    "pipx",
    "powershell",
    "pwsh",
    "python",
    "ruby",
    "sh",
    "source",
    "sudo",
    "time",
    "timeout",
    "tsx",
    "uv",
    "uvx",
    "watch",
    "xargs",
    "zsh",
];
const RUNNING_SUBCOMMANDS: &[&str] = &[
    "bun run",
    "bun x",
    "bundle exec",
    "deno eval",
    "deno run",
    "docker run",
    "npm exec",
    "pipx run",
    "pnpm dlx",
    "pnpm exec",
    "poetry run",
    "uv run",
    "yarn dlx",
    "yarn exec",
];

impl Linter<'_> {
    pub(super) fn open_patterns(&mut self, agent: &Item) {
        for rule in agent.grant.scoped_grants().filter(|rule| rule.tool.power() == Some(Power::Shell)) {
            if rule.scopes.iter().any(|pattern| allows_anything(pattern)) {
                let finding = Finding::new(Rule::OpenPattern, &rule.span, "the pattern lets the agent run any command");
                self.findings.push(finding);
            }
            if rule.scopes.iter().any(|pattern| spans_commands(pattern)) {
                let finding =
                    Finding::new(Rule::InvalidValue, &rule.span, "no command fits a pattern that spans several")
                        .help("give each command a pattern of its own; a line is allowed when all its commands are");
                self.findings.push(finding);
            }
        }
        self.whole_shell(agent);
    }

    fn whole_shell(&mut self, agent: &Item) {
        let is_whole_shell = |rule: &&ToolRule| {
            rule.tool.power() == Some(Power::Shell) && rule.scopes.is_empty() && agent.grant.grants(&rule.tool)
        };
        let Some(shell) = agent.grant.listed().iter().find(is_whole_shell) else { return };
        let is_in_its_reach = |rule: &&ToolRule| !matches!(rule.tool.power(), Some(Power::Dispatch | Power::Skill));
        let Some(scoped) = agent.grant.scoped_grants().find(is_in_its_reach) else { return };
        let message = format!("the agent has a scope, and can get around it with `{}`", shell.written);
        let finding = Finding::new(Rule::BypassedRestriction, &scoped.span, message).help(format!(
            "name the commands that it needs, as in `Bash(npm test:*)`, in place of `{}`",
            shell.written
        ));
        self.findings.push(finding.warning());
    }
}

/// With no wildcard, such a pattern still allows the very line that it spells.
fn spans_commands(pattern: &str) -> bool {
    pattern.contains('*') && !pattern.contains(['\'', '"']) && ["&&", "|", ";"].iter().any(|it| pattern.contains(it))
}

fn allows_anything(pattern: &str) -> bool {
    let Some((fixed, _)) = pattern.split_once('*') else { return false };
    let mut words = fixed.trim_end_matches(':').split_whitespace();
    let Some(program) = words.next() else { return true };
    let program = file_name(program).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    // A short option such as `-c` leads to code. A long one such as `--version` mostly does not.
    let rest: Vec<_> = words.filter(|word| !word.starts_with('-') || word.len() > 3).collect();
    match rest.as_slice() {
        [] => RUNNERS.contains(&program),
        [subcommand] => RUNNING_SUBCOMMANDS.contains(&format!("{program} {subcommand}").as_str()),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::allows_anything;

    #[test]
    fn a_pattern_is_open_when_its_wildcard_can_hold_code() {
        for open in ["bash:*", "python3.12 *", "/usr/bin/env:*", "node -e:*", "* --help", "uv run:*", "sh*"] {
            assert!(allows_anything(open), "{open}");
        }
        for limited in
            ["git log:*", "python scripts/a.py:*", "python -m pytest:*", "node --version:*", "bash", "npm test *"]
        {
            assert!(!allows_anything(limited), "{limited}");
        }
    }
}
