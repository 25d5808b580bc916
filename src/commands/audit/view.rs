//! The real powers of the audited agents, for people and as JSON. The JSON is a wire format: add to it, and change nothing.

use itertools::Itertools;
use serde::Serialize;

use super::Audit;
use crate::base::page::Page;
use crate::base::words::{count, printable, series};
use crate::commands::common::grid::{Cell, CellContent, Grid};
use crate::commands::common::json_powers::{self, JsonPowers};
use crate::diagnostics::{Verdict, render};
use crate::frontend::native::{LoadState, NativeFile, Reading};
use crate::ir::{Access, Kind};

/// What one host makes of one file.
struct HostView<'a> {
    file: &'a NativeFile<'a>,
    reading: &'a Reading<'a>,
    access: Option<Access<'a>>,
    model: Option<String>,
}

impl<'a> Audit<'a> {
    fn seen(&self, file: &'a NativeFile<'a>) -> Vec<HostView<'a>> {
        let known = file.named_mcp();
        let readings =
            self.readings(file).into_iter().sorted_by_key(|it| self.hosts.iter().position(|id| *id == it.id()));
        readings
            .map(|reading| HostView { file, reading, access: reading.access(&known), model: reading.model() })
            .collect()
    }

    /// A row for each agent, and one more for a copy that some host lists beside its own.
    pub fn grid(&self) -> String {
        let agents = self.survey.items().into_iter().filter(|files| files.iter().all(|file| file.kind == Kind::Agent));
        let agents = agents.map(|files| files.into_iter().flat_map(|file| self.seen(file)).collect_vec()).collect_vec();
        let reads_agents = |id: &&str| agents.iter().flatten().any(|seen| seen.reading.id() == *id);
        let hosts = self.hosts.iter().copied().filter(reads_agents).collect_vec();
        let mut rows = Vec::new();
        for agent in &agents {
            let own_first = agent.iter().sorted_by_key(|seen| !seen.reading.is_own());
            let (mut main, mut beside) = (Vec::<&HostView>::new(), Vec::new());
            for seen in own_first {
                let is_taken = main.iter().any(|other| other.reading.id() == seen.reading.id());
                if is_taken { beside.push(seen) } else { main.push(seen) }
            }
            let cells = |row: &[&'_ HostView<'a>]| {
                hosts.iter().map(|id| row.iter().position(|it| it.reading.id() == *id)).collect_vec()
            };
            let Some(first) = agent.first() else { continue };
            let mut labelled = vec![(first.file.name().to_owned(), main.as_slice())];
            for row in beside.chunk_by(|a, b| a.file.path == b.file.path) {
                labelled.push((format!("+ {}", row[0].file.folder), row));
            }
            for (label, row) in labelled {
                rows.push((label, cells(row).into_iter().map(|at| cell(at.map(|at| row[at]))).collect()));
            }
        }
        let mut page = Page::default();
        Grid { title: "agent", hosts: &hosts, rows }.add_compact(&mut page);
        let text = page.to_terminal();
        if text.is_empty() { text } else { text + "\n" }
    }

    pub fn summary(&self, verdict: &Verdict) -> String {
        let files = self.survey.files.iter().filter(|file| !self.readings(file).is_empty()).collect_vec();
        let kinds = files.iter().map(|file| file.kind).sorted().dedup_with_count();
        let kinds = series(kinds.map(|(number, kind)| count(number, &format!("{kind} file"))), "and");
        let mut lines = Vec::new();
        if !files.is_empty() {
            lines.push(format!("audited {kinds} on {}", series(&self.hosts, "and")));
            let readings = files.iter().flat_map(|file| self.readings(file));
            for id in readings.filter(|it| it.state == LoadState::StopsHost).map(Reading::id).unique() {
                lines.push(format!("  {id} does not start with these files"));
            }
            lines.extend(self.instruction_lines());
            let guests = self.hosts.iter().filter(|id| self.in_use.iter().all(|(used, _)| used != *id)).join(", ");
            if self.options.hosts.is_empty() && !guests.is_empty() {
                lines.push(format!("  no folder of their own, so only warnings unless named with --host: {guests}"));
            }
        }
        let tally = verdict.tally();
        if !tally.is_empty() {
            lines.push(format!("{}{tally}", if verdict.passed() { "  " } else { "failed: " }));
        }
        printable(&(lines.join("\n") + "\n"))
    }

    pub fn json(&self, verdict: &Verdict) -> String {
        let seen = self.survey.files.iter().map(|file| (file, self.seen(file))).collect_vec();
        let items = seen.iter().filter(|(_, seen)| !seen.is_empty()).map(|(file, seen)| AuditedItem {
            kind: file.kind,
            name: file.name(),
            file: file.span.path(),
            hosts: seen.iter().map(on_host).collect(),
        });
        let document = serde_json::json!({
            "version": render::json::VERSION,
            "hosts": self.hosts,
            "passed": verdict.passed(),
            "items": items.collect_vec(),
            "instructions": self.instructions_json(),
            "diagnostics": render::json::diagnostics(&verdict.diagnostics),
        });
        format!("{document:#}\n")
    }
}

fn cell<'a>(seen: Option<&'a HostView>) -> Cell<'a> {
    let content = match seen {
        Some(HostView { access: Some(access), .. }) => CellContent::Powers(access),
        Some(seen) => CellContent::Words(seen.reading.state.to_string().replace('-', " ")),
        None => CellContent::Words(String::new()),
    };
    Cell { content, model: seen.and_then(|seen| seen.model.as_deref()), mark: None }
}

#[derive(Serialize)]
struct AuditedItem<'a> {
    kind: Kind,
    name: &'a str,
    file: &'a str,
    hosts: Vec<AuditedOnHost<'a>>,
}

#[derive(Serialize)]
struct AuditedOnHost<'a> {
    host: &'a str,
    status: String,
    model: Option<&'a str>,
    #[serde(flatten)]
    powers: Option<JsonPowers<'a>>,
}

fn on_host<'a>(seen: &'a HostView) -> AuditedOnHost<'a> {
    let (host, status) = (seen.reading.id(), seen.reading.state.to_string());
    AuditedOnHost { host, status, model: seen.model.as_deref(), powers: seen.access.as_ref().map(json_powers::powers) }
}
