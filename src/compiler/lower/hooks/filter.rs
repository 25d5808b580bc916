//! A shell script in front of the adapter, so that a call which no hook is for does not wait for Node.js to start.
//!
//! A host's own matchers would not do: VS Code ignores them, and each other host reads them in its own way. The script
//! looks for names in the payload's text, and wherever that leaves a doubt it starts the adapter.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::roots::quote;
use super::shells::{Commands, has_value};
use super::{HostHooks, matchers};
use crate::base::paths::file_name;
use crate::compiler::lower::Unit;
use crate::hosts::Host;
use crate::ir::hooks::{Event, MatchSubject, Matcher};

const TEMPLATE: &str = include_str!("adapter/filter.sh");

pub struct Filter {
    /// The events for which it can spare a start.
    pub events: Vec<Event>,
    pub script: String,
}

/// `adapter` lies beside the script.
pub fn filter(unit: Unit, hosts: &[HostHooks], adapter: &str) -> Option<Filter> {
    let (mut events, mut arms) = (Vec::new(), Vec::new());
    for event in hosts.iter().flat_map(|it| &it.hooks).map(|hook| hook.event.value).sorted().dedup() {
        if event.subject() == MatchSubject::Tool
            && let Some(tools) = Concern::of(unit, hosts, event)
        {
            events.push(event);
            arms.extend(tools.arms(event));
        }
    }
    let script = TEMPLATE.replacen("ADAPTER", &quote(file_name(adapter)), 1);
    (!events.is_empty()).then(|| Filter { events, script: script.replacen("  # ARMS", &arms.join("\n"), 1) })
}

/// Reads the payload into `p`. `read` would take it a byte at a time, and is there for a `PATH` without `cat`.
pub const READ_PAYLOAD: &str = "p=$(cat) || IFS= read -r p";

/// The patterns of a `case` for a payload in which `key` has one of these values. A value may end in `*`.
pub fn patterns(key: &str, values: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut patterns = Vec::new();
    for value in values {
        let ending = value.as_ref().strip_suffix('*').map_or_else(|| format!("{}\"", value.as_ref()), str::to_owned);
        // A space may follow the colon.
        patterns.extend([":", ": "].map(|colon| format!("*{}*", quote(&format!(r#""{key}"{colon}"{ending}"#)))));
    }
    patterns.join("|")
}

/// A hook's command that runs only when this agent is acting.
pub fn for_agent(agent: &String, command: &Commands) -> Commands {
    let (test, Commands { posix, windows }) = (patterns("agent_type", [agent]), command);
    // PowerShell 5.1 reads and pipes text in the system's code page, unless it is told otherwise.
    let read = "$OutputEncoding = [Text.UTF8Encoding]::new(); \
        $p = [IO.StreamReader]::new([Console]::OpenStandardInput()).ReadToEnd()";
    Commands {
        posix: format!("{READ_PAYLOAD}; case $p in {test}) printf '%s\\n' \"$p\" | (\n{posix}\n);; esac"),
        windows: format!("{read}; if (-not ({})) {{ exit 0 }}; $p | {windows}", has_value("agent_type", [agent])),
    }
}

/// The hosts' names for tools, as a payload has them.
#[derive(Default)]
struct Concern {
    wanted: BTreeSet<String>,
    unwanted: BTreeSet<String>,
    /// A hook may be for a tool that is in neither set, such as a server's.
    is_open: bool,
    /// The key by which alone a server's tool can be told from a built-in one of the same name.
    server_key: Option<String>,
    needs_reply: bool,
}

impl Concern {
    /// `None` if a hook is for every call.
    fn of(unit: Unit, hosts: &[HostHooks], event: Event) -> Option<Self> {
        let mut tools = Self::default();
        for HostHooks { host, hooks } in hosts {
            for hook in hooks.iter().filter(|hook| hook.event.value == event) {
                tools.add(host, &matchers::narrowest(unit, hook)?);
            }
        }
        tools.unwanted = &tools.unwanted - &tools.wanted;
        (!tools.is_open || !tools.unwanted.is_empty()).then_some(tools)
    }

    fn add(&mut self, host: &Host, matcher: &Matcher) {
        if let Some(adapter) = &host.hooks.adapter {
            self.needs_reply |= adapter.needs_reply;
            self.server_key = self.server_key.take().or_else(|| adapter.mcp.server_key.clone());
        }
        for (name, row) in &host.hooks.tools {
            let set = if matcher.matches_any(row.names()) { &mut self.wanted } else { &mut self.unwanted };
            set.insert(name.clone());
        }
        match matcher.plain_names() {
            // A tool that has no row keeps its name.
            Some(names) if !matcher.text().contains("mcp__") => self.wanted.extend(names),
            _ => self.is_open = true,
        }
    }

    /// The arms of the script's `case`. It tests the event, a colon and the payload.
    fn arms(&self, event: Event) -> Vec<String> {
        let any_of = |texts: Vec<String>| texts.iter().map(|it| format!("{event}:*{}*", quote(it))).join(" | ");
        let start = format!("  {}) ;;", any_of(self.wanted.iter().map(|name| format!(r#""{name}""#)).collect()));
        let pass = if self.needs_reply { "echo '{}'; exit 0" } else { "exit 0" };
        if !self.is_open {
            return vec![start, format!(r#"  {event}:*'"tool_name"'*) {pass} ;;"#)];
        }
        // An argument may be called `tool_name` too, and must not pass for the payload's own key.
        let mut arms = vec![format!(r#"  {event}:*'"tool_name"'*'"tool_name"'*) ;;"#)];
        arms.extend(self.server_key.iter().map(|key| format!("  {}) ;;", any_of(vec![format!(r#""{key}""#)]))));
        let spellings = |name| [":", ": "].map(|colon| format!(r#""tool_name"{colon}"{name}""#));
        arms.push(format!("  {}) {pass} ;;", any_of(self.unwanted.iter().flat_map(spellings).collect())));
        arms
    }
}
