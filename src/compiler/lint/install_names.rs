//! Names that keep a host from installing a plugin, or from listing all of its skills.

use std::collections::HashMap;

use serde_json::Value as Json;

use super::Linter;
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::hosts::{Named, Quirk};
use crate::ir::{Field, Kind, Plugin, Scope};

impl Linter<'_> {
    pub(super) fn install_names(&mut self) {
        if self.project.scope != Scope::Plugin {
            return;
        }
        let marketplace = self.project.source.marketplace.as_ref();
        let owner = marketplace.and_then(|set| set.fields.get("owner"));
        for plugin in self.catalog.plugins {
            let author = plugin.field(Field::Author).map(|author| author.value.to_json()).unwrap_or_default();
            let span = plugin.field(Field::Name).map_or(&plugin.span, |name| &name.value_span);
            self.check_name(Named::Plugin, &plugin.name, span, owner.unwrap_or(&author));
            self.folded_skills(plugin);
        }
        let Some(marketplace) = marketplace else { return };
        let owner = owner.unwrap_or(&Json::Null);
        if let Some(name) = marketplace.fields.get("name").and_then(Json::as_str) {
            self.check_name(Named::Marketplace, name, &marketplace.span, owner);
        }
        for entry in &marketplace.entries {
            if let Some(name) = entry.fields.get("name").and_then(Json::as_str) {
                self.check_name(Named::Entry, name, &entry.span, owner);
            }
        }
    }

    fn check_name(&mut self, what: Named, name: &str, span: &Span, owner: &Json) {
        // A name that no host can take has been reported for that.
        let is_at_name = |other: &Span| other.path() == span.path() && other.range.start == span.range.start;
        if self.project.findings.iter().any(|finding| finding.rule == Rule::InvalidValue && is_at_name(&finding.span)) {
            return;
        }
        for host in &self.project.hosts {
            let Some(row) = host.refused_names.iter().find(|row| row.refuses(what, name, owner)) else { continue };
            if !self.project.is_built(span.path(), host.id) {
                continue;
            }
            let finding = Finding::new(Rule::RefusedName, span, format!("`{name}` is refused as the name of {what}"))
                .on(host.id, &row.note, &row.evidence)
                .help("choose another name, of ASCII letters, digits and hyphens");
            self.findings.push(if row.loads { finding.warning() } else { finding });
        }
    }

    fn folded_skills(&mut self, plugin: &Plugin) {
        let mut by_folded_name: HashMap<String, &str> = HashMap::new();
        for skill in plugin.items.iter().filter(|item| item.kind == Kind::Skill) {
            let folded = folded(&skill.stem);
            let first = *by_folded_name.entry(folded.clone()).or_insert(&skill.stem);
            if first == skill.stem {
                continue;
            }
            let message = format!("the skills `{first}` and `{}` are both listed as `{folded}`", skill.stem);
            let finding = Finding::new(Rule::RefusedName, &skill.span(), message)
                .help("let the folders differ in an ASCII letter or digit; `name` can stay as it is");
            self.report(finding.warning(), |host| {
                host.quirk(Quirk::FoldsSkillFolders).map(|quirk| (quirk.note.clone(), &quirk.evidence))
            });
        }
    }
}

fn folded(name: &str) -> String {
    name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' }).collect()
}
