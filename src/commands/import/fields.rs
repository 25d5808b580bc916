//! Each key to its neutral field, to its host's part of the `arcus:` block, or to a finding.

use itertools::Itertools;
use serde_json::Value;

use super::item::{MergedItem, drifted};
use super::{is_source_dialect, left_out};
use crate::diagnostics::Finding;
use crate::frontend::native::{NativeFile, Reading};
use crate::frontend::source::{arcus_block, definition};
use crate::hosts::reader::Header;
use crate::hosts::{FieldRow, Form, Support};
use crate::ir::{Field, Kind, vocabulary};

impl MergedItem<'_> {
    /// Tools and models have passes of their own.
    pub(super) fn add_fields(&mut self, stem: &str, findings: &mut Vec<Finding>) {
        self.add_name(stem, findings);
        for file in self.copies.clone() {
            let author = file.author();
            for (key, value) in file.header.iter().filter(|(key, _)| *key != "name" && *key != arcus_block::KEY) {
                let is_list = author.lists(file).iter().any(|list| list.key == key);
                if is_source_dialect(file) && std::ptr::eq(file, self.copies[0]) {
                    if is_own_field(self.kind, key) {
                        self.own_fields.push(key.clone());
                    }
                } else if !is_list && author.key_for(Field::Model) != Some(key) {
                    self.add_field(file, key, value, findings);
                }
            }
            self.add_unwritten(file);
        }
    }

    fn add_name(&mut self, stem: &str, findings: &mut Vec<Finding>) {
        let first = self.copies[0];
        let mut name = if self.kind == Kind::Agent && first.header.contains_key("name") { first.name() } else { stem };
        if self.kind == Kind::Agent
            && let Some(fault) = definition::name_fault(name)
        {
            let message = format!("the name `{name}` becomes `{stem}`, since {fault}");
            findings.push(left_out(first, &first.key_span("name"), message).help("change what refers to the old name"));
            name = stem;
        }
        if self.kind == Kind::Agent || (self.kind == Kind::Skill && !is_source_dialect(first)) {
            self.header.insert("name".to_owned(), name.into());
        }
        for file in self.copies.iter().filter(|file| self.kind == Kind::Agent && file.name() != first.name()) {
            findings.push(drifted(
                file,
                &file.key_span("name"),
                format!("the copy called `{}` is now `{name}`", file.name()),
            ));
        }
    }

    fn add_field(&mut self, file: &NativeFile, key: &str, value: &Value, findings: &mut Vec<Finding>) {
        let (kind, span) = (self.kind, file.key_span(key));
        let acts = |row: &&FieldRow| matches!(row.support, Support::Honoured | Support::Advisory);
        let rows = file.owners().filter_map(|reading| Some((reading, reading.row(key).filter(acts)?))).collect_vec();
        let neutral = rows.iter().find_map(|(_, row)| neutral(kind, row, value));
        let describing = vocabulary::field(kind, key).filter(|field| field.only_describes(kind));
        if let Some((key, value)) = neutral.or_else(|| describing.map(|_| (key, value.clone()))) {
            let kept = self.header.entry(key).or_insert_with(|| value.clone());
            let words =
                |value: &Value| value.as_str().map_or(value.to_string(), |text| text.split_whitespace().join(" "));
            if words(kept) != words(&value) {
                findings.push(drifted(file, &span, format!("the copies differ in `{key}`")));
            }
            return;
        }
        let carried = rows.iter().filter(|(reading, row)| row.accepts(value) && is_written_as_read(reading));
        let carried = carried.map(|(reading, _)| reading.id()).collect_vec();
        for host in &carried {
            self.keep(host, key, value.clone());
        }
        if !carried.is_empty() {
            return;
        }
        let is_unknown = is_own_field(kind, key) && file.owners().all(|reading| reading.row(key).is_none());
        let reason = match rows.first() {
            Some((_, row)) if !row.accepts(value) => format!("it has to be {}", row.expected()),
            Some(_) => "the command is built as a skill, which has no such key".to_owned(),
            None if self.header.get(key) == Some(value) => return,
            None if is_unknown && self.keep_unknown(file.author(), key, value) => return,
            None if is_unknown => {
                self.header.entry(key).or_insert_with(|| value.clone());
                return self.own_fields.push(key.to_owned());
            }
            None => "its host does not act on it".to_owned(),
        };
        findings.push(left_out(file, &span, format!("`{key}` is left out, since {reason}")));
    }

    /// Keeps a key in the map that its host would move it to, if there is one.
    fn keep_unknown(&mut self, author: &Reading, key: &str, value: &Value) -> bool {
        let mut rows = author.reader.host.rows(author.kind, author.reader.scope);
        let Some(map) = rows.find(|row| row.takes_unknown_keys).and_then(|row| row.key.as_ref()) else { return false };
        let map = self.native.entry(author.id()).or_default().entry(map).or_insert_with(|| Header::new().into());
        let Value::Object(map) = map else { return false };
        map.insert(key.to_owned(), value.clone());
        true
    }

    /// What a host assumes of a file that does not say, where a build would assume otherwise.
    fn add_unwritten(&mut self, file: &NativeFile) {
        let author = file.author();
        for row in author.reader.host.rows(author.kind, author.reader.scope) {
            let unsaid = row.key.as_ref().filter(|key| !file.header.contains_key(*key)).zip(row.absent.clone());
            if let Some((key, value)) = unsaid {
                self.keep(author.id(), key, value);
            }
        }
        // Where arcus writes commands as skills, that is because the model cannot load the host's own.
        let row = author.reader.host.field(author.kind, author.reader.scope, Field::UserOnly);
        let is_user_only = !is_written_as_read(author) || row.is_some_and(|row| row.form == Some(Form::Implied));
        if is_user_only
            && std::ptr::eq(file, self.copies[0])
            && let Some(key) = vocabulary::key_of(self.kind, Field::UserOnly)
        {
            self.header.insert(key.to_owned(), true.into());
        }
    }

    /// Leaves a neutral field to the hosts that honoured it, since another cannot.
    pub(super) fn confine(&mut self, key: &str) -> bool {
        let Some(field) = vocabulary::field(self.kind, key) else { return false };
        let mut is_kept = false;
        for file in self.copies.clone() {
            for reading in file.owners().filter(|reading| is_written_as_read(reading)) {
                let written = reading.key_for(field).and_then(|key| Some((key, file.header.get(key)?)));
                if let Some((key, value)) =
                    written.filter(|(key, value)| reading.row(key).is_some_and(|row| row.accepts(value)))
                {
                    self.keep(reading.id(), key, value.clone());
                    is_kept = true;
                }
            }
        }
        is_kept && self.header.shift_remove(key).is_some()
    }
}

/// A host with no place for commands gets them as skills, which take other keys.
pub fn is_written_as_read(reading: &Reading) -> bool {
    reading.kind != Kind::Command || reading.reader.host.layout(reading.reader.scope).commands.is_some()
}

/// The source's key and value for a native one, where they mean the same.
fn neutral(kind: Kind, row: &FieldRow, value: &Value) -> Option<(&'static str, Value)> {
    if row.support != Support::Honoured || row.undispatchable_at.is_some() {
        return None;
    }
    let field = *row.fields.first()?;
    let choices = vocabulary::choices(field);
    // A host that has the name of such a field gives it a meaning of its own.
    let is_bound = matches!(field, Field::Fork | Field::ForkAgent | Field::Hooks | Field::McpServers);
    let is_valid = (row.accepts(value) || field == Field::Description)
        && (choices.is_empty() || choices.iter().any(|it| value == it));
    if is_bound || !is_valid {
        return None;
    }
    let value = match row.form {
        Some(Form::Negated) => (!value.as_bool()?).into(),
        Some(Form::Hex | Form::OfPinnedModel) => return None,
        _ => value.clone(),
    };
    Some((vocabulary::key_of(kind, field)?, value))
}

/// A key that resembles a restriction is never declared harmless.
fn is_own_field(kind: Kind, key: &str) -> bool {
    let meant = vocabulary::meant_field(kind, key);
    let is_limit =
        matches!(meant, Some(Field::Tools | Field::DeniedTools | Field::PermissionMode | Field::PreApprovedTools));
    vocabulary::field(kind, key).is_none() && !is_limit
}
