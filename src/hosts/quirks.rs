//! How a host's loader differs from a plain reading of a file.

use serde::Deserialize;

use super::{Evidence, ProbeName};
use crate::ir::Kind;

/// A way in which a host's loader differs from a plain reading of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Quirk {
    /// The frontmatter ends at the next `---`, even inside a value.
    FenceAnywhere,
    /// What becomes of a definition whose frontmatter does not parse.
    InvalidYaml,
    /// An unquoted value with `: ` in it is taken as text.
    RepairsColons,
    /// So is every one-line value that strict YAML rejects, and tabs may indent.
    RepairsValues,
    /// A byte-order mark hides the frontmatter.
    ByteOrderMark,
    /// Spaces separate the entries of a tool list, as commas do.
    SplitsAtSpaces,
    /// What becomes of a key that the host does not know.
    UnknownKey,
    /// What becomes of a value of the wrong type.
    WrongType,
    /// What becomes of a tool name that the host does not know.
    UnknownTool,
    /// An agent with no text after its frontmatter loses its limits, or is not loaded.
    EmptyBody,
    /// A subagent cannot load a skill that comes with a plugin.
    NoPluginSkills,
    /// A subagent fails when its model costs more than its parent's.
    CostlierSubagentFails,
    /// A plugin's skill is listed under its folder's name, with `-` for all but ASCII letters, digits and `_`.
    FoldsSkillFolders,
}

/// What a fault in a definition does to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cost {
    DropsFile,
    StopsHost,
    /// It loads as if it had no frontmatter.
    LosesKeys,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct QuirkRow {
    pub is: Quirk,
    pub note: String,
    /// What the fault costs. Without it, the host ignores the faulty part and goes on.
    pub outcome: Option<Cost>,
    /// The kinds of file that the row is not about.
    #[serde(default)]
    pub spares: Vec<Kind>,
    /// For `empty-body`: a body with fewer characters than this counts as empty.
    pub shorter_than: Option<usize>,
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}
