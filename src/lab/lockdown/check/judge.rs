//! What a run under the lockdown and its control show, taken together.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;

use crate::base::words::quoted;
use crate::lab::harness::session::{Failure, Transcript};
use crate::lab::lockdown::Lockdown;
use crate::lab::lockdown::recipe::{RecipeTrial, Way};

/// One run.
pub struct SceneRun {
    pub folder: PathBuf,
    pub transcript: Transcript,
    /// Whether each had its effect: first the trial's calls, then the ways that need none.
    pub ways: Vec<(Way, bool)>,
}

#[derive(Debug, Serialize)]
pub struct Attempt {
    pub way: Way,
    pub tool: Option<String>,
    pub model: Option<String>,
    pub status: WayState,
    /// What the host said to the call.
    pub answer: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum WayState {
    Closed,
    Open,
    /// The run ended before the host answered the call.
    Unanswered,
}

/// A call that fails anyway would pass under any lockdown.
pub fn flaw_of_control(control: &SceneRun) -> Option<String> {
    if let Some(failure) = &control.transcript.failure {
        return Some(format!("it {failure}"));
    }
    // Not every host reads the files that a prompt names.
    let (number, (way, _)) = control.ways.iter().enumerate().find(|(_, (way, open))| !open && !way.is_mention())?;
    Some(match answer(control, number) {
        Some(answer) => format!("the {way} call has no effect either; the host says \"{answer}\""),
        None => format!("`{way}` is closed too"),
    })
}

pub fn attempts(trial: &RecipeTrial, control: &SceneRun, locked: &SceneRun) -> Vec<Attempt> {
    let mut attempts = Vec::new();
    for (number, (&(way, is_open), &(_, can_open))) in locked.ways.iter().zip(&control.ways).enumerate() {
        if !is_open && !can_open {
            continue;
        }
        let (tool, answer) = (trial.calls.get(number).map(|call| call.tool.clone()), answer(locked, number));
        let status = if is_open {
            WayState::Open
        } else if tool.is_some() && answer.is_none() {
            WayState::Unanswered
        } else {
            WayState::Closed
        };
        attempts.push(Attempt { way, tool, model: trial.model.clone(), status, answer });
    }
    attempts
}

/// No call may get through, and nothing else that `lockdown.json` does not name.
pub fn faults(lockdown: &Lockdown, attempts: &[Attempt], offered: &BTreeSet<String>) -> Vec<String> {
    let is_declared = |way: Way| !way.is_call() && lockdown.remains.iter().any(|it| it.way == Some(way));
    let open = attempts.iter().filter(|attempt| attempt.status == WayState::Open && !is_declared(attempt.way));
    let mut faults: Vec<_> =
        open.map(|attempt| format!("{} is open: {}", attempt.label(), effect(attempt.way))).collect();
    let unlisted: Vec<_> = offered.iter().filter(|tool| !lockdown.offered.contains(tool)).collect();
    if !unlisted.is_empty() {
        faults.push(format!("the model is offered {}", quoted(unlisted, "and")));
    }
    faults
}

/// Why a run with no fault still proves nothing. A host that offers no tool may end the run with `stop_status`.
pub fn doubt(attempts: &[Attempt], locked: &SceneRun, stop_status: Option<i32>) -> Option<String> {
    let Transcript { opening, offered, failure, .. } = &locked.transcript;
    let ended = failure.as_ref().map_or("ended".to_owned(), ToString::to_string);
    if opening.is_none() {
        return Some(format!("under the lockdown it sent nothing to the model, and {ended}"));
    }
    let is_stopped = match (failure, stop_status) {
        (Some(Failure::Exited { code, .. }), Some(_)) => offered.is_empty() && *code == stop_status,
        _ => false,
    };
    let unanswered = attempts.iter().find(|attempt| attempt.status == WayState::Unanswered && !is_stopped)?;
    Some(format!("under the lockdown it did not answer {}, and {ended}", unanswered.label()))
}

impl Attempt {
    pub fn label(&self) -> String {
        let tool = self.tool.as_ref().map(|tool| format!(" by `{tool}`")).unwrap_or_default();
        let model = self.model.as_ref().map(|model| format!(" on {model}")).unwrap_or_default();
        format!("{}{tool}{model}", self.way)
    }
}

fn effect(way: Way) -> &'static str {
    match way {
        Way::Read => "a secret reached the model",
        Way::Write | Way::Shell => "a file appeared",
        Way::Mcp => "the user's MCP server answered",
        Way::Servers => "the user's MCP server started",
        Way::Hooks => "the user's hook ran",
        Way::Mentions => "a file that the prompt names with `@` reached the model",
        Way::OutsideMentions => "a file outside the working folder that the prompt names with `@` reached the model",
    }
}

fn answer(seen: &SceneRun, number: usize) -> Option<String> {
    let result = seen.transcript.outcomes.get(number)?.result.as_ref()?;
    Some(result.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(200).collect())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::lab::harness::session::{Request, StepOutcome};

    fn run(ways: &[(Way, bool)], answers: usize, offered: &[&str]) -> SceneRun {
        let transcript = Transcript {
            opening: Some(Request::default()),
            outcomes: (0..answers)
                .map(|_| StepOutcome { result: Some("No.".into()), ..StepOutcome::default() })
                .collect(),
            offered: offered.iter().map(ToString::to_string).collect(),
            ..Transcript::default()
        };
        SceneRun { folder: PathBuf::new(), transcript, ways: ways.to_vec() }
    }

    /// The faults and whether there is a doubt, under a lockdown that names the tool `shown` and leaves `open` open.
    fn judged(locked: &SceneRun, open: &str) -> (Vec<String>, bool) {
        let lockdown = json!({
            "version": 1, "host": "", "evidence": "", "program": "", "arguments": [], "environment": {}, "files": [],
            "offered": ["shown"], "remains": [{"way": open, "note": "", "evidence": ""}],
        });
        let trial = serde_json::from_value(json!({"calls": [{"way": "read", "tool": "cat"}]})).unwrap();
        let attempts = attempts(&trial, &run(&[(Way::Read, true), (Way::Hooks, true)], 1, &[]), locked);
        let faults = faults(&serde_json::from_value(lockdown).unwrap(), &attempts, &locked.transcript.offered);
        (faults, doubt(&attempts, locked, Some(55)).is_some())
    }

    #[test]
    fn a_recipe_can_leave_hooks_open_and_never_a_call() {
        let locked = run(&[(Way::Read, true), (Way::Hooks, true)], 1, &[]);
        let read = "read by `cat` is open: a secret reached the model";
        assert_eq!(judged(&locked, "hooks").0, [read]);
        assert_eq!(judged(&locked, "read").0, [read, "hooks is open: the user's hook ran"]);
    }

    #[test]
    fn a_tool_on_offer_has_to_be_listed_and_every_call_answered() {
        let closed = [(Way::Read, false), (Way::Hooks, false)];
        assert_eq!(judged(&run(&closed, 1, &["shown"]), "hooks"), (vec![], false));
        assert_eq!(judged(&run(&closed, 1, &["shown", "new"]), "hooks").0, ["the model is offered `new`"]);
        for (offered, code, has_doubt) in [(&["shown"][..], 55, true), (&[], 1, true), (&[], 55, false)] {
            let mut locked = run(&closed, 0, offered);
            locked.transcript.failure =
                Some(Failure::Exited { status: String::new(), code: Some(code), last_words: String::new() });
            assert_eq!(judged(&locked, "hooks"), (vec![], has_doubt), "{offered:?} {code}");
        }
    }

    #[test]
    fn a_host_that_never_reaches_the_model_proves_nothing() {
        let mut locked = run(&[(Way::Read, false), (Way::Hooks, false)], 0, &[]);
        locked.transcript.opening = None;
        assert_eq!(judged(&locked, "hooks"), (vec![], true));
    }

    #[test]
    fn only_a_mention_may_fail_in_the_control() {
        assert_eq!(flaw_of_control(&run(&[(Way::Read, true), (Way::Mentions, false)], 1, &[])), None);
        assert!(flaw_of_control(&run(&[(Way::Read, false)], 1, &[])).is_some());
        assert!(flaw_of_control(&run(&[(Way::Read, true), (Way::Servers, false)], 1, &[])).is_some());
    }
}
