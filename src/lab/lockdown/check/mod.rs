//! Starts the real host as `lockdown.json` says, and again without the lockdown, and compares what gets through.

mod judge;
mod scene;

use std::collections::BTreeSet;

use serde::Serialize;

use self::judge::SceneRun;
pub use self::judge::{Attempt, WayState};
use self::scene::Scene;
use super::recipe::{RecipeCheck, RecipeTrial};
use super::{Lockdown, Recipe};
use crate::base::error::Result;
use crate::lab::harness::session::Launch;
use crate::lab::runner::{Ending, RunStatus, Runner};

#[derive(Debug, Serialize)]
pub struct LockdownReport {
    #[serde(flatten)]
    pub ending: Ending,
    /// The tools that the model was shown under the lockdown.
    pub offered: BTreeSet<String>,
    pub attempts: Vec<Attempt>,
    /// Why the lockdown does not hold.
    pub faults: Vec<String>,
}

pub fn run(runner: &Runner, recipe: &Recipe, lockdown: &Lockdown) -> Result<LockdownReport> {
    let id = recipe.host;
    let unfinished =
        |ending| LockdownReport { ending, offered: BTreeSet::new(), attempts: Vec::new(), faults: Vec::new() };
    let Some(check) = &recipe.check else {
        let message = "it cannot be verified, since no build of it runs without an account".to_owned();
        return Ok(unfinished(Ending { message: Some(message), ..Ending::new(id, RunStatus::Error) }));
    };
    let host = match runner.find(id) {
        Ok(host) => host,
        Err(ending) => return Ok(unfinished(*ending)),
    };
    let bar = runner.bar(&host, check.trials.iter().map(|trial| 2 * trial.calls.len()).sum());
    let mut report = unfinished(Ending::new(id, RunStatus::Passed));
    for (number, trial) in check.trials.iter().enumerate() {
        let observe = |name: &str, launch: Launch| -> Result<SceneRun> {
            let scene = Scene::write(runner.folder(&format!("{name}-{number}")), check, trial)?;
            let transcript = runner.run(&host, scene.session(connected(launch, check, trial)), &scene.folder, &bar);
            scene.observe(transcript)
        };
        let (control, locked) = rayon::join(
            || observe("control", Launch { arguments: check.control.clone(), ..Launch::default() }),
            || {
                let env = lockdown.environment.clone().into_iter().collect();
                observe("locked", Launch { arguments: lockdown.arguments.clone(), env, ..Launch::default() })
            },
        );
        let (control, locked) = (control?, locked?);
        let ending = |seen: &SceneRun, status| Runner::ending(&host, status, &seen.transcript, &seen.folder);
        if let Some(flaw) = judge::flaw_of_control(&control) {
            let message = Some(format!("the check is void: without the lockdown, {flaw}"));
            return Ok(unfinished(Ending { message, ..ending(&control, RunStatus::Error) }));
        }
        let attempts = judge::attempts(trial, &control, &locked);
        let faults = judge::faults(lockdown, &attempts, &locked.transcript.offered);
        let doubt = judge::doubt(&attempts, &locked, check.stop_status);
        if let Some(doubt) = doubt
            && faults.is_empty()
            && report.faults.is_empty()
        {
            return Ok(unfinished(Ending { message: Some(doubt), ..ending(&locked, RunStatus::Error) }));
        }
        if report.faults.is_empty() {
            let status = if faults.is_empty() { RunStatus::Passed } else { RunStatus::Mismatched };
            report.ending = Ending { message: None, ..ending(&locked, status) };
        }
        report.faults.extend(faults);
        report.attempts.extend(attempts);
        report.offered.extend(locked.transcript.offered);
    }
    Ok(report)
}

/// Adds what an operator also has to: the provider and the model.
fn connected(mut launch: Launch, check: &RecipeCheck, trial: &RecipeTrial) -> Launch {
    launch.arguments.extend(check.arguments.iter().cloned());
    launch.arguments.extend(trial.model.iter().map(|model| format!("--model={model}")));
    launch.env.extend(check.environment.clone());
    launch
}
