//! Tells the model what its host calls the tools that the prose names.

use itertools::Itertools;

use super::Rendering;
use crate::base::words::quoted;
use crate::hosts::{Host, NamedTool};
use crate::ir::vocabulary::{self, DISPATCH_ARGUMENT};
use crate::ir::{Builtin, Scope, Tool};

impl Rendering<'_> {
    pub(super) fn note_tool_names(&mut self) {
        let (site, text) = (self.site, self.text);
        if site.item.is_some_and(|(item, _)| !item.has_glossary) {
            return;
        }
        let words = text.tool_words.iter().filter(|range| self.is_shown(range.start)).map(|range| text.slice(range));
        let dispatches = text.references().any(|(mark, it)| it.dispatched && self.is_shown(mark.range.start));
        let words = words.chain(dispatches.then_some(DISPATCH_ARGUMENT)).unique().collect_vec();
        for host in site.readers.iter().map(|reader| reader.host) {
            let differences =
                words.iter().filter_map(|word| Some(format!("`{word}` {}", self.difference(host, word)?))).join("; ");
            self.notes.extend((!differences.is_empty()).then(|| format!("On {}, {differences}.", host.name)));
        }
    }

    fn difference(&self, host: &Host, word: &str) -> Option<String> {
        let unit = self.site.unit;
        if word == DISPATCH_ARGUMENT {
            let dispatch = host.tools.rows.iter().find(|row| row.does(&Tool::Builtin(Builtin::Dispatch)))?;
            let argument = Some(&host.text.dispatch_argument).filter(|argument| *argument != word)?;
            return Some(format!("is the argument `{argument}` of `{}`", dispatch.name));
        }
        if let Some(tools) = crate::frontend::source::mcp_tool(
            word,
            &unit.plugin.name,
            &unit.plugin.servers.iter().map(|server| server.name.value.clone()).collect_vec(),
        ) {
            let name =
                host.tools.mcp.spell(&tools, unit.target.scope() == Scope::Plugin).filter(|name| name != word)?;
            return tools.tool.map(|_| format!("is `{name}`"));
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
