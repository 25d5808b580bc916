//! The text of a server's entry, with its references in the host's syntax. No variable is ever read here.

use regex_lite::Regex;

use super::shell;
use crate::base::paths::join_path;
use crate::compiler::lower::Unit;
use crate::compiler::lower::hooks::roots;
use crate::diagnostics::{Finding, Rule};
use crate::hosts::Host;
use crate::hosts::mcp::{Servers, ServersPlace};
use crate::ir::mcp::{Root, ServerText, ServerTextPart};

/// What fills in an entry's references.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Filler {
    Host,
    /// The start-up script, which reads the source's syntax.
    Script,
    /// A shell that starts the server. The text is one word of its command.
    Shell,
}

#[derive(Clone, Copy)]
pub struct Writer<'a> {
    pub unit: Unit<'a>,
    pub host: &'a Host,
    pub place: &'a ServersPlace,
    pub filler: Filler,
    /// How the text names the output's folder, and the project's.
    pub base: Option<&'a str>,
    pub project: Option<&'a str>,
    /// The host fills in a variable in this part of the entry.
    pub takes_variables: bool,
}

/// Whether the text has no reference, and nothing that the host would take for one.
pub fn is_plain(table: &Servers, template: &ServerText) -> bool {
    template.parts.iter().all(|part| matches!(part, ServerTextPart::Text(text) if misread(table, text).is_none()))
}

/// The first piece of plain text that the host would expand, and what it would do.
fn misread<'a>(table: &'a Servers, text: &'a str) -> Option<(&'a str, &'a str)> {
    if !text.contains(['$', '{']) {
        return None;
    }
    let expansion = table.also_expands.as_ref()?;
    Some((Regex::new(&expansion.pattern).ok()?.find(text)?.as_str(), &expansion.note))
}

impl Writer<'_> {
    pub fn write(&self, template: &ServerText, findings: &mut Vec<Finding>) -> String {
        let in_script = self.filler == Filler::Script;
        let mut written = String::new();
        let mut parts = template.parts.iter().peekable();
        while let Some(part) = parts.next() {
            let translated = match part {
                ServerTextPart::Text(text) => {
                    findings.extend(self.misread_text(template, text));
                    Some(self.literal(text))
                }
                ServerTextPart::Root(Root::Plugin) => {
                    let path =
                        parts.next_if(|next| matches!(next, ServerTextPart::Text(text) if text.starts_with('/')));
                    self.in_plugin(&path.map(ServerTextPart::to_string).unwrap_or_default())
                }
                ServerTextPart::Root(Root::Project)
                    if let Some(path) = parts.peek().and_then(|next| self.moved_file(next)) =>
                {
                    parts.next();
                    self.in_plugin(path)
                }
                ServerTextPart::Option(_) if self.place.has_options => Some(part.to_string()),
                ServerTextPart::Option(_) => None,
                _ if in_script => Some(part.to_string()),
                ServerTextPart::Root(Root::Project) => self.project.map(|folder| self.folder(folder)),
                ServerTextPart::Root(Root::Data) => self.place.data.clone(),
                ServerTextPart::Environment { name, default } => self.variable(name, default.as_deref()),
            };
            written += &translated.unwrap_or_else(|| self.untranslatable(template, part, findings));
        }
        if written.is_empty() { self.literal("") } else { written }
    }

    fn misread_text(&self, template: &ServerText, text: &str) -> Option<Finding> {
        if self.filler == Filler::Script {
            return None;
        }
        let (found, effect) = misread(&self.host.servers, text)?;
        let message = format!("`{found}` is plain text in the source, and a reference on some hosts");
        let finding = Finding::new(Rule::UnsupportedText, &template.span.narrow_to(found), message)
            .help("write `${NAME}` for a variable, or move the text into a script");
        Some(finding.on(self.host.id, effect, &self.host.servers.evidence))
    }

    /// Refuses a reference, and returns what a waiver leaves in its place.
    fn untranslatable(&self, template: &ServerText, part: &ServerTextPart, findings: &mut Vec<Finding>) -> String {
        let reference = part.to_string();
        let (help, nearest) = match part {
            ServerTextPart::Environment { default: Some(default), .. } => {
                ("let the server supply the default; a waiver writes the default alone", default)
            }
            _ => ("let the server find the value itself, or choose the file's hosts with `[[only]]`", &reference),
        };
        let message = format!("`{reference}` cannot be translated in this scope");
        let finding = Finding::new(Rule::UnsupportedText, &template.span.narrow_to(&reference), message).help(help);
        findings.push(finding.on(self.host.id, "has no such reference", &self.host.servers.evidence));
        self.literal(nearest)
    }

    fn literal(&self, text: &str) -> String {
        if self.filler == Filler::Shell { roots::quote(text) } else { text.to_owned() }
    }

    /// A folder as the table names it.
    fn folder(&self, folder: &str) -> String {
        if self.filler == Filler::Shell { shell::folder(folder) } else { folder.to_owned() }
    }

    /// Whether the text names a file or folder of the plugin.
    pub fn names_root(&self, template: &ServerText) -> bool {
        let is_moved = |pair: &[ServerTextPart]| {
            pair[0] == ServerTextPart::Root(Root::Project) && self.moved_file(&pair[1]).is_some()
        };
        template.parts.contains(&ServerTextPart::Root(Root::Plugin)) || template.parts.windows(2).any(is_moved)
    }

    /// What follows `/.claude`, where that folder is the source and its files are shipped elsewhere.
    fn moved_file<'p>(&self, after_project: &'p ServerTextPart) -> Option<&'p str> {
        let project = self.unit.target.project;
        let ServerTextPart::Text(text) = after_project else { return None };
        if !project.source.is_project_folder || project.source_is_in_place {
            return None;
        }
        text.strip_prefix("/.claude/")
    }

    /// `path` is from the plugin's root, and may be empty.
    fn in_plugin(&self, path: &str) -> Option<String> {
        let base = match self.filler {
            Filler::Script => format!("${{{}}}", roots::OUTPUT_VARIABLE),
            _ => self.folder(self.base?),
        };
        let place = self.unit.in_root(path.trim_start_matches('/'));
        Some(if place.is_empty() { base } else { join_path(&base, &self.literal(&place)) })
    }

    fn variable(&self, name: &str, default: Option<&str>) -> Option<String> {
        let table = &self.host.servers;
        match (default, &table.with_default) {
            _ if self.filler == Filler::Shell => shell::is_passed(table, name).then(|| shell::variable(name, default)),
            _ if !self.takes_variables => None,
            (Some(_), None) if table.keeps_unset => None,
            (Some(default), Some(form)) => Some(form.replacen("{name}", name, 1).replacen("{default}", default, 1)),
            (None | Some(""), _) => Some(table.environment.as_ref()?.replace("{name}", name)),
            (Some(_), None) => None,
        }
    }
}
