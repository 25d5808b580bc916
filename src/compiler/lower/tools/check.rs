//! Compares what each host would give an agent with what its source grants.

use std::collections::BTreeSet;

use crate::base::span::Span;
use crate::compiler::lower::Fate;
use crate::compiler::lower::draft::Draft;
use crate::compiler::lower::text::Site;
use crate::diagnostics::{Finding, Rule};
use crate::hosts::reader::{Access, Reader};
use crate::hosts::{Basis, ListFormat, ToolRow};
use crate::ir::{Builtin, Field, Grant, Item, Kind, Power, Tool, vocabulary};

pub fn check(draft: &mut Draft) {
    if draft.kind() != Kind::Agent {
        return;
    }
    let granted = draft.item.grant.powers();
    for reader in draft.readers.clone() {
        let (item, access) = (draft.item, reader.access(&draft.header));
        let mut check = Check {
            site: draft.site(),
            item,
            grant: &item.grant,
            reader,
            granted: &granted,
            given: access.powers(),
            access,
            findings: Vec::new(),
            remarks: Vec::new(),
        };
        check.lost_powers();
        check.gained_powers();
        check.denials();
        check.scopes();
        check.mcp_tools();
        check.servers_with_longer_names();
        check.native_entries();
        check.harmless_losses();
        check.ways_to_write();
        let is_unenforced = check.without_a_list();
        check.unmeasured();
        let settings = check.settings();
        let Check { findings, remarks, access, .. } = check;
        draft.lowered.findings.extend(findings);
        draft.lowered.notes.extend(settings.into_iter().map(|note| (reader.host.id, note)));
        remarks.into_iter().for_each(|remark| draft.remark(reader, remark));
        for key in access.overrides() {
            draft.remark(reader, format!("the rule for `{key}` outranks the end user's own"));
        }
        settle_lists(draft, reader, is_unenforced);
    }
}

fn settle_lists<'a>(draft: &mut Draft<'a>, reader: Reader<'a>, is_unenforced: bool) {
    for authored in [Field::Tools, Field::DeniedTools].into_iter().filter_map(|field| draft.item.field(field)) {
        match draft.key_for(reader, authored.field).and_then(|key| Some((key, draft.header.get(key)?))) {
            Some((key, value)) => draft.settle_as_written(reader, authored, key, value.is_string()),
            None if is_unenforced => draft.settle(reader, authored, Fate::Refused, "the agent has its parent's tools"),
            None if draft.item.grant.is_restricted() && reader.host.tools.format != ListFormat::None => {
                draft.settle(reader, authored, Fate::Translated, "carried by the other list")
            }
            None => draft.settle(reader, authored, Fate::Translated, "it is what the host does anyway"),
        }
    }
}

/// One agent on one reader.
pub(super) struct Check<'a> {
    pub site: Site<'a>,
    pub item: &'a Item,
    pub grant: &'a Grant,
    pub reader: Reader<'a>,
    pub access: Access<'a>,
    /// The powers of the grant, and those of the access.
    pub granted: &'a BTreeSet<Power>,
    pub given: BTreeSet<Power>,
    pub findings: Vec<Finding>,
    pub remarks: Vec<String>,
}

impl<'a> Check<'a> {
    pub fn report(&mut self, rule: Rule, span: &Span, message: String, effect: &str, help: Option<String>) {
        let host = self.reader.host;
        let finding = Finding::new(rule, span, message).on(host.id, effect, &host.tools.evidence);
        self.findings.push(help.into_iter().fold(finding, Finding::help));
    }

    /// Where the agent's tools are declared: for this host, or else for all.
    pub fn list_span(&self) -> Span {
        let host = self.reader.host;
        let key = host.key_for(Kind::Agent, self.reader.scope, Field::Tools);
        let native = self.item.native.iter().find(|it| it.host.value == host.id && Some(it.key.value.as_str()) == key);
        let authored = self.item.field(Field::Tools).or(self.item.field(Field::DeniedTools));
        native.map(|it| it.value.span.clone()).or(authored.map(|it| it.span())).unwrap_or_else(|| self.item.span())
    }

    /// Where nothing chooses an agent's tools, whatever it gains has that one cause. Returns whether it gains any.
    fn without_a_list(&mut self) -> bool {
        let table = &self.reader.host.tools;
        let is_gain = |it: &mut Finding| matches!(it.rule, Rule::UnenforcedRestriction | Rule::BypassedRestriction);
        if table.format != ListFormat::None || !self.grant.is_restricted() {
            return false;
        }
        let has_gains = self.findings.extract_if(.., is_gain).count() > 0;
        if has_gains {
            let help = "leave the host out for this agent, with `hosts` in its `arcus:` block or `[[only]]` in arcus.toml; or waive the rule with a reason";
            let message = "the agent's tools are restricted, and nothing would enforce that";
            self.report(
                Rule::UnenforcedRestriction,
                &self.list_span(),
                message.into(),
                &table.on_scopes,
                Some(help.into()),
            );
        }
        has_gains
    }

    fn unmeasured(&mut self) {
        if self.grant.is_restricted() && self.reader.host.tools.evidence.basis != Basis::Measured {
            let message = "nobody has seen the host enforce the agent's tools";
            let effect = "is said to enforce them, and has no build that arcus can run";
            self.report(Rule::UnmeasuredRestriction, &self.list_span(), message.into(), effect, None);
        }
    }

    fn harmless_losses(&mut self) {
        for rule in self.grant.listed().iter().filter(|rule| self.grant.grants(&rule.tool)) {
            let is_offered = self.access.tools.iter().any(|row| row.does(&rule.tool));
            match &rule.tool {
                Tool::Builtin(tool) if tool.power().is_none() && !is_offered => {
                    let message = format!("the agent goes without `{}`", vocabulary::tool_name(*tool));
                    self.report(Rule::NarrowedTools, &rule.span, message, "offers a subagent no such tool", None);
                }
                Tool::Builtin(Builtin::LoadSkill) | Tool::Mcp(_) => {}
                Tool::Builtin(tool) if !is_offered && let Some(row) = self.withheld_stand_in(*tool) => {
                    let message = format!("the agent goes without `{}`", vocabulary::tool_name(*tool));
                    let effect = format!("does that only with `{}`, which the agent is not granted", row.name);
                    let help = "hand the agent the paths that it needs in its prompt".to_owned();
                    self.report(Rule::NarrowedTools, &rule.span, message, &effect, Some(help));
                }
                _ if !is_offered => self.remarks.push(format!("`{}` has no counterpart of its own", rule.written)),
                _ => {}
            }
        }
    }

    fn withheld_stand_in(&self, job: Builtin) -> Option<&'a ToolRow> {
        let stands_in = |row: &&ToolRow| row.stands_in_for.contains(&job);
        let is_withheld = !self.access.tools.iter().any(stands_in);
        self.reader.host.tools.rows.iter().find(stands_in).filter(|_| is_withheld)
    }

    /// Warns of the settings that named tools need, and returns them for the install notes.
    fn settings(&mut self) -> Vec<String> {
        let mut notes = Vec::new();
        for (row, setting) in self.access.tools.iter().filter_map(|row| Some((row, row.needs_setting.as_ref()?))) {
            notes.push(format!("For a subagent to use `{}`, {setting}.", row.name));
            for rule in self.grant.listed().iter().filter(|rule| row.does(&rule.tool)) {
                let finding =
                    Finding::new(Rule::NeedsSetting, &rule.span, "a subagent can dispatch another only with a setting")
                        .on(self.reader.host.id, format!("users have to {setting}"), &row.evidence)
                        .help("the output's install notes say so; allow the rule once your users know");
                self.findings.push(finding);
            }
        }
        notes
    }
}
