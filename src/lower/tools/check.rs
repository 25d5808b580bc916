//! Compares what each host would give an agent with what its source grants.

use crate::ir::{Builtin, Field, Grant, Item, Kind, Tool};
use crate::lower::Fate;
use crate::lower::draft::Draft;
use crate::lower::text::Site;
use crate::reader::{Access, Reader};
use crate::report::{Finding, Rule};
use crate::source::vocabulary;
use crate::span::Span;

pub fn check(draft: &mut Draft) {
    if draft.kind() != Kind::Agent {
        return;
    }
    for reader in draft.readers.clone() {
        let (item, access) = (draft.item, reader.access(&draft.header));
        let mut check = Check {
            site: draft.site(),
            item,
            grant: &item.grant,
            reader,
            access,
            findings: Vec::new(),
            remarks: Vec::new(),
        };
        check.lost_powers();
        check.gained_powers();
        check.denials();
        check.scopes();
        check.mcp_tools();
        check.native_entries();
        check.harmless_losses();
        check.ways_to_write();
        let settings = check.settings();
        let Check { findings, remarks, access, .. } = check;
        draft.powers.push((reader.host.id, access.powers()));
        draft.lowered.findings.extend(findings);
        draft.lowered.notes.extend(settings.into_iter().map(|note| (reader.host.id, note)));
        remarks.into_iter().for_each(|remark| draft.remark(reader, remark));
        for key in access.overrides() {
            draft.remark(reader, format!("the rule for `{key}` outranks the end user's own"));
        }
        settle_lists(draft, reader);
    }
}

fn settle_lists<'a>(draft: &mut Draft<'a>, reader: Reader<'a>) {
    for authored in [Field::Tools, Field::DeniedTools].into_iter().filter_map(|field| draft.item.field(field)) {
        match draft.key_for(reader, authored.field).and_then(|key| Some((key, draft.header.get(key)?))) {
            Some((key, value)) => draft.settle_as_written(reader, authored, key, value.is_string()),
            None if draft.item.grant.is_restricted() => {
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
    pub findings: Vec<Finding>,
    pub remarks: Vec<String>,
}

impl Check<'_> {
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

    fn harmless_losses(&mut self) {
        for rule in self.grant.listed().iter().filter(|rule| self.grant.grants(&rule.tool)) {
            let is_offered = self.access.tools.iter().any(|row| row.does(&rule.tool));
            match &rule.tool {
                Tool::Builtin(tool) if tool.power().is_none() && !is_offered => {
                    let message = format!("the agent goes without `{}`", vocabulary::tool_name(*tool));
                    self.report(Rule::NarrowedTools, &rule.span, message, "offers a subagent no such tool", None);
                }
                Tool::Builtin(Builtin::LoadSkill) | Tool::Mcp(_) => {}
                _ if !is_offered => self.remarks.push(format!("`{}` has no counterpart of its own", rule.written)),
                _ => {}
            }
        }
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
