//! Tells definitions from resources by where they lie.

use std::collections::HashSet;
use std::path::Path;

use super::definition::DefinitionPath;
use super::manifest::Manifest;
use super::plugin::Origin;
use super::walk::FoundFile;
use super::{Loader, command_map, schema};
use crate::base::files::FileSystem;
use crate::base::paths::{file_name, folders_above, join_path, within};
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::ir::Kind;
use crate::syntax::read;
use crate::syntax::tree::Node;

const SKILL_FILE: &str = "SKILL.md";
pub const DEFAULT_FOLDERS: [(Kind, &str); 3] =
    [(Kind::Agent, "agents"), (Kind::Skill, "skills"), (Kind::Command, "commands")];

/// The files and folders in which each kind of definition is looked for.
pub struct Places {
    searched: Vec<(Kind, String)>,
    /// The folders that are one skill themselves, so that nothing inside them is another. The root is empty.
    single_skills: Vec<String>,
}

pub enum Role {
    Definition(DefinitionPath),
    Resource,
    /// A host would load it as a definition, or it belongs to a skill that the manifest does not list.
    Unlisted,
    Misplaced,
    /// A definition with an ending that no host reads.
    Misnamed,
}

impl Loader<'_> {
    /// A manifest's paths for agents and commands replace the default folder, and every other path adds to it. Only
    /// where several plugins share a marketplace's root do an entry's skills replace it too.
    pub(super) fn places(&mut self, folder: &str, manifest: &Manifest, origin: Origin) -> Places {
        let root = self.base.join(folder);
        let is_shared = matches!(origin, Origin::Plugin(Some(_))) && folder == self.config.source;
        let mut searched = Vec::new();
        for (kind, default) in DEFAULT_FOLDERS {
            let (own, listed) = (manifest.get(default), manifest.listed(default));
            let is_replaced = if kind == Kind::Skill { is_shared && listed.is_some() } else { own.is_some() };
            if !is_replaced {
                searched.push((kind, default.to_owned()));
            }
            for node in own.into_iter().chain(listed) {
                searched.extend(self.named_by(folder, kind, node).into_iter().map(|path| (kind, path)));
            }
        }
        if matches!(origin, Origin::ProjectFolder) {
            return Places { searched, single_skills: Vec::new() };
        }
        let has_other_skills =
            self.files.exists(&root.join("skills")) || manifest.get("skills").or(manifest.listed("skills")).is_some();
        if !has_other_skills && self.files.is_file(&root.join(SKILL_FILE)) {
            searched.push((Kind::Skill, String::new()));
        }
        let mut single_skills = Vec::new();
        for (kind, place) in &searched {
            // `skills/SKILL.md` would hide the skills beside it, which nobody means.
            let hides_others = place == "skills" && holds_skills(self.files, &root.join(place));
            if *kind == Kind::Skill && self.files.is_file(&root.join(place).join(SKILL_FILE)) && !hides_others {
                single_skills.push(place.clone());
            }
        }
        Places { searched, single_skills }
    }

    /// The files and folders that the value of a manifest's key names.
    fn named_by(&mut self, folder: &str, kind: Kind, value: &Node) -> Vec<String> {
        let root = self.base.join(folder);
        if kind == Kind::Command && value.map().is_ok() {
            return command_map::folders(self.files, value, &root);
        }
        let mut paths = Vec::new();
        for node in value.one_or_more() {
            let Some(path) = self.component_path(folder, node) else { continue };
            if kind == Kind::Agent && self.files.is_folder(&root.join(&path)) {
                let fault = "Claude Code takes only files under `agents`";
                self.findings.push(schema::mended(
                    &node.span,
                    fault,
                    "list each file, or use `agents/` without the key",
                ));
            }
            paths.push(path);
        }
        paths
    }

    /// Reports the files that are neither a definition nor a resource.
    pub(super) fn set_aside(&mut self, role: &Role, shown: String) {
        match role {
            Role::Unlisted if is_readme(file_name(&shown)) => {
                self.leave_out(shown, "a host would load it as a definition");
            }
            Role::Unlisted => self.leave_out(shown, "the manifest does not list it"),
            Role::Misplaced => {
                let stem = shown.strip_suffix(".md").filter(|_| !file_name(&shown).eq_ignore_ascii_case(SKILL_FILE));
                let help = format!(
                    "move it to `{}/{SKILL_FILE}`, or leave it out with `exclude`",
                    stem.unwrap_or("skills/<name>")
                );
                let finding =
                    Finding::new(Rule::MisplacedFile, &Span::path_only(shown), "no host loads a skill from this place");
                self.findings.push(finding.help(help));
            }
            Role::Misnamed => self.findings.push(
                Finding::new(
                    Rule::MisplacedFile,
                    &Span::path_only(shown),
                    "no host loads a definition with this ending",
                )
                .help("let the name end in `.md`; Windows may hide a `.txt` after it"),
            ),
            Role::Definition(_) | Role::Resource => {}
        }
    }
}

impl Places {
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.searched.iter().map(|(_, path)| path.as_str()).filter(|path| !path.is_empty())
    }

    /// The role of each file, in the same order.
    pub fn roles(&self, files: &dyn FileSystem, found: &[FoundFile]) -> Vec<Role> {
        let mut definitions = Vec::with_capacity(found.len());
        let mut skill_folders = HashSet::new();
        let mut unlisted_skills = HashSet::new();
        let lists_skills = self.paths().any(|place| place == "skills");
        for file in found {
            let mut definition = self.definition(&file.path);
            if definition.is_some() && is_plain_readme(files, file) {
                definition = None;
            }
            if let Some((folder, name)) = file.path.rsplit_once('/') {
                if definition.as_ref().is_some_and(|place| place.kind == Kind::Skill) {
                    skill_folders.insert(folder);
                } else if !lists_skills && name == SKILL_FILE && within(folder, "skills").is_some() {
                    unlisted_skills.insert(folder);
                }
            }
            definitions.push(definition);
        }

        let mut roles = Vec::with_capacity(found.len());
        for (file, definition) in found.iter().zip(definitions) {
            let lies_in = |folders: &HashSet<&str>| folders_above(&file.path).any(|folder| folders.contains(folder));
            roles.push(match definition {
                // The Markdown of a skill that lies among the commands is its own.
                Some(place) if place.kind == Kind::Command && lies_in(&skill_folders) => Role::Resource,
                Some(place) => Role::Definition(place),
                None if lies_in(&skill_folders) => Role::Resource,
                None if self.is_misnamed(&file.path) => Role::Misnamed,
                None if lies_in(&unlisted_skills) => Role::Unlisted,
                None => self.stray(&file.path),
            });
        }
        roles
    }

    fn definition(&self, path: &str) -> Option<DefinitionPath> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let (parent, folder_name) = folder.rsplit_once('/').unwrap_or(("", folder));
        let is_skill_file = name.eq_ignore_ascii_case(SKILL_FILE);
        let place_of = |kind: Kind, stem: String| Some(DefinitionPath { kind, path: path.to_owned(), stem });
        if is_skill_file && self.single_skills.iter().any(|single| single == folder) {
            return place_of(Kind::Skill, folder_name.to_owned());
        }
        for (kind, place) in &self.searched {
            let is_in_own_folder = is_skill_file && parent == place && !folder_name.is_empty();
            if is_in_own_folder && *kind != Kind::Agent && !self.single_skills.contains(place) {
                return place_of(Kind::Skill, folder_name.to_owned());
            }
            let inner = if path == place { Some(name) } else { within(path, place) };
            if *kind != Kind::Skill
                && let Some(stem) = inner.and_then(markdown_stem)
            {
                return place_of(*kind, stem.trim_end_matches(".agent").replace('/', ":"));
            }
        }
        None
    }

    fn is_misnamed(&self, path: &str) -> bool {
        let stem = [".md.txt", ".markdown"].iter().find_map(|ending| path.strip_suffix(ending));
        let stem = stem.filter(|stem| !is_readme(file_name(stem)));
        stem.is_some_and(|stem| self.definition(&format!("{stem}.md")).is_some())
    }

    /// A file that is no definition and lies in no skill.
    fn stray(&self, path: &str) -> Role {
        let name = file_name(path);
        let lies_in = |kind: Kind| {
            let default = DEFAULT_FOLDERS.iter().find(|(of, _)| *of == kind);
            default.and_then(|(_, folder)| within(path, folder))
        };
        if markdown_stem(name).is_some() && (lies_in(Kind::Agent).is_some() || lies_in(Kind::Command).is_some()) {
            Role::Unlisted
        } else if name.eq_ignore_ascii_case(SKILL_FILE) && (path == name || lies_in(Kind::Skill).is_some()) {
            Role::Misplaced
        } else {
            Role::Resource
        }
    }
}

fn holds_skills(files: &dyn FileSystem, folder: &Path) -> bool {
    let entries = files.list(folder).unwrap_or_default();
    entries.iter().any(|entry| files.exists(&folder.join(&entry.name).join(SKILL_FILE)))
}

/// `skills/review.md` with a description was meant as a skill.
pub fn is_loose_skill(path: &str, text: &str) -> bool {
    let name = file_name(path);
    path == join_path("skills", name) && !is_readme(name) && is_described(text)
}

pub fn markdown_stem(path: &str) -> Option<&str> {
    path.rsplit_once('.').filter(|(_, extension)| extension.eq_ignore_ascii_case("md")).map(|(stem, _)| stem)
}

fn is_described(text: &str) -> bool {
    text.trim_start().starts_with("---") && text.contains("\ndescription:")
}

/// `commands/readme.md` may be a command that writes one.
fn is_plain_readme(files: &dyn FileSystem, file: &FoundFile) -> bool {
    if !is_readme(file_name(&file.path)) {
        return false;
    }
    !matches!(read::text_file(files, &file.on_disk, &file.path), Ok(Ok(text)) if is_described(text.text()))
}

fn is_readme(name: &str) -> bool {
    name.split('.').next().is_some_and(|stem| stem.eq_ignore_ascii_case("readme"))
}

pub fn is_markdown_definition(name: &str) -> bool {
    markdown_stem(name).is_some() && !is_readme(name)
}
