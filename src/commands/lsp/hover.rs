//! What the thing under the pointer is on each host.

use gen_lsp_types as lsp;
use itertools::Itertools;

use super::navigation;
use super::workspace::Cursor;
use crate::base::page::{Page, code};
use crate::base::span::Span;
use crate::commands::common::subjects;
use crate::compiler::explanation::{self, Built, OnHost, Subject};
use crate::diagnostics::reference::RuleEntry;
use crate::frontend::project::Project;
use crate::hosts::Host;
use crate::ir::hooks::Event;
use crate::ir::{Authored, Catalog, Field, Item, Owners, Tool, Value, vocabulary};

pub fn at(cursor: &Cursor) -> Option<lsp::Hover> {
    let analysis = cursor.file.analysis;
    let catalog = analysis.project.catalog();
    let subjects = explanation::gather(&analysis.project, &catalog, &analysis.compilation);
    let mut hover =
        HoverPage { cursor, project: &analysis.project, catalog: &catalog, subjects: &subjects, page: Page::default() };
    let span = hover.add_named().or_else(|| hover.add_event()).or_else(|| hover.add_own());
    let span = span.or_else(|| hover.add_tool_in_settings());
    let of_finding = hover.add_rules();
    let span = span.or(of_finding)?;
    let markdown = lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value: hover.page.to_markdown() };
    Some(lsp::Hover {
        contents: lsp::Contents::MarkupContent(markdown),
        range: Some(cursor.file.documents.range(cursor.file.path, &span)),
    })
}

/// Each `add_` method gives the span that it has described, or `None` if the cursor is on nothing of its kind.
struct HoverPage<'a> {
    cursor: &'a Cursor<'a>,
    project: &'a Project,
    catalog: &'a Catalog<'a>,
    subjects: &'a [Subject<'a>],
    page: Page,
}

impl<'a> HoverPage<'a> {
    /// An item, in the grid of `explain`.
    fn add_named(&mut self) -> Option<Span> {
        let named = navigation::named_at(self.cursor, self.catalog);
        for subject in self.subjects.iter().filter(|it| named.iter().any(|named| it.item == Some(named.value))) {
            for grid in subjects::grids(std::slice::from_ref(subject), &self.project.selected) {
                grid.add_in_full(&mut self.page);
            }
        }
        named.into_iter().next().map(|named| named.span)
    }

    fn add_event(&mut self) -> Option<Span> {
        let mut hooks = self.catalog.plugins.iter().flat_map(|plugin| plugin.all_hooks());
        let event = &hooks.find(|hook| self.cursor.is_on(&hook.event.span))?.event;
        let rows = self.hosts().map(|host| [vec![host.id.to_owned()], self.event_on(host, event.value)].concat());
        self.page.table(["host", "event", "evidence"], rows.collect());
        Some(event.span.clone())
    }

    fn event_on(&self, host: &Host, event: Event) -> Vec<String> {
        let place = host.hooks.place(self.project.scope);
        match (place, host.hooks.events.get(&event)) {
            (Some(place), _) if host.hooks.adapter.is_none() => vec![code(event), place.evidence.to_string()],
            (Some(_), Some(row)) => {
                let name = code(row.name.clone().unwrap_or_else(|| event.to_string()));
                vec![[name].into_iter().chain(row.shortfall.clone()).join(": "), row.evidence.to_string()]
            }
            _ => vec!["none".to_owned(), String::new()],
        }
    }

    /// A field of the definition or the manifest that the cursor is in, or a tool or a model in that field.
    fn add_own(&mut self) -> Option<Span> {
        let item = self.cursor.file.item();
        let mut fields = self.catalog.plugins.iter().flat_map(|plugin| &plugin.fields).collect_vec();
        fields.extend(item.iter().flat_map(|(_, item)| &item.fields));
        let authored = fields.into_iter().find(|authored| self.cursor.is_on(&authored.span()));
        let Some(authored) = authored else { return self.add_skipped(item?.1) };
        if let Value::Tools(rules) = &authored.value
            && let Some(rule) = rules.iter().find(|rule| self.cursor.is_on(&rule.span))
        {
            return self.add_tool(&rule.tool, &rule.span);
        }
        let subject = self.subject_of(&authored.key.span)?;
        if self.cursor.is_on(&authored.value_span) {
            match authored.value {
                Value::Model(_) => return self.add_model(subject, authored),
                // A description is prose, over which the pointer rests while one reads.
                Value::Prose(_) => return None,
                _ => {}
            }
        }
        self.add_fates(subject, &authored.key.value, Some(authored.field));
        Some(authored.key.span.clone())
    }

    /// A key that is for arcus or the author's tooling, or that is no field.
    fn add_skipped(&mut self, item: &Item) -> Option<Span> {
        let skipped = item.skipped.iter().find(|it| self.cursor.is_on(&it.span.narrow_to(&it.key)))?;
        self.add_fates(self.subject_of(&skipped.span)?, &skipped.key, None);
        Some(skipped.span.narrow_to(&skipped.key))
    }

    fn add_fates(&mut self, subject: &Subject, key: &str, field: Option<Field>) {
        let rows = subject.hosts.iter().map(|on_host| {
            self.row(on_host, |host, built| {
                let fate = built.fates.iter().find(|fate| fate.key == key)?;
                let row = field.and_then(|field| host.field(built.outcome.kind, self.project.scope, field));
                let detail = if fate.detail.is_empty() { String::new() } else { format!(": {}", fate.detail) };
                Some([format!("{}{detail}", fate.fate), row.map(|row| row.evidence.to_string()).unwrap_or_default()])
            })
        });
        self.page.table(["host", &code(key), "evidence"], rows.collect());
    }

    fn add_model(&mut self, subject: &Subject, authored: &Authored) -> Option<Span> {
        let rows = subject.hosts.iter().map(|on_host| {
            self.row(on_host, |host, built| {
                let mut model = built.model.as_ref().map_or("the session's".to_owned(), code);
                if built.outcome.pick.is_some() {
                    model += ", from the user's own provider";
                }
                Some([model, host.models.evidence.to_string()])
            })
        });
        self.page.table(["host", "model", "evidence"], rows.collect());
        Some(authored.value_span.clone())
    }

    /// A tool's name in a matcher or in a permission rule.
    fn add_tool_in_settings(&mut self) -> Option<Span> {
        let place = &self.cursor.place;
        let (before, after) = place.file.text.split_at(place.range.start);
        let start = before.trim_end_matches(char::is_alphanumeric).len();
        let word = place.at(start..place.file.text.len() - after.trim_start_matches(char::is_alphanumeric).len());
        let is_settings = self.project.source.settings_files.contains(&self.cursor.file.shown);
        let is_entry = before[..start].ends_with(['"', '|']);
        let tool = vocabulary::tool(word.text()).filter(|_| is_settings && is_entry)?;
        self.add_tool(&Tool::Builtin(tool), &word)
    }

    fn add_tool(&mut self, tool: &Tool, span: &Span) -> Option<Span> {
        let rows = self.hosts().map(|host| [vec![host.id.to_owned()], self.tool_on(host, tool)].concat());
        self.page.table(["host", &code(span.masked_text()), "power", "evidence"], rows.collect());
        Some(span.clone())
    }

    fn tool_on(&self, host: &Host, tool: &Tool) -> Vec<String> {
        if let Tool::Mcp(tools) = tool {
            let name = host.tools.mcp.spell(tools, self.project.scope).map_or("none".to_owned(), code);
            return vec![name, "MCP".to_owned(), host.tools.mcp.evidence.to_string()];
        }
        let rows = host.tools.rows.iter().filter(|row| tool.is_done_by(&row.name, &row.does)).collect_vec();
        if rows.is_empty() {
            return vec!["none".to_owned(), String::new(), host.tools.evidence.to_string()];
        }
        vec![
            rows.iter().map(|row| code(&row.name)).join(", "),
            rows.iter().map(|row| row.power.map_or("none".to_owned(), |power| power.to_string())).unique().join(", "),
            rows.iter().map(|row| row.evidence.to_string()).unique().join(", "),
        ]
    }

    /// Why each finding at the cursor matters. The editor shows the finding itself.
    fn add_rules(&mut self) -> Option<Span> {
        let mut found = Vec::new();
        for diagnostic in &self.cursor.file.analysis.compilation.verdict.diagnostics {
            let span = diagnostic.locations.iter().find(|span| self.cursor.is_on(span));
            found.extend(span.map(|span| (diagnostic.rule, span)));
        }
        for (rule, _) in found.iter().unique_by(|(rule, _)| rule) {
            self.page.paragraph(format!("`{rule}`: {}", RuleEntry::of(*rule).reason));
        }
        found.first().map(|(_, span)| (*span).clone())
    }

    /// A host's id and two cells, or the reason why it has nothing of the subject.
    fn row(&self, on_host: &OnHost, cells: impl Fn(&Host, &Built) -> Option<[String; 2]>) -> Vec<String> {
        let cells = match (self.project.reader(on_host.host), on_host.built()) {
            (Some(reader), Some(built)) => cells(reader.host, built).unwrap_or(["-".to_owned(), String::new()]),
            _ => [on_host.state.word().to_owned(), String::new()],
        };
        [on_host.host.to_owned()].into_iter().chain(cells).collect()
    }

    fn hosts(&self) -> impl Iterator<Item = &'a Host> + use<'a> {
        let project = self.project;
        project.selected.iter().filter_map(move |id| Some(project.reader(id)?.host))
    }

    fn subject_of(&self, span: &Span) -> Option<&'a Subject<'a>> {
        let owner = Owners::new(self.catalog).of(span)?;
        let plugin = &self.catalog.plugins[owner.plugin].name;
        self.subjects.iter().find(|subject| subject.item == owner.item && subject.plugin == plugin)
    }
}
