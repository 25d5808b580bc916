//! Finds a project's instruction files: Claude Code's, those that it keeps for other hosts, and what they import.

use std::collections::VecDeque;
use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use indexmap::IndexMap;
use rayon::prelude::*;

use super::ignore_rules::{self, IgnoreRules, is_ignored};
use super::{Loader, PROJECT_FOLDER, frontmatter, links, text};
use crate::base::error::{IoContext, Result};
use crate::base::files::FileKind;
use crate::base::paths::{file_name, folder_of, join_path, resolve_path};
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule, Sink};
use crate::frontend::manifest::records_in;
use crate::ir::{Import, InstructionFile};
use crate::syntax::markdown::Markdown;
use crate::syntax::read;
use crate::syntax::tree::Shape;

const RULES_FOLDER: &str = ".claude/rules";
/// Some host loads a file of such a name from any folder.
const NAMES: [&str; 4] = ["CLAUDE.md", "AGENTS.md", "GEMINI.md", "QWEN.md"];
const PATHS: [&str; 2] = [".github/copilot-instructions.md", "AGENTS.override.md"];
const UNSEARCHED: [&str; 3] = [".git", ".arcus-backup", "node_modules"];

impl Loader<'_> {
    /// `project` is the shown path of the project's root.
    pub(super) fn instructions(&mut self, project: &str) -> Result<IndexMap<String, InstructionFile>> {
        let root = self.files.resolve(&self.base.join(project));
        let mut found: Vec<_> = PATHS.map(str::to_owned).into();
        let ignored = self.ignore_files.above(self.files, &root, &self.boundary);
        found.extend(self.find_instructions(&root, "", &ignored)?);
        let built = records_in(self.files, &root);
        found.retain(|path| self.files.is_file(&root.join(path)) && built.iter().all(|record| record.path != *path));
        // Claude Code's own come first, so that what they import counts as source.
        let is_source = |path: &str| file_name(path) == NAMES[0] || is_rule(path);
        found.sort_by_key(|path| (!is_source(path), path.matches('/').count(), path.clone()));

        let users_rules = GitignoreBuilder::new(&self.boundary).build_global().0;
        let mut files = IndexMap::new();
        for first in found {
            let (mut pending, earlier_findings) = (VecDeque::from([first.clone()]), self.findings.len());
            while let Some(path) = pending.pop_front() {
                let shown = join_path(project, &path);
                let on_disk = self.tracked.through_links(&root.join(&path));
                // A link to a file outside the repository is personal, as an import from the home folder is.
                let is_shared = links::follow(self.files, &on_disk, &shown, &self.boundary).is_ok()
                    && [root.join(&path), self.files.resolve(&on_disk)]
                        .iter()
                        .all(|it| self.is_shared(&root, it, &users_rules));
                if files.contains_key(&path) || self.config.exclude.matches(&shown) || !is_shared {
                    continue;
                }
                let file = read::text_file(self.files, &on_disk, &shown)?;
                // An `@logo.png` is no fault.
                let file = if path.ends_with(".md") { self.findings.ok(file) } else { file.ok() };
                let Some(file) = file.and_then(|file| self.instruction_file(&root, &path, &file)) else { continue };
                pending.extend(file.imports.iter().map(|import| import.path.clone()));
                files.insert(path, file);
            }
            // The other hosts' files are only looked at, and are the team's own affair.
            if !is_source(&first) {
                self.findings.truncate(earlier_findings);
            }
        }
        Ok(files)
    }

    /// Whether a clone has the file. Any other must not be copied into files that are committed.
    fn is_shared(&self, root: &Path, file: &Path, users_rules: &Gitignore) -> bool {
        if self.tracked.has_file(file) {
            return true;
        }
        // A team may ignore all of `.claude/`, and then it is the source all the same.
        let folder = root.join(PROJECT_FOLDER);
        let is_ignored = |path: &Path| {
            let is_by_user = || users_rules.matched_path_or_any_parents(path, path == folder).is_ignore();
            is_ignored(self.files, path, &self.boundary, root) || (path.starts_with(&self.boundary) && is_by_user())
        };
        let is_local = file.file_name().is_some_and(|name| name.to_string_lossy().contains(".local."));
        !is_local && (!is_ignored(file) || (file.starts_with(&folder) && is_ignored(&folder)))
    }

    /// `ignored` has the rules of the folders above `folder`.
    fn find_instructions(&self, root: &Path, folder: &str, ignored: &IgnoreRules) -> Result<Vec<String>> {
        let on_disk = root.join(folder);
        // A folder that cannot be listed has nothing for a host either.
        let entries = self.files.list(&on_disk).unwrap_or_default();
        let has = |name: &str| entries.iter().any(|entry| entry.name.eq_ignore_ascii_case(name));
        if !folder.is_empty() && has(".git") && self.files.is_repository(&on_disk) {
            return Ok(Vec::new());
        }
        let mut ignored = ignored.clone();
        if has(ignore_rules::FILE_NAME) {
            ignored.enter(&on_disk, &on_disk);
        }
        let (mut found, mut folders) = (Vec::new(), Vec::new());
        for entry in &entries {
            let Some(name) = entry.name.to_str() else { continue };
            if name == PROJECT_FOLDER {
                found.push(join_path(&join_path(folder, name), NAMES[0]));
                self.find_rules(root, &join_path(folder, RULES_FOLDER), &mut found)?;
            } else if entry.kind != FileKind::Folder {
                found.extend(NAMES.contains(&name).then(|| join_path(folder, name)));
            } else if !UNSEARCHED.contains(&name) && !ignored.ignores(&on_disk.join(name), true) {
                folders.push(join_path(folder, name));
            }
        }
        let below = folders.par_iter().map(|inner| self.find_instructions(root, inner, &ignored));
        found.extend(below.collect::<Result<Vec<_>>>()?.into_iter().flatten());
        Ok(found)
    }

    fn find_rules(&self, root: &Path, folder: &str, found: &mut Vec<String>) -> Result<()> {
        const DEEPEST: usize = 12;
        let on_disk = root.join(folder);
        // A link may lead back to a folder above it.
        if !self.files.is_folder(&on_disk)
            || folder.matches('/').count() > DEEPEST
            || links::follow(self.files, &on_disk, folder, &self.boundary).is_err()
        {
            return Ok(());
        }
        for entry in self.files.list(&on_disk).cannot("read", &on_disk)? {
            let path = join_path(folder, &entry.name.to_string_lossy());
            if path.ends_with(".md") { found.push(path) } else { self.find_rules(root, &path, found)? }
        }
        Ok(())
    }

    fn instruction_file(&mut self, root: &Path, path: &str, file: &Span) -> Option<InstructionFile> {
        let (mut body, mut paths) = (file.clone(), Vec::new());
        if is_rule(path) && file.text().trim_start().starts_with("---") {
            let document = self.findings.ok(frontmatter::parse_as_written(file))?;
            for entry in document
                .entries
                .iter()
                .filter(|entry| entry.key.value == "paths" && !matches!(entry.node.shape, Shape::Null))
            {
                for node in entry.node.one_or_more() {
                    paths.extend(self.findings.ok(node.text()).into_iter().flat_map(split_patterns));
                }
            }
            body = document.body;
        }
        let text = text::scan(&body, self.findings);
        let imports = self.imports(root, path, &body, &text.markdown());
        Some(InstructionFile { text, paths, imports })
    }

    /// An `@` at the start of a word, outside code. The path runs to the next space, without the signs that end a phrase.
    fn imports(&mut self, root: &Path, path: &str, body: &Span, markdown: &Markdown) -> Vec<Import> {
        let (text, mut imports) = (body.text(), Vec::new());
        for (at, _) in text.match_indices('@') {
            let starts_word = text[..at].trim_end_matches('*').chars().next_back().is_none_or(char::is_whitespace);
            if !starts_word || markdown.code_around(at).is_some() {
                continue;
            }
            let word = text[at + 1..].split(char::is_whitespace).next().unwrap_or_default();
            let word = word.trim_end_matches(|c: char| c.is_ascii_punctuation());
            let (written, span) = (word.split('#').next().unwrap_or_default(), body.part(at..at + 1 + word.len()));
            if written.starts_with(['~', '/']) || written.contains(".local.") {
                continue;
            }
            if let Some(path) = resolve_path(folder_of(path), written).filter(|it| self.files.is_file(&root.join(it))) {
                let after = text[at + 1 + word.len()..].chars().next();
                imports.push(Import { path, span, stands_alone: after.is_none_or(char::is_whitespace) });
            } else if written.ends_with(".md") || written.starts_with("./") {
                let finding =
                    Finding::new(Rule::DanglingReference, &span, "an import leads to no file, so nothing is loaded")
                        .help("a path starts at the file that imports it. To mention one, put it in backticks");
                self.findings.push(finding.warning());
            }
        }
        imports
    }
}

fn is_rule(path: &str) -> bool {
    format!("/{path}").contains(&format!("/{RULES_FOLDER}/"))
}

/// One text may list several patterns, with commas outside their braces.
fn split_patterns(text: &str) -> Vec<String> {
    let mut depth = 0_usize;
    let is_joint = |c: char| {
        depth = if c == '{' { depth + 1 } else { depth.saturating_sub(usize::from(c == '}')) };
        c == ',' && depth == 0
    };
    text.split(is_joint).map(str::trim).filter(|it| !it.is_empty()).map(str::to_owned).collect()
}
