//! Files that a clone may have and that are no part of a plugin. Each ships only when `include` names it.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::base::files::FileSystem;
use crate::base::paths::{file_name, slashed};
use crate::base::version::parse_version;
use crate::ir::Barrier;

/// At a plugin's root these would outrank the manifest that arcus writes, or pass the folder off as another kind.
const OTHER_MANIFESTS: [&str; 9] = [
    "plugin.json",
    "marketplace.json",
    "gemini-extension.json",
    "qwen-extension.json",
    "apm.yml",
    ".plugin",
    ".goose-plugin",
    ".github/plugin",
    ".agents/plugins",
];

/// They tell an assistant how to work on the repository, and would tell the same to every user of the plugin.
const INSTRUCTIONS: [&str; 9] = [
    "CLAUDE.md",
    "AGENTS.md",
    "GEMINI.md",
    "QWEN.md",
    ".cursorrules",
    ".goosehints",
    ".cursor/rules",
    ".github/copilot-instructions.md",
    ".github/instructions",
];

/// In a committed output folder they would decide which of the built files git sees, and how it stores them.
const GIT_SETTINGS: [&str; 3] = [".gitignore", ".gitattributes", ".gitmodules"];

/// What Claude Code keeps in a `.claude` folder for itself.
const STATE: [&str; 20] = [
    "agent-memory",
    "agent-memory-local",
    "backups",
    "cache",
    "checkpoints",
    "debug",
    "file-history",
    "ide",
    "logs",
    "paste-cache",
    "plans",
    "plugins",
    "projects",
    "session-env",
    "sessions",
    "shell-snapshots",
    "statsig",
    "todos",
    "transcripts",
    "worktrees",
];

const SECRETS: [&str; 10] = [
    ".envrc",
    ".netrc",
    ".pypirc",
    ".git-credentials",
    ".credentials.json",
    "credentials.json",
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
];

const LARGEST_KEY: u64 = 16 << 10;
/// With the start of the key itself, which a sample and a script that looks for keys do not have.
static PRIVATE_KEY: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
    Regex::new(r"(?-u)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(\s|\\[rn])+([A-Za-z0-9+/]{16}|Proc-Type)")
});

/// What kind of folder a plugin's root is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RootKind {
    /// It holds the plugin alone.
    OwnFolder,
    /// The root of a repository or of a marketplace, which holds much besides the plugin.
    Repository,
    /// A project's `.claude` folder.
    ProjectFolder,
}

/// What keeps the file or folder at `path`, which starts at the plugin's root, from shipping.
pub fn of_path(path: &str, root: RootKind) -> Option<Barrier> {
    let name = file_name(path);
    let is_top = name == path;
    // `.codex-plugin`, `.cursor-plugin`, and one more for each new host.
    let is_manifest_folder = is_top && name.starts_with('.') && name.ends_with("-plugin") && name != ".claude-plugin";
    if OTHER_MANIFESTS.contains(&path) || is_manifest_folder {
        return Some(Barrier::OtherManifest);
    }
    if name.contains(".local.") {
        return Some(Barrier::Personal);
    }
    if GIT_SETTINGS.contains(&path) {
        return Some(Barrier::GitSettings);
    }
    if is_top && is_archive(name) {
        return Some(Barrier::Archive);
    }
    if path == super::PROJECT_FOLDER || (root != RootKind::OwnFolder && INSTRUCTIONS.contains(&path)) {
        return Some(Barrier::Instructions);
    }
    if root != RootKind::ProjectFolder {
        return None;
    }
    if path == "rules" {
        return Some(Barrier::Instructions);
    }
    // A skill may have data in that format. Anywhere else in this folder it is a transcript or a history.
    let is_transcript = name.ends_with(".jsonl") && !path.starts_with("skills/");
    (STATE.contains(&path) || is_transcript || path.starts_with("scheduled_tasks.")).then_some(Barrier::HostState)
}

/// What a link must not bring in under another name. `target` and `repository` are canonical.
pub fn of_target(target: &Path, repository: &Path) -> Option<Barrier> {
    let path = slashed(target.strip_prefix(repository).ok()?);
    let mut parent = "";
    for name in path.split('/') {
        if name.contains(".local.") {
            return Some(Barrier::Personal);
        }
        if parent == super::PROJECT_FOLDER && of_path(name, RootKind::ProjectFolder) == Some(Barrier::HostState) {
            return Some(Barrier::HostState);
        }
        parent = name;
    }
    None
}

/// Whether a file usually holds a secret. Where the name leaves it open, the text decides.
pub fn is_secret(files: &dyn FileSystem, name: &str, on_disk: &Path, size: u64) -> bool {
    let name = name.to_lowercase();
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    let is_template = name.split('.').any(|part| ["example", "sample", "template", "dist"].contains(&part));
    if SECRETS.contains(&name.as_str()) || ["p12", "pfx", "ppk"].contains(&ending) {
        return true;
    }
    if name.starts_with(".env.") || ending == "env" {
        return !is_template;
    }
    let text = || String::from_utf8_lossy(&files.read(on_disk).ok().flatten().unwrap_or_default()).into_owned();
    match ending {
        "pem" | "key" => text().contains("PRIVATE KEY"),
        // `deploy_key`, or the key of a service account.
        "" | "json" | "p8" | "asc" => {
            let text = if size <= LARGEST_KEY { text() } else { String::new() };
            text.contains("PRIVATE KEY") && PRIVATE_KEY.as_ref().is_ok_and(|key| key.is_match(&text))
        }
        "npmrc" => {
            text().lines().any(|line| (line.contains("_auth") || line.contains("_password")) && !line.contains("${"))
        }
        _ => false,
    }
}

/// Whether a file is named as `arcus package` names its archives: `kit-1.2.0-vscode.tar.gz`.
fn is_archive(name: &str) -> bool {
    let stem = name.strip_suffix(".tar.gz").or(name.strip_suffix(".tgz")).unwrap_or_default();
    let mut releases = crate::hosts::all_ids().into_iter().filter_map(|id| stem.strip_suffix(id)?.strip_suffix('-'));
    releases.any(|release| release.match_indices('-').any(|(at, _)| parse_version(&release[at + 1..]).is_ok()))
}
