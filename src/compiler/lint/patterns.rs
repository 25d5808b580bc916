//! Command patterns that limit nothing.

use super::Linter;
use crate::base::paths::file_name;
use crate::diagnostics::{Finding, Rule};
use crate::ir::{Item, Power};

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
        }
    }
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
