//! The files of a plugin that are no definition: those that ship, and those that do not.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::Text;
use crate::base::span::Span;

/// A file that ships as it is, apart from the references and paths in Markdown.
#[derive(Debug)]
pub struct Resource {
    /// From the plugin's root.
    pub path: String,
    pub on_disk: PathBuf,
    pub executable: bool,
    pub size: u64,
    /// Its text as git has it, where this checkout has other line ends.
    pub as_committed: Option<String>,
    pub script: Option<Script>,
    pub markdown: Option<Text>,
    /// The index of the skill whose folder holds it.
    pub skill: Option<usize>,
}

/// A resource that is a program.
#[derive(Clone, Copy, Debug, Default)]
pub struct Script {
    /// Node reads it as CommonJS or as a module, by the nearest `package.json` above it.
    pub is_node: bool,
    /// Its first line has a byte-order mark or ends in CRLF.
    pub is_saved_for_windows: bool,
    /// It lies in a skill, and may open a path above that skill's folder.
    pub leaves_its_skill: bool,
}

/// What else is known of a plugin's files. Paths start at its root.
#[derive(Debug, Default)]
pub struct Inventory {
    /// Its manifest and its lists of hooks and servers, which its scripts may read too.
    pub settings: Vec<SettingsFile>,
    pub withheld: Vec<Withheld>,
    /// Files and folders that ship, and that a release needs the author's decision on.
    pub undecided: Vec<String>,
    /// Files that ship, and that git does not track.
    pub untracked: Vec<String>,
    /// The items that do not lie where a host would put them, and whose path a script or hook spells out.
    pub opened_by_path: Vec<usize>,
    /// The text of each script that looks for the plugin's root in its environment.
    pub scripts_naming_root: Vec<Span>,
    /// The text of each file that a hook's command names, by its path from the plugin's root.
    pub hook_scripts: BTreeMap<String, Span>,
    /// The `type` in the `package.json` that governs the plugin's root.
    pub module_type: Option<String>,
    /// Only a `.claude/` folder has one.
    pub guard_slot: Option<GuardSlot>,
}

/// The place in a project's own `settings.json` for the hook that starts its guard.
#[derive(Debug)]
pub struct GuardSlot {
    /// The hook as it is there, if it is.
    pub present: Option<serde_json::Value>,
    /// What a new hook replaces, with the text that has to stand before and after it.
    pub span: Span,
    pub before: String,
    pub after: String,
    /// What has to go for the present hook to be gone.
    pub removal: Span,
    /// The file switches every hook off.
    pub is_off: bool,
}

#[derive(Debug)]
pub struct SettingsFile {
    pub path: String,
    pub text: Span,
}

/// A file or folder that a clone has, and that does not ship.
#[derive(Debug)]
pub struct Withheld {
    pub path: String,
    pub barrier: Barrier,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Barrier {
    Excluded,
    Repository,
    OtherManifest,
    Instructions,
    HostState,
    Personal,
    GitSettings,
    Archive,
    /// A host would load it as a definition, or it is part of one, and the manifest does not list that.
    Unlisted,
}

impl Barrier {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Excluded => "`exclude` names it",
            Self::Repository => "it is another repository",
            Self::OtherManifest => "it is another host's manifest",
            Self::Instructions => "it is for those who work on this repository",
            Self::HostState => "it is a host's own state",
            Self::Personal => "it is personal",
            Self::GitSettings => "it is for git",
            Self::Archive => "`arcus package` made it",
            Self::Unlisted => "the manifest does not list it",
        }
    }
}

/// A file or folder that ships to no host, named in the summary.
#[derive(Debug)]
pub struct LeftOut {
    pub path: String,
    pub reason: &'static str,
}
