//! The copies of one item, merged into one definition.

use indexmap::IndexMap;

use serde_json::Value;

use super::ignored::{self, Ignored};
use super::settings::ImportSettings;
use super::{NewContent, NewFiles, arguments, grant, is_source_dialect};
use crate::base::error::{IoContext, Result};
use crate::base::paths::join_path;
use crate::base::span::Span;

use crate::diagnostics::{Finding, Rule, Severity};
use crate::frontend::native::{Lapse, LoadState, NativeFile, Survey, drift};
use crate::frontend::source::{arcus_block, definition};
use crate::hosts::reader::{Fault, Header};
use crate::ir::{Field, Kind};
use crate::syntax::emit;

pub struct MergedItem<'a> {
    pub kind: Kind,
    /// In the new source.
    pub path: String,
    /// Never empty. The first gives the body, and every value on which they disagree.
    pub copies: Vec<&'a NativeFile<'a>>,
    pub header: Header,
    /// The `arcus:` block: by host, the keys in its own spelling.
    pub native: IndexMap<&'static str, Header>,
    pub own_fields: Vec<String>,
    /// The prose was written for a host, so a build is to add no line about tool names.
    pub keeps_body: bool,
    /// The hosts whose tool list is the one that they had.
    pub keeps_tools: Vec<&'static str>,
    /// When there are some, it is built for no others.
    pub hosts: Vec<&'static str>,
}

impl<'a> MergedItem<'a> {
    pub fn new(files: &[&'a NativeFile<'a>], settings: &ImportSettings, findings: &mut Vec<Finding>) -> Option<Self> {
        let copies = usable(files, findings);
        let first = *copies.first()?;
        findings.extend(drift(&copies).into_iter().map(|finding| finding.warning().help(MERGED)));
        let stem = if first.kind == Kind::Command { &first.stem } else { first.stem.rsplit('/').next()? };
        if let Some(fault) = stem.split('/').find_map(definition::name_fault) {
            let message = format!("`{stem}` cannot be the name of {}: {fault}", first.kind.with_article());
            findings.push(Finding::new(Rule::InvalidValue, &first.span.first_line(), message).help("rename the file"));
            return None;
        }
        let path = match first.kind {
            Kind::Skill => format!("skills/{stem}/SKILL.md"),
            kind => format!("{kind}s/{stem}.md"),
        };
        let header = if is_source_dialect(first) { first.header.clone() } else { Header::new() };
        let (native, own_fields, keeps_tools, keeps_body, hosts) = Default::default();
        let mut draft =
            Self { kind: first.kind, path, copies, header, native, own_fields, keeps_tools, keeps_body, hosts };
        draft.add_fields(stem, findings);
        if draft.kind == Kind::Agent {
            grant::write(&draft.copies, &mut draft.header);
        }
        draft.add_model(settings, findings);
        Some(draft)
    }

    pub fn keep(&mut self, host: &'static str, key: &str, value: Value) {
        let kept = self.native.entry(host).or_default().entry(key).or_insert_with(|| value.clone());
        if let (Value::Object(kept), Value::Object(more)) = (kept, value) {
            kept.extend(more);
        }
    }

    pub fn text(&self) -> Result<String> {
        let (first, mut header) = (self.copies[0], self.header.clone());
        if self.keeps_body || !self.native.is_empty() || !self.hosts.is_empty() {
            let mut block =
                header.shift_remove(arcus_block::KEY).and_then(|it| it.as_object().cloned()).unwrap_or_default();
            if !self.hosts.is_empty() {
                block.entry("hosts").or_insert_with(|| self.hosts.clone().into());
            }
            if self.keeps_body {
                block.insert(arcus_block::GLOSSARY.to_owned(), false.into());
            }
            block.extend(self.native.iter().map(|(host, keys)| ((*host).to_owned(), keys.clone().into())));
            header.insert(arcus_block::KEY.to_owned(), block.into());
        }
        // A file that needs no change keeps its comments and its style.
        if is_source_dialect(first) && header == first.header {
            return Ok(first.span.text().to_owned());
        }
        if header.is_empty() {
            return Ok(body(first));
        }
        emit::markdown(&header, &body(first), true)
    }

    pub fn add_files(
        &self,
        survey: &Survey,
        ignored: &Ignored,
        files: &mut NewFiles,
        findings: &mut Vec<Finding>,
    ) -> Result<()> {
        let first = self.copies[0];
        if files.keys().any(|path| path.eq_ignore_ascii_case(&self.path)) {
            let message = format!("two items would be written to `{}`", self.path);
            findings.push(Finding::new(Rule::NameCollision, &first.span.first_line(), message));
        }
        files.insert(self.path.clone(), NewContent::Text(self.text()?));
        let Some(to) = self.path.strip_suffix("/SKILL.md") else { return Ok(()) };
        for copy in &self.copies {
            let [from, shown] = [&copy.path, copy.span.path()].map(|it| it.trim_end_matches("/SKILL.md"));
            let inner = survey.root.files_under(from, usize::MAX, findings)?;
            for inner in inner.iter().filter(|inner| *inner != "SKILL.md") {
                if ignored.has(&join_path(from, inner)) {
                    findings.push(ignored::finding(&join_path(shown, inner)));
                    continue;
                }
                let on_disk = survey.root.path.join(from).join(inner);
                let NewContent::Copy(kept) =
                    files.entry(join_path(to, inner)).or_insert(NewContent::Copy(on_disk.clone()))
                else {
                    continue;
                };
                let bytes = |path: &std::path::Path| std::fs::read(path).cannot("read", path);
                if *kept != on_disk && bytes(kept)? != bytes(&on_disk)? {
                    let span = Span::path_only(join_path(shown, inner));
                    findings.push(drifted(copy, &span, "the copies of a skill's file differ".to_owned()));
                }
            }
        }
        Ok(())
    }
}

const MERGED: &str =
    "the source has the powers that all copies share, and the first copy's text; each host keeps its model";

pub fn drifted(file: &NativeFile, span: &Span, message: String) -> Finding {
    Finding::new(Rule::DriftedCopy, span, message).for_host(file.author().id()).help(MERGED).warning()
}

/// The copies that say what the item may do, the source dialect's first. Any other fails the import, since
/// to guess at it or to go without it could widen an agent.
fn usable<'a>(files: &[&'a NativeFile<'a>], findings: &mut Vec<Finding>) -> Vec<&'a NativeFile<'a>> {
    let mut sound = Vec::new();
    for &file in files {
        let unread = file.fault.clone().filter(|fault| fault.severity == Severity::Error);
        match unread.or_else(|| wrongly_typed_list(file)) {
            Some(fault) => findings.push(fault.for_host(file.author().id())),
            None => sound.push(file),
        }
    }
    sound.sort_by_key(|file| !is_source_dialect(file));
    sound
}

fn wrongly_typed_list(file: &NativeFile) -> Option<Finding> {
    if file.kind != Kind::Agent {
        return None;
    }
    for lapse in &file.author().lapses {
        let Lapse::Fault(Fault::WrongType(row), state) = lapse else { continue };
        let Some(key) = &row.key else { continue };
        let is_list = row.fields.iter().any(|field| matches!(field, Field::Tools | Field::DeniedTools));
        if is_list || (*state == LoadState::StopsHost && key == "tools") {
            let message = format!("`{key}` has to be {}", row.expected());
            return Some(
                Finding::new(Rule::InvalidValue, &file.key_span(key), message).help("mend it, then import again"),
            );
        }
    }
    None
}

/// The body, with a command's placeholders as the source dialect counts and spells them.
fn body(file: &NativeFile) -> String {
    match file.author().reader.host.text.template(file.kind) {
        Some(template) if file.kind == Kind::Command && !is_source_dialect(file) => {
            arguments::respell(file.body.text(), template)
        }
        _ => file.body.text().to_owned(),
    }
}
