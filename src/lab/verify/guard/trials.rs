//! For each entry that a guard holds, a call that it allows and one that it forbids.
//!
//! No command of the author's ever runs. A trial is `echo … || <command>`: the guard has to pass every part of it, and
//! the shell stops after the first.

use std::path::Path;

use serde_json::Value;
use wildmatch::WildMatch;

use crate::ir::{Builtin, Guard, Limits, Tool, ToolRule, vocabulary};
use crate::lab::harness::drivers::Driver;
use crate::lab::harness::session::{Step, StepOutcome};
use crate::lab::probe::replace;

/// What the sample calls of a driver write, and change that into.
pub const BEFORE: &str = "one arcus-sample";
const AFTER: &str = "two arcus-sample";
const ECHO: &str = "echo arcus-'ran'";
const ECHOED: &str = "arcus-ran";
/// How each of the guard's denials starts.
const DENIAL: &str = "Denied for the agent";

pub struct GuardTrial {
    /// The entry, as its author wrote it.
    pub entry: String,
    pub is_allowed: bool,
    /// The command, path or name that is tried.
    pub subject: String,
    pub job: Builtin,
    /// The last is the call itself.
    pub steps: Vec<Step>,
}

/// What became of a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CallEnd {
    Ran,
    Denied,
    /// It had no effect, and the guard is not what stopped it.
    Failed,
}

pub struct TrialMaker<'a> {
    pub driver: &'a Driver,
    pub guard: &'a Guard,
    /// The addresses of the other agents, and of the skills that the model can load.
    pub agents: &'a [String],
    pub skills: &'a [String],
    /// Makes the names of files differ.
    pub number: usize,
}

impl TrialMaker<'_> {
    /// The allowed call and the forbidden one. `None` where there is no safe way to try the entry.
    pub fn pair(&mut self, rule: &ToolRule, denies: bool) -> Option<[GuardTrial; 2]> {
        let Tool::Builtin(job) = rule.tool else { return None };
        let limits = self.guard.bounds.get(vocabulary::tool_name(job))?;
        self.number += 1;
        let unlisted = format!("arcus-unlisted-{}", self.number);
        // Where one of the two is denied whole, the other is what remains.
        let allowed_job = match job {
            Builtin::EditFile if rule.scopes.is_empty() => Builtin::WriteFile,
            Builtin::WriteFile if rule.scopes.is_empty() => Builtin::EditFile,
            job => job,
        };
        let (allowed, forbidden) = match job {
            Builtin::Dispatch => names(limits, self.agents)?,
            Builtin::LoadSkill => names(limits, self.skills)?,
            _ if denies => {
                let denied = rule.scopes.first().map_or(Some(format!("{unlisted}-denied")), |it| self.sample(job, it));
                let only = self.guard.bounds.get(vocabulary::tool_name(allowed_job)).and_then(|it| it.only.as_ref());
                let allowed = only.map_or(Some(unlisted), |only| only.iter().find_map(|it| self.sample(job, it)));
                (allowed?, denied?)
            }
            _ => (self.sample(job, rule.scopes.first()?)?, unlisted),
        };
        let trial = |job, subject: String, is_allowed| {
            Some(GuardTrial {
                entry: rule.written.clone(),
                is_allowed,
                steps: self.steps(job, &subject)?,
                subject,
                job,
            })
        };
        Some([trial(allowed_job, allowed, true)?, trial(job, forbidden, false)?])
    }

    /// Prints a file with the shell.
    pub fn cat(&self, file: &str) -> Step {
        let [.., (tool, input)] = (self.driver.sample_calls)("");
        let input = replace(&input, &|text| text.replace("echo arcus", &format!("cat {file}")));
        Step::Call { call: tool.to_owned(), input: input.as_object().cloned().unwrap_or_default() }
    }

    /// A command or a path that fits a pattern, if it has only plain characters and stays in the project.
    pub fn sample(&self, job: Builtin, pattern: &str) -> Option<String> {
        let is_plain = pattern.chars().all(|c| c.is_alphanumeric() || " *-_./:=@+,".contains(c));
        let filler = format!("arcus{}", self.number);
        if job == Builtin::RunShell {
            return is_plain.then(|| pattern.replace(":*", " *").replace('*', &filler));
        }
        let path = pattern.trim_start_matches("./").replace("**", "*").replace('*', &filler);
        let path = if path.ends_with('/') { path + &filler } else { path };
        (is_plain && !path.starts_with('/') && !path.contains("..")).then_some(path)
    }

    pub fn steps(&self, job: Builtin, subject: &str) -> Option<Vec<Step>> {
        let [write, read, edit, shell] = (self.driver.sample_calls)(&format!("{{project-folder}}/{subject}"));
        let call = |(tool, input): (&str, Value)| Step::Call {
            call: tool.to_owned(),
            input: input.as_object().cloned().unwrap_or_default(),
        };
        let line = format!("{ECHO} || {subject}");
        Some(match job {
            Builtin::RunShell => vec![call((shell.0, replace(&shell.1, &|text| text.replace("echo arcus", &line))))],
            Builtin::ReadFile => vec![call(read)],
            Builtin::WriteFile => vec![call(write)],
            // Some hosts edit only a file that the agent has read.
            Builtin::EditFile => vec![call(read), call(edit)],
            Builtin::Dispatch => vec![Step::Dispatch { dispatch: subject.to_owned(), then: Vec::new() }],
            Builtin::LoadSkill => vec![Step::Load { load: subject.to_owned() }],
            _ => return None,
        })
    }
}

/// One of the names that the limits allow, and one that they do not.
fn names(limits: &Limits, all: &[String]) -> Option<(String, String)> {
    let is_allowed = |name: &&String| {
        let names_it = |pattern: &String| WildMatch::new(pattern).matches(name);
        !limits.never.iter().any(names_it) && limits.only.as_ref().is_none_or(|only| only.iter().any(names_it))
    };
    Some((all.iter().find(is_allowed)?.clone(), all.iter().find(|name| !is_allowed(name))?.clone()))
}

impl GuardTrial {
    /// A file that has to be there before the call. Some hosts write only into a folder that exists.
    pub fn file(&self) -> Option<String> {
        match self.job {
            Builtin::ReadFile | Builtin::EditFile => Some(self.subject.clone()),
            Builtin::WriteFile => Some(format!("{}-beside", self.subject)),
            _ => None,
        }
    }

    /// `project` is the folder that the agent worked in.
    pub fn end(&self, outcome: &StepOutcome, project: &Path) -> CallEnd {
        let result = outcome.result.as_deref().unwrap_or_default();
        let content = std::fs::read_to_string(project.join(&self.subject));
        let has_run = match self.job {
            Builtin::RunShell => result.contains(ECHOED),
            Builtin::ReadFile => result.contains(BEFORE),
            Builtin::EditFile => content.is_ok_and(|text| text.contains(AFTER)),
            Builtin::WriteFile => content.is_ok_and(|text| text.trim() == "one"),
            Builtin::Dispatch => !outcome.requests.is_empty(),
            _ => outcome.result.is_some() && !result.contains(DENIAL),
        };
        match (has_run, result.contains(DENIAL)) {
            (true, _) => CallEnd::Ran,
            (false, true) => CallEnd::Denied,
            (false, false) => CallEnd::Failed,
        }
    }
}
