//! What a hook's code relies on and no host gives it: variables that hold the call, and a say from the background.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::ir::Plugin;
use crate::ir::hooks::{Event, Hook};

/// A read, in a shell, JavaScript or Python, of a variable that guides say holds the call. Other `CLAUDE_` variables
/// may be the user's own settings.
static CALL_VARIABLE: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
    let read = r#"(?:\$\{?|env\.|(?:env|environ|environ\.get|getenv)[\[(]\\?["'])"#;
    Regex::new(&format!(r"{read}(CLAUDE_(?:TOOL_(?:INPUT|OUTPUT|NAME|RESULT|ARGS)\w*|FILE_PATHS?|USER_PROMPT))\b"))
});
/// A sign that the code takes the call from standard input, so that such a variable is only another way to it.
static READS_INPUT: LazyLock<Result<Regex, regex::Error>> =
    LazyLock::new(|| Regex::new(r"(?i)stdin|\$\(\s*(cat\s*-?\)|jq\b)|readFileSync\(0"));
static DENIAL: LazyLock<Result<Regex, regex::Error>> =
    LazyLock::new(|| Regex::new(r"\bexit[ (]+2\b|permissionDecision\W+deny|decision\W+block"));

pub fn check(plugin: &Plugin, hook: &Hook, findings: &mut Vec<Finding>) {
    let code = plugin.code_of(hook);
    findings.extend(unset_variable(&code));
    findings.extend(guard_in_the_background(hook, &code));
}

fn unset_variable(code: &[&Span]) -> Option<Finding> {
    let (Ok(variable), Ok(reads_input)) = (&*CALL_VARIABLE, &*READS_INPUT) else { return None };
    if code.iter().any(|piece| reads_input.is_match(piece.text())) {
        return None;
    }
    for piece in code {
        for name in variable.captures_iter(piece.text()).filter_map(|read| read.get(1)) {
            let assignment = format!("{}=", name.as_str());
            if !code.iter().any(|piece| piece.text().contains(&assignment)) {
                let message = format!("a hook reads `{}`, which no host sets", name.as_str());
                return Some(Finding::new(Rule::UnsetVariable, &piece.part(name.range()), message));
            }
        }
    }
    None
}

fn guard_in_the_background(hook: &Hook, code: &[&Span]) -> Option<Finding> {
    let denial = DENIAL.as_ref().ok()?;
    let is_gate = matches!(hook.event.value, Event::PreToolUse | Event::UserPromptSubmit);
    // With `asyncRewake`, status 2 is how the hook reports later.
    let is_unheard = hook.in_background && hook.native_keys.iter().all(|key| key.value != "asyncRewake");
    if !is_gate || !is_unheard || !code.iter().any(|piece| denial.is_match(piece.text())) {
        return None;
    }
    let message = "an `async` hook is written to block, and no host waits for its answer";
    Some(Finding::new(Rule::UnenforcedRestriction, &hook.event.span, message).help("remove `async`"))
}
