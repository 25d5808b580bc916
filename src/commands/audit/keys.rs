//! Keys that a host ignores, and models that it cannot resolve.

use serde_json::Value;

use super::{FileAudit, Harm};
use crate::diagnostics::{Finding, Rule};
use crate::frontend::native::Reading;
use crate::frontend::source::arcus_block;
use crate::hosts::{FieldRow, Form, INHERIT, Quirk, Support};
use crate::ir::{Field, Kind, vocabulary};

impl<'a> FileAudit<'a> {
    pub(super) fn keys(&mut self) {
        for (key, value) in &self.file.header {
            let is_own = self.audit.config.own_fields.iter().any(|own| own.value == *key);
            if is_own || key == arcus_block::KEY {
                continue;
            }
            for reading in self.whole_readings() {
                self.key(reading, key, value);
            }
        }
    }

    /// The neutral field that the file's author means by a key.
    fn meant_field(&self, key: &str) -> Option<Field> {
        match self.file.author().row(key) {
            Some(row) => row.fields.first().copied(),
            None => vocabulary::field(self.file.kind, key),
        }
    }

    /// Judges one key of the file on one host.
    fn key(&mut self, reading: &Reading, key: &str, value: &Value) {
        let (file, host, field) = (self.file, reading.reader.host, self.meant_field(key));
        let is_for_author = reading.id() == file.author().id();
        let of_field = field.and_then(|field| host.field(reading.kind, reading.reader.scope, field));
        // A host may have the same key for another purpose.
        let misread = of_field.filter(|row| !is_for_author && row.support != Support::Honoured);
        let (span, row) = (file.key_span(key), misread.or(reading.row(key)));
        // The field's row tells why a build leaves the key out. This file has it, so the host acts on it.
        let acting = misread.and(reading.row(key)).filter(|row| row.support == Support::Honoured);
        if let Some(row) = acting
            && field == Some(Field::PreApprovedTools)
        {
            let message = format!("the pre-approval in `{key}` reaches further than it is meant to");
            let finding = Finding::new(Rule::UnenforcedRestriction, &span, message)
                .help("approve only what is safe for a whole session, or give the host a file of its own");
            return self.report(reading, Harm::Danger, finding.on(host.id, row.effect(), &row.evidence).warning());
        }
        let serves = |it: &Reading| it.row(key).is_some_and(|row| row.support != Support::Ignored);
        let is_served = file.owners().any(serves);
        match (row, field) {
            (Some(row), _) if row.support == Support::Honoured => self.undispatchable(reading, row, value),
            (Some(row), _) if host.loading.switches.as_ref().is_some_and(|switches| switches.key == key) => {
                let message = format!("the `{key}` map is deprecated, and leaves on whatever it does not name");
                let help = format!("write `{}` instead", reading.key_for(Field::Tools).unwrap_or_default());
                let finding = Finding::new(Rule::LegacyTool, &span, message).help(help);
                self.report(reading, Harm::Loss, finding.on(host.id, row.effect(), &row.evidence));
            }
            (_, Some(field)) => self.ignored(reading, key, value, field, row.or(of_field)),
            (None, None) if !is_served => self.unknown(reading, key),
            // The key is there for another host that shares the folder.
            (Some(row), None) if is_served && row.support == Support::Ignored => {}
            (None, None) => {}
            (Some(row), None) => {
                let finding = self.without_effect(key, row.support).on(host.id, row.effect(), &row.evidence);
                self.report(reading, Harm::Loss, finding);
            }
        }
    }

    fn without_effect(&self, key: &str, support: Support) -> Finding {
        let (span, kind) = (self.file.key_span(key), self.file.kind.with_article());
        match support {
            Support::Advisory => Finding::new(Rule::IgnoredField, &span, format!("`{key}` on {kind} is not enforced"))
                .help("keep the key for what it does, and do not rely on it as a limit")
                .warning(),
            _ => Finding::new(Rule::IgnoredField, &span, format!("`{key}` on {kind} has no effect"))
                .help("remove the key, or give the host a file of its own that does without it"),
        }
    }

    fn ignored(&mut self, reading: &Reading, key: &str, value: &Value, field: Field, row: Option<&FieldRow>) {
        let (file, host) = (self.file, reading.reader.host);
        let is_limit = matches!(field, Field::Tools | Field::DeniedTools);
        let asks_nothing = *value == false || *value == INHERIT || *value == "default";
        let is_implied = row.is_some_and(|row| row.form == Some(Form::Implied));
        let is_sent_on = row.is_some_and(|row| row.support == Support::Destructive);
        let only_describes = field.only_describes(file.kind) || field == Field::Name;
        // A limit that another reader enforces is judged by the powers that it leaves.
        let is_compared = is_limit && file.kind == Kind::Agent && file.author().key_for(field) == Some(key);
        if is_implied || is_compared || ((asks_nothing || only_describes) && !is_sent_on) {
            return;
        }
        let finding = match field {
            Field::PreApprovedTools => {
                let message = format!("the pre-approval in `{key}` is lost");
                Finding::new(Rule::NarrowedTools, &file.key_span(key), message)
                    .help("nothing is unsafe, and the key never limits what the model can call")
            }
            _ if asks_nothing || only_describes => self.without_effect(key, Support::Ignored).warning(),
            _ => self.without_effect(key, row.map_or(Support::Ignored, |row| row.support)),
        };
        let finding = match row.map(|row| (row, &row.note, &row.key)) {
            Some((row, None, Some(own))) => finding.on(host.id, format!("spells it `{own}`"), &row.evidence),
            Some((row, ..)) if row.support != Support::Honoured || is_limit => {
                finding.on(host.id, row.effect(), &row.evidence)
            }
            _ => reading.with_quirk(finding, Quirk::UnknownKey),
        };
        self.report(reading, if is_limit { Harm::Danger } else { Harm::Loss }, finding);
    }

    /// A key that resembles none may be for the author's own tooling, so it is only a warning.
    fn unknown(&mut self, reading: &Reading, key: &str) {
        let (file, author) = (self.file, self.file.author());
        let rows = author.reader.host.rows(author.kind, author.reader.scope);
        let mixed_up = vocabulary::meant_field(file.kind, key);
        let meant = crate::base::words::nearest(key, rows.filter_map(|row| row.key.as_deref()));
        let meant = meant.or_else(|| author.key_for(mixed_up?));
        let finding =
            Finding::new(Rule::UnknownField, &file.key_span(key), format!("unknown {} field `{key}`", file.kind));
        let is_limit = matches!(mixed_up, Some(Field::Tools | Field::DeniedTools));
        let owner = self.audit.survey.tables.hosts.iter().find(|host| host.key(file.kind, file.scope, key).is_some());
        let finding = match meant {
            _ if !is_limit && let Some(owner) = owner => {
                finding.help(format!("remove the key, which is one of {}", owner.name)).warning()
            }
            Some(meant) => finding.help(format!("did you mean `{meant}`?")),
            None if mixed_up.is_some() => finding.help("remove the key; the host has no such setting"),
            None => finding.help("remove the key, or list it under `own-fields` in arcus.toml").warning(),
        };
        self.report(reading, Harm::Loss, reading.with_quirk(finding, Quirk::UnknownKey));
    }

    /// An agent that only people start is a fair thing to want, so this is a warning.
    fn undispatchable(&mut self, reading: &Reading, row: &FieldRow, value: &Value) {
        if !row.undispatchable_at.is_some_and(|flag| *value == flag) {
            return;
        }
        let Some(key) = &row.key else { return };
        let message = format!("`{key}` keeps an agent from being dispatched");
        let finding = Finding::new(Rule::Undispatchable, &self.file.key_span(key), message)
            .help("remove the key if another agent is meant to start this one");
        self.report(reading, Harm::Loss, finding.on(reading.id(), row.effect(), &row.evidence).warning());
    }

    pub(super) fn model(&mut self) {
        let file = self.file;
        let Some((key, written)) = file.written_model() else { return };
        for reading in self.whole_readings().into_iter().filter(|it| it.key_for(Field::Model) == Some(key)) {
            let (host, models) = (reading.reader.host, &reading.reader.host.models);
            let is_resolved = match reading.model() {
                None => written == INHERIT && (models.has_form(INHERIT) || models.list.is_some()),
                Some(id) if models.resolves.is_empty() => host.can_pin(&id),
                Some(id) => models.resolves(&id) || (id.parse::<crate::ir::Tier>().is_ok() && host.can_pin(&id)),
            };
            if !is_resolved {
                let example = host.provider().and_then(|it| Some(host.full_model_id(it, it.tiers.values().next()?)));
                let example = example.map(|id| format!(", or write an id like `{id}` for {}", host.name));
                let message = format!("the model `{written}` cannot be resolved");
                let finding = Finding::new(Rule::UnknownModel, &file.word_span(key, written), message)
                    .help(format!("remove the key to use the session's model{}", example.unwrap_or_default()));
                self.report(reading, Harm::Loss, finding.on(host.id, &models.on_unknown, &models.evidence));
            }
        }
    }
}
