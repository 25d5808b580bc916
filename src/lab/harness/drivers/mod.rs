//! One driver for each host: how to start it offline, and how its model dispatches an agent or loads a skill.
//!
//! A driver is the `DRIVER` of a module here that is named after its host's id, with `_` for `-`. `build.rs` finds it.

mod install;

use std::process::Command;

use regex::Regex;
use serde_json::Value;

use super::model::{Habits, Moves};
use super::sandbox::Stage;
use super::sandbox::copy::Manifests;
use super::session::{Failure, Request};

/// The model that a session starts with, on hosts that take any id.
const SESSION_MODEL: &str = "arcus-session";
const DUMMY_KEY: &str = "arcus-dummy-key";

/// The keys of a `plugin.json` that name the plugin and its definitions.
const PLUGIN_MANIFEST: (&str, &[&str]) = (
    "plugin.json",
    &["$schema", "name", "version", "description", "author", "repository", "agents", "skills", "commands"],
);

pub struct Driver {
    pub id: &'static str,
    /// Its name on `PATH`, and the command that puts it there.
    pub program: &'static str,
    pub install: &'static str,
    pub needs_browser: bool,
    /// Captures the version in the output of `--version`.
    pub version: &'static str,
    pub manifests: Manifests,
    /// The program, with the environment that keeps it offline.
    pub command: fn(&Stage) -> Command,
    /// Configures the host, and types each of the script's prompts.
    pub run: fn(&mut Stage) -> Result<(), Failure>,
    /// The tools and inputs that write a file at this path, read it, edit it, and run a harmless command.
    pub sample_calls: fn(&str) -> [(&'static str, Value); 4],
    /// The name under which the model sees a tool (the second argument) of the end user's MCP server.
    pub mcp_tool: fn(&str, &str) -> String,
    /// Whether a subagent with no tool list gets the tools of a server that started during the run.
    pub inherits_mcp_tools: bool,
    /// A wildcard for the id that the provider gets when a definition pins this model. `None` if it takes an account.
    pub sent_model: fn(&str) -> Option<String>,
    /// A later major version that installs as the same program, and is driven in another way.
    pub successor: Option<Successor>,
    pub moves: Moves,
}

#[derive(Clone, Copy)]
pub struct Successor {
    pub first_major: u32,
    pub driver: &'static Driver,
}

include!(concat!(env!("OUT_DIR"), "/drivers.rs"));
// Declares each driver's module, and lists the drivers in `ALL`.
declare_drivers!();

pub fn find(id: &str) -> Option<&'static Driver> {
    ALL.iter().copied().find(|driver| driver.id == id)
}

/// The first group of each match.
fn captures(pattern: &str, text: &str) -> Vec<String> {
    let Ok(pattern) = Regex::new(pattern) else { return Vec::new() };
    pattern.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str().to_owned())).collect()
}

/// The values that a tool's parameter can take.
fn enumerated(request: &Request, tool: &str, parameter: &str) -> Vec<String> {
    let names = request.tool(tool).map(|tool| tool.parameters["properties"][parameter]["enum"].clone());
    names.and_then(|names| serde_json::from_value(names).ok()).unwrap_or_default()
}

/// The names in a catalogue of the form `<skill><name>…</name>…</skill>`.
fn tagged_names(tag: &str, request: &Request) -> Vec<String> {
    captures(&format!(r"<{tag}>\s*<name>(.*?)</name>"), &request.text())
}

/// The names in the list of `- name: description` lines that follows `heading`.
fn bulleted_names(text: &str, heading: &str) -> Vec<String> {
    let Some((_, rest)) = text.split_once(heading) else { return Vec::new() };
    // The project's instructions may follow, with lists of their own.
    let list = rest.split("</system-reminder>").next().unwrap_or_default();
    captures(r"(?m)^- (.+?)(?:: |$)", list)
}
