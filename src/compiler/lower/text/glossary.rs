//! Tells the model what its host calls the tools that the prose names.

use indexmap::IndexSet;
use itertools::Itertools;

use super::Rendering;
use crate::base::words::quoted;
use crate::frontend::source::mcp_tool;
use crate::hosts::{Host, NamedTool};
use crate::ir::vocabulary::{self, DISPATCH_ARGUMENT};
use crate::ir::{Builtin, Tool};
use crate::syntax::markdown::Code;

impl Rendering<'_> {
    pub(super) fn note_tool_names(&mut self) {
        let (site, text) = (self.site, self.text);
        if site.item.is_some_and(|(item, _)| !item.has_glossary) {
            return;
        }
        let (project, mut words) = (site.unit.target.project, IndexSet::new());
        for range in &text.tool_words {
            let word = text.slice(range);
            let is_known = word == DISPATCH_ARGUMENT || word.starts_with("mcp__") || project.named_tool(word).is_some();
            if is_known && self.is_shown(range.start) && text.markdown().code_at(range.start) != Code::Block {
                words.insert(word);
            }
        }
        if text.references().any(|(mark, it)| it.dispatched && self.is_shown(mark.range.start)) {
            words.insert(DISPATCH_ARGUMENT);
        }
        for host in site.readers.iter().map(|reader| reader.host) {
            let mut differences = Vec::new();
            for word in &words {
                if let Some(difference) = self.difference(host, word) {
                    differences.push(format!("`{word}` {difference}"));
                }
            }
            if !differences.is_empty() {
                self.notes.push(format!("On {}, {}.", host.name, differences.join("; ")));
            }
        }
    }

    /// What the model has to know about a word on this host, as the rest of a sentence.
    fn difference(&self, host: &Host, word: &str) -> Option<String> {
        let unit = self.site.unit;
        if word == DISPATCH_ARGUMENT {
            let dispatch = host.tools.rows.iter().find(|row| row.does(&Tool::Builtin(Builtin::Dispatch)))?;
            let argument = Some(&host.text.dispatch_argument).filter(|argument| *argument != word)?;
            return Some(format!("is the argument `{argument}` of `{}`", dispatch.name));
        }
        let servers = unit.plugin.servers.iter().map(|server| server.name.value.clone()).collect_vec();
        if let Some(tools) = mcp_tool(word, &unit.plugin.name, &servers) {
            let name = host.tools.mcp.spell(&tools, unit.target.scope()).filter(|name| name != word)?;
            return tools.tool.is_some().then(|| format!("is `{name}`"));
        }
        let tool: NamedTool = unit.target.project.named_tool(word)?;
        let rows = host.counterparts(&tool)?;
        // The source dialect has two names for one tool, and its own host takes both.
        let own_names = vocabulary::tool(word).map(vocabulary::tool_name).into_iter().chain([word]).collect_vec();
        match rows.as_slice() {
            [] => Some("means reading the skill's SKILL.md".to_owned()),
            rows if rows.iter().any(|row| own_names.contains(&row.name.as_str())) => None,
            rows => Some(format!("is {}", quoted(rows.iter().map(|row| &row.name), "or"))),
        }
    }
}
