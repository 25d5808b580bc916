//! The agents and hooks in a team's project that neither arcus nor the source accounts for.

use std::collections::HashSet;

use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::base::paths::{folder_of, join_path, within};
use crate::base::span::Span;
use crate::base::words::series;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::native::{Search, Survey, SurveyedFolder, Tables};
use crate::frontend::project::Project;
use crate::frontend::source::PROJECT_FOLDER;
use crate::frontend::source::ignore_rules::is_ignored;
use crate::hosts::Host;
use crate::ir::Power;
use crate::syntax::emit::{Artifact, Content};
use crate::syntax::json;

pub fn findings(project: &Project, artifacts: &[Artifact]) -> Result<Vec<Finding>> {
    let root = SurveyedFolder { files: project.files(), path: project.out.clone(), shown: String::new() };
    let built = artifacts.iter().filter(|it| !matches!(it.content, Content::Entries(_))).map(|it| it.path.as_str());
    let mut search = StraySearch { project, artifacts, root, built: built.collect(), findings: Vec::new() };
    search.agents()?;
    for host in project.hosts.iter().filter(|host| project.selected.contains(&host.id)) {
        search.hooks(host)?;
    }
    Ok(search.findings)
}

struct StraySearch<'a> {
    project: &'a Project,
    artifacts: &'a [Artifact],
    root: SurveyedFolder<'a>,
    built: HashSet<&'a str>,
    findings: Vec<Finding>,
}

impl StraySearch<'_> {
    /// `path` starts at the project's root. What git ignores is one person's own.
    fn is_stray(&self, path: &str) -> bool {
        let (project, on_disk) = (self.project, self.project.out.join(path));
        let is_personal = |repository| is_ignored(project.files(), &on_disk, repository, &project.out);
        !self.built.contains(path)
            && within(path, PROJECT_FOLDER).is_none()
            && !project.config.own_files.matches(&project.shown(&on_disk))
            && !project.files().repository_of(&project.out).is_some_and(is_personal)
    }

    fn finding(&self, path: &str, message: &str) -> Finding {
        Finding::new(Rule::HandAdded, &Span::path_only(self.project.shown(&self.project.out.join(path))), message)
    }

    fn agents(&mut self) -> Result<()> {
        let (project, tables) = (self.project, Tables::load(&self.project.config)?);
        let search = Search {
            files: project.files(),
            base: &project.base,
            folder: &project.out,
            scope: Some(project.scope),
            named: &[],
        };
        let survey = match Survey::of(&tables, &search) {
            Err(Error::NothingToCompile(_)) => return Ok(()),
            other => other?,
        };
        for file in &survey.files {
            for reading in file.readings.iter().filter(|reading| project.selected.contains(&reading.id())) {
                let Some(access) = reading.access(&file.named_mcp()).filter(|_| self.is_stray(&file.path)) else {
                    continue;
                };
                let strong = access.powers.iter().filter(|power| !matches!(power, Power::Read | Power::Skill));
                let mut powers: Vec<_> = strong.map(Power::to_string).collect();
                powers.extend((!access.mcp.is_empty()).then(|| "MCP tools".to_owned()));
                if !powers.is_empty() {
                    let finding = self.finding(&file.path, "an agent that the source lacks can do more than read");
                    let evidence = &reading.reader.host.tools.evidence;
                    self.findings.push(finding.on(
                        reading.id(),
                        format!("gives it {}", series(powers, "and")),
                        evidence,
                    ));
                }
            }
        }
        Ok(())
    }

    fn hooks(&mut self, host: &Host) -> Result<()> {
        let Some(place) = host.hooks.place(self.project.scope) else { return Ok(()) };
        let mut files = vec![place.file.clone()];
        // Where each plugin has a file of its own, the host runs all that lie beside it.
        if place.file.contains('{') {
            let endings: &[&str] = if place.file.ends_with(".js") { &[".js", ".ts"] } else { &[".json"] };
            let runs = |name: &&String| !name.contains('/') && endings.iter().any(|ending| name.ends_with(ending));
            files.clear();
            for folder in [folder_of(&place.file)].into_iter().chain(place.other_folder.as_deref()) {
                let names = self.root.files_under(folder, 1, &mut Vec::new())?;
                files.extend(names.iter().filter(runs).map(|name| join_path(folder, name)));
            }
        }
        for path in files {
            if self.is_stray(&path) && (!place.is_shared || self.has_other_entries(&path)) {
                self.findings.push(self.finding(&path, "a host runs a hook that the source lacks").for_host(host.id));
            }
        }
        Ok(())
    }

    /// Whether a settings file lists a hook that the build does not.
    fn has_other_entries(&self, path: &str) -> bool {
        let Some(Ok(settings)) = self.root.settings_file(path).map(|file| json::parse(&file)) else { return false };
        let Some(Value::Object(events)) = settings.get("hooks").map(|hooks| hooks.to_json()) else { return false };
        let mut built = Vec::new();
        for artifact in self.artifacts.iter().filter(|artifact| artifact.path == path) {
            if let Content::Entries(entries) = &artifact.content {
                built.extend(entries.iter().map(|entry| &entry.value));
            }
        }
        events.values().filter_map(Value::as_array).flatten().any(|entry| !built.contains(&entry))
    }
}
