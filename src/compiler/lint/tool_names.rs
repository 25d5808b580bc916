//! Prose that tells the model to call a tool which some host does not have.

use std::cell::LazyCell;
use std::collections::HashSet;

use itertools::Itertools;

use super::Linter;
use super::sentence::{Prose, Sentence, has_any};
use crate::diagnostics::{Finding, Rule};
use crate::ir::Text;

const VERBS: [&str; 14] = [
    "use", "call", "run", "invoke", "execute", "check", "verify", "validate", "confirm", "ask", "publish", "start",
    "create", "schedule",
];
/// More orders, after which tools are named in passing: "Look for problems first (get_errors)".
const LOOSER_VERBS: [&str; 18] = [
    "find", "search", "look", "read", "list", "inspect", "explore", "examine", "review", "gather", "collect", "get",
    "fetch", "open", "scan", "test", "track", "locate",
];
const JOINTS: [&str; 9] = ["with", "via", "using", "calling", "running", "through", "and", "or", "then"];
const MEANS: [&str; 4] = ["with", "via", "using", "calling"];
const FILLERS: [&str; 6] = ["the", "a", "your", "tool", "built-in", ","];
const CONDITIONS: [&str; 4] = ["available", "unavailable", "exists", "offered"];

impl Linter<'_> {
    pub(super) fn tool_names(&mut self) {
        for (_, item) in self.catalog.items() {
            self.host_only_tools(&item.body);
        }
    }

    fn host_only_tools(&mut self, text: &Text) {
        let (project, prose) = (self.project, Prose::new(text));
        let tool_words =
            LazyCell::new(|| text.tool_words.iter().map(|range| text.slice(range).to_lowercase()).collect());
        for range in &text.tool_words {
            let Some(tool) = project.named_tool(text.slice(range)) else { continue };
            let (having, lacking): (Vec<_>, Vec<_>) =
                project.all_hosts().partition(|host| host.counterparts(&tool).is_some());
            let is_order = |sentence: Sentence| {
                is_order(&sentence, &tool_words)
                    && !project.all_hosts().any(|host| host.is_named_in(sentence.paragraph))
            };
            if lacking.is_empty() || !prose.sentence(range).is_some_and(is_order) {
                continue;
            }
            // The consumers of one package share an id, and a block goes to all of them.
            let ids = having.iter().map(|host| host.id).filter(|id| lacking.iter().all(|host| host.id != *id));
            let ids = ids.unique().join(", ");
            let message = format!("the model is told to call `{}`, which not every host has", tool.name);
            let finding = Finding::new(Rule::HostOnlyTool, &text.span(range), message).help(format!(
                "describe the step without the tool, or put it between `<!-- only: {ids} -->` and `<!-- /only -->`"
            ));
            self.report_in(text, range, finding, |host| {
                host.counterparts(&tool)
                    .is_none()
                    .then(|| ("has no such tool, so the step is skipped".to_owned(), &host.tools.evidence))
            });
        }
    }
}

/// `tool_words` are the words of the text that may name a tool, in lower case.
fn is_order(sentence: &Sentence, tool_words: &HashSet<String>) -> bool {
    let is_conditional = has_any(&sentence.before, &CONDITIONS) || has_any(&sentence.after, &CONDITIONS);
    let is_code =
        sentence.after.first().is_some_and(|word| matches!(word.as_str(), "function" | "method" | "script" | "helper"));
    if is_conditional || is_code {
        return false;
    }
    // Other tools may stand before it in a list.
    let leads_to_the_tool = |words: &[String]| {
        let last = words.iter().rfind(|word| !FILLERS.contains(&word.as_str()) && !tool_words.contains(*word));
        last.is_none_or(|word| JOINTS.contains(&word.as_str()))
    };
    if sentence.order(&VERBS).is_some_and(leads_to_the_tool) {
        return true;
    }
    let Some(gap) = sentence.order(&[&VERBS[..], &LOOSER_VERBS].concat()) else { return false };
    let is_means = gap.iter().rfind(|word| !FILLERS.contains(&word.as_str())).is_some_and(|it| MEANS.contains(&&**it));
    is_means || sentence.aside.as_deref().is_some_and(leads_to_the_tool)
}
