//! What a hook's code relies on and no host gives it: variables that hold the call, and a say from the background.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::search::places;
use crate::base::span::Span;
use crate::base::wildcards;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::project::Project;
use crate::ir::Plugin;
use crate::ir::features::Reply;
use crate::ir::hooks::{Event, Hook, is_in_comment};

/// A read, in a shell, JavaScript or Python, of a variable that guides say holds the call.
static CALL_VARIABLE: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
    let read = r#"(?:\$\{?|env\.|(?:env|environ|environ\.get|getenv)[\[(]\\?["'])"#;
    Regex::new(&format!(r"{read}(CLAUDE_(?:TOOL_(?:INPUT|OUTPUT|NAME|RESULT|ARGS)\w*|FILE_PATHS?|USER_PROMPT))\b"))
});
const CALL_VARIABLE_STARTS: [&str; 3] = ["CLAUDE_TOOL_", "CLAUDE_FILE_", "CLAUDE_USER_"];
/// A sign that the code takes the call from standard input, so that such a variable is only another way to it.
static READS_INPUT: LazyLock<Result<Regex, regex::Error>> =
    LazyLock::new(|| Regex::new(r"(?im)stdin|\bcat\s*(-|\)|\||2>|$)|\$\(\s*jq\b|\bread\s+-|readFileSync\(0"));

pub fn check(project: &Project, plugin: &Plugin, hook: &Hook, findings: &mut Vec<Finding>) {
    let code = plugin.code_of(hook);
    findings.extend(unset_variable(&code).or_else(|| unknown_variable(project, plugin, &code)));
    findings.extend(guard_in_the_background(plugin, hook));
}

fn unset_variable(code: &[&Span]) -> Option<Finding> {
    if !code.iter().any(|piece| CALL_VARIABLE_STARTS.iter().any(|start| piece.text().contains(start))) {
        return None;
    }
    let (Ok(variable), Ok(reads_input)) = (&*CALL_VARIABLE, &*READS_INPUT) else { return None };
    if code.iter().any(|piece| reads_input.is_match(piece.text())) {
        return None;
    }
    for piece in code {
        for name in variable.captures_iter(piece.text()).filter_map(|read| read.get(1)) {
            let assignment = format!("{}=", name.as_str());
            if !is_in_comment(piece.text(), name.start())
                && !code.iter().any(|piece| piece.text().contains(&assignment))
            {
                let message = format!("a hook reads `{}`, which no host sets", name.as_str());
                return Some(Finding::new(Rule::UnsetVariable, &piece.part(name.range()), message));
            }
        }
    }
    None
}

/// Any other that a shell reads with no thought of its being unset. It may still be one that users set.
fn unknown_variable(project: &Project, plugin: &Plugin, code: &[&Span]) -> Option<Finding> {
    let known = project.all_hosts().find_map(|host| host.hooks.variables.as_ref())?;
    let of_team = plugin.team.settings.iter().find(|setting| setting.key == "env");
    for piece in code {
        let text = piece.text();
        for at in places(text, "CLAUDE_") {
            let before = text[..at].trim_end_matches('{');
            if !before.ends_with('$') || before.ends_with(r"\$") {
                continue;
            }
            let name = text[at..].split(|sign: char| !sign.is_ascii_alphanumeric() && sign != '_').next()?;
            let is_set = known.sets.iter().chain(&known.may_have).any(|pattern| wildcards::covers(pattern, name))
                || of_team.is_some_and(|setting| setting.value.get(name).is_some());
            if is_set || is_in_comment(text, at) || code.iter().any(|piece| allows_for_unset(piece.text(), name)) {
                continue;
            }
            let message = format!("a hook reads `{name}`, which only a user's own environment could have");
            let help =
                format!("take the value from the JSON on standard input; or, if users set it, write `${{{name}:-}}`");
            let finding = Finding::new(Rule::UnsetVariable, &piece.part(at..at + name.len()), message);
            return Some(finding.help(help).warning());
        }
    }
    None
}

/// Whether shell code sets a variable, gives it a default, or tests it.
fn allows_for_unset(code: &str, name: &str) -> bool {
    places(code, name).any(|at| {
        let before = code[..at].trim_end_matches(['$', '{', '"', '\\', ' ']);
        let has_default = code[..at].ends_with('{') && code[at + name.len()..].starts_with([':', '-', '+']);
        code[at + name.len()..].starts_with('=')
            || has_default
            || before.ends_with("-n")
            || before.ends_with("-z")
            || before.ends_with(":-")
    })
}

fn guard_in_the_background(plugin: &Plugin, hook: &Hook) -> Option<Finding> {
    // With `asyncRewake`, status 2 is how the hook reports later.
    if !hook.in_background || hook.native_keys.iter().any(|key| key.value == "asyncRewake") {
        return None;
    }
    let finding = |purpose: &str| {
        let message = format!("an `async` hook {purpose}, and no host waits for its answer");
        Finding::new(Rule::UnenforcedRestriction, &hook.event.span, message).help("remove `async`")
    };
    // A script that a hook in the foreground starts too may answer only there.
    let foreground = plugin.hooks.iter().filter(|other| !other.in_background);
    let shared: Vec<_> = foreground.flat_map(|other| plugin.code_of(other)).collect();
    let gives = |reply| {
        hook.replies_with(reply).is_some_and(|it| it.is_sure && !shared.iter().any(|other| other.contains(&it.span)))
    };
    if gives(Reply::Output) {
        return Some(finding("replaces a tool's result"));
    }
    let is_gate = matches!(hook.event.value, Event::PreToolUse | Event::UserPromptSubmit);
    // Status 2 may also be a complaint about the script's arguments.
    (is_gate && gives(Reply::Block)).then(|| finding("seems written to block").warning())
}
