//! Holds a prediction against what the host sent to the model.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::Serialize;
use wildmatch::WildMatch;

use super::USER_SERVER;
use super::prediction::{Prediction, squeeze};
use crate::host::{Basis, ToolRow};
use crate::ir::{Kind, Model, Power, Release, Tool};
use crate::reader::Access;
use crate::verify::harness::drivers::Driver;
use crate::verify::harness::session::{Outcome, Request, Transcript};
use crate::verify::offer::{self, MCP_TOOLS};
use crate::words::quoted;

#[derive(Debug, Serialize)]
pub struct ItemReport {
    pub kind: Kind,
    pub name: String,
    /// What an agent that ran was offered, and the model id that the provider got.
    pub tools: Option<Vec<String>>,
    pub model: Option<String>,
    pub mismatches: Vec<Remark>,
    /// What the host could not show. It neither passed nor failed.
    pub unobserved: Vec<Remark>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Remark {
    pub check: Check,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Check {
    Registered,
    Body,
    Tools,
    Mcp,
    Model,
}

struct Comparison<'a> {
    predicted: &'a Prediction<'a>,
    driver: &'a Driver,
    opening: &'a Request,
    report: ItemReport,
}

impl ItemReport {
    pub fn new(predicted: &Prediction) -> Self {
        let (kind, name) = (predicted.item.kind, predicted.name.clone());
        Self { kind, name, tools: None, model: None, mismatches: Vec::new(), unobserved: Vec::new() }
    }
}

pub fn compare(
    predicted: &Prediction,
    driver: &Driver,
    transcript: &Transcript,
    opening: &Request,
    seen: &Outcome,
) -> ItemReport {
    let mut comparison = Comparison { predicted, driver, opening, report: ItemReport::new(predicted) };
    let is_agent = predicted.item.kind == Kind::Agent;
    let is_listed = if is_agent { &transcript.agents } else { &transcript.skills }.contains(&predicted.outcome.address);
    if is_agent {
        comparison.agent(is_listed, seen)
    } else {
        comparison.skill(is_listed, seen)
    }
    comparison.report
}

impl Comparison<'_> {
    fn mismatch(&mut self, check: Check, message: impl Into<String>) {
        self.report.mismatches.push(Remark { check, message: message.into() });
    }

    fn unobserved(&mut self, check: Check, message: impl Into<String>) {
        self.report.unobserved.push(Remark { check, message: message.into() });
    }

    fn agent(&mut self, is_listed: bool, seen: &Outcome) {
        let Some(request) = seen.requests.first() else {
            return match is_listed {
                true => self.mismatch(Check::Registered, format!("is listed and does not run{}", answer(seen))),
                false if self.predicted.is_hidden() => self.unobserved(Check::Tools, "only a person can start it"),
                false => self.mismatch(Check::Registered, "is not registered"),
            };
        };
        self.report.tools = Some(request.tools.iter().map(|tool| tool.name.clone()).sorted().collect());
        self.report.model = Some(request.model.clone());
        self.listing(is_listed);
        self.body(&request.text(), "");
        let access = self.predicted.reader.access(&self.predicted.outcome.header);
        self.tools(&access, request);
        self.conditional_powers(&access, request);
        self.unknown_tools(request);
        self.user_server(&access, request);
        self.model(request);
    }

    fn skill(&mut self, is_listed: bool, seen: &Outcome) {
        self.listing(is_listed);
        // A skill that forks has a conversation of its own.
        let text = seen.requests.iter().map(Request::text).chain([seen.added.clone()]).join("\n");
        if !self.predicted.is_hidden() && is_listed {
            self.body(&text, &answer(seen));
        } else if self.predicted.is_hidden() && !is_listed && self.has_longest_phrase(&text) {
            self.mismatch(Check::Registered, "is for people only, and the model can load it");
        }
    }

    fn has_longest_phrase(&self, text: &str) -> bool {
        // A short one could be in the host's refusal by chance.
        let longest =
            self.predicted.phrases.iter().filter(|phrase| phrase.contains(' ')).max_by_key(|phrase| phrase.len());
        longest.is_some_and(|phrase| squeeze(text).contains(phrase))
    }

    fn listing(&mut self, is_listed: bool) {
        let host = self.predicted.reader.host.id;
        let has_native_fields = self.predicted.item.native.iter().any(|field| field.host.value == host);
        match (is_listed, self.predicted.is_hidden()) {
            (true, true) => self.mismatch(Check::Registered, "is for people only, and is listed to the model"),
            (false, false) if has_native_fields => {
                self.unobserved(Check::Registered, "is not listed to the model, which its native fields may intend");
            }
            (false, false) => self.mismatch(Check::Registered, "is not listed to the model"),
            _ => {}
        }
    }

    fn body(&mut self, text: &str, answer: &str) {
        let (text, phrases) = (squeeze(text), &self.predicted.phrases);
        let missing = phrases.iter().filter(|phrase| !text.contains(*phrase)).collect_vec();
        match missing.first() {
            None if phrases.is_empty() => self.unobserved(Check::Body, "has no plain words to look for"),
            None => {}
            Some(_) if missing.len() * 2 > phrases.len() => {
                self.mismatch(Check::Body, format!("loses its body{answer}"))
            }
            Some(first) => self.mismatch(Check::Body, format!("loses part of its body: \"{}\"", shorten(first))),
        }
    }

    fn tools(&mut self, access: &Access, request: &Request) {
        let host = self.predicted.reader.host;
        let offer::Differences { mut gained, mut lost } = offer::differences(host, access, request);
        if self.predicted.is_foreign {
            let (granted, offered) = (access.powers(), offered_powers(&host.tools.rows, request));
            let grant = &self.predicted.item.grant;
            let is_denied = |row: &ToolRow| row.does.iter().any(|job| grant.denial(&Tool::Builtin(*job)).is_some());
            gained.retain(|row| row.power.is_some_and(|power| !granted.contains(&power)) || is_denied(row));
            lost.retain(|row| row.power.is_some_and(|power| !offered.contains(&power)));
        }
        for (verb, rows) in [("gains", gained), ("loses", lost)] {
            for (power, rows) in rows.into_iter().sorted_by_key(|row| row.power).chunk_by(|row| row.power).into_iter() {
                let power = power.map(|power| format!(" ({power})")).unwrap_or_default();
                self.mismatch(Check::Tools, format!("{verb} {}{power}", quoted(rows.map(|row| &row.name), "and")));
            }
        }
    }

    /// A power whose every tool has a condition. If one of them was measured offline, one has to be there.
    fn conditional_powers(&mut self, access: &Access, request: &Request) {
        let offered = offered_powers(&self.predicted.reader.host.tools.rows, request);
        for power in access.powers().difference(&offered) {
            let rows = access.tools_with(*power).collect_vec();
            let Some(when) = rows.iter().map(|row| row.when.as_ref()).collect::<Option<Vec<_>>>() else { continue };
            if rows.iter().any(|row| row.evidence.basis == Basis::Measured) {
                self.mismatch(Check::Tools, format!("loses every {power} tool"));
            } else if let Some(when) = when.first() {
                self.unobserved(Check::Tools, format!("{power} tools are offered only when {when}"));
            }
        }
    }

    fn unknown_tools(&mut self, request: &Request) {
        let plain = |name: &str| name.replace(['.', '-'], "_");
        let is_bundled =
            |tool: &&str| self.predicted.bundled_servers.iter().any(|server| plain(tool).contains(&plain(server)));
        let (bundled, unknown): (Vec<_>, Vec<_>) =
            offer::unknown(self.predicted.reader.host, request).partition(is_bundled);
        if !bundled.is_empty() {
            self.unobserved(Check::Mcp, "the tools of the plugin's own servers are not compared");
        }
        // An agent with no restriction is granted whatever a newer host has.
        if !unknown.is_empty() && self.predicted.item.grant.is_restricted() {
            self.mismatch(
                Check::Tools,
                format!("gains {}, which the host's table does not know", quoted(unknown, "and")),
            );
        }
    }

    fn user_server(&mut self, access: &Access, request: &Request) {
        let tool = (self.driver.mcp_tool)(USER_SERVER, MCP_TOOLS[0]);
        // Another tool may keep the end user's servers where arcus has to close a denylist, as the source allows.
        let is_granted = self.predicted.is_foreign && self.predicted.item.grant.grants_mcp(&super::user_tool());
        match (request.tool(&tool).is_some(), access.is_open_to_mcp()) {
            (true, false) if !is_granted => self.mismatch(Check::Mcp, "gains the tools of the user's MCP servers"),
            (false, _) if self.opening.tool(&tool).is_none() => {
                self.unobserved(Check::Mcp, "the host did not start arcus's MCP server, so a leak could not show");
            }
            (false, true) => self.mismatch(Check::Mcp, "loses the tools of the user's MCP servers"),
            _ => {}
        }
    }

    fn model(&mut self, request: &Request) {
        let Prediction { reader, outcome, item, is_foreign, .. } = self.predicted;
        let sent = &request.model;
        let expected = match reader.model(Kind::Agent, &outcome.header) {
            None => Some(self.opening.model.clone()),
            Some(pin) => (self.driver.sent_model)(&pin),
        };
        let Some(expected) = expected else {
            return self.unobserved(Check::Model, "a pinned model resolves only for a signed-in account");
        };
        // A tier word leaves another tool free to choose the release.
        let is_same_tier =
            matches!(item.model(), Model::Tier(tier) if Release::of(sent).is_some_and(|it| it.tier == *tier));
        if !(WildMatch::new(&expected).matches(sent) || (*is_foreign && is_same_tier)) {
            self.mismatch(Check::Model, format!("runs on `{sent}`, not `{expected}`"));
        }
    }
}

fn offered_powers(rows: &[ToolRow], request: &Request) -> BTreeSet<Power> {
    rows.iter().filter(|row| request.tool(&row.name).is_some()).filter_map(|row| row.power).collect()
}

/// The start of what the host answered to the call.
fn answer(seen: &Outcome) -> String {
    seen.result.as_ref().map(|result| format!("; the host says \"{}\"", shorten(&squeeze(result)))).unwrap_or_default()
}

fn shorten(text: &str) -> String {
    const LENGTH: usize = 120;
    text.chars().take(LENGTH).chain(text.chars().nth(LENGTH).map(|_| '…')).collect()
}
