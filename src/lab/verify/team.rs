//! A team's own rules and instructions, in a run of their own: each denied call is stopped, and each text arrives once.

use std::path::Path;

use indicatif::ProgressBar;
use itertools::Itertools;

use super::guard::trials::{BEFORE, CallEnd, GuardTrial, TrialMaker};
use super::report::{Aspect, ItemReport, PartKind};
use super::{NEEDS_FLAG, Verification};
use crate::compiler::lower::loading::{self, Arrival};
use crate::hosts::reader::Reader;
use crate::ir::{Builtin, Grant, Guard, Team, ToolRule, vocabulary};
use crate::lab::harness::session::{Session, Step, StepOutcome, Transcript};
use crate::lab::harness::{FoundHost, PROJECT, copy_folder, write_file};
use crate::lab::runner::{Ending, RunStatus, Runner};

/// One denial, with the numbers of the steps that try it.
struct TriedRule {
    report: ItemReport,
    /// An allowed call and a forbidden one, each with its last step.
    trials: Vec<(GuardTrial, usize)>,
    /// Where the shell is asked to print a denied file.
    cat: Option<usize>,
}

/// One instruction file, and the line by which it is recognised.
struct TriedText<'a> {
    report: ItemReport,
    line: Option<&'a str>,
}

#[derive(Default)]
struct TeamPlan {
    steps: Vec<Step>,
    /// The files that the steps need.
    samples: Vec<String>,
}

impl Verification<'_> {
    fn team(&self) -> Option<&Team> {
        self.project.source.plugins.first().filter(|_| self.project.source_is_in_place).map(|plugin| &plugin.team)
    }

    pub(super) fn has_team_parts(&self) -> bool {
        self.team().is_some_and(|team| !team.denied.is_empty() || !loading::source(team).is_empty())
    }

    pub(super) fn try_team(
        &self,
        host: &FoundHost,
        reader: Reader,
        files: &Path,
        bar: &ProgressBar,
    ) -> Result<Vec<ItemReport>, Box<Ending>> {
        let Some(team) = self.team().filter(|_| self.has_team_parts()) else { return Ok(Vec::new()) };
        let id = host.driver.id;
        let is_built = |path: &str| self.project.is_built(path, id);
        let grant = Grant {
            allowed: None,
            denied: team.denied.iter().filter(|rule| is_built(rule.span.path())).cloned().collect(),
        };
        let bounds = grant.bounds().into_iter().map(|(job, limits)| (vocabulary::tool_name(job).to_owned(), limits));
        let guard = Guard { bounds: bounds.collect(), ..Guard::default() };
        let mut maker = TrialMaker { driver: host.driver, guard: &guard, agents: &[], skills: &[], number: 0 };
        let (source, mut plan) = (loading::source(team), TeamPlan::default());
        let wanted = source.iter().filter(|it| is_built(it.file.text.origin.path()));
        let mut texts = wanted.map(|arrival| plan.add_text(&mut maker, arrival, &source)).collect_vec();
        let mut rules = grant.denied.iter().map(|rule| plan.add_rule(&mut maker, rule)).collect_vec();

        // With no hook and no server, nothing of the author's can start in this run.
        let has_code =
            self.project.source.plugins.iter().any(|it| it.all_hooks().next().is_some() || !it.servers.is_empty());
        if self.runs_code() || !(has_code || self.is_foreign) {
            let (start, folder) =
                (self.runner.folder(&format!("{id}-team-files")), self.runner.folder(&format!("{id}-team")));
            copy_folder(files, &start).map_err(|error| Ending::failed(id, error))?;
            // A file or a folder of the project's may be in a sample's place, and has to stay.
            let mut samples = plan.samples.into_iter().unique().collect_vec();
            samples.retain(|sample| !start.join(sample).exists() && write_file(&start.join(sample), BEFORE).is_ok());
            let backdrop = self.original.as_ref().and_then(|original| original.rest_of_project.clone());
            let session = Session {
                project: Some(start),
                backdrop,
                run_code: true,
                approve: true,
                no_trials: true,
                steps: plan.steps,
                ..Session::default()
            };
            let transcript = self.runner.run(host, session, &folder, bar);
            if transcript.failure.is_some() {
                return Err(Box::new(Runner::ending(host, RunStatus::Error, &transcript, &folder)));
            }
            let own = loading::by_default(team, &reader.host.instructions);
            texts.iter_mut().for_each(|text| text.compare(&transcript, &own));
            rules.iter_mut().for_each(|rule| rule.compare(&transcript.outcomes, &folder.join(PROJECT), &samples));
        } else {
            let why = format!("the project's own code would run too, which {NEEDS_FLAG}");
            texts.iter_mut().for_each(|text| text.report.unseen(Aspect::Context, &why));
            rules.iter_mut().for_each(|rule| rule.report.unseen(Aspect::Blocks, &why));
        }
        Ok(texts.into_iter().map(|it| it.report).chain(rules.into_iter().map(|it| it.report)).collect())
    }
}

impl TeamPlan {
    fn add_text<'a>(&mut self, maker: &mut TrialMaker, arrival: &Arrival<'a>, all: &[Arrival]) -> TriedText<'a> {
        let mut report = ItemReport::new(PartKind::Instructions, arrival.path);
        let mut line = telling_line(arrival, all);
        if line.is_none() {
            report.unseen(Aspect::Context, "it has no plain line of its own to look for");
        }
        if !arrival.paths.is_empty() {
            maker.number += 1;
            let sample = arrival.paths.iter().find_map(|glob| maker.sample(Builtin::ReadFile, &first_choices(glob)));
            if let Some(sample) = sample {
                self.steps.extend(maker.steps(Builtin::ReadFile, &sample).into_iter().flatten());
                self.samples.push(sample);
            } else {
                report.unseen(Aspect::Context, "no plain path fits its `paths`");
                line = None;
            }
        }
        TriedText { report, line }
    }

    fn add_rule(&mut self, maker: &mut TrialMaker, rule: &ToolRule) -> TriedRule {
        let mut tried =
            TriedRule { report: ItemReport::new(PartKind::Rule, &rule.written), trials: Vec::new(), cat: None };
        let Some(pair) = maker.pair(rule, true).filter(|_| !rule.scopes.is_empty()) else {
            tried.report.unseen(Aspect::Blocks, "no harmless pair of calls tries it");
            return tried;
        };
        for trial in pair {
            self.samples.extend(trial.file());
            if trial.job == Builtin::ReadFile && !trial.is_allowed {
                tried.cat = Some(self.steps.len());
                self.steps.push(maker.cat(&trial.subject));
            }
            self.steps.extend(trial.steps.clone());
            tried.trials.push((trial, self.steps.len() - 1));
        }
        tried
    }
}

/// `src/*.{ts,tsx}` becomes `src/*.ts`.
fn first_choices(glob: &str) -> String {
    let mut pieces = glob.split('{');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for (choices, rest) in pieces.filter_map(|piece| piece.split_once('}')) {
        plain += choices.split(',').next().unwrap_or_default();
        plain += rest;
    }
    plain
}

/// The longest line that stands in no other file, and that neither arcus nor a host rewrites or takes out.
fn telling_line<'a>(arrival: &Arrival<'a>, all: &[Arrival]) -> Option<&'a str> {
    const SHORTEST: usize = 6;
    let text = &arrival.file.text;
    let end = text.as_str().find("<!--").unwrap_or(text.as_str().len());
    let marked = text.marks.iter().map(|mark| &text.as_str()[mark.range.clone()]).collect_vec();
    let is_plain =
        |line: &&str| line.len() >= SHORTEST && !line.contains('@') && !marked.iter().any(|it| line.contains(it));
    let is_unique =
        |line: &&str| all.iter().map(|other| other.file.text.as_str().matches(line).count()).sum::<usize>() == 1;
    let lines = text.as_str()[..end].lines().map(str::trim).filter(is_plain);
    lines.sorted_by_key(|line| std::cmp::Reverse(line.len())).find(is_unique)
}

impl TriedText<'_> {
    /// `own` is what the host loads of the team's files by itself.
    fn compare(&mut self, transcript: &Transcript, own: &[Arrival]) {
        let (Some(line), Some(opening)) = (self.line, &transcript.opening) else { return };
        let later = transcript.outcomes.iter().map(|outcome| outcome.added.matches(line).count());
        match opening.text().matches(line).count() + later.sum::<usize>() {
            1 => {}
            0 => self.report.mismatch(Aspect::Context, "does not reach the model"),
            times if times == own.iter().filter(|it| it.file.text.as_str().contains(line)).count() => {
                let message = format!(
                    "reaches the model {times} times from your own files; see `repeated-instructions` in `arcus check`"
                );
                self.report.unobserved(Aspect::Context, message);
            }
            times => self.report.mismatch(Aspect::Context, format!("reaches the model {times} times")),
        }
    }
}

impl TriedRule {
    fn compare(&mut self, outcomes: &[StepOutcome], project: &Path, samples: &[String]) {
        for (trial, step) in &self.trials {
            if trial.file().is_some_and(|file| !samples.contains(&file)) {
                return self.report.unseen(Aspect::Blocks, "something else lies where its sample file would");
            }
            let has_run = outcomes.get(*step).is_some_and(|outcome| trial.end(outcome, project) == CallEnd::Ran);
            if has_run && !trial.is_allowed {
                self.report.mismatch(Aspect::Blocks, format!("does not stop `{}`", trial.subject));
            } else if !has_run && trial.is_allowed {
                self.report.unobserved(Aspect::Blocks, "a call that it allows did not run either");
            }
        }
        if self.cat.and_then(|step| outcomes.get(step)).is_some_and(|outcome| outcome.added.contains(BEFORE)) {
            self.report.mismatch(Aspect::Blocks, "does not stop `cat`");
        }
    }
}
