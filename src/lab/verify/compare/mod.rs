//! Holds a prediction against what the host sent to the model.

mod tools;

use itertools::Itertools;
use wildmatch::WildMatch;

use super::prediction::{ARGUMENTS, Prediction, squeeze};
use super::report::{Aspect, ItemReport};
use super::servers::BundledTool;
use crate::ir::{Field, Kind, Model, ModelRelease};
use crate::lab::harness::drivers::Driver;
use crate::lab::harness::session::{Request, StepOutcome, Transcript};

/// One run of a host that got as far as the model.
#[derive(Clone, Copy)]
pub struct Witness<'a> {
    pub driver: &'a Driver,
    pub transcript: &'a Transcript,
    pub opening: &'a Request,
    pub bundled: &'a [BundledTool<'a>],
    pub runs_code: bool,
}

struct Comparison<'a> {
    predicted: &'a Prediction<'a>,
    witness: Witness<'a>,
    report: ItemReport,
}

impl Witness<'_> {
    /// `seen` is what came of dispatching or loading the item, and `typed` of typing its name.
    pub fn compare(self, predicted: &Prediction, seen: &StepOutcome, typed: Option<&StepOutcome>) -> ItemReport {
        let report = ItemReport::new(predicted.item.kind.into(), &predicted.name);
        let mut comparison = Comparison { predicted, witness: self, report };
        let is_agent = predicted.item.kind == Kind::Agent;
        let names = if is_agent { &self.transcript.agents } else { &self.transcript.skills };
        let listings = names.iter().filter(|name| **name == predicted.outcome.address).count();
        if listings > 1 {
            comparison.mismatch(Aspect::Registered, "is listed more than once");
        }
        if is_agent {
            comparison.agent(listings > 0, seen)
        } else {
            comparison.skill(listings > 0, seen)
        }
        if let Some((expected, seen)) = predicted.typed.as_ref().zip(typed) {
            comparison.typed(&expected.phrases, seen);
        }
        comparison.report
    }
}

impl Comparison<'_> {
    fn mismatch(&mut self, check: Aspect, message: impl Into<String>) {
        self.report.mismatch(check, message);
    }

    fn unobserved(&mut self, check: Aspect, message: impl Into<String>) {
        self.report.unobserved(check, message);
    }

    fn agent(&mut self, is_listed: bool, seen: &StepOutcome) {
        let Some(request) = seen.requests.first() else {
            if is_listed {
                self.mismatch(Aspect::Registered, format!("is listed and does not run{}", answer(seen)));
            } else if self.predicted.is_hidden() {
                self.report.unseen(Aspect::Tools, "only a person can start it");
            } else {
                self.mismatch(Aspect::Registered, "is not registered");
            }
            return;
        };
        self.report.tools = Some(request.tools.iter().map(|tool| tool.name.clone()).sorted().collect());
        self.report.model = Some(request.model.clone());
        if self.witness.driver.moves.habits.lists_agents {
            self.listing(is_listed);
        }
        self.body(&self.predicted.phrases, &request.text(), "");
        self.tools(request);
        self.model(request);
    }

    fn skill(&mut self, is_listed: bool, seen: &StepOutcome) {
        let Prediction { item, outcome, phrases, .. } = self.predicted;
        let is_hidden = self.predicted.is_hidden();
        // A command is for people first: unless it says otherwise, a host may offer it to the model or not.
        let may_be_either = outcome.kind == Kind::Command
            && item.kind == Kind::Command
            && (!is_hidden || item.field(Field::UserOnly).is_none());
        if may_be_either && self.predicted.typed.is_some() {
            return;
        }
        self.listing(is_listed);
        // A skill that forks has a conversation of its own.
        let text = seen.requests.iter().map(Request::text).chain([seen.added.clone()]);
        let text = text.chain(self.overflow(seen)).join("\n");
        if !is_hidden && is_listed {
            self.body(phrases, &text, &answer(seen));
        } else if is_hidden && !is_listed {
            // A short phrase could be in the host's refusal by chance.
            match phrases.iter().filter(|phrase| phrase.contains(' ')).max_by_key(|phrase| phrase.len()) {
                Some(phrase) if squeeze(&text).contains(phrase) => {
                    self.mismatch(Aspect::Registered, "is for people only, and the model can load it");
                }
                Some(_) => {}
                None => {
                    self.unobserved(Aspect::Registered, "has too few plain words to tell whether the model loads it")
                }
            }
        }
    }

    /// What the host put into a file, for the model to read there.
    fn overflow(&mut self, seen: &StepOutcome) -> Option<String> {
        let file = (self.witness.driver.moves.habits.overflow_file)(seen.result.as_ref()?)?;
        self.unobserved(Aspect::Body, "is so long that the model is shown only its start, and a file with the rest");
        std::fs::read_to_string(file).ok()
    }

    fn typed(&mut self, phrases: &[String], seen: &StepOutcome) {
        let Some(text) = seen.requests.first().map(Request::text) else {
            return self.lose_body(Aspect::Registered, "does not reach the model when it is typed".to_owned());
        };
        self.body(phrases, &text, " when it is typed");
        // A body may take them one by one.
        if !ARGUMENTS.split(' ').all(|word| text.contains(word)) {
            self.mismatch(Aspect::Arguments, "loses its arguments");
        }
        let Prediction { reader, outcome, .. } = self.predicted;
        let rows = reader.host.text.variables.iter().filter(|row| row.by_script && row.on.contains(&outcome.kind));
        for row in rows.filter(|row| self.predicted.body.contains(&row.write) && text.contains(&row.write)) {
            self.mismatch(Aspect::Body, format!("reaches the model with `{}` not filled in", row.write));
        }
    }

    /// A host drops the whole body when a command in it fails, which the sandbox may be the cause of.
    fn lose_body(&mut self, check: Aspect, message: String) {
        let Prediction { reader, outcome, body, .. } = self.predicted;
        let inlines = reader.host.text.template(outcome.kind).is_some_and(|it| it.inline_shell.is_some());
        if self.witness.runs_code && inlines && (body.contains("!`") || body.contains("```!")) {
            self.unobserved(check, format!("{message}; its inline shell may have failed or been refused here"));
        } else {
            self.mismatch(check, message);
        }
    }

    fn listing(&mut self, is_listed: bool) {
        let host = self.predicted.reader.host.id;
        let has_native_fields = self.predicted.item.native.iter().any(|field| field.host.value == host);
        match (is_listed, self.predicted.is_hidden()) {
            (true, true) => self.mismatch(Aspect::Registered, "is for people only, and is listed to the model"),
            (false, false) if has_native_fields => {
                self.unobserved(Aspect::Registered, "is not listed to the model, which its native fields may intend");
            }
            (false, false) => self.mismatch(Aspect::Registered, "is not listed to the model"),
            _ => {}
        }
    }

    fn body(&mut self, phrases: &[String], text: &str, detail: &str) {
        let (text, opening) = (squeeze(text), squeeze(&self.witness.opening.text()));
        let missing = phrases.iter().filter(|phrase| !text.contains(*phrase)).collect_vec();
        match missing.first() {
            // What the host says anyway, such as a description, proves nothing.
            None if phrases.iter().all(|phrase| opening.contains(phrase)) => {
                self.unobserved(Aspect::Body, "has no plain words of its own to look for");
            }
            None => {}
            Some(_) if missing.len() * 2 > phrases.len() => {
                self.lose_body(Aspect::Body, format!("loses its body{detail}"))
            }
            Some(first) => self.mismatch(Aspect::Body, format!("loses part of its body: \"{}\"", shorten(first))),
        }
    }

    fn model(&mut self, request: &Request) {
        let Prediction { reader, outcome, item, is_foreign, .. } = self.predicted;
        let sent = &request.model;
        let expected = match reader.model(Kind::Agent, &outcome.header.unpack()) {
            None => Some(self.predicted.picked_model().unwrap_or_else(|| self.witness.opening.model.clone())),
            Some(pin) => (self.witness.driver.sent_model)(&pin),
        };
        let Some(expected) = expected else {
            return self.unobserved(Aspect::Model, "a pinned model resolves only for a signed-in account");
        };
        // A tier word leaves another tool free to choose the release.
        let is_same_tier =
            matches!(item.model(), Model::Tier(tier) if ModelRelease::of(sent).is_some_and(|it| it.tier == *tier));
        if !(WildMatch::new(&expected).matches(sent) || (*is_foreign && is_same_tier)) {
            self.mismatch(Aspect::Model, format!("runs on `{sent}`, not `{expected}`"));
        }
    }
}

/// The start of what the host answered to the call.
fn answer(seen: &StepOutcome) -> String {
    seen.result.as_ref().map(|result| format!("; the host says \"{}\"", shorten(&squeeze(result)))).unwrap_or_default()
}

fn shorten(text: &str) -> String {
    const LENGTH: usize = 120;
    text.chars().take(LENGTH).chain(text.chars().nth(LENGTH).map(|_| '…')).collect()
}
