//! Tells definitions from resources by where they lie.

use super::definition::Place;
use super::manifest::Manifest;
use super::walk::Found;
use super::{Loader, read};
use crate::ir::Kind;
use crate::report::{Finding, Rule};
use crate::span::Span;
use crate::words::{join_path, within};

const SKILL_FILE: &str = "SKILL.md";
pub const DEFAULT_FOLDERS: [(Kind, &str); 3] =
    [(Kind::Agent, "agents"), (Kind::Skill, "skills"), (Kind::Command, "commands")];
/// At a plugin's root these would outrank the manifest that arcus writes, or pass the folder off as another kind.
pub const OTHER_MANIFESTS: [&str; 5] =
    ["plugin.json", "marketplace.json", "gemini-extension.json", "qwen-extension.json", "apm.yml"];

/// The files and folders in which each kind of definition is looked for.
pub struct Places(Vec<(Kind, String)>);

pub enum Role {
    Definition(Place),
    Resource,
    LeftOut(&'static str),
    Misplaced,
    /// A definition with an ending that no host reads.
    Misnamed,
}

impl Loader<'_> {
    /// Custom paths for agents and commands replace the default folder; those for skills add to it, unless
    /// the folder is shared by several plugins of a marketplace.
    pub(super) fn places(&mut self, folder: &str, manifest: &Manifest, is_shared: bool) -> Places {
        let mut places = Vec::new();
        for (kind, default) in DEFAULT_FOLDERS {
            let custom = manifest.get(default).map(|node| self.custom_paths(folder, node));
            if custom.is_none() || (kind == Kind::Skill && !is_shared) {
                places.push((kind, default.to_owned()));
            }
            places.extend(custom.into_iter().flatten().map(|path| (kind, path)));
        }
        Places(places)
    }

    /// Reports the files that are neither a definition nor a resource.
    pub(super) fn set_aside(&mut self, role: &Role, shown: String) {
        match role {
            Role::LeftOut(reason) => self.leave_out(shown, reason),
            Role::Misplaced => self.findings.push(
                Finding::new(Rule::MisplacedFile, &Span::path_only(shown), "no host loads a skill from this place")
                    .help(format!("move it to `skills/<name>/{SKILL_FILE}`, or leave it out with `exclude`")),
            ),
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
        self.0.iter().map(|(_, path)| path.as_str())
    }

    /// The role of each file, in the same order.
    pub fn roles(&self, files: &[Found]) -> Vec<Role> {
        let definitions: Vec<_> =
            files.iter().map(|file| self.definition(&file.path).filter(|_| !is_plain_readme(file))).collect();
        let skills = definitions.iter().flatten().filter(|place| place.kind == Kind::Skill);
        let folders: std::collections::HashSet<_> =
            skills.filter_map(|it| Some(it.path.rsplit_once('/')?.0.to_owned())).collect();
        let in_skill = |path: &str| path.match_indices('/').any(|(at, _)| folders.contains(&path[..at]));
        let role = |(file, definition): (&Found, Option<Place>)| match definition {
            Some(place) => Role::Definition(place),
            None if in_skill(&file.path) => Role::Resource,
            None if self.is_misnamed(&file.path) => Role::Misnamed,
            None => self.stray(&file.path),
        };
        files.iter().zip(definitions).map(role).collect()
    }

    fn definition(&self, path: &str) -> Option<Place> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        self.0.iter().find_map(|(kind, place)| {
            let stem = if *kind == Kind::Skill {
                let (parent, stem) = folder.rsplit_once('/').unwrap_or(("", folder));
                let is_skill =
                    name.eq_ignore_ascii_case(SKILL_FILE) && !stem.is_empty() && (parent == place || folder == place);
                (is_skill && folder != "skills").then(|| stem.to_owned())?
            } else {
                let stem = markdown_stem(if path == place { name } else { within(path, place)? })?;
                stem.trim_end_matches(".agent").replace('/', ":")
            };
            Some(Place { kind: *kind, path: path.to_owned(), stem })
        })
    }

    fn is_misnamed(&self, path: &str) -> bool {
        let stem = [".md.txt", ".markdown"].iter().find_map(|ending| path.strip_suffix(ending));
        let stem = stem.filter(|stem| !is_readme(stem.rsplit('/').next().unwrap_or_default()));
        stem.is_some_and(|stem| self.definition(&format!("{stem}.md")).is_some())
    }

    /// A file that is no definition and lies in no skill.
    fn stray(&self, path: &str) -> Role {
        let name = path.rsplit('/').next().unwrap_or(path);
        let lies_in = |kind: Kind| {
            let default = DEFAULT_FOLDERS.iter().find(|(of, _)| *of == kind);
            default.and_then(|(_, folder)| within(path, folder))
        };
        let is_listed = self.paths().any(|place| place == "skills");
        if OTHER_MANIFESTS.contains(&path) {
            Role::LeftOut("it is another host's manifest")
        } else if markdown_stem(name).is_some() && (lies_in(Kind::Agent).is_some() || lies_in(Kind::Command).is_some())
        {
            Role::LeftOut(if is_readme(name) {
                "a host would load it as a definition"
            } else {
                "the manifest does not list it"
            })
        } else if lies_in(Kind::Skill).is_some() && !is_listed {
            Role::LeftOut("the manifest does not list it")
        } else if name.eq_ignore_ascii_case(SKILL_FILE) && (path == name || lies_in(Kind::Skill).is_some()) {
            Role::Misplaced
        } else {
            Role::Resource
        }
    }
}

/// `skills/review.md` with a description was meant as a skill.
pub fn is_loose_skill(path: &str, text: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    path == join_path("skills", name) && !is_readme(name) && is_described(text)
}

pub fn markdown_stem(path: &str) -> Option<&str> {
    path.rsplit_once('.').filter(|(_, extension)| extension.eq_ignore_ascii_case("md")).map(|(stem, _)| stem)
}

fn is_described(text: &str) -> bool {
    text.trim_start().starts_with("---") && text.contains("\ndescription:")
}

/// `commands/readme.md` may be a command that writes one.
fn is_plain_readme(file: &Found) -> bool {
    let is_definition =
        || read::text_file(&file.on_disk, &file.path).is_ok_and(|text| text.is_ok_and(|it| is_described(it.text())));
    is_readme(file.path.rsplit('/').next().unwrap_or_default()) && !is_definition()
}

fn is_readme(name: &str) -> bool {
    name.split('.').next().is_some_and(|stem| stem.eq_ignore_ascii_case("readme"))
}

pub fn is_markdown_definition(name: &str) -> bool {
    markdown_stem(name).is_some() && !is_readme(name)
}
