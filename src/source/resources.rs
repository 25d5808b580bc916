//! The files that ship beside the definitions.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};

use encoding_rs::UTF_8;
use rayon::prelude::*;

use super::components::{Role, is_loose_skill, markdown_stem};
use super::definition::is_device;
use super::walk::Found;
use super::{Loader, read, text};
use crate::error::{IoContext, Result};
use crate::ir::{Plugin, Resource, Text, Token};
use crate::report::{Finding, Rule};
use crate::span::Span;
use crate::words::join_path;

impl Loader<'_> {
    pub(super) fn add_resources(&mut self, plugin: &mut Plugin, files: Vec<Found>) -> Result<()> {
        let skills: HashMap<_, _> =
            plugin.items.iter().enumerate().filter_map(|(at, item)| Some((item.folder()?, at))).collect();
        let loaded = files.into_par_iter().map(|file| {
            let mut findings = Vec::new();
            let shown = plugin.shown_path(&file.path);
            if file.path.split('/').any(is_device) {
                let finding =
                    Finding::new(Rule::UnsafePath, &Span::path_only(&shown), "Windows reserves this name for a device");
                findings.push(finding.help("rename it, or leave it out with `exclude`"));
            }
            let markdown = self.markdown(&file, &shown, &plugin.name, &mut findings)?;
            let skill = file.path.rmatch_indices('/').find_map(|(at, _)| skills.get(&file.path[..at]).copied());
            Ok((
                Resource {
                    is_saved_for_windows: is_saved_for_windows(&file)?,
                    path: file.path,
                    on_disk: file.on_disk,
                    executable: file.executable,
                    markdown,
                    skill,
                },
                findings,
            ))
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

    /// At the root of a repository most files are not the plugin: it ships only the names that it mentions or includes.
    ///
    /// `settings` is the text of its manifest, hooks and servers.
    pub(super) fn wanted_at_root(&mut self, plugin: &Plugin, name: &str, settings: &[Span]) -> Result<Vec<Found>> {
        let shown = plugin.shown_path(name);
        let is_folder = self.base.join(&shown).is_dir();
        let is_paper =
            ["license", "licence", "readme", "notice", "copying"].iter().any(|it| name.to_lowercase().starts_with(it));
        let in_skills = plugin.resources.iter().filter(|it| it.skill.is_some()).filter_map(|it| it.markdown.as_ref());
        let texts =
            plugin.items.iter().map(|item| &item.file).chain(in_skills.map(|text| &text.origin)).chain(settings);
        if is_paper || texts.map(Span::text).any(|text| mentions(text, name, is_folder)) {
            return self.walk(&plugin.folder, name);
        }
        let mut files = Vec::new();
        if !self.config.include.is_empty() {
            // What is wrong with the files that are not included does not matter.
            let (findings, left_out) = (self.findings.len(), self.left_out.len());
            files = self.walk(&plugin.folder, name)?;
            files.retain(|file| self.config.include.matches(&join_path(&plugin.folder, &file.path)));
            let faults = self.findings.split_off(findings);
            self.findings.extend(faults.into_iter().filter(|fault| self.config.include.matches(fault.span.path())));
            self.left_out.truncate(left_out);
        }
        if files.is_empty() && !self.config.exclude.matches_as(&shown, is_folder) {
            self.leave_out(shown, "nothing in the plugin mentions it; `include` ships it");
        }
        Ok(files)
    }

    /// Markdown that is too large, or no text, ships as bytes like any other file.
    fn markdown(&self, file: &Found, shown: &str, plugin: &str, findings: &mut Vec<Finding>) -> Result<Option<Text>> {
        if markdown_stem(&file.path).is_none() {
            return Ok(None);
        }
        let bytes = match self.unsaved.bytes(&file.on_disk)?.map(String::from_utf8) {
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
        findings.extend(needs_rewriting.then_some(fault));
        Ok(None)
    }
}

/// Only where that breaks it: in a shell script, or in a `#!` line.
fn is_saved_for_windows(file: &Found) -> Result<bool> {
    let is_shell = file.path.ends_with(".sh") || file.path.ends_with(".bash");
    if !is_shell && !file.executable {
        return Ok(false);
    }
    let mut line = Vec::new();
    let start = File::open(&file.on_disk).map(|opened| BufReader::new(opened.take(512)));
    start.and_then(|mut start| start.read_until(b'\n', &mut line)).cannot("read", &file.on_disk)?;
    let mark = read::encoding_of(&line).1;
    Ok((is_shell || line[mark..].starts_with(b"#!")) && (mark > 0 || line.ends_with(b"\r\n")))
}

/// A folder is mentioned as `name/` or after a root variable; a file only in the second way, since a bare
/// `package.json` is the user's.
fn mentions(text: &str, name: &str, is_folder: bool) -> bool {
    let is_part = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
    text.match_indices(name).any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        let parent = before.strip_suffix('/').map(|parent| parent.trim_end_matches(['"', '\'', '\\']));
        let after_root =
            parent.is_some_and(|parent| parent.ends_with(['}', '.']) || parent.ends_with(char::is_uppercase));
        let starts_path = parent.is_none() && !before.ends_with(|c| is_part(c) || c == '.');
        !after.starts_with(is_part) && (after_root || (is_folder && starts_path && after.starts_with('/')))
    })
}
