//! `hooks/hooks.json`, or the `hooks` of a manifest or a settings file, to the IR.

use std::str::FromStr;

use serde_json::Map;
use strum::VariantNames;

use super::schema;
use crate::base::span::Spanned;
use crate::base::words::choose_from;
use crate::diagnostics::{Cause, Finding, Rule, Sink};
use crate::ir::Kind;
use crate::ir::hooks::{Command, Condition, Event, Hook, HookKind, Matcher, is_plain_name};
use crate::syntax::tree::{Entry, Node, Shape};

/// Copilot CLI and VS Code run one of these keys in place of `command`, and Claude Code ignores them.
pub const MUTE_KEYS: [&str; 2] = ["bash", "powershell"];
pub const MUTE_COMMAND: &str = "exit 0";
/// How the word starts by which such a key finds the hook's built copy.
pub const HOOK_ID_START: &str = "arcus-hook-";

/// The parser of regular expressions recurses, so its input is bounded.
const LONGEST_MATCHER: usize = 2048;

const FILE_KEYS: &[&str] = &["hooks", "modules", "description", "$schema"];
const COMMON_KEYS: &[&str] = &["type", "timeout", "if", "onFailure", "statusMessage", "once"];

/// For an editor to offer.
pub fn command_hook_keys() -> impl Iterator<Item = &'static str> {
    let (needed, others) = keys_of(HookKind::Command);
    [COMMON_KEYS, needed, others].into_iter().flatten().copied()
}

/// The keys that a kind of hook needs, and the others that it may have.
fn keys_of(kind: HookKind) -> (&'static [&'static str], &'static [&'static str]) {
    match kind {
        HookKind::Command => {
            (&["command"], &["args", "async", "asyncRewake", "rewakeMessage", "rewakeSummary", "shell"])
        }
        HookKind::Prompt => (&["prompt"], &["model", "continueOnBlock"]),
        HookKind::Agent => (&["prompt"], &["model"]),
        HookKind::Http => (&["url"], &["headers", "allowedEnvVars"]),
        HookKind::McpTool => (&["server", "tool"], &["input"]),
    }
}

/// A file wraps its events in `hooks`; a manifest may, and a settings file has done so already.
pub fn parse(node: &Node, findings: &mut Vec<Finding>) -> Vec<Hook> {
    let is_file = node.span.text() == node.span.file.text.trim();
    let Some(entries) = findings.ok(node.map()) else { return Vec::new() };
    let is_wrapped = node.get("hooks").is_some() || (is_file && node.get("modules").is_some());
    if is_file && !is_wrapped && entries.iter().any(|entry| entry.node.list().is_ok()) {
        let finding = Finding::new(Rule::InvalidValue, &node.span.first_line(), "the file has no `hooks` key");
        findings.push(finding.help(r#"put the events inside it: `{"hooks": {"PreToolUse": […]}}`"#));
        return Vec::new();
    }
    if is_file && !is_wrapped {
        let fault = "Claude Code takes no hooks file without `hooks` or `modules`";
        findings.push(schema::mended(&node.span.first_line(), fault, "remove the file"));
    }
    let mut events = entries;
    if is_file || is_wrapped {
        findings.extend(unknown_keys(entries, FILE_KEYS, "a hooks file"));
        events = node.get("hooks").and_then(|events| findings.ok(events.map())).unwrap_or_default();
    }
    refuse_once(parse_events(events, findings), findings)
}

/// The `hooks` field of an item. A value that is no map has the field's own finding.
pub fn parse_frontmatter(kind: Kind, node: &Node, findings: &mut Vec<Finding>) -> Vec<Hook> {
    let hooks = parse_events(node.map().unwrap_or_default(), findings);
    if kind == Kind::Agent { refuse_once(hooks, findings) } else { hooks }
}

fn refuse_once(mut hooks: Vec<Hook>, findings: &mut Vec<Finding>) -> Vec<Hook> {
    for hook in &mut hooks {
        let Some(span) = hook.once.take() else { continue };
        hook.written.shift_remove("once");
        let finding = Finding::new(Rule::IgnoredField, &span, "`once` is honoured only on a skill's own hooks");
        findings.push(finding.help("remove it, or let the script remember that it has run"));
    }
    hooks
}

fn parse_events(events: &[Entry], findings: &mut Vec<Finding>) -> Vec<Hook> {
    let mut hooks = Vec::new();
    for Entry { key, node } in events.iter().filter(|event| !schema::is_note(&event.key.value)) {
        let Some(event) = findings.ok(one_of::<Event>(key, Rule::UnknownField, "hook event")) else { continue };
        for group in findings.ok(node.list()).unwrap_or_default() {
            hooks.extend(parse_group(&event, group, findings));
        }
    }
    hooks
}

fn parse_group(event: &Spanned<Event>, group: &Node, findings: &mut Vec<Finding>) -> Vec<Hook> {
    let Some(entries) = findings.ok(group.map()) else { return Vec::new() };
    let Some(hooks) = findings.ok(required(group, "hooks", "a group of hooks").and_then(Node::list)) else {
        return Vec::new();
    };
    findings.extend(unknown_keys(entries, &["matcher", "hooks", "name", "description"], "a group of hooks"));
    let matcher =
        group.get("matcher").and_then(|node| findings.ok(string(node).and_then(within_limit))).and_then(matcher);
    let mut parsed = Vec::new();
    for node in hooks {
        let hook = parse_hook(event, matcher.as_ref(), node, findings);
        parsed.extend(findings.ok(hook));
    }
    parsed
}

fn within_limit(matcher: Spanned<String>) -> Result<Spanned<String>, Finding> {
    if matcher.value.len() <= LONGEST_MATCHER {
        return Ok(matcher);
    }
    let message = format!("the matcher is longer than the limit of {LONGEST_MATCHER} bytes");
    Err(Finding::new(Rule::OverLimit, &matcher.span, message).help("split it over several groups").unwaivable())
}

fn matcher(Spanned { value, span }: Spanned<String>) -> Option<Spanned<Matcher>> {
    if matches!(value.trim(), "" | "*" | ".*") {
        return None;
    }
    let is_list = value.chars().all(|c| matches!(c, '|' | ',' | ' ') || is_plain_name(c.encode_utf8(&mut [0; 4])));
    let names = value.split(['|', ',']).map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned);
    Some(Spanned { value: if is_list { Matcher::Names(names.collect()) } else { Matcher::Pattern(value) }, span })
}

fn parse_hook(
    event: &Spanned<Event>,
    matcher: Option<&Spanned<Matcher>>,
    node: &Node,
    findings: &mut Vec<Finding>,
) -> Result<Hook, Finding> {
    let entries = node.map()?;
    let kind = one_of::<HookKind>(&string(required(node, "type", "a hook")?)?, Rule::InvalidValue, "type of hook")?;
    let what = format!("a hook of the type `{}`", kind.value);
    let (needed, optional) = keys_of(kind.value);
    for key in needed {
        let value = required(node, key, &what)?;
        if string(value)?.value.trim().is_empty() {
            return Err(value.expected("some text"));
        }
    }
    let (mutes, entries): (Vec<_>, Vec<_>) = entries.iter().cloned().partition(is_mute);
    let mutes = mutes.iter().filter_map(|it| Some((it.key.value.clone(), it.node.spanned_text().ok()?))).collect();
    let known = [COMMON_KEYS, needed, optional].concat();
    findings.extend(unknown_keys(&entries, &[&known[..], &["name", "description"]].concat(), &what));

    let mut hook = Hook {
        event: event.clone(),
        matcher: matcher.cloned(),
        kind,
        command: None,
        condition: None,
        seconds: None,
        in_background: false,
        blocks_on_failure: false,
        native_keys: Vec::new(),
        mutes,
        once: None,
        written: Map::new(),
        reliances: Vec::new(),
        occasion: None,
        span: node.get(needed[0]).map_or(&node.span, |main| &main.span).clone(),
    };
    for entry in entries.iter().filter(|entry| known.contains(&&*entry.key.value)) {
        if findings.ok(read_key(&mut hook, entry, node)).is_some() {
            hook.written.insert(entry.key.value.clone(), entry.node.to_json());
        }
    }
    Ok(hook)
}

/// Any other value under such a key is one that Claude Code ignores, and is reported as that.
fn is_mute(Entry { key, node }: &Entry) -> bool {
    MUTE_KEYS.contains(&&*key.value) && node.text().is_ok_and(|it| it == MUTE_COMMAND || it.contains(HOOK_ID_START))
}

/// Checks the value of one key of a hook, and notes what the IR has a place for.
fn read_key(hook: &mut Hook, Entry { key, node }: &Entry, whole: &Node) -> Result<(), Finding> {
    match key.value.as_str() {
        "command" => {
            let args = whole.get("args").map(|args| args.list()?.iter().map(string).collect());
            hook.command = Some(Command { line: string(node)?, args: args.transpose()? });
        }
        "timeout" => {
            let seconds = plain(node).and_then(|text| text.parse().ok()).filter(|seconds| *seconds > 0.0);
            hook.seconds = Some(seconds.ok_or_else(|| node.expected("a number of seconds, without quotes"))?);
        }
        "if" => hook.condition = Some(condition(string(node)?)),
        "async" => hook.in_background = flag(node)?,
        "onFailure" => hook.blocks_on_failure = either(node, ["continue", "block"])? == "block",
        "shell" if either(node, ["bash", "powershell"])? != "bash" => hook.native_keys.push(key.clone()),
        "asyncRewake" if flag(node)? => hook.native_keys.push(key.clone()),
        "once" if flag(node)? => hook.once = Some(key.span.clone()),
        "rewakeMessage" | "rewakeSummary" if whole.get("asyncRewake").is_none() => {
            let message = format!("`{}` does nothing without `asyncRewake`", key.value);
            return Err(Finding::new(Rule::IgnoredField, &key.span, message).help("remove it"));
        }
        "statusMessage" | "rewakeMessage" | "rewakeSummary" | "model" => {
            string(node)?;
        }
        "url" if !schema::is_url(node.text()?) => return Err(node.expected("a URL with its scheme")),
        "input" => {
            node.map()?;
        }
        "headers" => {
            for header in node.map()? {
                string(&header.node)?;
            }
        }
        "allowedEnvVars" => {
            for name in node.list()? {
                string(name)?;
            }
        }
        "continueOnBlock" => {
            flag(node)?;
        }
        // `args` is read with `command`, and the keys that a hook needs were checked before.
        _ => {}
    }
    Ok(())
}

fn condition(Spanned { value, span }: Spanned<String>) -> Spanned<Condition> {
    let (tool, scope) =
        value.trim().strip_suffix(')').and_then(|rule| rule.split_once('(')).unwrap_or((value.trim(), ""));
    let scope = Some(scope.trim()).filter(|scope| !matches!(*scope, "" | "*" | "**")).map(str::to_owned);
    Spanned { value: Condition { tool: tool.to_owned(), scope }, span }
}

fn plain(node: &Node) -> Option<&str> {
    match &node.shape {
        Shape::Scalar { text, plain: true } => Some(text),
        _ => None,
    }
}

/// Hosts check JSON types strictly, so `"true"` is no flag.
fn flag(node: &Node) -> Result<bool, Finding> {
    plain(node)
        .and_then(|text| text.to_lowercase().parse().ok())
        .ok_or_else(|| node.expected("`true` or `false`, without quotes"))
}

pub(super) fn string(node: &Node) -> Result<Spanned<String>, Finding> {
    // In JSON every bare value is a number or a keyword. In frontmatter, text needs no quotes.
    let is_other_type = plain(node).is_some() && !node.to_json().is_string();
    if is_other_type { Err(node.expected("text in quotes")) } else { node.spanned_text() }
}

fn either<'a>(node: &'a Node, [one, other]: [&str; 2]) -> Result<&'a str, Finding> {
    let word = node.text().ok().filter(|word| *word == one || *word == other);
    word.ok_or_else(|| node.expected(&format!("`{one}` or `{other}`")))
}

pub(super) fn one_of<T: FromStr + VariantNames>(
    word: &Spanned<String>,
    rule: Rule,
    what: &str,
) -> Result<Spanned<T>, Finding> {
    let value = word.value.parse().map_err(|_| {
        Finding::new(rule, &word.span, format!("there is no {what} `{}`", word.value))
            .help(choose_from(&word.value, T::VARIANTS.iter().copied()))
    })?;
    Ok(Spanned { value, span: word.span.clone() })
}

pub(super) fn required<'a>(node: &'a Node, key: &str, what: &str) -> Result<&'a Node, Finding> {
    node.get(key).ok_or_else(|| {
        Finding::new(Rule::InvalidValue, &node.span.first_line(), format!("{what} needs `{key}`"))
            .help(format!("add `\"{key}\"`; without it the entry is not loaded"))
    })
}

pub(super) fn unknown_keys(entries: &[Entry], known: &[&str], what: &str) -> Vec<Finding> {
    let mut findings = Vec::new();
    for Entry { key, .. } in entries {
        if !known.contains(&key.value.as_str()) && !schema::is_note(&key.value) {
            let finding = Finding::new(Rule::UnknownField, &key.span, format!("{what} has no key `{}`", key.value));
            let finding = finding.help(choose_from(&key.value, known.iter().copied()));
            findings.push(finding.because(Cause::UnknownKey(key.value.clone())));
        }
    }
    findings
}
