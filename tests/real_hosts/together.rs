//! Checks that share one start of a host, since starting takes most of a test's time.
//!
//! A part adds its files and steps to a `Plan`, and returns the assertions to make once the host has run.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Run, arcus, build, folder, observe, on_each_host, write_files};
use crate::{harness, hooks, package, placeholders, scopes};

pub type Check = Box<dyn FnOnce(&Run)>;

pub struct Plan {
    pub host: String,
    /// A plugin named `kit`.
    pub source: TempDir,
    steps: Vec<Value>,
}

impl Plan {
    pub fn new(host: &str) -> Self {
        let source = folder(&[(".claude-plugin/plugin.json", r#"{"name": "kit"}"#)]);
        Self { host: host.to_owned(), source, steps: Vec::new() }
    }

    pub fn file(&self, path: &str, text: &str) {
        write_files(self.source.path(), &[(path, text)]);
    }

    pub fn script(&self, path: &str, commands: &str) {
        self.file(path, &format!("#!/bin/sh\n{commands}\n"));
        fs::set_permissions(self.source.path().join(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Gives the number of the step's outcome.
    pub fn step(&mut self, step: Value) -> usize {
        self.steps.push(step);
        self.steps.len() - 1
    }

    /// `session` says where the host finds the files.
    pub fn run(self, mut session: Value, checks: impl IntoIterator<Item = Check>) {
        (session["run-code"], session["approve"], session["steps"]) = (true.into(), true.into(), self.steps.into());
        let run = observe(&self.host, &session);
        checks.into_iter().for_each(|check| check(&run));
    }
}

on_each_host!(a_plugin_works);
fn a_plugin_works(host: &str) {
    let mut plan = Plan::new(host);
    let mut checks = vec![
        harness::every_kind_of_step_is_taken(&mut plan),
        hooks::an_agent_gets_one_tool_of_a_two_tool_server(&mut plan),
        hooks::a_guard_holds_once(&mut plan),
        placeholders::arguments_arrive_and_no_shell_runs_unchecked(&mut plan),
    ];
    if matches!(host, "copilot-cli" | "vscode") {
        checks.push(hooks::a_broken_adapter_denies_the_call(&mut plan));
    }
    let built = build(plan.source.path(), host);
    let plugins = built.parent().unwrap();
    let mut members = vec![host];
    let marks = folder(&[]);
    if host == "vscode" {
        // The other half is in `verify::damaged_output_is_caught`.
        harness::add_native_code(&plugins.join("native"), marks.path());
        checks.push(package::a_tree_installs_on_vs_code(&mut plan, &plugins.join("packed")));
        members.extend(["native", "packed"]);
        let marks = marks.path().to_owned();
        checks.push(Box::new(move |_| assert_eq!(harness::has_run(&marks), [true; 2])));
    }
    plan.run(json!({"plugin": plugins, "members": members}), checks);
}

// Every host's files are there at once, so a host that also took another's copy would list or ask twice.
on_each_host!(a_project_works);
fn a_project_works(host: &str) {
    let (mut plan, project) = (Plan::new(host), scopes::project());
    let checks = [scopes::each_host_takes_its_own_copy_once(&mut plan), hooks::a_guard_holds_once(&mut plan)];
    arcus(plan.source.path()).args(["build", "--scope", "project", "--out"]).arg(project.path()).assert().success();
    plan.run(json!({"project": project.path(), "models": ["claude-sonnet-4.6"]}), checks);
}
