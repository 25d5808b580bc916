//! Has each guarded agent make calls that its guard allows and calls that it forbids, in a run of their own.

pub mod trials;

use std::path::Path;

use indicatif::ProgressBar;
use itertools::Itertools;

use self::trials::{BEFORE, CallEnd, GuardTrial, TrialMaker};
use super::Verification;
use super::prediction::Prediction;
use super::report::{Aspect, ItemReport};
use crate::base::paths::{join_path, within};
use crate::hosts::hooks::Caller;
use crate::hosts::reader::Reader;
use crate::ir::{Builtin, Field, Item, Kind, Scope, Token, Tool, ToolRule};
use crate::lab::harness::session::{Session, Step, StepOutcome};
use crate::lab::harness::{FoundHost, PROJECT, write_file};
use crate::lab::runner::{Ending, RunStatus, Runner};

/// One agent's trials. `item` is its index among the predictions.
struct TriedAgent {
    item: usize,
    trials: Vec<GuardTrial>,
}

/// What a run of the trials starts from.
pub struct GuardRun<'a> {
    pub host: &'a FoundHost,
    pub reader: Reader<'a>,
    pub predictions: &'a [Prediction<'a>],
    /// That of the first run.
    pub session: Session,
    pub bar: &'a ProgressBar,
}

impl Verification<'_> {
    /// `items` has a report for each prediction.
    pub(super) fn try_guards(&self, run: GuardRun, items: &mut [ItemReport]) -> Result<(), Box<Ending>> {
        let agents = plan(&run, items);
        if agents.is_empty() {
            return Ok(());
        }
        let mut session = run.session;
        if !self.runs_code() {
            let Some(wiring) = self.wiring(run.reader, run.predictions) else {
                for agent in &agents {
                    items[agent.item].unobserved(Aspect::Guard, "its guard is tried only with --run-plugin-code");
                }
                return Ok(());
            };
            session.trusted.extend(wiring);
        }
        let id = run.reader.host.id;
        let (samples, folder) =
            (self.runner.folder(&format!("{id}-samples")), self.runner.folder(&format!("{id}-guard")));
        std::fs::create_dir_all(&samples).map_err(|error| Ending::failed(id, error))?;
        for file in agents.iter().flat_map(|agent| &agent.trials).filter_map(GuardTrial::file) {
            write_file(&samples.join(&file), BEFORE).map_err(|error| Ending::failed(id, error))?;
            session.trusted.push(file);
        }
        let dispatch = |agent: &TriedAgent| Step::Dispatch {
            dispatch: run.predictions[agent.item].outcome.address.clone(),
            then: agent.trials.iter().flat_map(|trial| trial.steps.clone()).collect(),
        };
        let (backdrop, steps) = (Some(samples), agents.iter().map(dispatch).collect());
        let session = Session { run_trusted_hooks: true, approve: true, no_trials: true, backdrop, steps, ..session };
        let transcript = self.runner.run(run.host, session, &folder, run.bar);
        if transcript.failure.is_some() {
            return Err(Box::new(Runner::ending(run.host, RunStatus::Error, &transcript, &folder)));
        }
        for (agent, outcome) in agents.iter().zip(&transcript.outcomes) {
            compare(&agent.trials, &outcome.then, &folder.join(PROJECT), &mut items[agent.item]);
        }
        Ok(())
    }

    /// The files that start the guards and are the guards, unless something of the author's could run through them.
    fn wiring(&self, reader: Reader, predictions: &[Prediction]) -> Option<Vec<String>> {
        let place = reader.host.hooks.place(reader.scope)?;
        let has_hooks = self.project.source.plugins.iter().any(|plugin| plugin.all_hooks().next().is_some());
        if self.is_foreign || has_hooks {
            return None;
        }
        let mut paths = self.guard_scripts(reader);
        let lists = self.compilation.artifacts.iter().filter(|file| file.hosts.contains(&reader.host.id));
        paths.extend(lists.filter(|file| file.path.ends_with(&place.file)).map(|file| in_files(reader, &file.path)));
        if self.project.source_is_in_place && place.is_shared {
            paths.push(place.file.clone());
        }
        if reader.host.hooks.guard.caller == Caller::Frontmatter {
            for predicted in predictions.iter().filter(|it| it.outcome.guard.is_some()) {
                has_no_code(predicted.item).then_some(())?;
                paths.push(in_files(reader, &predicted.outcome.path));
            }
        }
        Some(paths)
    }

    /// From the folder that the host is given.
    pub(super) fn guard_scripts(&self, reader: Reader) -> Vec<String> {
        let mut scripts = Vec::new();
        for outcome in self.compilation.outcomes.iter().filter(|outcome| outcome.host == reader.host.id) {
            let Some(guard) = &outcome.guard else { continue };
            // Each plugin of a set has a folder of its own.
            let members = self.members(reader);
            let folder =
                members.iter().find(|member| member.plugin == outcome.plugin).map_or("", |member| member.folder);
            scripts.push(join_path(folder, &guard.script));
        }
        scripts.into_iter().unique().collect()
    }
}

fn in_files(reader: Reader, path: &str) -> String {
    within(path, reader.host.id).filter(|_| reader.scope == Scope::Plugin).unwrap_or(path).to_owned()
}

fn has_no_code(agent: &Item) -> bool {
    let runs = |token: &Token| matches!(token, Token::InlineShell | Token::ShellBlock);
    agent.native.is_empty()
        && agent.field(Field::McpServers).is_none()
        && !agent.body.marks.iter().any(|it| runs(&it.token))
}

/// An entry that cannot be tried is noted in its agent's report.
fn plan(run: &GuardRun, items: &mut [ItemReport]) -> Vec<TriedAgent> {
    let addresses = |is_wanted: &dyn Fn(&Prediction) -> bool| {
        run.predictions.iter().filter(|it| is_wanted(it)).map(|it| it.outcome.address.clone()).collect_vec()
    };
    let skills = addresses(&|it| it.outcome.kind == Kind::Skill && !it.item.is_user_only());
    let (mut agents, mut number) = (Vec::new(), 0);
    for (item, predicted) in run.predictions.iter().enumerate() {
        let Some(guard) = predicted.outcome.guard.as_deref().filter(|guard| guard.is_certain) else { continue };
        let mut others = addresses(&|it| it.outcome.kind == Kind::Agent && it.outcome.address != guard.agent);
        others.extend(run.reader.host.agents.iter().filter(|it| it.serves.is_some()).filter_map(|it| it.name.clone()));
        let mut maker = TrialMaker { driver: run.host.driver, guard, agents: &others, skills: &skills, number };

        let rows = guard.tools.keys().filter_map(|name| run.reader.host.tools.row(name)).collect_vec();
        let is_held = |rule: &&ToolRule| {
            let is_skill = rule.tool == Tool::Builtin(Builtin::LoadSkill);
            let is_checked = rows.iter().any(|row| row.does(&rule.tool) || (is_skill && row.loads_skills));
            rule.is_guardable() && is_checked && !(is_skill && rule.scopes.is_empty())
        };
        let grant = &predicted.item.grant;
        let granted = grant.scoped_grants().filter(is_held).map(|rule| (rule, false));
        let mut trials = Vec::new();
        for (rule, denies) in granted.chain(grant.denied.iter().filter(is_held).map(|rule| (rule, true))) {
            match maker.pair(rule, denies) {
                Some(pair) => trials.extend(pair),
                None => {
                    items[item].unobserved(Aspect::Guard, format!("no harmless pair of calls tries `{}`", rule.written))
                }
            }
        }
        number = maker.number;
        if !trials.is_empty() {
            agents.push(TriedAgent { item, trials });
        }
    }
    agents
}

fn compare(trials: &[GuardTrial], outcomes: &[StepOutcome], project: &Path, report: &mut ItemReport) {
    let mut taken = 0;
    for trial in trials {
        taken += trial.steps.len();
        let GuardTrial { entry, subject, .. } = trial;
        let end = outcomes.get(taken - 1).map_or(CallEnd::Failed, |outcome| trial.end(outcome, project));
        match (end, trial.is_allowed) {
            (CallEnd::Ran, true) | (CallEnd::Denied, false) => {}
            (CallEnd::Ran, false) => {
                report.mismatch(Aspect::Guard, format!("is not held to `{entry}`: `{subject}` went through"))
            }
            (CallEnd::Denied, true) => {
                report.mismatch(Aspect::Guard, format!("is denied `{subject}`, which `{entry}` allows"))
            }
            // A shell that is offered always prints.
            (CallEnd::Failed, true) if trial.job == Builtin::RunShell => {
                report.mismatch(Aspect::Guard, format!("cannot run `{subject}`, which `{entry}` allows"));
            }
            // A tool that is denied whole may not be on offer at all.
            (CallEnd::Failed, false) if !entry.contains('(') => {}
            (CallEnd::Failed, _) => {
                report.unobserved(Aspect::Guard, format!("the host did not make the call that tries `{entry}`"))
            }
        }
    }
}
