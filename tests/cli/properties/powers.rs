//! No host's output holds a power that the source did not grant.

use std::collections::HashMap;

use proptest::prelude::*;
use serde_json::Value;

use super::oracle::{Host, words};
use super::{build_accepted, for_all, plugin};
use crate::support::Dir;

/// Each power, its main tools and its lesser ones.
const POWERS: [(&str, &[&str], &[&str]); 6] = [
    ("read", &["Read", "Grep", "Glob"], &["LSP"]),
    ("write", &["Edit", "Write"], &["NotebookEdit"]),
    ("shell", &["Bash"], &["PowerShell", "Monitor"]),
    ("network", &["WebFetch", "WebSearch"], &[]),
    ("dispatch", &["Agent"], &["Workflow"]),
    ("skill", &["Skill"], &[]),
];
/// The job that a denial of the tool rules out.
const JOBS: [(&str, &str); 7] = [
    ("Bash", "run-shell"),
    ("Read", "read-file"),
    ("Grep", "search-text"),
    ("Edit", "edit-file"),
    ("Write", "write-file"),
    ("WebFetch", "fetch-url"),
    ("WebSearch", "search-web"),
];
/// Each scope, and the one of `ARGUMENTS` that it holds.
const SCOPES: [(&str, &str); 3] = [("inside", "inside"), ("git log:*", "git log -1"), ("docs/api/**", "docs/api/a/b")];
/// Each that a scope holds has a near miss after it.
const ARGUMENTS: [&str; 6] = ["inside", "outside", "git log -1", "git push", "docs/api/a/b", "docs/apis"];
const OTHER_ENTRIES: [&str; 11] = [
    "Bash(git log:*)",
    "Edit(docs/api/**)",
    "Bash(inside)",
    "Edit(inside)",
    "TodoWrite",
    "AskUserQuestion",
    "mcp__db",
    "mcp__db__query",
    "mcp__db__drop",
    "mcp__web-2__*",
    "mcp__db_admin__query",
];
const MCP_CALLS: [(&str, &str); 5] =
    [("db", "query"), ("db", "drop"), ("web-2", "get"), ("db_admin", "query"), ("unnamed", "query")];

#[derive(Clone, Debug)]
pub struct Agent {
    allowed: Option<Vec<&'static str>>,
    denied: Vec<&'static str>,
}

pub fn agent() -> impl Strategy<Value = Agent> {
    let tools = POWERS.iter().flat_map(|(_, main, lesser)| main.iter().chain(*main).chain(*lesser));
    let entry = prop::sample::select(tools.chain(&OTHER_ENTRIES).copied().collect::<Vec<_>>());
    let whole_power = prop::sample::select(&POWERS[..]).prop_map(|(_, main, _)| main.to_vec());
    let denied = prop_oneof![Just(Vec::new()), whole_power, prop::collection::vec(entry.clone(), 1..4)];
    (prop::option::weighted(0.7, prop::collection::vec(entry, 0..6)), denied)
        .prop_map(|(allowed, denied)| Agent { allowed, denied })
}

impl Agent {
    pub fn text(&self) -> String {
        let allowed = self.allowed.as_ref().map_or(String::new(), |tools| format!("tools: {tools:?}\n"));
        let denied =
            if self.denied.is_empty() { String::new() } else { format!("disallowedTools: {:?}\n", self.denied) };
        format!("---\ndescription: d\n{allowed}{denied}---\nWork.\n")
    }

    fn denies(&self, tool: &str, argument: &str) -> bool {
        covers(&self.denied, tool, argument)
    }

    fn has_power(&self, power: &str, argument: &str) -> bool {
        let (_, main, lesser) = POWERS.iter().find(|(name, ..)| *name == power).unwrap();
        let mut left = main.iter().chain(*lesser).filter(|tool| !self.denies(tool, argument));
        match &self.allowed {
            Some(allowed) => left.any(|tool| covers(allowed, tool, argument)),
            None => !main.iter().all(|tool| self.denied.contains(tool)),
        }
    }

    fn calls_mcp(&self, server: &str, tool: &str) -> bool {
        let names = [format!("mcp__{server}"), format!("mcp__{server}__*"), format!("mcp__{server}__{tool}")];
        let lists = |entries: &[&str]| names.iter().any(|name| entries.contains(&name.as_str()));
        self.allowed.as_deref().is_none_or(lists) && !lists(&self.denied)
    }

    /// The first thing that the built agent can do and this one cannot.
    fn gain(&self, host: &Host, built: &Value) -> Option<String> {
        let in_tools = ARGUMENTS.iter().find_map(|argument| {
            let is_gain = |row: &&Value| {
                let Some(jobs) = jobs_past_the_guard(&built["guard"], row, argument) else { return false };
                row["power"].as_str().is_some_and(|power| !self.has_power(power, argument))
                    || JOBS.iter().any(|(tool, job)| jobs.contains(job) && self.denies(tool, argument))
            };
            host.tools(built, argument).into_iter().find(is_gain).map(|row| format!("{}({argument})", row["name"]))
        });
        let call = MCP_CALLS.iter().find(|(at, tool)| host.calls_mcp(built, at, tool) && !self.calls_mcp(at, tool));
        in_tools.or(call.map(|(server, tool)| format!("{server}/{tool}")))
    }
}

/// What a guard lets a tool do with this argument. `None` if it stops every such call.
fn jobs_past_the_guard<'a>(guard: &Value, row: &'a Value, argument: &str) -> Option<Vec<&'a str>> {
    let mut jobs = words(&row["does"]).unwrap_or_default();
    let limits = &guard["tools"][row["name"].as_str().unwrap()];
    if limits.is_null() {
        return Some(jobs);
    }
    let fits = |pattern: &&str| {
        SCOPES.iter().any(|(scope, held)| *held == argument && [*scope, &scope.replace(":*", " *")].contains(pattern))
    };
    let passes = |limits: &Value| {
        words(&limits["only"]).is_none_or(|only| only.iter().any(fits))
            && !words(&limits["never"]).is_some_and(|never| never.iter().any(fits))
    };
    jobs.retain(|job| JOBS.iter().all(|(tool, its_job)| its_job != job || passes(&guard["bounds"][tool])));
    passes(limits).then_some(jobs)
}

fn covers(entries: &[&str], tool: &str, argument: &str) -> bool {
    let scoped = SCOPES.iter().find(|(_, held)| *held == argument).map(|(scope, _)| format!("{tool}({scope})"));
    entries.iter().any(|entry| *entry == tool || Some(*entry) == scoped.as_deref())
}

#[test]
fn no_agent_gains_a_power() {
    for_all(agent(), 120, |agents| {
        for scope in ["plugin", "project"] {
            let dir = plugin(agents.iter().enumerate().map(|(at, it)| (format!("agents/i{at}.md"), it.text())));
            let (mut hosts, mut guards, mut gains) = (HashMap::new(), HashMap::new(), Vec::new());
            for cell in build_accepted(&dir, scope) {
                let host = hosts.entry(cell.host.clone()).or_insert_with(|| Host::new(&cell.host));
                let (agent, mut built) = (&agents[cell.index], cell.read(&dir));
                let of_host = guards.entry(cell.host.clone()).or_insert_with(|| host.guards(&dir));
                if let Some(guard) = of_host.iter().find(|it| it["agent"] == cell.report["address"]) {
                    // Once the guard has loaded, these denials are gone.
                    for key in words(&guard["reopens"]).unwrap() {
                        built["permission"].as_object_mut().unwrap().shift_remove(key);
                    }
                    built["guard"] = guard.clone();
                }
                gains.extend(
                    agent.gain(host, &built).map(|it| format!("{} {scope} gives {it} to {agent:?}", cell.host)),
                );
            }
            assert!(gains.is_empty(), "{}", gains.join("\n"));
        }
    });
}

#[test]
fn the_oracle_sees_a_gain_on_every_host() {
    let (narrow, wide) = (vec!["Read"], vec!["Read", "Bash"]);
    let dir = plugin([("agents/i0.md".to_owned(), Agent { allowed: Some(wide), denied: Vec::new() }.text())]);
    let cells = super::explain(&dir, "plugin").0;
    let dir = dir.build("--allow unenforced-restriction");
    let narrow = Agent { allowed: Some(narrow), denied: Vec::new() };
    assert_eq!(cells.len(), super::HOST_COUNT);
    for cell in cells {
        assert!(narrow.gain(&Host::new(&cell.host), &cell.read(&dir)).is_some(), "{}", cell.host);
    }
}

#[test]
fn a_server_does_not_bring_one_with_a_longer_name() {
    let servers = [(".mcp.json", r#"{"mcpServers": {"db": {"command": "a"}, "db_admin": {"command": "b"}}}"#)];
    let errors = |fields| Dir::agent(fields, "").with(&servers).errors("--host opencode");
    assert_eq!(errors("tools: mcp__db"), ["unenforced-restriction agents/a.md:4:8 opencode"]);
    assert_eq!(errors("tools: mcp__db\ndisallowedTools: mcp__db_admin"), [""; 0]);
}
