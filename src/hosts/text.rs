//! What a host fills in, runs or attaches in the body of a definition. What has no row, it leaves as it is.

use serde::Deserialize;

use super::scopes::in_scope;
use super::{Evidence, Pattern, ProbeName};
use crate::ir::{Kind, Scope, Variable};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Texts {
    /// The argument of the dispatch tool that names the agent.
    pub dispatch_argument: String,
    /// How it is known that the host expands nothing else.
    pub evidence: Evidence,
    #[serde(default)]
    pub variables: Vec<VariableRow>,
    #[serde(default)]
    pub templates: Vec<Template>,
    #[serde(default)]
    pub hazards: Vec<Hazard>,
    /// For a host that runs inline shell under the user's rules.
    pub approves: Option<ApprovedCommands>,

    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

/// The commands that a host runs as inline shell with no rule that allows them. Any other stops the skill.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ApprovedCommands {
    /// How each starts.
    pub commands: Vec<String>,
    /// Calls of the programs that are approved only with some arguments. arcus takes any arguments for such.
    pub samples: Vec<String>,
    /// These get no file from outside the project, whatever a rule for them says.
    pub confined: Vec<String>,
    /// A command stays approved with one of these set before it.
    pub variables: Vec<String>,
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

/// Text that is plain in the source, and that the host's template engine takes for its own.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Hazard {
    pub on: Vec<Kind>,
    pub scopes: Option<Vec<Scope>>,
    pub pattern: Pattern,
    /// What the host turns back into the text, which stands for `{text}`. Without an escape the text is refused.
    pub escape: Option<String>,
    /// What the host does with it.
    pub note: String,
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct VariableRow {
    pub is: Variable,
    pub on: Vec<Kind>,
    pub scopes: Option<Vec<Scope>>,
    /// The host's spelling, with `{key}` for the name of an option.
    pub write: String,
    /// The host does not expand it, and arcus's start-up script does.
    #[serde(default)]
    pub by_script: bool,
    #[expect(dead_code, reason = "every row must have it; `hosts` and `probe` read it from the table's text")]
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

/// What happens to the body of a skill or command when a person types its name.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Template {
    pub on: Vec<Kind>,
    /// The placeholder for all arguments.
    pub arguments: String,
    /// The number in the placeholder for the first argument, where arguments have placeholders of their own.
    pub first_position: Option<usize>,
    /// The highest `$N` takes all the remaining arguments.
    #[serde(default)]
    pub last_takes_rest: bool,
    /// `$name` works for the names in the `arguments` field.
    #[serde(default)]
    pub names_arguments: bool,
    /// `$1.50` and `awk '{print $1}'` are left alone, and so is a number past the last argument.
    #[serde(default)]
    pub spares_samples: bool,
    /// Without one, a `$` means nothing to the host.
    pub escape: Option<Escape>,
    pub inline_shell: Option<InlineShell>,
    /// `@path` attaches the file.
    #[serde(default)]
    pub attaches_files: bool,
    /// The same happens when the model loads it. Otherwise the model gets the body as it is.
    #[serde(default)]
    pub also_when_loaded: bool,
    #[expect(dead_code, reason = "every row must have it; `hosts` and `probe` read it from the table's text")]
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

/// How a `$` is kept from being a placeholder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Escape {
    Backslash,
    /// The host has no way. An invisible character follows the `$`, and the start-up script takes it out again.
    WordJoiner,
}

/// The host runs `` !`command` `` and inlines its output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum InlineShell {
    /// Under the user's permission rules.
    Checked,
    /// Wherever the two characters meet, and even a command that the user denies.
    Unchecked,
}

impl Texts {
    pub fn variable(&self, variable: Variable, kind: Kind, scope: Scope) -> Option<&VariableRow> {
        self.variables.iter().find(|row| row.is == variable && row.on.contains(&kind) && in_scope(&row.scopes, scope))
    }

    pub fn hazards(&self, kind: Kind, scope: Scope) -> impl Iterator<Item = &Hazard> {
        self.hazards.iter().filter(move |row| row.on.contains(&kind) && in_scope(&row.scopes, scope))
    }

    pub fn template(&self, kind: Kind) -> Option<&Template> {
        self.templates.iter().find(|template| template.on.contains(&kind))
    }
}
