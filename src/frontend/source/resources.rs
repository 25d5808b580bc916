//! The files that ship beside the definitions.

use std::collections::HashMap;
use std::path::Path;

use encoding_rs::UTF_8;
use rayon::prelude::*;

use super::components::{Role, is_loose_skill, markdown_stem};
use super::ignore_rules::is_ignored;
use super::text::paths::{self, Known, Whereabouts};
use super::walk::FoundFile;
use super::{Loader, code, links, text};
use crate::base::error::{IoContext, Result};
use crate::base::files::FileKind;
use crate::base::paths::{folder_of, folders_above, within};
use crate::base::span::Span;
use crate::diagnostics::Finding;
use crate::ir::{Plugin, Resource, Text, Token};
use crate::syntax::read;

impl Loader<'_> {
    pub(super) fn add_resources(&mut self, plugin: &mut Plugin, files: Vec<FoundFile>) -> Result<()> {
        let skills: HashMap<_, _> =
            plugin.items.iter().enumerate().filter_map(|(at, item)| Some((item.files_folder()?, at))).collect();
        let has_packages = files.iter().any(|file| within(&file.path, "node_modules").is_some());
        let loaded = files.into_par_iter().map(|file| {
            let mut findings = Vec::new();
            let skill =
                folders_above(&file.path).rev().find_map(|folder| skills.get(folder)).or(skills.get("")).copied();
            let mut resource = self.resource(plugin, file, skill, &mut findings)?;
            // Node looks for a package in every folder above a script, with no path in its code.
            if let Some(script) = &mut resource.script {
                let is_javascript = script.is_node || resource.path.ends_with("js");
                script.leaves_its_skill |= has_packages && is_javascript && skill.is_some();
            }
            Ok((resource, findings))
        });
        for (resource, findings) in loaded.collect::<Result<Vec<_>>>()? {
            self.findings.extend(findings);
            if resource.markdown.as_ref().is_some_and(|text| is_loose_skill(&resource.path, text.as_str())) {
                self.set_aside(&Role::Misplaced, plugin.shown_path(&resource.path));
            } else {
                plugin.resources.push(resource);
            }
        }
        plugin.resources.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(())
    }

    fn resource(
        &self,
        plugin: &Plugin,
        file: FoundFile,
        skill: Option<usize>,
        findings: &mut Vec<Finding>,
    ) -> Result<Resource> {
        let shown = plugin.shown_path(&file.path);
        // A file that is too large or not UTF-8 ships as it is.
        let as_checked_out = if file.has_local_line_ends { self.files.read_utf8(&file.on_disk)? } else { None };
        let as_committed = as_checked_out.map(|text| text.replace("\r\n", "\n"));
        let markdown = match &as_committed {
            _ if markdown_stem(&file.path).is_none() => None,
            Some(text) => Some(text::scan(&Span::file(&shown, text.clone()), findings)),
            None => self.markdown(&file, &shown, &plugin.name, findings)?,
        };
        let mut script = code::script(self.files, &file)?;
        let in_skill = skill.and_then(|skill| within(&file.path, plugin.items.get(skill)?.files_folder()?));
        if let (Some(script), Some(inner)) = (&mut script, in_skill) {
            script.leaves_its_skill =
                code::climbs_above(&code::text(self.files, &file.on_disk)?, inner.matches('/').count());
        }
        let FoundFile { path, on_disk, executable, size, .. } = file;
        let size = as_committed.as_ref().map_or(size, |text| text.len() as u64);
        Ok(Resource { path, on_disk, executable, size, as_committed, script, markdown, skill })
    }

    /// The licence of the repository, for a plugin in a subfolder that has none of its own.
    pub(super) fn inherited_licences(&self, root: &Path, own: &[FoundFile]) -> Result<Vec<FoundFile>> {
        let mut licences = Vec::new();
        if own.iter().any(|file| is_licence(&file.path)) {
            return Ok(licences);
        }
        let Some(repository) = self.files.repository_of(root) else { return Ok(licences) };
        for folder in root.ancestors().skip(1).take_while(|folder| folder.starts_with(repository)) {
            for entry in self.files.list(folder).cannot("list", folder)? {
                let path = entry.name.to_string_lossy().into_owned();
                if !is_licence(&path) || self.config.exclude.matches(&path) {
                    continue;
                }
                let target = self.tracked.through_links(&folder.join(&entry.name));
                let Ok(on_disk) = links::follow(self.files, &target, &path, repository) else { continue };
                let file = self.files.metadata(&on_disk).cannot("read", &on_disk)?;
                let is_tracked = self.tracked.has_file(&on_disk);
                if file.kind == FileKind::File && (is_tracked || !is_ignored(self.files, &on_disk, repository, root)) {
                    licences.push(FoundFile {
                        executable: false,
                        size: file.size,
                        has_local_line_ends: self.tracked.has_local_line_ends(&on_disk),
                        is_untracked: !is_tracked,
                        unexpected: None,
                        path,
                        on_disk,
                    });
                }
            }
            // The nearest folder that has one decides.
            if !licences.is_empty() {
                break;
            }
        }
        Ok(licences)
    }

    /// Markdown that is too large, or no text, ships as bytes like any other file.
    fn markdown(
        &self,
        file: &FoundFile,
        shown: &str,
        plugin: &str,
        findings: &mut Vec<Finding>,
    ) -> Result<Option<Text>> {
        let bytes = match self.files.read(&file.on_disk)?.map(String::from_utf8) {
            None => return Ok(None),
            Some(Ok(text)) => return Ok(Some(text::scan(&Span::file(shown, text), findings))),
            Some(Err(other)) => other.into_bytes(),
        };
        let fault = match read::decode(&bytes, shown) {
            Ok(text) => return Ok(Some(text::scan(&text, findings))),
            Err(fault) => fault,
        };
        // The encoding matters only where there is something to rewrite.
        let guess = text::scan(&Span::file(shown, UTF_8.decode(&bytes).0.into_owned()), &mut Vec::new());
        let is_own = |prefix: &str| prefix == plugin || self.config.reference_prefix.as_deref() == Some(prefix);
        let needs_rewriting = guess.marks.iter().any(|mark| match &mark.token {
            Token::Reference(reference) => reference.prefix.as_deref().is_none_or(is_own),
            _ => true,
        });
        if needs_rewriting {
            findings.push(fault);
        }
        Ok(None)
    }
}

/// `LICENSE`, `LICENSE.md` and `LICENSE-MIT`, and not `license-check.sh`.
fn is_licence(path: &str) -> bool {
    let name = path.trim_end_matches(".md").trim_end_matches(".txt");
    let (word, variant) = name.split_once('-').unwrap_or((name, ""));
    let is_named_so = matches!(word.to_lowercase().as_str(), "license" | "licence" | "copying");
    is_named_so && !variant.contains(|c: char| c.is_lowercase() || c == '/')
}

/// Which Markdown has its paths marked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PathReach {
    All,
    /// Definitions and the files of skills. A path anywhere else only changes bytes, and draws no finding.
    Judged,
}

/// Marks the relative paths in the plugins' Markdown. That has to wait until all their files are known.
pub fn mark_paths(plugins: &mut [Plugin], reach: PathReach) {
    plugins.par_iter_mut().for_each(|plugin| mark_paths_in(plugin, reach));
}

fn mark_paths_in(plugin: &mut Plugin, reach: PathReach) {
    let Plugin { items, resources, inventory, .. } = plugin;
    let mut known = Known::default();
    let of_items = items.iter().map(|item| &item.path);
    let of_others = inventory.settings.iter().map(|it| &it.path).chain(inventory.withheld.iter().map(|it| &it.path));
    for path in of_items.chain(resources.iter().map(|resource| &resource.path)).chain(of_others) {
        known.add_file(path);
    }
    known.skills = items.iter().filter_map(|item| Some(item.folder()?.to_owned())).collect();
    resources.par_iter_mut().for_each(|resource| {
        let skill = resource.skill.and_then(|skill| items.get(skill)?.files_folder());
        if let Some(text) = resource.markdown.as_mut().filter(|_| skill.is_some() || reach == PathReach::All) {
            paths::mark(text, Whereabouts { folder: folder_of(&resource.path), skill }, &known);
        }
    });
    items.par_iter_mut().for_each(|item| {
        let folder = folder_of(&item.path);
        let skill = item.files_folder().is_some().then_some(folder);
        paths::mark(&mut item.body, Whereabouts { folder, skill }, &known);
    });
}
