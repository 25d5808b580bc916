//! What a trial expects to see, checked against what the host did.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use walkdir::WalkDir;

use super::rows::words;
use super::setup::Setup;
use crate::ir::Kind;
use crate::lab::harness::session::{OfferedTool, Request, StepOutcome, Transcript};
use crate::lab::harness::{HOST_LOG, OWN_LOGS, PROJECT};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expect {
    /// The host gets as far as the model.
    pub starts: Option<bool>,
    /// The definition's body reaches the model. Unless a case says this or `starts`, it has to, whatever the row says.
    runs: Option<bool>,
    /// The model is told that the definition exists.
    listed: Option<bool>,
    /// How many requests its conversation makes.
    requests: Option<usize>,
    has: BTreeMap<Haystack, Value>,
    lacks: BTreeMap<Haystack, Value>,
    /// All its tools are as the table predicts from its frontmatter.
    pub predicted: bool,
}

/// Where to look for a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
enum Haystack {
    /// The whole name of a tool in its first request.
    Tools,
    Model,
    /// The other fields of that request, as compact JSON.
    Options,
    /// The messages of its conversation.
    Prompt,
    /// The main conversation's first request, where the agents and skills are described.
    Catalog,
    /// The host's answer to the dispatch or load.
    Result,
    /// The host's answers to the steps in `then`.
    Answers,
    /// The tools of the agents that those steps dispatched.
    InnerTools,
    /// A path that exists in the project afterwards.
    Files,
    Log,
}

/// What became of one setup.
pub struct Observation<'a> {
    pub setup: &'a Setup<'a>,
    pub transcript: &'a Transcript,
    pub outcome: &'a StepOutcome,
    pub folder: &'a Path,
}

impl Expect {
    /// The ways in which the observation differs from what is asked.
    pub fn faults(&self, should_hold: bool, seen: &Observation) -> Vec<String> {
        if self.runs.is_none() && self.starts.is_none() && !seen.runs() {
            let answer = seen.outcome.result.as_deref().and_then(|result| result.lines().next()).unwrap_or("no answer");
            return vec![format!("does not run ({})", answer.chars().take(150).collect::<String>())];
        }
        let checks = self.checks(seen);
        let all_hold = checks.iter().all(|(holds, _)| *holds);
        let wrong = checks.into_iter().filter(|(holds, _)| if should_hold { !holds } else { all_hold });
        wrong.map(|(_, observation)| observation).collect()
    }

    /// A row that denies a case with no check would pass unseen.
    pub fn has_checks(&self) -> bool {
        let flags = [self.starts, self.runs, self.listed];
        flags.iter().any(Option::is_some) || self.requests.is_some() || !self.has.is_empty() || !self.lacks.is_empty()
    }

    /// Whether each check holds, and what was observed.
    fn checks(&self, seen: &Observation) -> Vec<(bool, String)> {
        let flags = [
            (self.starts, seen.transcript.opening.is_some(), "lets the host start", "keeps the host from starting"),
            (self.runs, seen.runs(), "runs", "does not run"),
            (self.listed, seen.is_listed(), "is listed", "is not listed"),
        ];
        let mut checks = Vec::new();
        for (expected, observed, yes, no) in flags {
            if let Some(expected) = expected {
                checks.push((expected == observed, if observed { yes } else { no }.to_owned()));
            }
        }
        if let Some(expected) = self.requests {
            let requests = seen.outcome.requests.len();
            checks.push((expected == requests, format!("makes {requests} requests")));
        }
        for (places, expected) in [(&self.has, true), (&self.lacks, false)] {
            for (place, texts) in places {
                for text in words(texts).iter().map(|text| seen.setup.fill(text)) {
                    let found = seen.finds(*place, &text);
                    let shown: String = text.chars().take(80).collect();
                    checks.push((
                        found == expected,
                        format!("{} `{shown}` in its {place}", if found { "has" } else { "lacks" }),
                    ));
                }
            }
        }
        checks
    }
}

impl Observation<'_> {
    fn runs(&self) -> bool {
        self.finds(Haystack::Prompt, &self.setup.signature())
    }

    fn is_listed(&self) -> bool {
        let names = if self.setup.kind() == Kind::Agent { &self.transcript.agents } else { &self.transcript.skills };
        names.contains(&self.setup.address())
    }

    fn finds(&self, place: Haystack, text: &str) -> bool {
        let StepOutcome { result, added, requests, then } = self.outcome;
        let first = requests.first();
        let offers = |request: Option<&Request>| request.is_some_and(|request| request.tool(text).is_some());
        match place {
            Haystack::Tools => offers(first),
            Haystack::Model => first.is_some_and(|request| request.model.contains(text)),
            Haystack::Options => {
                first.is_some_and(|request| Value::from(request.options.clone()).to_string().contains(text))
            }
            Haystack::Prompt => added.contains(text) || requests.iter().any(|request| request.text().contains(text)),
            Haystack::Catalog => self.transcript.opening.as_ref().is_some_and(|request| {
                let describes =
                    |tool: &OfferedTool| tool.description.contains(text) || tool.parameters.to_string().contains(text);
                request.text().contains(text) || request.tools.iter().any(describes)
            }),
            Haystack::Result => result.as_ref().is_some_and(|result| result.contains(text)),
            Haystack::Answers => then.iter().any(|inner| inner.added.contains(text)),
            Haystack::InnerTools => then.iter().any(|inner| offers(inner.requests.first())),
            Haystack::Files => self.folder.join(PROJECT).join(text).exists(),
            Haystack::Log => {
                let logs =
                    [HOST_LOG, OWN_LOGS].into_iter().flat_map(|name| WalkDir::new(self.folder.join(name))).flatten();
                // A `*` stands for the rest of a line's wording, which changes more often than its meaning.
                let line = wildmatch::WildMatch::new(&format!("*{text}*"));
                let mut logs = logs.filter_map(|file| std::fs::read(file.path()).ok());
                logs.any(|log| String::from_utf8_lossy(&log).lines().any(|each| line.matches(each)))
            }
        }
    }
}
