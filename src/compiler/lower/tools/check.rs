//! Asks [`gaps`] how what each host would give an agent differs from what its source grants.
//!
//! The modules beside this one say what each gap costs, and where it is written.

use super::{limits, mcp};
use crate::base::paths::within;
use crate::base::span::Span;
use crate::base::words::quoted;
use crate::compiler::lower::Fate;
use crate::compiler::lower::draft::Draft;
use crate::compiler::lower::text::Site;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::source::PROJECT_FOLDER;
use crate::hosts::reader::Reader;
use crate::hosts::{Basis, ListFormat};
use crate::ir::{Access, Field, Gap, Grant, Guard, Intent, Item, Kind, gaps};

pub fn check(draft: &mut Draft) {
    if draft.kind() != Kind::Agent {
        return;
    }
    let (item, site) = (draft.item, draft.site());
    let calls = mcp::calls_to_try(&item.grant, site.unit.target.catalog);
    let mut intent = Intent::of_source(item, &calls);
    for reader in draft.readers.clone() {
        intent.limits = limits::intended(&site, reader, &item.grant);
        let guard = draft.guards.get(reader.host.id);
        // The gaps are those of the host alone. The guard then answers for the entries that it holds.
        let access = match guard {
            Some(guard) => reader.access(&reader.without_guard(&draft.header, guard), &calls),
            None => reader.access(&draft.header, &calls),
        };
        let mut check = ToolCheck {
            site: &site,
            item,
            grant: &item.grant,
            reader,
            intent: &intent,
            access: &access,
            gaps: &gaps(&intent, &access),
            overrides: reader.overrides(&draft.header),
            guard,
            enforced: Vec::new(),
            findings: Vec::new(),
            remarks: Vec::new(),
        };
        check.powers();
        check.denials();
        check.scopes();
        check.mcp_tools();
        check.native_entries();
        check.lost_jobs();
        check.ways_to_write();
        check.ways_around_scopes();
        // It replaces findings of the calls above, so it has to follow them.
        let is_unenforced = check.merge_gains_without_a_list();
        if !is_unenforced {
            check.unmeasured();
        }
        let notes = check.settings();
        let ToolCheck { findings, remarks, overrides, enforced, .. } = check;
        for note in notes {
            draft.lowered.note(reader.host.id, note);
        }
        draft.lowered.findings.extend(findings);
        for remark in remarks {
            draft.remark(reader, remark);
        }
        for key in overrides {
            draft.remark(
                reader,
                format!("`{key}` is granted by a rule, which the start-up script holds to the end user's own"),
            );
        }
        settle_lists(draft, reader, &enforced, is_unenforced);
    }
}

fn settle_lists<'a>(draft: &mut Draft<'a>, reader: Reader<'a>, enforced: &[Span], is_unenforced: bool) {
    for authored in [Field::Tools, Field::DeniedTools].into_iter().filter_map(|field| draft.item.field(field)) {
        let held = enforced.iter().filter(|span| authored.span().contains(span)).map(Span::text).collect::<Vec<_>>();
        if !held.is_empty() {
            draft.settle(reader, authored, Fate::Enforced, format!("the guard holds {}", quoted(held, "and")));
        } else if let Some(key) = draft.key_for(reader, authored.field)
            && let Some(value) = draft.header.get(key)
        {
            draft.settle_as_written(reader, authored, key, value.is_string());
        } else if is_unenforced {
            draft.settle(reader, authored, Fate::Refused, "the agent has its parent's tools");
        } else if draft.item.grant.is_restricted() && reader.host.tools.format != ListFormat::None {
            draft.settle(reader, authored, Fate::Translated, "carried by the other list");
        } else {
            draft.settle(reader, authored, Fate::Translated, "it is what the host does anyway");
        }
    }
}

/// One agent on one reader.
pub(super) struct ToolCheck<'a> {
    pub site: &'a Site<'a>,
    pub item: &'a Item,
    pub grant: &'a Grant,
    pub reader: Reader<'a>,
    pub intent: &'a Intent<'a>,
    pub access: &'a Access<'a>,
    pub gaps: &'a [Gap<'a>],
    /// See [`Reader::overrides`].
    pub overrides: Vec<String>,
    pub guard: Option<&'a Guard>,
    /// Where the entries stand that the guard holds.
    pub enforced: Vec<Span>,
    pub findings: Vec<Finding>,
    /// Differences that are no finding.
    pub remarks: Vec<String>,
}

impl ToolCheck<'_> {
    /// `effect` is what the host would do.
    pub fn report(&mut self, finding: Finding, effect: &str) {
        let host = self.reader.host;
        self.findings.push(finding.on(host.id, effect, &host.tools.evidence));
    }

    /// The same for something that a guard could hold, with why none does here.
    pub fn report_unguarded(&mut self, finding: Finding, effect: &str) {
        match &self.reader.host.hooks.guard.refusal {
            Some(refusal) => self.report(finding, &format!("{effect}. It {refusal}")),
            None => self.report(finding, effect),
        }
    }

    /// Where the agent's tools are declared: for this host, or else for all.
    pub fn list_span(&self) -> Span {
        let host = self.reader.host;
        let key = host.key_for(Kind::Agent, self.reader.scope, Field::Tools);
        if let Some(native) = key.and_then(|key| self.item.native_field(host.id, key)) {
            return native.value.span.clone();
        }
        match self.item.field(Field::Tools).or(self.item.field(Field::DeniedTools)) {
            Some(authored) => authored.span(),
            None => self.item.span(),
        }
    }

    /// Where nothing chooses an agent's tools, whatever it gains has that one cause. Returns whether it gains any.
    fn merge_gains_without_a_list(&mut self) -> bool {
        let table = &self.reader.host.tools;
        if table.format != ListFormat::None || !self.grant.is_restricted() {
            return false;
        }
        let before = self.findings.len();
        self.findings
            .retain(|finding| !matches!(finding.rule, Rule::UnenforcedRestriction | Rule::BypassedRestriction));
        if self.findings.len() == before {
            return false;
        }
        let message = "the agent's tools are restricted, and nothing would enforce that";
        let mut shared = self.reader.host.layout(self.reader.scope).also_reads.iter();
        let reads_source = self.site.unit.target.project.source_is_in_place
            && shared.any(|it| it.kind == Kind::Agent && within(&it.folder, PROJECT_FOLDER).is_some());
        let way_out = if reads_source {
            "the host loads the source too, so it cannot be left out for this agent; waive"
        } else {
            "leave the host out for this agent, with `hosts` in its `arcus:` block or `[[only]]` in arcus.toml; or waive"
        };
        let help = format!(
            "{way_out} the rule with a reason{}",
            if self.guard.is_some() { ", and the guard is written all the same" } else { "" }
        );
        self.report_unguarded(
            Finding::new(Rule::UnenforcedRestriction, &self.list_span(), message).help(help),
            &table.on_scopes,
        );
        true
    }

    fn unmeasured(&mut self) {
        if self.grant.is_restricted() && self.reader.host.tools.evidence.basis != Basis::Measured {
            let message = "nobody has seen the host enforce the agent's tools";
            let finding = Finding::new(Rule::UnmeasuredRestriction, &self.list_span(), message);
            self.report(finding, "is said to enforce them, and has no build that arcus can run");
        }
    }

    /// Warns of the settings that named tools need, and returns them for the install notes.
    fn settings(&mut self) -> Vec<String> {
        let host = self.reader.host;
        let mut notes = Vec::new();
        for row in &host.tools.rows {
            let Some(setting) = &row.needs else { continue };
            if self.access.tool(&row.name).is_none() {
                continue;
            }
            notes.push(format!("For a subagent to use `{}`, {setting}.", row.name));
            for rule in self.grant.listed().iter().filter(|rule| row.does(&rule.tool)) {
                let message = "a subagent can dispatch another only with a setting";
                let finding = Finding::new(Rule::NeedsSetting, &rule.span, message)
                    .on(host.id, format!("users have to {setting}"), &row.evidence)
                    .help("tell your users; the install notes that a build writes say so too");
                self.findings.push(finding);
            }
        }
        notes
    }
}
