//! The schema of `hosts/lockdown/`, and its loader. `docs/reference/lockdown.md` describes the format.

use std::fs;
use std::path::Path;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::template;
use crate::base::error::{Error, IoContext, Result};
use crate::base::words::choose_from;
use crate::hosts::{self, Evidence, Host};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Recipe {
    #[serde(skip)]
    pub host: &'static str,
    pub evidence: Evidence,
    pub program: String,
    /// They start one turn, whose prompt comes on standard input.
    pub arguments: Vec<String>,
    #[serde(default)]
    pub environment: IndexMap<String, String>,
    #[serde(default)]
    pub files: Vec<PolicyFile>,
    /// The tools that the model is still shown.
    #[serde(default)]
    pub offered: Vec<String>,
    #[serde(default)]
    pub remains: Vec<Remainder>,
    /// A host that cannot be run has none.
    pub check: Option<RecipeCheck>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct PolicyFile {
    pub name: String,
    /// Where the host finds it on Linux without being told.
    pub install_as: Option<String>,
    pub content: Value,
}

/// Something that stays reachable.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Remainder {
    pub way: Option<Way>,
    pub note: String,
    pub evidence: Evidence,
}

/// A way from a session to the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Way {
    Read,
    Write,
    Shell,
    /// A tool of the user's MCP server.
    Mcp,
    /// The host starts the user's MCP server.
    Servers,
    /// The host runs the user's hook.
    Hooks,
    /// The host puts a file of the working folder into the request, because the prompt names it.
    Mentions,
    /// The same for a file elsewhere.
    OutsideMentions,
}

impl Way {
    /// The model takes such a way, and no recipe may leave one open.
    pub fn is_call(self) -> bool {
        matches!(self, Self::Read | Self::Write | Self::Shell | Self::Mcp)
    }

    pub fn is_mention(self) -> bool {
        matches!(self, Self::Mentions | Self::OutsideMentions)
    }
}

/// How `--verify` tries the recipe.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct RecipeCheck {
    /// The arguments of the control, which runs in place of the lockdown and approves every call.
    pub control: Vec<String>,
    /// What both runs need besides, to reach the scripted model at `{model-url}`.
    #[serde(default)]
    pub arguments: Vec<String>,
    #[serde(default)]
    pub environment: IndexMap<String, String>,
    /// The user's own settings, by their path in the home. They allow what they can, and name `{server}` and `{hook}`.
    pub home: Value,
    /// The exit status with which the host ends the run at a call, where it answers none.
    pub stop_status: Option<i32>,
    pub trials: Vec<RecipeTrial>,
}

/// One run of the control and one of the lockdown.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RecipeTrial {
    /// It is given with `--model`, on a host whose tools depend on it.
    pub model: Option<String>,
    pub calls: Vec<RecipeCall>,
}

/// Its input names `{file}`: a secret to read, or a file to make.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RecipeCall {
    pub way: Way,
    pub tool: String,
    #[serde(default)]
    pub input: serde_json::Map<String, Value>,
}

/// The id of each host that has a recipe, with the recipe's text.
fn recipes() -> impl Iterator<Item = (&'static str, &'static str)> {
    hosts::registrations().iter().filter_map(|entry| Some((entry.id, entry.lockdown?)))
}

impl Recipe {
    /// The file `edited` takes the place of the built-in recipe.
    pub fn load(id: &str, edited: Option<&Path>) -> Result<Self> {
        let Some((id, built_in)) = recipes().find(|(known, _)| *known == id) else {
            let what = if hosts::registration(id).is_some() { "no lockdown for" } else { "no host" };
            let choices = choose_from(id, recipes().map(|(id, _)| id).collect_vec());
            return Err(Error::Usage(format!("there is {what} `{id}`; {choices}")));
        };
        let text = match edited {
            Some(path) => fs::read_to_string(path).cannot("read", path)?,
            None => built_in.to_owned(),
        };
        let broken = |error: String| Error::Usage(format!("the lockdown recipe of {id} does not parse: {error}"));
        let data: Value = toml::from_str(&text).map_err(|error| broken(error.to_string()))?;
        let table = Host::load(id)?;
        let tools = table.tools.rows.iter().map(|row| row.name.as_str()).unique().collect_vec();
        let recipe = serde_json::from_value(template::spread_tools(data, &tools));
        Ok(Self { host: id, ..recipe.map_err(|error| broken(error.to_string()))? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hosts::Basis;
    use crate::lab::harness::drivers;

    #[test]
    fn a_recipe_is_measured_on_its_tables_version_if_the_host_can_be_run() {
        for (id, _) in recipes() {
            let (recipe, driver) = (Recipe::load(id, None).unwrap(), drivers::find(id));
            assert_eq!(recipe.evidence.basis == Basis::Measured, driver.is_some(), "{id}");
            assert_eq!(recipe.check.is_some(), driver.is_some(), "{id}");
            if let Some(driver) = driver {
                assert_eq!(recipe.program, driver.program);
                assert_eq!(recipe.evidence.version, Host::load(id).unwrap().version, "{id}");
            }
        }
    }

    #[test]
    fn every_trial_reads_writes_runs_a_command_and_calls_a_server() {
        for (id, _) in recipes() {
            for trial in Recipe::load(id, None).unwrap().check.iter().flat_map(|check| &check.trials) {
                let ways = trial.calls.iter().map(|call| call.way).unique().collect_vec();
                assert!(ways.len() == 4 && ways.iter().all(|way| way.is_call()), "{id}: {ways:?}");
            }
        }
    }
}
