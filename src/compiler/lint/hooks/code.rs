//! What a hook's code relies on and no host gives it: variables that hold the call, and a say from the background.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::ir::Plugin;
use crate::ir::features::Reply;
use crate::ir::hooks::{Event, Hook, is_in_comment};

/// A read, in a shell, JavaScript or Python, of a variable that guides say holds the call. Other `CLAUDE_` variables
/// may be the user's own settings.
static CALL_VARIABLE: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
    let read = r#"(?:\$\{?|env\.|(?:env|environ|environ\.get|getenv)[\[(]\\?["'])"#;
    Regex::new(&format!(r"{read}(CLAUDE_(?:TOOL_(?:INPUT|OUTPUT|NAME|RESULT|ARGS)\w*|FILE_PATHS?|USER_PROMPT))\b"))
});
/// A sign that the code takes the call from standard input, so that such a variable is only another way to it.
static READS_INPUT: LazyLock<Result<Regex, regex::Error>> =
    LazyLock::new(|| Regex::new(r"(?im)stdin|\bcat\s*(-|\)|\||2>|$)|\$\(\s*jq\b|\bread\s+-|readFileSync\(0"));

pub fn check(plugin: &Plugin, hook: &Hook, findings: &mut Vec<Finding>) {
    let code = plugin.code_of(hook);
    findings.extend(unset_variable(&code));
    findings.extend(guard_in_the_background(plugin, hook));
}

fn unset_variable(code: &[&Span]) -> Option<Finding> {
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
