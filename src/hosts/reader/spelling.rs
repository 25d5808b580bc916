//! The other spellings that a host accepts in a hand-written header, and what each entry of a tool list means to it.

use serde_json::Value;

use super::{Header, Reader};
use crate::hosts::{INHERIT, ListFormat, Quirk};
use crate::ir::{Field, Kind, McpTool};
use crate::syntax::tree::split_words;

#[derive(Debug, PartialEq, Eq)]
pub enum Meaning {
    /// Tools of the table, or something else that the host knows.
    Known,
    Mcp(McpTool),
    Unknown,
}

impl Reader<'_> {
    /// The header of a file in `folder`, in the one spelling that [`Reader::access`] and [`Reader::model`] read.
    pub fn respelled(self, kind: Kind, folder: &str, mut header: Header) -> Header {
        let host = self.host;
        if let Some(model) = host.key_for(kind, self.scope, Field::Model).and_then(|key| header.get_mut(key)) {
            self.respell_model(folder, model);
        }
        if kind != Kind::Agent {
            return header;
        }
        if host.tools.format == ListFormat::Rules {
            return self.with_switches(header);
        }
        for key in [Field::Tools, Field::DeniedTools].into_iter().filter_map(|it| host.key_for(kind, self.scope, it)) {
            let Some(list) = header.get_mut(key) else { continue };
            *list = self.written_entries(list).iter().flat_map(|entry| self.translated(folder, entry)).collect();
        }
        header
    }

    /// `model` is one id, or a list of them.
    fn respell_model(self, folder: &str, model: &mut Value) {
        let loading = &self.host.loading;
        match model {
            Value::Array(ids) => ids.iter_mut().for_each(|id| self.respell_model(folder, id)),
            Value::String(id) => {
                if let Some(dialect) = loading.dialect(folder) {
                    *id = dialect.models.get(id).map_or(INHERIT, String::as_str).to_owned();
                } else if let Some(names) = &loading.display_names
                    && id.starts_with(char::is_uppercase)
                    && !self.host.models.has_form(id)
                {
                    id.push_str(&names.ending);
                }
            }
            _ => {}
        }
    }

    /// Turns an old map of `true` and `false` into rules, which come before the agent's own.
    fn with_switches(self, mut header: Header) -> Header {
        let Some(switches) = &self.host.loading.switches else { return header };
        let Some(key) = self.host.key_for(Kind::Agent, self.scope, Field::Tools) else { return header };
        let Some(Value::Object(map)) = header.shift_remove(&switches.key) else { return header };
        let mut rules = Header::new();
        for (name, is_on) in map {
            let action = if is_on == true { "allow" } else { "deny" };
            rules.insert(switches.aliases.get(&name).cloned().unwrap_or(name), action.into());
        }
        rules.extend(header.get(key).and_then(Value::as_object).cloned().unwrap_or_default());
        header.insert(key.to_owned(), rules.into());
        header
    }

    /// The entries of a list, or the keys of a map of rules, as the host splits them.
    pub fn written_entries(self, list: &Value) -> Vec<String> {
        let entries: Vec<&str> = match list {
            Value::String(text) if self.host.quirk(Quirk::SplitsAtSpaces).is_some() => split_words(text).collect(),
            Value::String(text) => text.split(',').collect(),
            Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
            Value::Object(rules) => rules.keys().map(String::as_str).collect(),
            _ => Vec::new(),
        };
        entries.into_iter().map(str::trim).filter(|entry| !entry.is_empty()).map(str::to_owned).collect()
    }

    /// The entries of the table that a written one stands for.
    fn translated(self, folder: &str, entry: &str) -> Vec<String> {
        let loading = &self.host.loading;
        if let Some(dialect) = loading.dialect(folder) {
            return dialect.tools.get(entry).cloned().unwrap_or_default();
        }
        if self.host.tools.selected_by(entry).next().is_none()
            && let Some(entries) = &loading.entries
            && let Some(name) = entries.aliases.get(entry).or_else(|| entries.legacy.get(entry)?.first())
        {
            return vec![name.clone()];
        }
        vec![entry.to_owned()]
    }

    /// What one entry means in a file in `folder`.
    pub fn meaning(self, folder: &str, entry: &str) -> Meaning {
        let (table, loading) = (&self.host.tools, &self.host.loading);
        if let Some(dialect) = loading.dialect(folder) {
            return if dialect.tools.contains_key(entry) { Meaning::Known } else { Meaning::Unknown };
        }
        let entry = table.as_read(entry);
        let is_listed = loading.entries.as_ref().is_some_and(|entries| {
            entries.aliases.contains_key(entry)
                || entries.legacy.contains_key(entry)
                || entries.others.iter().any(|other| other == entry)
        });
        let is_all = [&table.everything, &table.mcp.all].into_iter().flatten().any(|all| all == entry);
        if is_listed || is_all || table.selected_by(entry).next().is_some() {
            return Meaning::Known;
        }
        match self.mcp_entry(entry) {
            Some(tools) => Meaning::Mcp(tools),
            None if table.format == ListFormat::Rules && entry.contains(['*', '?']) => Meaning::Known,
            None => Meaning::Unknown,
        }
    }

    fn mcp_entry(self, entry: &str) -> Option<McpTool> {
        let table = &self.host.tools;

        // A form that is only a server's name would fit any misspelling, and one that ends in it any tool.
        let (open_ended, closed): (Vec<_>, Vec<_>) = table.mcp.server.iter().partition(|it| it.ends_with("{server}"));
        let forms = closed.into_iter().chain([&table.mcp.tool]).chain(open_ended).chain(&table.mcp.denied_server);
        let tools = forms.filter(|form| *form != "{server}").find_map(|form| read_as(form, entry))?;
        // `search/gone` is a member of one of the host's own sets, and `apply_patch` one of its tools.
        let is_set = entry.contains('/') && tools.server.as_ref().is_some_and(|it| table.selected_by(it).count() > 0);
        (!is_set && table.rows.iter().all(|row| row.name != entry)).then_some(tools)
    }
}

/// The tools that an entry names, if it has a form such as `mcp__{server}__{tool}`.
fn read_as(form: &str, entry: &str) -> Option<McpTool> {
    let (prefix, rest) = form.split_once("{server}")?;
    let entry = entry.strip_prefix(prefix)?;
    let (server, tool) = match rest.strip_suffix("{tool}") {
        Some(joint) => entry.split_once(joint).map(|(server, tool)| (server, Some(tool)))?,
        None => (entry.strip_suffix(rest)?, None),
    };
    let is_name = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    if !is_name(server) || !tool.is_none_or(is_name) {
        return None;
    }
    Some(McpTool { tool: tool.map(str::to_owned), ..McpTool::of_server(server, None) })
}
