//! Compares what each host would give an agent with what its source grants.

use itertools::Itertools;

use super::scopes;
use crate::host::{Offered, ToolRow};
use crate::ir::{Builtin, Field, Grant, Item, Kind, McpTool, Power, Tool, ToolRule};
use crate::lower::Fate;
use crate::lower::draft::Draft;
use crate::lower::text::Site;
use crate::reader::{Access, Reader};
use crate::report::{Finding, Rule};
use crate::source::vocabulary;
use crate::span::Span;
use crate::words::{quoted, series};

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
        check.harmless_losses();
        check.ways_to_write();
        let settings = check.settings();
        let Check { findings, remarks, access, .. } = check;
        draft.lowered.findings.extend(findings);
        draft.lowered.notes.extend(settings.into_iter().map(|note| (reader.host.id, note)));
        remarks.into_iter().for_each(|remark| draft.remark(reader, remark));
        for key in access.overrides() {
            draft.remark(
                reader,
                format!("the rule for `{key}` outranks the user's own; the host has no other way to grant it"),
            );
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

struct Check<'a> {
    site: Site<'a>,
    item: &'a Item,
    grant: &'a Grant,
    reader: Reader<'a>,
    access: Access<'a>,
    findings: Vec<Finding>,
    remarks: Vec<String>,
}

fn names<'r>(rows: impl IntoIterator<Item = &'r ToolRow>) -> String {
    quoted(rows.into_iter().map(|row| &row.name), "and")
}

impl<'a> Check<'a> {
    fn report(&mut self, rule: Rule, span: &Span, message: String, effect: &str, help: Option<String>) {
        let host = self.reader.host;
        let finding = Finding::new(rule, span, message).on(host.id, effect, &host.tools.evidence);
        self.findings.push(help.into_iter().fold(finding, Finding::help));
    }

    /// Where the agent's tools are declared: for this host, or else for all.
    fn list_span(&self) -> Span {
        let host = self.reader.host;
        let key = host.key_for(Kind::Agent, self.reader.scope, Field::Tools);
        let native = self.item.native.iter().find(|it| it.host.value == host.id && Some(it.key.value.as_str()) == key);
        let authored = self.item.field(Field::Tools).or(self.item.field(Field::DeniedTools));
        native.map(|it| it.value.span.clone()).or(authored.map(|it| it.span())).unwrap_or_else(|| self.item.span())
    }

    fn lost_powers(&mut self) {
        let table = &self.reader.host.tools;
        for &power in self.grant.powers().difference(&self.access.powers()) {
            if let Some(rule) =
                self.grant.scoped_denials().find(|rule| rule.tool.power() == Some(power) && table.discards_scopes)
            {
                let message = format!("`{}` cannot be denied without the rest of the tool", rule.written);
                self.report(
                    Rule::UnavailableTool,
                    &rule.span,
                    message,
                    &table.on_scopes,
                    Some("deny the whole tool or none of it".into()),
                );
            } else if self.grant.is_open()
                && table.rows.iter().any(|row| row.power == Some(power) && row.offered == Offered::WhenSelected)
            {
                self.remarks.push(format!("the host gives a subagent {power} only when `tools` names it"));
            } else {
                let rule = self.grant.listed().iter().find(|rule| rule.tool.power() == Some(power));
                let span = rule.map_or_else(|| self.list_span(), |rule| rule.span.clone());
                let message = format!("the agent is granted {power}, and would not get it");
                let (effect, help) = match table.rows.iter().find(|row| row.loads_skills && power == Power::Skill) {
                    Some(row) => (
                        format!("loads a skill by reading it, which takes `{}`", row.name),
                        Some("add `Read` to `tools`".into()),
                    ),
                    None => ("offers a subagent no such tool".to_owned(), None),
                };
                self.report(Rule::UnavailableTool, &span, message, &effect, help);
            }
        }
    }

    fn gained_powers(&mut self) {
        let adding = self.item.fields.iter().find_map(|authored| {
            let row = self.reader.host.field(Kind::Agent, self.reader.scope, authored.field)?;
            (!row.adds_tools.is_empty()).then_some((authored, row))
        });
        for &power in self.access.powers().difference(&self.grant.powers()) {
            let tools = self.access.tools_with(power).collect_vec();
            let denial = self.grant.denied.iter().find(|rule| rule.tool.power() == Some(power));
            match (adding.filter(|(_, row)| tools.iter().any(|tool| row.adds_tools.contains(&tool.name))), denial) {
                // That the agent is meant not to write is the finding then.
                (Some(_), _) if self.is_meant_not_to_write() && power.can_write() => {}
                (Some((authored, row)), _) => {
                    let message = format!("`{}` adds tools that the allowlist leaves out", authored.key.value);
                    let help = format!("remove the key, or add {} to `tools`", quoted(&row.adds_tools, "and"));
                    let finding = Finding::new(Rule::UnenforcedRestriction, &authored.key.span, message).help(help);
                    self.findings.push(finding.on(self.reader.host.id, row.effect(), &row.evidence));
                }
                (None, None) if tools.is_empty() => {
                    self.remarks.push("it sees the skills, since the host loads them by reading".into())
                }
                (None, Some(rule)) if tools.is_empty() => {
                    self.unenforced_denial(rule, "lists the skills to any agent that can read")
                }
                (None, _) => {
                    let message = format!("the agent would get {power}, which it is not granted");
                    self.report(
                        Rule::UnenforcedRestriction,
                        &self.list_span(),
                        message,
                        &format!("offers {}", names(tools)),
                        None,
                    );
                }
            }
        }
    }

    fn unenforced_denial(&mut self, rule: &ToolRule, effect: &str) {
        self.report(
            Rule::UnenforcedRestriction,
            &rule.span,
            format!("`{}` cannot be denied on its own", rule.written),
            effect,
            None,
        );
    }

    /// Denials inside a power that the agent keeps.
    fn denials(&mut self) {
        let powers = self.grant.powers();
        let inside =
            |rule: &&ToolRule| rule.scopes.is_empty() && rule.tool.power().is_none_or(|power| powers.contains(&power));
        for rule in self.grant.denied.iter().filter(inside) {
            let doing = self.access.tools.iter().copied().filter(|row| row.does(&rule.tool));
            let doing = doing.map(|row| {
                row.when.as_ref().map_or(format!("`{}`", row.name), |when| format!("`{}` when {when}", row.name))
            });
            let doing = doing.collect_vec();
            if !doing.is_empty() {
                self.unenforced_denial(
                    rule,
                    &format!("grants it together with another tool, as {}", series(doing, "or")),
                );
            }
        }
    }

    fn scopes(&mut self) {
        let (site, reader, grant) = (&self.site, self.reader, self.grant);
        let is_enforced = |rule: &ToolRule, is_denial: bool| {
            let doing = self.access.tools.iter().filter(|row| row.does(&rule.tool)).collect_vec();
            // Where no tool does the job, another of its power stands in, and that one has no limit.
            let has_stand_in = doing.is_empty()
                && !is_denial
                && !reader.host.tools.rows.iter().any(|row| row.does(&rule.tool))
                && rule.tool.power().is_some_and(|power| self.access.tools_with(power).next().is_some());
            !has_stand_in
                && doing.iter().all(|row| {
                    let limits = self.access.limits.get(row.name.as_str());
                    if is_denial {
                        let denied = scopes::patterns(site, reader, row, [rule].into_iter());
                        denied.zip(limits).is_some_and(|(denied, limits)| denied.is_subset(&limits.never))
                    } else {
                        let allowed = scopes::patterns(site, reader, row, grant.scoped_grants());
                        allowed
                            .zip(limits.and_then(|it| it.only.as_ref()))
                            .is_some_and(|(allowed, only)| only.is_subset(&allowed))
                    }
                })
        };
        let grants =
            grant.scoped_grants().filter(|rule| !is_enforced(rule, false)).map(|rule| (rule, "is granted whole"));
        let denials =
            grant.scoped_denials().filter(|rule| !is_enforced(rule, true)).map(|rule| (rule, "is not denied"));
        for (rule, outcome) in grants.chain(denials).collect_vec() {
            let tool = rule.written.split('(').next().unwrap_or_default();
            let message = format!("the scope in `{tool}(…)` would not hold: what it names {outcome}");
            let help =
                format!("write `{tool}` if all of it is meant, or leave it out; or build the agent for fewer hosts");
            self.report(Rule::UnenforcedRestriction, &rule.span, message, &reader.host.tools.on_scopes, Some(help));
        }
    }

    /// Tries each tool that the source names, and another of the same server.
    fn mcp_tools(&mut self) {
        for rule in self.grant.listed().iter().chain(&self.grant.denied) {
            let Tool::Mcp(named) = &rule.tool else { continue };
            let server = named.server.clone().or(Some("unnamed-server".to_owned()));
            let calls = [named.tool.clone(), None].map(|tool| McpTool {
                server: server.clone(),
                tool: tool.or(Some("unnamed-tool".to_owned())),
                plugin: named.plugin.clone(),
            });
            let is_denial = self.grant.denied.iter().any(|denied| std::ptr::eq(denied, rule));
            let differs = |granted| {
                calls.iter().any(|it| self.grant.grants_mcp(it) == granted && self.access.allows_mcp(it) != granted)
            };
            if is_denial && differs(false) {
                self.unenforced_denial(rule, "can name only one tool of a server, or all of them");
            } else if !is_denial && differs(true) {
                let message = format!("`{}` cannot be granted", rule.written);
                self.report(
                    Rule::UnavailableTool,
                    &rule.span,
                    message,
                    "has no entry for it in an allowlist",
                    Some("name each server".into()),
                );
            }
        }
        let is_granted =
            self.grant.grants_mcp(&McpTool { server: Some("unnamed-server".into()), ..McpTool::default() });
        match (is_granted, self.access.is_open_to_mcp()) {
            (false, true) => {
                let message = "the agent would get MCP tools that it is not granted".to_owned();
                self.report(
                    Rule::UnenforcedRestriction,
                    &self.list_span(),
                    message,
                    "offers the tools of every server",
                    None,
                );
            }
            (true, false) if self.grant.is_open() => {
                let message = "the denylist becomes an allowlist, without the end user's own MCP servers".to_owned();
                let help = "list the agent's tools in `tools`, with the servers that it needs".to_owned();
                self.report(
                    Rule::NarrowedTools,
                    &self.list_span(),
                    message,
                    "has no denylist, and no entry for all servers",
                    Some(help),
                );
            }
            _ => {}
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
                _ if !is_offered => self.remarks.push(format!("`{}` has no counterpart of its own", rule.written)),
                _ => {}
            }
        }
    }

    fn is_meant_not_to_write(&self) -> bool {
        self.item.read_only.is_some() || self.grant.denies_writing()
    }

    /// Proves, from the tools that the host really gives, that an agent which is meant not to write cannot.
    fn ways_to_write(&mut self) {
        let (declared, message) = match (&self.item.read_only, self.item.field(Field::DeniedTools)) {
            (Some(span), _) => (span.clone(), "the agent is declared `read-only`, and can still write"),
            (None, Some(denylist)) if self.grant.denies_writing() => {
                (denylist.span(), "the denylist denies writing, and the agent can still write")
            }
            _ => return,
        };
        let is_declared = self.item.read_only.is_some();
        // A denylist that leaves a writing tool granted means it.
        let counts = |power: &Power| power.can_write() && (is_declared || *power != Power::Write);
        let mut ways = self
            .access
            .powers()
            .into_iter()
            .filter(counts)
            .map(|power| {
                let first = self.access.tools_with(power).next().map_or("", |row| &row.name);
                format!("{power} (`{first}`)")
            })
            .collect_vec();
        let has_memory = self.item.field(Field::Memory).is_some();
        ways.extend(
            (has_memory && self.reader.host.key_for(Kind::Agent, self.reader.scope, Field::Memory).is_some())
                .then(|| "`memory`".to_owned()),
        );
        ways.extend((is_declared && self.access.is_open_to_mcp()).then(|| "every MCP tool of the session".to_owned()));
        if !ways.is_empty() {
            let kept = self.grant.listed().iter().filter(|rule| !rule.tool.power().is_some_and(Power::can_write));
            let kept = Some(kept.map(|rule| &rule.written).join(", ")).filter(|kept| !kept.is_empty());
            let help = format!(
                "write `tools: {}`{}, and hand the agent what it needs in its prompt; or waive the rule with a reason",
                kept.as_deref().unwrap_or("Read, Grep, Glob"),
                if has_memory { " with no `memory`" } else { "" }
            );
            self.report(
                Rule::BypassedRestriction,
                &declared,
                message.to_owned(),
                &format!("leaves it {}", series(ways, "and")),
                Some(help),
            );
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
