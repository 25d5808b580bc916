//! Restrictions that an agent lacks, or that exist only in prose.

use std::ops::Range;

use super::Linter;
use super::sentence::{Prose, Sentence, has_any};
use crate::base::search;
use crate::diagnostics::{Finding, Rule};
use crate::hosts::{ListFormat, Support};
use crate::ir::{Field, Item, Kind, Reference, Text, Token, Value, vocabulary};

const ROLES: [&str; 14] = [
    "agent",
    "subagent",
    "reviewer",
    "analyst",
    "auditor",
    "explorer",
    "researcher",
    "investigator",
    "assistant",
    "critic",
    "advisor",
    "role",
    "review",
    "analysis",
];
const CHANGES: [&str; 8] = ["modify", "edit", "write", "change", "create", "delete", "alter", "touch"];
const HAND_OVERS: [&str; 9] = ["follow", "read", "pass", "give", "hand", "paste", "prompt", "instructions", "reads"];
const DISPATCHES: [&str; 7] =
    ["subagent", "sub-agent", "general-purpose", "generic", "spawn", "task tool", "agent tool"];

impl Linter<'_> {
    pub(super) fn restrictions(&mut self) {
        for (id, item) in self.catalog.items().filter(|(_, item)| !item.is_broken) {
            if item.kind == Kind::Agent {
                self.implicit_tools(item);
                self.implied_restriction(item);
                self.open_patterns(item);
                self.preloaded_shell(id.plugin, item);
            }
            self.advisory_dispatch(id.plugin, item);
            self.unstartable(item);
            if let Some(agent) = item.field(Field::ForkAgent)
                && item.word(Field::Fork) != Some("fork")
            {
                let finding =
                    Finding::new(Rule::IgnoredField, &agent.key.span, "`agent` has no effect without `context: fork`");
                self.findings.push(finding.help("add `context: fork` to run it as that agent, or remove the key"));
            }
        }
    }

    fn unstartable(&mut self, item: &Item) {
        let Some(for_people) = item.field(Field::UserInvocable) else { return };
        if item.is_user_only() && matches!(for_people.value, Value::Flag(false)) {
            let message = format!("neither a person nor the model can start the {}", item.kind);
            let help = if item.field(Field::UserOnly).is_some() {
                "remove `user-invocable` for people to start it, or `disable-model-invocation` for the model"
            } else {
                "remove `user-invocable` for people to start it, or add a `description` for the model"
            };
            self.findings.push(Finding::new(Rule::Undispatchable, &for_people.key.span, message).help(help));
        }
    }

    fn implicit_tools(&mut self, item: &Item) {
        let has_list = item.fields.iter().any(|authored| authored.field.is_tool_list());
        // A misspelt list and `read-only` have findings of their own.
        let refused = item.skipped.iter().filter(|skipped| !skipped.consumed);
        let has_tried = refused.filter_map(|it| vocabulary::meant_field(Kind::Agent, &it.key)).any(Field::is_tool_list);
        if has_list || has_tried || item.read_only.is_some() {
            return;
        }
        let finding = Finding::new(Rule::ImplicitTools, &item.span(), "the agent has no `tools`, so it gets them all");
        self.report(finding, |host| {
            Some(("offers it the shell, editing and every MCP tool".to_owned(), &host.tools.evidence))
        });
    }

    fn implied_restriction(&mut self, item: &Item) {
        let ways: Vec<_> = item.grant.powers().into_iter().filter(|power| power.can_write()).collect();
        if ways.is_empty() || item.read_only.is_some() || item.grant.denies_writing() {
            return;
        }
        let claim = item.texts().find_map(|text| Some((text, read_only_claim(text, !std::ptr::eq(text, &item.body))?)));
        let Some((text, range)) = claim else { return };
        let finding = Finding::new(
            Rule::ImpliedRestriction,
            &text.span(&range),
            "the prose says read-only, and the tools can write",
        );
        let effect = format!("grants it {}", crate::base::words::series(ways, "and"));
        self.report_in(text, &range, finding, |host| Some((effect.clone(), &host.tools.evidence)));
    }

    /// A preloaded skill's inline commands run as the agent starts, whatever tools the agent has.
    fn preloaded_shell(&mut self, plugin: usize, agent: &Item) {
        if agent.read_only.is_none() && !agent.grant.denies_writing() {
            return;
        }
        let scope = self.project.scope;
        for name in agent.names(Field::PreloadedSkills) {
            let Some(id) = self.catalog.resolve(plugin, &Reference::in_field(&name.value, Kind::Skill)).item() else {
                continue;
            };
            let body = &self.catalog.item(id).body;
            let Some(shell) = body.marks.iter().find(|it| matches!(it.token, Token::InlineShell | Token::ShellBlock))
            else {
                continue;
            };
            let message = "the agent is not to write, and preloads a skill that runs a command";
            let finding = Finding::new(Rule::BypassedRestriction, &name.span, message)
                .help("take the inline command out of the skill, or waive the rule if it only reads");
            self.report_in(body, &shell.range, finding, |host| {
                let row = host.field(Kind::Agent, scope, Field::PreloadedSkills)?;
                let effect = "runs the command when the agent starts, even if the agent has no shell".to_owned();
                (row.support == Support::Honoured && row.key.is_some()).then_some((effect, &row.evidence))
            });
        }
    }

    fn advisory_dispatch(&mut self, plugin: usize, item: &Item) {
        let (text, prose) = (item.body.as_str(), Prose::new(&item.body));
        let folder = "agents/";
        for at in search::places(text, folder) {
            let rest = &text[at + folder.len()..];
            let path = rest.split(|c: char| c.is_whitespace() || c == '/').next().unwrap_or_default();
            let Some((name, _)) = path.split_once(".md") else { continue };
            let is_restricted =
                |other: &Item| other.kind == Kind::Agent && other.grant.is_restricted() && !std::ptr::eq(other, item);
            // `agents/<name>.md` stands for each of them.
            let hands_over = if name.starts_with(['<', '{', '$']) {
                self.catalog.plugins[plugin].items.iter().any(is_restricted)
            } else {
                self.catalog.named(plugin, name).any(|id| is_restricted(self.catalog.item(id)))
            };
            let range = at..at + folder.len() + name.len() + ".md".len();
            if hands_over && prose.sentence(&range).is_some_and(|sentence| is_hand_over(&sentence)) {
                let message = "a restricted agent's file is handed to a generic subagent";
                let finding = Finding::new(Rule::AdvisoryDispatch, &item.body.span(&range), message)
                    .help(format!("dispatch `{}:{name}` itself", self.catalog.plugins[plugin].name));
                self.report_in(&item.body, &range, finding, |host| {
                    let effect = match host.tools.format {
                        ListFormat::None => "has no list of tools for any agent",
                        _ => "enforces `tools` only on an agent that it registered",
                    };
                    Some((effect.to_owned(), &host.tools.evidence))
                });
            }
        }
    }
}

fn is_hand_over(sentence: &Sentence) -> bool {
    let paragraph = sentence.paragraph.to_lowercase();
    let clause = sentence.before.rsplit(|word| word == ",").next().unwrap_or_default();
    (has_any(&sentence.before, &HAND_OVERS) || has_any(&sentence.after, &["prompt", "instructions"]))
        && DISPATCHES.iter().any(|word| paragraph.contains(word))
        && !has_any(clause, &["not", "never", "don't"])
}

/// Where a text says of the agent itself, with no exception, that it changes nothing.
fn read_only_claim(text: &Text, is_description: bool) -> Option<Range<usize>> {
    let (folded, prose) = (text.as_str().to_ascii_lowercase(), Prose::new(text));
    let places = |needle: &'static str| search::places(&folded, needle).map(move |at| at..at + needle.len());
    for range in ["read-only", "read only", "readonly"].into_iter().flat_map(places) {
        if prose.sentence(&range).is_some_and(|sentence| is_called_read_only(&sentence, is_description)) {
            return Some(range);
        }
    }
    for range in ["never ", "do not ", "don't ", "must not "].into_iter().flat_map(places) {
        // Most prohibitions are about something else, and finding their sentence takes a parse of the whole text.
        let mut words = folded[range.end..].split(|c: char| !c.is_alphanumeric());
        let verb = words.find(|word| !matches!(*word, "" | "or" | "any" | "to")).unwrap_or_default();
        if CHANGES.contains(&verb) && prose.sentence(&range).is_some_and(|sentence| forbids_every_change(&sentence)) {
            return Some(range);
        }
    }
    None
}

fn is_called_read_only(sentence: &Sentence, is_description: bool) -> bool {
    let skipped = ["a", "an", "strictly", "entirely", "completely", "in", "purely", "fully"];
    let lead: Vec<_> = sentence.before.iter().map(String::as_str).filter(|word| !skipped.contains(word)).collect();
    let is_about_itself = match lead.as_slice() {
        ["you", "are" | "operate" | "work" | "run" | "stay" | "remain"] | ["you're"] => true,
        ["this" | "the" | "your", role, "is"] => ROLES.contains(role),
        [] => {
            is_description
                && (sentence.after.is_empty() || has_any(&sentence.after[..sentence.after.len().min(3)], &ROLES))
        }
        _ => false,
    };
    is_about_itself && !has_any(&sentence.after, &["except", "unless", "until", "outside", "but"])
}

fn forbids_every_change(sentence: &Sentence) -> bool {
    let is_to_the_agent =
        sentence.before.iter().all(|word| matches!(word.as_str(), "you" | "must" | "important" | "critical" | ","));
    let words: Vec<_> =
        sentence.after.iter().map(String::as_str).filter(|word| !matches!(*word, "," | "or" | "any" | "to")).collect();
    // Both "never write files" and "never modify files" leave nothing; "never create files" leaves editing.
    let is_total = |verbs: &[&str]| {
        verbs.iter().all(|it| CHANGES.contains(it)) && verbs.iter().any(|it| !matches!(*it, "create" | "delete"))
    };
    is_to_the_agent && matches!(words.as_slice(), [verbs @ .., "files" | "file" | "anything"] if is_total(verbs))
}
