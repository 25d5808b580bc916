//! Orders to load a skill or dispatch an agent, and whether they can be followed.

use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;

use super::Linter;
use super::sentence::{Prose, Sentence, has_any};
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::hosts::{Host, Quirk};
use crate::ir::{Builtin, Catalog, Field, Item, ItemId, Kind, Power, Reference, Scope, Text, Tier, Tool, vocabulary};

const VERBS: [&str; 24] = [
    "use",
    "invoke",
    "call",
    "run",
    "consult",
    "load",
    "dispatch",
    "launch",
    "spawn",
    "delegate",
    "hand",
    "ask",
    "follow",
    "apply",
    "activate",
    "start",
    "read",
    "resolve",
    "look",
    "refer",
    "send",
    "trigger",
    "check",
    "re-dispatch",
];
const FILLERS: [&str; 12] =
    ["the", "a", "an", "one", "agent", "subagent", "agents", "skill", "skills", "named", "called", ","];
/// After these the item is what the order is carried out with, and not something that it is compared to.
const AGENT_JOINTS: [&str; 10] = ["to", "via", "with", "using", "and", "or", "launch", "dispatch", "spawn", "invoke"];
const SKILL_JOINTS: [&str; 11] = ["to", "via", "with", "using", "and", "or", "in", "from", "load", "invoke", "follow"];
const REPORTING: [&str; 10] =
    ["read", "look", "check", "follow", "apply", "back", "return", "report", "findings", "results"];
const DISPATCHING: [&str; 8] = ["dispatch", "launch", "spawn", "delegate", "invoke", "use", "call", "ask"];
/// The most words between a verb and the item that it is about.
const LONGEST_GAP: usize = 10;

/// An order in the body of `from`.
pub struct Instruction {
    pub from: ItemId,
    pub to: ItemId,
    range: Range<usize>,
}

pub fn find(catalog: &Catalog) -> Vec<Instruction> {
    catalog.items().collect_vec().into_par_iter().flat_map_iter(|(id, _)| orders_in(catalog, id)).collect()
}

fn orders_in(catalog: &Catalog, from: ItemId) -> Vec<Instruction> {
    let item = catalog.item(from);
    let prose = Prose::new(&item.body);
    let mut orders = Vec::new();
    for (mark, reference) in item.body.references() {
        let Some(to) = catalog.resolve(from.plugin, reference).item() else { continue };
        let target = catalog.item(to);
        // A skill or command may pass `/kit:deploy` on to the person. An agent has nobody to type it.
        let is_for_the_person = reference.typed && item.kind != Kind::Agent && target.is_user_only();
        if to == from || is_for_the_person {
            continue;
        }
        if prose.sentence(&mark.range).is_some_and(|sentence| is_order(&sentence, reference, target.kind)) {
            orders.push(Instruction { from, to, range: mark.range.clone() });
        }
    }
    orders
}

/// The skills and commands that a text tells the model to run in the words that a person types: "Run /kit:go".
pub fn typed_orders(catalog: &Catalog, plugin: usize, text: &Text) -> Vec<ItemId> {
    let prose = Prose::new(text);
    let mut ordered = Vec::new();
    for (mark, reference) in text.references().filter(|(_, reference)| reference.typed) {
        let Some(id) = catalog.resolve(plugin, reference).item() else { continue };
        let target = catalog.item(id);
        let is_itself = target.body.origin.path() == text.origin.path();
        if is_itself || target.kind == Kind::Agent || target.is_user_only() {
            continue;
        }
        if prose.sentence(&mark.range).is_some_and(|sentence| is_order(&sentence, reference, target.kind)) {
            ordered.push(id);
        }
    }
    ordered
}

fn is_order(sentence: &Sentence, reference: &Reference, kind: Kind) -> bool {
    if reference.dispatched {
        return !sentence.is_negated()
            && !has_any(&sentence.before, &["dispatched", "invoked", "launched", "called", "example"]);
    }
    let Some(gap) = sentence.order(&VERBS) else { return false };
    let joints: &[&str] = if kind == Kind::Agent { &AGENT_JOINTS } else { &SKILL_JOINTS };
    let last = gap.iter().rfind(|word| !FILLERS.contains(&word.as_str()));
    let is_possessive = sentence.after.first().is_some_and(|word| word == "s");
    // One reads, or sends a report to, the agent that one was dispatched by.
    let is_about_an_agent =
        kind == Kind::Agent && has_any(&sentence.before, &REPORTING) && !has_any(&sentence.before, &DISPATCHING);
    gap.len() <= LONGEST_GAP
        && last.is_none_or(|word| joints.contains(&word.as_str()))
        && !is_possessive
        && !is_about_an_agent
}

impl Linter<'_> {
    pub(super) fn instructions(&mut self) {
        let instructions = find(self.catalog);
        for Instruction { from, to, range } in &instructions {
            let (item, target) = (self.catalog.item(*from), self.catalog.item(*to));
            let span = item.body.span(range);
            let (finding, effect) = if target.is_user_only() {
                (user_only(target, &span), "keeps it from the model")
            } else if item.kind == Kind::Agent && !item.is_broken && !self.can_reach(*from, *to) {
                (unreachable(item, target, &span), "offers the agent only the tools that it lists")
            } else {
                self.beyond_a_subagent(item, target, range);
                continue;
            };
            self.report_in(&item.body, range, finding, |host| Some((effect.to_owned(), &host.tools.evidence)));
        }
        for (id, item) in self.catalog.items() {
            for name in item.names(Field::PreloadedSkills) {
                let target = self.catalog.resolve(id.plugin, &Reference::in_field(&name.value, Kind::Skill)).item();
                let hidden = target.map(|id| self.catalog.item(id)).filter(|target| target.is_user_only());
                self.findings.extend(hidden.map(|target| user_only(target, &name.span)));
            }
        }
        self.costlier_subagents(&instructions);
    }

    /// Orders that the source lets an agent follow, and some hosts let only the main session.
    fn beyond_a_subagent(&mut self, item: &Item, target: &Item, range: &Range<usize>) {
        let is_plugin = self.project.scope == Scope::Plugin;
        let is_preloaded = !item.names(Field::PreloadedSkills).is_empty();
        let (message, help) = match target.kind {
            _ if item.kind != Kind::Agent => return,
            // An agent that names the tool has a finding about the tool.
            Kind::Agent if item.grant.is_open() => {
                ("a subagent is told to dispatch another", "move the steps into a skill")
            }
            Kind::Skill | Kind::Command if is_plugin && !is_preloaded => {
                ("a subagent is told to load a skill of its plugin", "build for project or user scope")
            }
            _ => return,
        };
        let finding = Finding::new(Rule::UnreachableReference, &item.body.span(range), message)
            .help(format!("{help}, or leave the host out with `hosts` in the `arcus:` block"));
        self.report_in(&item.body, range, finding, |host| match target.kind {
            Kind::Agent if host.offers(Power::Dispatch) => None,
            Kind::Agent => Some(("lets only the main session dispatch".to_owned(), &host.tools.evidence)),
            _ => host.quirk(Quirk::NoPluginSkills).map(|quirk| (quirk.note.clone(), &quirk.evidence)),
        });
    }

    fn can_reach(&self, from: ItemId, to: ItemId) -> bool {
        let (item, kind) = (self.catalog.item(from), self.catalog.item(to).kind);
        let means_it =
            |name: &String| self.catalog.resolve(from.plugin, &Reference::in_field(name, kind)).item() == Some(to);
        let tool = Tool::Builtin(tool_for(kind));
        let mut limits =
            item.grant.scoped_grants().filter(|rule| rule.tool == tool).flat_map(|rule| &rule.scopes).peekable();
        let is_in_scope = limits.peek().is_none() || limits.any(|scope| scope.contains('*') || means_it(scope));
        (item.grant.grants(&tool) && is_in_scope)
            || item.names(Field::PreloadedSkills).iter().any(|name| means_it(&name.value))
    }

    /// The session's model is not known, so only the top tiers count as costlier than it.
    fn costlier_subagents(&mut self, instructions: &[Instruction]) {
        let orders_to = instructions.iter().into_group_map_by(|instruction| instruction.to);
        for host in &self.project.hosts {
            let Some(quirk) = host.quirk(Quirk::CostlierSubagentFails) else { continue };
            for (id, item) in self.catalog.items() {
                let (Some(own), Some(model)) = (self.pinned_tier(id, host), item.field(Field::Model)) else { continue };
                let mut parents =
                    orders_to.get(&id).into_iter().flatten().filter_map(|it| self.pinned_tier(it.from, host));
                if own >= Tier::Opus || parents.any(|parent| parent < own) {
                    let message = "the agent's model may cost more than its parent's";
                    let finding = Finding::new(Rule::CostlierSubagent, &model.value_span, message);
                    self.findings.push(finding.on(host.id, &quirk.note, &quirk.evidence));
                }
            }
        }
    }

    /// The tier that an agent runs on there. Where the author names a model for the host, it is not known.
    fn pinned_tier(&self, id: ItemId, host: &Host) -> Option<Tier> {
        let item = self.catalog.item(id);
        let tier = item.model().tier()?;
        if item.kind != Kind::Agent || !self.project.reaches(item.file.path(), host) {
            return None;
        }
        let is_named =
            item.native_field(host.id, "model").is_some() || host.config.models.contains_key(&tier.to_string());
        (!is_named && host.provider()?.tiers.contains_key(&tier)).then_some(tier)
    }
}

fn tool_for(kind: Kind) -> Builtin {
    if kind == Kind::Agent { Builtin::Dispatch } else { Builtin::LoadSkill }
}

fn user_only(target: &Item, span: &Span) -> Finding {
    let remedy = match target.field(Field::UserOnly) {
        Some(authored) => format!("remove `{}` from it", authored.key.value),
        None => "give it a description".to_owned(),
    };
    Finding::new(
        Rule::Undispatchable,
        span,
        format!("the model is to load `{}`, which only a person can start", target.name),
    )
    .help(format!("{remedy}, or have the model ask the user to type `/{}`", span.text()))
}

fn unreachable(item: &Item, target: &Item, span: &Span) -> Finding {
    let order = if target.kind == Kind::Agent { "dispatch an agent" } else { "load a skill" };
    let tool = vocabulary::tool_name(tool_for(target.kind));
    let finding = Finding::new(
        Rule::UnreachableReference,
        span,
        format!("the agent is told to {order}, and its tools do not let it"),
    );
    let listed = item.grant.listed().iter().map(|rule| rule.written.as_str()).collect_vec();
    let is_listed = item.grant.listed().iter().any(|rule| rule.tool == Tool::Builtin(tool_for(target.kind)));
    if item.grant.is_open() || is_listed {
        return finding.help(format!("let it use `{tool}` for `{}`, or reword the sentence", target.name));
    }
    finding.help(format!("write `tools: {}`, or reword the sentence", listed.into_iter().chain([tool]).join(", ")))
}
