//! The instruction files that a host loads from a project, and how it can be given more.

use serde::Deserialize;

use super::{Evidence, ProbeName, Setting};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Instructions {
    /// With its default settings.
    pub loads: Vec<InstructionPlace>,
    /// Of two files with the same text it loads one. That does not hold for an import.
    #[serde(default)]
    pub skips_copies: bool,
    /// The same for an import.
    #[serde(default)]
    pub skips_imported_copies: bool,
    /// It takes a sign after an import for a part of the path, and so finds no file.
    #[serde(default)]
    pub needs_lone_imports: bool,
    /// It cuts a file after this many bytes.
    pub limit: Option<usize>,
    /// Without one, it cannot be given what it does not load.
    pub supply: Option<Supply>,
    /// The key without which a subagent gets none of them.
    pub agent_key: Option<String>,
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct InstructionPlace {
    /// From the project's root. `**/` in front stands for every folder below the root, and `/**` at the end for rules.
    pub file: String,
    #[serde(default)]
    pub follows_imports: bool,
    /// It loads a rule that has `paths` once the model reads such a file. Otherwise it never does.
    #[serde(default)]
    pub follows_paths: bool,
    /// Files that hide it. A bare name is looked for beside it.
    #[serde(default)]
    pub hidden_by: Vec<String>,
    /// Only one of the host's versions loads it, so it has to be listed too.
    #[serde(default)]
    pub is_uncertain: bool,
    /// It is loaded only once the supply's list has its name.
    #[serde(default)]
    pub when_listed: bool,
}

impl InstructionPlace {
    /// A place that is always loaded, as Claude Code's own are.
    pub fn with_imports(file: &str) -> Self {
        Self {
            file: file.to_owned(),
            follows_imports: true,
            follows_paths: true,
            hidden_by: Vec::new(),
            is_uncertain: false,
            when_listed: false,
        }
    }
}

/// Where the text goes that the host would miss.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Supply {
    /// A generated file. Without one, the text is the value of `setting`.
    pub file: Option<String>,
    /// What that file starts with.
    #[serde(default)]
    pub header: String,
    /// A file with `{n}` in its name for each text that has paths, which its frontmatter lists under `paths`.
    pub by_path: Option<String>,
    /// What such a file starts with instead. `{globs}` is plain globs from the project's root, with commas between them.
    pub by_path_header: Option<String>,
    /// What makes the host load the file.
    pub setting: Option<Setting>,
    /// A list of the files to load. Its `value` has the entries that a list of the project's would otherwise replace.
    pub list: Option<Setting>,
    /// That list takes any path, so a file of the source needs no copy.
    #[serde(default)]
    pub lists_sources: bool,
    /// What users have to do before the host reads the setting.
    pub needs: Option<String>,
}
