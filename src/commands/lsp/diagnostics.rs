//! The verdicts of all projects, as the editor's diagnostics for each file.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use gen_lsp_types as lsp;
use serde::Deserialize;

use super::workspace::Workspace;
use crate::base::page::Page;
use crate::base::paths::resolve;
use crate::base::span::Span;
use crate::diagnostics::reference::RuleEntry;
use crate::diagnostics::{Diagnostic, Rule, Severity};

/// What the editor has, by the real path of each file.
#[derive(Default)]
pub struct Published(BTreeMap<PathBuf, lsp::PublishDiagnosticsParams>);

impl Published {
    /// The messages that bring the editor up to date. An open file of a project gets one for each of its versions.
    pub fn update(&mut self, workspace: &Workspace) -> Vec<lsp::PublishDiagnosticsParams> {
        let mut current = BTreeMap::new();
        for (path, diagnostics) in by_file(workspace) {
            let Some(uri) = workspace.documents.uri(&path) else { continue };
            let version = workspace.documents.0.get(&path).map(|document| document.version);
            current.insert(path, lsp::PublishDiagnosticsParams { uri, version, diagnostics });
        }
        let mut messages = Vec::new();
        for (path, old) in &self.0 {
            if !old.diagnostics.is_empty() && current.get(path).is_none_or(|new| new.uri != old.uri) {
                messages.push(lsp::PublishDiagnosticsParams {
                    uri: old.uri.clone(),
                    version: None,
                    diagnostics: Vec::new(),
                });
            }
        }
        messages
            .extend(current.iter().filter(|(path, new)| self.0.get(*path) != Some(new)).map(|(_, new)| new.clone()));
        self.0 = current;
        messages
    }
}

fn by_file(workspace: &Workspace) -> BTreeMap<PathBuf, Vec<lsp::Diagnostic>> {
    let open = workspace.documents.0.keys().filter(|path| workspace.has_project(path));
    let mut files: BTreeMap<_, Vec<_>> = open.map(|path| (path.clone(), Vec::new())).collect();
    for analysis in workspace.projects() {
        // A plugin may be a project of its own, and part of a marketplace that is open too.
        let of_others = files.clone();
        let mut real_paths = HashMap::new();
        for diagnostic in &analysis.compilation.verdict.diagnostics {
            for span in &diagnostic.locations {
                let path =
                    real_paths.entry(span.path()).or_insert_with(|| resolve(&analysis.project.base.join(span.path())));
                let shown = convert(diagnostic, span, workspace.documents.range(path, span));
                if of_others.get(path).is_none_or(|others| !others.contains(&shown)) {
                    files.entry(path.clone()).or_default().push(shown);
                }
            }
        }
    }
    files
}

/// A diagnostic at one of its places.
pub fn convert(diagnostic: &Diagnostic, place: &Span, range: lsp::Range) -> lsp::Diagnostic {
    let (mut lines, mut hosts) = (vec![diagnostic.message.clone()], diagnostic.hosts_at(place));
    for effect in diagnostic.effects.iter().filter(|effect| hosts.contains(&effect.host)) {
        lines.push(format!("{}: {}", effect.host, effect.text));
    }
    hosts.retain(|host| diagnostic.effects.iter().all(|effect| effect.host != *host));
    if !hosts.is_empty() {
        lines.push(format!("on {}", hosts.join(", ")));
    }
    lines.push(format!("help: {}", diagnostic.help));
    lsp::Diagnostic {
        range,
        severity: Some(match diagnostic.severity {
            Severity::Error => lsp::DiagnosticSeverity::Error,
            Severity::Warning => lsp::DiagnosticSeverity::Warning,
        }),
        code: Some(lsp::Code::String(diagnostic.rule.to_string())),
        code_description: rule_link(diagnostic.rule).parse().ok().map(|href| lsp::CodeDescription { href }),
        source: Some("arcus".to_owned()),
        message: lsp::Message::String(lines.join("\n")),
        ..lsp::Diagnostic::default()
    }
}

/// Until the crate names its repository there is no page on the web, and the editor has to ask for `arcus/rule`.
fn rule_link(rule: Rule) -> String {
    match env!("CARGO_PKG_REPOSITORY") {
        "" => format!("arcus:/rules/{rule}.md"),
        repository => format!("{repository}/blob/v{}/docs/reference/rules.md#{rule}", env!("CARGO_PKG_VERSION")),
    }
}

#[derive(Deserialize)]
pub struct RuleParams {
    rule: String,
}

/// A rule's entry in the reference, as Markdown.
pub fn rule_page(wanted: &RuleParams) -> Option<String> {
    let mut page = Page::default();
    RuleEntry::of(Rule::named(&wanted.rule).ok()?).add_to(&mut page);
    Some(page.to_markdown())
}
