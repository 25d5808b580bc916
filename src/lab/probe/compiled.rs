//! Trials of hooks and MCP servers. Their rows are the adapter's data, so a trial compiles a source with the table
//! under test, and the host runs the result.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::ProbedTable;
use super::case::replace;
use super::setup::{PLUGIN, Setup};
use crate::base::error::{Error, IoContext, Result};
use crate::compiler;
use crate::frontend::project::{Options, Project};
use crate::frontend::source;
use crate::hosts::Host;
use crate::ir::Scope;
use crate::lab::harness::write_file;
use crate::output;

/// A file that the source ships, for a server to find under the plugin's root.
const RESOURCE: &str = "resource.txt";

/// A hook in the source dialect.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct TrialHook {
    /// `PreToolUse`, unless another is named.
    event: Option<String>,
    #[serde(default)]
    matcher: String,
    command: Option<String>,
    /// In place of a command: a payload that fits this pattern is refused, with the words `{name}-refused`.
    refuses: Option<String>,
}

/// Builds the setups' hooks and servers into `out`, and gives the folder that the host reads.
pub fn build(table: &ProbedTable, setups: &[&Setup], scope: Scope, out: &Path) -> Result<PathBuf> {
    let root = if scope == Scope::Plugin { out.join(table.host.id) } else { out.to_owned() };
    let setups = || setups.iter().filter(|setup| setup.scope() == scope);
    let hooks: Vec<_> =
        setups().filter_map(|setup| Some(filled(setup, &declare(setup.given.hook.as_ref()?)))).collect();
    let servers =
        setups().filter_map(|setup| Some((setup.fill("{name}"), filled(setup, setup.given.server.as_ref()?))));
    let servers: Map<_, _> = servers.collect();
    if hooks.is_empty() && servers.is_empty() {
        return Ok(root);
    }

    let folder = out.with_extension("source");
    // On some hosts, what one scope has under a plugin's name hides what another has.
    let name = if scope == Scope::Plugin { PLUGIN.to_owned() } else { format!("{PLUGIN}-{scope}") };
    let manifest = json!({"name": name, "hooks": hooks, "mcpServers": servers});
    for (path, text) in [(source::MANIFEST_PATH, manifest.to_string()), (RESOURCE, String::new())] {
        write_file(&folder.join(path), text).cannot("write", &folder)?;
    }
    let hosts = vec![table.host.id.to_owned()];
    let options = Options { hosts, scope: Some(scope), out: Some(out.to_owned()), ..Options::default() };
    let mut project = Project::load(&folder, options)?;
    project.hosts = vec![Host::parse(table.host.id, &table.text).map_err(|error| Error::Bug(error.to_string()))?];
    // A trial may be of something that arcus refuses, so the findings do not count.
    let artifacts = compiler::compile(&project)?.artifacts;
    let _lock = output::lock(&project.out)?;
    output::write(&project.out, &output::plan(&project, &artifacts)?)?;
    Ok(root)
}

fn declare(hook: &TrialHook) -> Value {
    let refusal = |pattern| format!("! grep -q '{pattern}' || {{ echo {{name}}-refused >&2; exit 2; }}");
    let command = hook.command.clone().or_else(|| hook.refuses.as_ref().map(refusal));
    let group = json!({"matcher": hook.matcher, "hooks": [{"type": "command", "command": command}]});
    json!({hook.event.as_deref().unwrap_or("PreToolUse"): [group]})
}

fn filled(setup: &Setup, value: &Value) -> Value {
    replace(value, &|text| setup.fill(text))
}
