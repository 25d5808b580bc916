//! The fixes of `check --fix` and waivers, as edits that the editor makes.

use gen_lsp_types as lsp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::diagnostics;
use super::workspace::{ProjectFile, Workspace};
use crate::base::files::FileSystem;
use crate::base::globs;
use crate::base::paths::resolve;
use crate::base::span::Span;
use crate::base::words::printable;
use crate::diagnostics::{Diagnostic, Fix, Rule};
use crate::frontend::config;
use crate::output::fix;
use crate::syntax::read;

/// No title quotes a longer replacement than this.
const QUOTED_LETTERS: usize = 40;

/// It has the editor show a place. Its argument is that of `window/showDocument`.
pub const SHOW_COMMAND: &str = "arcus.show";

/// What the editor can do.
#[derive(Clone, Copy, Default)]
pub struct Abilities {
    creates_files: bool,
    shows_files: bool,
    /// It has the command `arcus.waive`, which asks the user for a reason. The protocol has no way to do that.
    asks_for_reason: bool,
}

impl Abilities {
    /// From the parameters of `initialize`.
    pub fn of(params: &Value) -> Self {
        let operations = params["capabilities"]["workspace"]["workspaceEdit"]["resourceOperations"].as_array();
        Self {
            creates_files: operations.is_some_and(|operations| operations.contains(&json!("create"))),
            shows_files: params["capabilities"]["window"]["showDocument"]["support"] == true,
            asks_for_reason: params["initializationOptions"]["asksForReason"] == true,
        }
    }
}

/// The argument of the command `arcus.waive`, and with a reason the parameters of `arcus/waiver`.
#[derive(Deserialize, Serialize)]
pub struct WaiverParams {
    uri: lsp::Uri,
    rule: String,
    /// None means all.
    hosts: Vec<String>,
    reason: String,
}

pub fn offer(
    workspace: &Workspace,
    asked: &lsp::CodeActionParams,
    abilities: Abilities,
) -> Option<Vec<lsp::CodeAction>> {
    let file = workspace.file(&asked.text_document.uri)?;
    if asked.context.only.as_ref().is_some_and(|kinds| !kinds.contains(&lsp::CodeActionKind::QuickFix)) {
        return None;
    }
    let (mut fixes, mut waivers) = (Vec::new(), Vec::new());
    for diagnostic in &file.analysis.compilation.verdict.diagnostics {
        for place in diagnostic.locations.iter().filter(|span| span.path() == file.shown) {
            let range = file.documents.range(file.path, place);
            if range.end < asked.range.start || asked.range.end < range.start {
                continue;
            }
            let Some(occurrence) = diagnostic.occurrences.iter().find(|it| it.span.order() == place.order()) else {
                continue;
            };
            let template = lsp::CodeAction {
                kind: Some(lsp::CodeActionKind::QuickFix),
                diagnostics: Some(vec![diagnostics::convert(diagnostic, place, range)]),
                ..lsp::CodeAction::default()
            };
            fixes.extend(
                occurrence.fix.as_deref().and_then(|fix| fixing(&file, diagnostic, fix, abilities, template.clone())),
            );
            if occurrence.is_waivable && diagnostic.rule != Rule::UnusedWaiver {
                waivers.extend(waiving(workspace, waiver_for(&file, diagnostic, place), abilities, template));
            }
        }
    }
    Some([fixes, waivers].concat())
}

fn fixing(
    file: &ProjectFile,
    diagnostic: &Diagnostic,
    fix: &Fix,
    abilities: Abilities,
    template: lsp::CodeAction,
) -> Option<lsp::CodeAction> {
    if !fix::is_harmless(&file.analysis.project, fix) {
        return None;
    }
    let is_short = !fix.replacement.contains('\n') && fix.replacement.chars().count() <= QUOTED_LETTERS;
    let mut title = match fix.replacement.trim() {
        "" => "Remove it".to_owned(),
        text if is_short => printable(&fix.span.mask_message(format!("Write `{text}`"))),
        _ => printable(&format!("Fix in {}: {}", fix.span.path(), diagnostic.message)),
    };
    if !fix.keeps_meaning {
        title += " (unsafe: it changes what a host does)";
    }
    let edit = replacing(file, &fix.span, &fix.replacement, abilities)?;
    Some(lsp::CodeAction { title, is_preferred: Some(fix.keeps_meaning), edit: Some(edit), ..template })
}

fn waiver_for(file: &ProjectFile, diagnostic: &Diagnostic, place: &Span) -> WaiverParams {
    let mut hosts = diagnostic.hosts_at(place);
    if hosts == file.analysis.project.selected {
        hosts.clear();
    }
    let hosts = hosts.into_iter().map(str::to_owned).collect();
    WaiverParams { uri: file.document.uri.clone(), rule: diagnostic.rule.to_string(), hosts, reason: String::new() }
}

/// An editor that cannot ask gets a waiver with an empty reason, which is a finding until the author writes one.
fn waiving(
    workspace: &Workspace,
    wanted: WaiverParams,
    abilities: Abilities,
    template: lsp::CodeAction,
) -> Option<lsp::CodeAction> {
    let (title, edit) = (format!("Waive `{}` for this file", wanted.rule), waiver(workspace, &wanted, abilities)?);
    if !abilities.asks_for_reason {
        let title = format!("{title}, and give the reason in {}", config::FILE_NAME);
        // Until then nothing else is checked, so the author must not miss it.
        let base = &workspace.file(&wanted.uri)?.analysis.project.base;
        let place = json!({"uri": workspace.documents.uri(&base.join(config::FILE_NAME)), "takeFocus": true});
        let command = abilities.shows_files.then(|| command(&title, SHOW_COMMAND, place));
        return Some(lsp::CodeAction { title, edit: Some(edit), command, ..template });
    }
    let command = command(&title, "arcus.waive", json!(wanted));
    Some(lsp::CodeAction { title: title + "…", command: Some(command), ..template })
}

fn command(title: &str, name: &str, argument: Value) -> lsp::Command {
    lsp::Command { title: title.to_owned(), tooltip: None, command: name.to_owned(), arguments: Some(vec![argument]) }
}

/// The edit that adds a waiver to `arcus.toml`.
pub fn waiver(workspace: &Workspace, wanted: &WaiverParams, abilities: Abilities) -> Option<lsp::WorkspaceEdit> {
    let file = workspace.file(&wanted.uri)?;
    let project = &file.analysis.project;
    let saved = project.files().read(&project.base.join(config::FILE_NAME)).ok().flatten().unwrap_or_default();
    let settings = read::decode(&saved, config::FILE_NAME).ok()?;

    let pattern = format!("/{}", globs::literal(&file.shown));
    if globs::is_windows_path(&pattern) {
        return None;
    }
    let mut entry = toml::Table::new();
    entry.insert("rule".to_owned(), wanted.rule.as_str().into());
    entry.insert("files".to_owned(), vec![pattern].into());
    if !wanted.hosts.is_empty() {
        entry.insert("hosts".to_owned(), wanted.hosts.clone().into());
    }
    entry.insert("reason".to_owned(), wanted.reason.as_str().into());
    let gap = match settings.text() {
        "" => "",
        text if text.ends_with('\n') => "\n",
        _ => "\n\n",
    };
    let addition = format!("{gap}[[waive]]\n{entry}");
    // No table can be added to a list that is written as `waive = […]`.
    toml::de::DeTable::parse(&[settings.text(), &addition].concat()).ok()?;
    replacing(&file, &settings.at(settings.range.end..settings.range.end), &addition, abilities)
}

/// The span may lie in any file of the project, or in one that is not there yet.
fn replacing(from: &ProjectFile, span: &Span, text: &str, abilities: Abilities) -> Option<lsp::WorkspaceEdit> {
    let project = &from.analysis.project;
    let lsp::Location { uri, range } = from.location(span)?;
    let (files, path): (&dyn FileSystem, _) = (project.files(), resolve(&project.base.join(span.path())));
    let has_crlf = files.read_utf8(&path).ok().flatten().is_some_and(|saved| saved.contains("\r\n"));
    let edit = lsp::TextEdit { range, new_text: if has_crlf { text.replace('\n', "\r\n") } else { text.to_owned() } };
    if files.exists(&path) {
        return Some(lsp::WorkspaceEdit { changes: Some([(uri, vec![edit])].into()), ..lsp::WorkspaceEdit::default() });
    }
    if !abilities.creates_files {
        return None;
    }
    let text_document = lsp::OptionalVersionedTextDocumentIdentifier {
        version: None,
        text_document_identifier: lsp::TextDocumentIdentifier { uri: uri.clone() },
    };
    let changes = vec![
        lsp::DocumentChange::CreateFile(lsp::CreateFile { uri, options: None, annotation_id: None }),
        lsp::DocumentChange::TextDocumentEdit(lsp::TextDocumentEdit {
            text_document,
            edits: vec![lsp::Edit::TextEdit(edit)],
        }),
    ];
    Some(lsp::WorkspaceEdit { document_changes: Some(changes), ..lsp::WorkspaceEdit::default() })
}
