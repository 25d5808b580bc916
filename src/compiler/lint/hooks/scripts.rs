//! The scripts that hooks and MCP servers start: they have to ship, to be executable, and to be found.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::base::paths::join_path;
use crate::base::span::{Span, Spanned};
use crate::diagnostics::{Finding, Rule};
use crate::ir::hooks::Command;
use crate::ir::mcp::{Server, Transport};
use crate::ir::{Plugin, ProjectScript, Source};

pub const SCRIPT_ENDINGS: [&str; 10] = [".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".ps1"];

static ROOT: LazyLock<Result<Regex, regex_lite::Error>> =
    LazyLock::new(|| Regex::new(r"\$\{CLAUDE_(PLUGIN_ROOT|PROJECT_DIR)\}|\$CLAUDE_(PLUGIN_ROOT|PROJECT_DIR)\b"));

pub struct Scripts<'a> {
    pub plugin: &'a Plugin,
    pub source: &'a Source,
    /// That of the skill whose hook it is, from the plugin's root. Otherwise it is empty.
    pub folder: &'a str,
}

impl Scripts<'_> {
    pub fn check_command(&self, command: &Command, findings: &mut Vec<Finding>) {
        if command.args.is_some() {
            for (at, word) in command.words().enumerate() {
                findings.extend(self.check_word(&word.value, at == 0, &word.span));
            }
            return;
        }
        findings.extend(unquoted_roots(&command.line));
        for (at, word) in shlex::split(&command.line.value).unwrap_or_default().iter().enumerate() {
            // After an operator the line may test for a file or change folder, so nothing is certain there.
            if matches!(word.as_str(), "[" | "[[" | "test" | "if") || word.contains([';', '&', '|', '>']) {
                return;
            }
            findings.extend(self.check_word(word, at == 0, &command.line.span));
        }
    }

    pub fn check_server(&self, server: &Server, findings: &mut Vec<Finding>) {
        if server.transport != Transport::Stdio {
            return;
        }
        for (at, word) in server.address.iter().enumerate() {
            // The parser has reported that variable.
            if !word.written.starts_with("${PLUGIN_ROOT}") {
                findings.extend(self.check_word(&word.written, at == 0, &word.span));
            }
        }
    }

    fn check_word(&self, word: &str, is_program: bool, span: &Span) -> Option<Finding> {
        if !is_program && !SCRIPT_ENDINGS.iter().any(|ending| word.ends_with(ending)) {
            return None;
        }
        if ["${PLUGIN_ROOT}/", "$PLUGIN_ROOT/"].iter().any(|root| word.starts_with(root))
            && !span.text().contains("PLUGIN_ROOT=")
        {
            let finding =
                Finding::new(Rule::MissingScript, span, "`PLUGIN_ROOT` is another host's variable, and is not set");
            return Some(finding.help("write `${CLAUDE_PLUGIN_ROOT}`; arcus translates it"));
        }
        if self.source.is_project_folder && word.contains("CLAUDE_PLUGIN_ROOT") {
            let message = "a project's hooks and servers have no `CLAUDE_PLUGIN_ROOT`";
            return Some(
                Finding::new(Rule::MissingScript, span, message).help("give the path from the project's root"),
            );
        }
        match self.source.project_scripts.get(word) {
            Some(ProjectScript::Missing) => {
                let finding = Finding::new(Rule::MissingScript, span, format!("`{word}` is not in the project"));
                return Some(finding.help("correct the path; if a build makes the file, let git ignore it"));
            }
            Some(ProjectScript::Found { executable }) => return check_run_bit(word, is_program, *executable, span),
            None => {}
        }
        let Some(path) = self.path_in_plugin(word) else { return self.check_relative(word, span) };
        if path.contains(['$', '*', '?', '`', '\\']) || path.split('/').any(|part| matches!(part, "" | "." | "..")) {
            return None;
        }
        self.check_shipped(path, is_program, &span.narrow_to(path))
    }

    /// `path` starts at the plugin's root.
    fn check_shipped(&self, path: &str, is_program: bool, span: &Span) -> Option<Finding> {
        let Some(file) = self.plugin.resource(path) else {
            let finding = Finding::new(Rule::MissingScript, span, format!("`{path}` is not among the files that ship"));
            let help =
                "correct the path; an excluded file does not ship, nor an untracked one that is hidden or ignored";
            return Some(finding.help(help));
        };
        if let Some(finding) = check_run_bit(path, is_program, file.executable, span) {
            return Some(finding);
        }
        // Other interpreters cope, once they are started.
        if !file.script?.is_saved_for_windows || !(is_program || path.ends_with("sh")) {
            return None;
        }
        let message = format!("`{path}` has CRLF or a byte-order mark, so it fails on Linux and macOS");
        let help = "save it as UTF-8 with LF; `eol=lf` in .gitattributes keeps it so";
        Some(Finding::new(Rule::NonExecutableScript, span, message).help(help).warning())
    }

    fn path_in_plugin<'w>(&self, word: &'w str) -> Option<&'w str> {
        let after = |name: &str| {
            word.strip_prefix(&format!("${{{name}}}/")).or_else(|| word.strip_prefix(&format!("${name}/")))
        };
        if self.source.is_project_folder {
            after("CLAUDE_PROJECT_DIR").unwrap_or(word).trim_start_matches("./").strip_prefix(".claude/")
        } else {
            after("CLAUDE_PLUGIN_ROOT").map(|path| path.trim_start_matches("./"))
        }
    }

    /// A relative path that names one of the plugin's files was meant to start at the plugin's root.
    fn check_relative(&self, word: &str, span: &Span) -> Option<Finding> {
        let relative = word.trim_start_matches("./");
        let places = [join_path(self.folder, relative), relative.to_owned()];
        let path = places.into_iter().find(|path| self.plugin.resource(path).is_some())?;
        (!self.source.is_project_folder).then(|| {
            let message = format!("`{word}` is looked for in the user's project, and not in the plugin");
            Finding::new(Rule::MissingScript, &span.narrow_to(word), message)
                .help(format!("write `${{CLAUDE_PLUGIN_ROOT}}/{path}`"))
        })
    }
}

fn check_run_bit(path: &str, is_program: bool, executable: bool, span: &Span) -> Option<Finding> {
    (is_program && !executable).then(|| {
        Finding::new(Rule::NonExecutableScript, span, format!("`{path}` is started directly and is not executable"))
            .help("give it the run bit with `chmod +x` (on Windows, `git add --chmod=+x`), or put its interpreter in front")
    })
}

fn unquoted_roots(line: &Spanned<String>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let Ok(pattern) = &*ROOT else { return findings };
    // Escapes move the text, but each root is still the same one in order.
    let written: Vec<_> = pattern.find_iter(line.span.text()).collect();
    for (index, found) in pattern.find_iter(&line.value).enumerate() {
        if !splits_words_after(&line.value[..found.start()]) {
            continue;
        }
        let root = found.as_str();
        let exact = written.get(index).filter(|it| it.as_str() == root).map(|it| line.span.part(it.range()));
        let message = format!("`{root}` has no quotes, so the hook fails in a folder with a space in its path");
        let finding = Finding::new(Rule::UnquotedRoot, exact.as_ref().unwrap_or(&line.span), message)
            .help(format!(r#"write `\"{root}\"`"#));
        findings.push(match exact {
            Some(span) => finding.safe_fix(&span, format!(r#"\"{root}\""#)),
            None => finding,
        });
    }
    findings
}

/// Whether the shell surely splits a variable that follows this text. Where quotes may nest, it is not sure.
fn splits_words_after(before: &str) -> bool {
    let word = before.rsplit(char::is_whitespace).next().unwrap_or_default();
    let is_assignment =
        word.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || c == '_'));
    let may_nest = ["$(", "`", "[[", "<<"].iter().any(|start| before.contains(start));
    // shlex fails on text that ends inside quotes or after a backslash.
    !is_assignment && !may_nest && shlex::split(before).is_some()
}
