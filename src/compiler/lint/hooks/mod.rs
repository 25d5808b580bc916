//! Hooks and servers that cannot work on any host: matchers that never hold, and scripts that do not start.

mod code;
mod machine;
pub(super) mod scripts;

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::base::span::{Span, Spanned};
use crate::base::words::{choose_from, nearest};
use crate::diagnostics::{Finding, Rule};
use crate::frontend::config::Config;
use crate::frontend::project::Project;
use crate::ir::hooks::{Condition, Hook, MatchSubject, Matcher};
use crate::ir::vocabulary::{self, successor};

/// Names with something other than `|` between them, as in `Bash;Write`.
static JOINED_NAMES: LazyLock<Result<Regex, regex_lite::Error>> =
    LazyLock::new(|| Regex::new(r"^[\w| ]+([;&]+[\w| ]+)+$"));

pub fn lint(project: &Project, findings: &mut Vec<Finding>) {
    for plugin in project.source.plugins.iter().filter(|plugin| project.selects_plugin(&plugin.name)) {
        let scripts = scripts::Scripts { plugin, source: &project.source, folder: "" };
        let of_items = plugin.items.iter().flat_map(|item| item.hooks.iter().map(|hook| (hook, item.folder())));
        for (hook, folder) in plugin.hooks.iter().map(|hook| (hook, None)).chain(of_items) {
            let scripts = scripts::Scripts { folder: folder.unwrap_or_default(), ..scripts };
            if let Some(matcher) = &hook.matcher {
                findings.extend(check_matcher(hook, matcher, &project.config));
            }
            if let Some(condition) = &hook.condition {
                findings.extend(check_condition(hook, condition, &project.config));
            }
            if let Some(command) = &hook.command {
                scripts.check_command(command, findings);
                findings.extend(machine::in_command(project, plugin, command));
            }
            code::check(project, plugin, hook, findings);
        }
        for server in &plugin.servers {
            scripts.check_server(server, findings);
            findings.extend(machine::in_server(project, plugin, server));
        }
    }
}

fn check_matcher(hook: &Hook, Spanned { value: matcher, span }: &Spanned<Matcher>, config: &Config) -> Vec<Finding> {
    let event = hook.event.value;
    let dead =
        |why: String| Finding::new(Rule::DeadMatcher, span, format!("`{}` never matches: {why}", matcher.text()));
    if let Matcher::Pattern(pattern) = matcher
        && let Err(error) = regress::Regex::new(pattern)
    {
        return vec![
            dead(error.to_string().to_lowercase()).help("write names with `|` between them, or a regular expression"),
        ];
    }
    match (event.subject(), matcher) {
        (MatchSubject::Nothing, _) => {
            let message = format!("`{event}` takes no matcher, so the hook runs every time");
            vec![Finding::new(Rule::IgnoredField, span, message).help("remove it, and let the script decide")]
        }
        (MatchSubject::Word(key, words), _) if !matcher.matches_any(words.iter().copied()) => {
            let help = choose_from(&matcher.text(), words.iter().copied());
            vec![dead(format!("`{event}` has no such {key}")).help(help)]
        }
        (MatchSubject::Tool, Matcher::Names(names)) => {
            // A retired name beside a live one is there for older hosts, and does no harm.
            let has_live_name = names.iter().any(|name| is_tool(name, config));
            let is_harmless = |name: &str| is_tool(name, config) || (has_live_name && successor(name).is_some());
            names.iter().filter(|name| !is_harmless(name)).map(|name| no_such_tool(name, span)).collect()
        }
        (MatchSubject::Tool, Matcher::Pattern(pattern))
            if JOINED_NAMES.as_ref().is_ok_and(|it| it.is_match(pattern)) =>
        {
            vec![dead("no tool has `;` or `&` in its name".to_owned()).help("put `|` between the names")]
        }
        (MatchSubject::Tool, Matcher::Pattern(pattern)) if !matcher.matches_any(vocabulary::tool_names()) => {
            let has_scope = pattern.split_once('(').is_some_and(|(name, _)| vocabulary::tool(name).is_some());
            // Any other pattern may be meant for MCP tools, whose names are not known here.
            let rules_out_mcp =
                pattern.starts_with('^') && !["mcp", ".", "|^", "[", "\\"].iter().any(|it| pattern.contains(it));
            if has_scope {
                vec![
                    dead("a matcher sees only the tool's name".to_owned()).help("move the rule to the hook's `if` key"),
                ]
            } else if rules_out_mcp && config.extra_tool(pattern.trim_matches(['^', '$'])).is_none() {
                vec![
                    dead("no tool has such a name".to_owned()).help("names are case-sensitive, as in `^(Edit|Write)$`"),
                ]
            } else {
                Vec::new()
            }
        }
        _ => Vec::new(),
    }
}

fn check_condition(hook: &Hook, Spanned { value, span }: &Spanned<Condition>, config: &Config) -> Option<Finding> {
    let event = hook.event.value;
    let never = |why: String| Finding::new(Rule::DeadMatcher, span, format!("the hook never runs: {why}"));
    if event.subject() != MatchSubject::Tool {
        return Some(never(format!("`if` tests a tool call, and `{event}` has none")).help("remove `if`"));
    }
    if value.scope.as_ref().is_some_and(|scope| scope.split('(').next().is_some_and(|start| start.contains(')'))) {
        return Some(never("`if` takes one rule".to_owned()).help("write a hook for each rule"));
    }
    if value.is_for_mcp() {
        return None;
    }
    if !is_tool(&value.tool, config) {
        return Some(no_such_tool(&value.tool, span));
    }
    let same_tool = |name: &&str| vocabulary::tool(name) == vocabulary::tool(&value.tool);
    let names = vocabulary::tool_names().filter(same_tool).map(|name| name as &str).chain([value.tool.as_str()]);
    let is_excluded = !hook.matcher.as_ref()?.value.matches_any(names);
    is_excluded.then(|| never(format!("its matcher leaves out `{}`", value.tool)).help("name the same tool in both"))
}

fn is_tool(name: &str, config: &Config) -> bool {
    let is_mcp_tool =
        name.strip_prefix("mcp__").and_then(|rest| rest.split_once("__")).is_some_and(|it| !it.1.is_empty());
    is_mcp_tool || vocabulary::tool(name).is_some() || config.extra_tool(name).is_some()
}

fn no_such_tool(name: &str, whole: &Span) -> Finding {
    let span = whole.narrow_to(name);
    let finding = Finding::new(Rule::DeadMatcher, &span, format!("there is no tool `{name}`, so it never matches"));
    if name.starts_with("mcp__") {
        return finding.help(format!("write `{}__.*` for all of a server's tools", name.trim_end_matches('_')));
    }
    if name.contains(' ') {
        return finding.help("put `|` between the names");
    }
    match successor(name).or_else(|| nearest(name, vocabulary::tool_names())) {
        Some(meant) if span.text() == name => finding.help(format!("did you mean `{meant}`?")).unsafe_fix(&span, meant),
        _ => finding.help("use the source's tool names, such as `Bash` or `Edit`; arcus translates them"),
    }
}
