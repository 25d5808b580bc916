//! Finds the tools of the plugin's own MCP servers among those that a host offers its main conversation.

use itertools::Itertools;

use super::baseline::SeenInSource;
use super::prediction::shown_name;
use super::report::{Aspect, ItemReport, PartKind};
use super::{NEEDS_FLAG, NO_BASELINE, Verification};
use crate::base::words::quoted;
use crate::frontend::project::Project;
use crate::hosts::reader::Reader;
use crate::ir::mcp::Transport;
use crate::ir::{McpTool, Plugin, Tool};
use crate::lab::harness::drivers::Driver;
use crate::lab::harness::session::Request;
use crate::lab::offer;

/// Providers take no longer name for a tool, so hosts cut one short, each in its own way.
const LONGEST_NAME: usize = 63;

pub struct BuiltServer<'a> {
    plugin: &'a Plugin,
    pub name: String,
    /// All of its tools.
    tools: McpTool,
    /// What the host is predicted to call it in a tool's name.
    spelling: String,
    /// Why no run can show it.
    pub obstacle: Option<&'static str>,
}

/// A tool of one of those servers.
pub struct BundledTool<'r> {
    pub offered_as: &'r str,
    pub call: McpTool,
}

pub fn built_for<'a>(run: &Verification<'a>, reader: Reader) -> Vec<BuiltServer<'a>> {
    let (project, host) = (run.project, reader.host);
    let all = project.chosen_plugins().flat_map(|plugin| plugin.servers.iter().map(move |server| (plugin, server)));
    let mut built = Vec::new();
    for (plugin, server) in all.filter(|(_, server)| project.is_built(server.name.span.path(), host.id)) {
        let name = &server.name.value;
        let tools = McpTool::of_server(name, Some(&plugin.name));
        let spelling = match &host.hooks.adapter {
            Some(adapter) => adapter.mcp.bundled_server(&plugin.name, name),
            None => host.tools.mcp.fill("{server}", &tools, reader.scope),
        };
        let obstacles = [
            (!run.runs_code(), NEEDS_FLAG),
            (host.servers.place(reader.scope).is_none(), "the host takes no server in this scope"),
            (server.transport != Transport::Stdio, "a remote server cannot be reached offline"),
        ];
        let obstacle = obstacles.into_iter().find_map(|(holds, reason)| holds.then_some(reason));
        built.push(BuiltServer { plugin, name: shown_name(project, plugin, name), tools, spelling, obstacle });
    }
    built
}

pub fn bundled_tools<'r>(
    servers: &[BuiltServer],
    reader: Reader,
    driver: &Driver,
    opening: &'r Request,
) -> Vec<BundledTool<'r>> {
    let find = |offered_as: &'r str| {
        let own = servers.iter().filter_map(|server| Some((server, offered_as.strip_prefix(&server.prefix(driver))?)));
        // One server's name may begin with another's.
        let (server, tool) = own.min_by_key(|(_, tool)| tool.len())?;
        Some(BundledTool { offered_as, call: McpTool { tool: Some(tool.to_owned()), ..server.tools.clone() } })
    };
    offer::unknown(reader.host, opening).filter_map(find).collect()
}

impl BuiltServer<'_> {
    fn prefix(&self, driver: &Driver) -> String {
        (driver.mcp_tool)(&self.spelling, "")
    }

    pub fn compare(
        &self,
        reader: Reader,
        opening: &Request,
        bundled: &[BundledTool],
        in_source: Option<Vec<&str>>,
    ) -> ItemReport {
        let mut report = ItemReport::new(PartKind::Server, &self.name);
        if let Some(obstacle) = self.obstacle {
            report.unseen(Aspect::Mcp, obstacle);
            return report;
        }
        let own = bundled.iter().filter(|it| it.call.plugin == self.tools.plugin && self.tools.covers(&it.call));
        let own = own.collect_vec();
        report.tools = Some(own.iter().map(|tool| tool.offered_as.to_owned()).sorted().collect());

        let rules = self.plugin.items.iter().flat_map(|item| item.grant.listed());
        let granted = rules.filter_map(|rule| match &rule.tool {
            Tool::Mcp(call) if self.tools.covers(call) => call.tool.as_deref(),
            _ => None,
        });
        let plain = |name: &str| name.replace(['.', '-'], "_");
        let is_offered = |name: &str| own.iter().any(|it| it.call.tool.as_deref().map(plain) == Some(plain(name)));
        let missing = granted.filter(|name| !is_offered(name)).unique().collect_vec();
        let uses_reported_names =
            reader.host.hooks.adapter.as_ref().is_some_and(|it| it.mcp.reported_name_limit.is_some());

        if own.is_empty() && uses_reported_names && offer::unknown(reader.host, opening).count() > bundled.len() {
            report.unseen(Aspect::Mcp, "the host names tools after what a server calls itself, and none has this name");
        } else if own.is_empty() {
            match in_source.as_deref() {
                Some([]) => report.unseen(
                    Aspect::Mcp,
                    "offers no tool, and none from the source either; it may need the network or a key",
                ),
                Some(_) => report.mismatch(Aspect::Mcp, "offers no tool, though it does from the source"),
                None => report.mismatch(
                    Aspect::Mcp,
                    "offers no tool; if it needs the network, install Claude Code so that the source can be compared",
                ),
            }
        } else if !missing.is_empty() {
            report
                .mismatch(Aspect::Mcp, format!("does not offer {}, which an agent is granted", quoted(missing, "and")));
        }
        Self::compare_with_source(in_source, &mut report);
        report
    }

    /// The tools that it offered from the source, if that was run.
    pub fn in_source<'s>(&self, project: &Project, source: Option<&'s SeenInSource>) -> Option<Vec<&'s str>> {
        Some(source?.tools_of(project, self.plugin, self.tools.server.as_deref().unwrap_or_default()))
    }

    fn compare_with_source(in_source: Option<Vec<&str>>, report: &mut ItemReport) {
        // A server that offers nothing has been reported for that.
        let offered = report.tools.clone().unwrap_or_default();
        if offered.is_empty() {
            return;
        }
        let Some(expected) = in_source else { return report.unobserved(Aspect::Source, NO_BASELINE) };
        if expected.is_empty() {
            return report.unobserved(Aspect::Source, "it offered Claude Code no tool from the source");
        }
        let missing = missing_tools(expected, &offered);
        if missing.is_empty() {
            return;
        }
        if missing.len() <= offered.iter().filter(|name| name.len() >= LONGEST_NAME).count() {
            report.unobserved(Aspect::Mcp, "has tools whose names the host cuts short");
        } else {
            report.mismatch(
                Aspect::Mcp,
                format!("does not offer {}, which it does in the source", quoted(missing, "and")),
            );
        }
    }
}

/// A host puts its own prefix before a tool's name, and may respell its punctuation and case.
fn missing_tools<'a>(mut expected: Vec<&'a str>, offered: &[String]) -> Vec<&'a str> {
    let plain = |name: &str| name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let mut unclaimed = offered.iter().map(|name| plain(name)).collect_vec();
    // The longest go first, so that `find` cannot claim `deep_find`.
    expected.sort_by_key(|name| std::cmp::Reverse(name.len()));
    let mut missing = Vec::new();
    for name in expected {
        match unclaimed.iter().position(|offered| offered.ends_with(&format!("_{}", plain(name)))) {
            Some(at) => {
                unclaimed.swap_remove(at);
            }
            None => missing.push(name),
        }
    }
    missing
}

#[cfg(test)]
mod tests {
    #[test]
    fn one_offered_tool_stands_for_one_of_the_sources() {
        let offered = ["notes-deep.find".to_owned(), "notes-Erase".to_owned()];
        assert_eq!(super::missing_tools(vec!["find", "deep_find", "erase"], &offered), ["find"]);
    }
}
