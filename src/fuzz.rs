//! The entry points of `fuzz/`. Each panics where arcus would crash, or would report a bug of its own.

use std::cell::RefCell;
use std::fs;

use crate::base::error::{Error, Result};
use crate::base::files::Disk;
use crate::base::span::Span;
use crate::compiler::compile;
use crate::diagnostics::{Rule, Verdict, render};
use crate::frontend::native::{Search, Survey, Tables};
use crate::frontend::project::{Options, Project};
use crate::frontend::source::definition::{self, DefinitionPath};
use crate::frontend::source::fields::Context;
use crate::frontend::source::frontmatter;
use crate::ir::Kind;
use crate::syntax::read;

thread_local! {
    /// The example plugin for every host, with every rule waived so that each input goes as far as it can.
    static PROJECT: RefCell<Project> = {
        let _ = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global();
        let hosts = crate::hosts::all_ids().into_iter().map(str::to_owned).collect();
        let allowed = <Rule as strum::VariantNames>::VARIANTS.iter().flat_map(|name| Rule::named(name)).collect();
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/review-kit");
        RefCell::new(Project::load(folder.as_ref(), Options { hosts, allowed, ..Options::default() }).unwrap())
    };
}

/// The bytes of a whole definition. Its safe fixes have to end, and what parses is compiled.
pub fn frontmatter(bytes: &[u8]) {
    let Ok(mut file) = read::decode(bytes, "x.md") else { return };
    for _ in 0..=bytes.len() {
        let Err(fault) = frontmatter::parse(&file) else { return compile_as(bytes.len(), file) };
        assert!(file.text().get(fault.span.range.clone()).is_some(), "a span splits a character");
        let Some(fix) = fault.fix.as_ref().filter(|fix| fix.keeps_meaning) else { return };
        let mut text = file.text().to_owned();
        text.replace_range(fix.span.range.clone(), &fix.replacement);
        file = Span::file("x.md", text);
    }
    panic!("the fixes do not end");
}

/// The text after sound frontmatter.
pub fn body(bytes: &[u8]) {
    if let Ok(file) = read::decode(&[b"---\ndescription: d\n---\n", bytes].concat(), "x.md") {
        compile_as(bytes.len(), file);
    }
}

fn compile_as(choice: usize, file: Span) {
    let kinds = [(Kind::Agent, "agents/x.md"), (Kind::Skill, "skills/x/SKILL.md"), (Kind::Command, "commands/x.md")];
    let (kind, path) = kinds[choice % kinds.len()];
    PROJECT.with_borrow_mut(|project| {
        let context = Context { config: &project.config, plugin: "review-kit", servers: &[] };
        let place = DefinitionPath { kind, path: path.to_owned(), stem: "x".to_owned() };
        project.findings.clear();
        let item = definition::parse(&place, Ok(file), &context, &mut project.findings);
        let plugin = &mut project.source.plugins[0];
        (plugin.items, plugin.resources) = (vec![item], Vec::new());
        report(compile(project).map(|it| it.verdict));
    });
}

const NATIVE_FILES: [&str; 13] = [
    ".claude/agents/x.md",
    ".claude/commands/x.md",
    ".github/agents/x.agent.md",
    ".github/skills/x/SKILL.md",
    ".opencode/agents/x.md",
    ".opencode/commands/x.md",
    ".codex/agents/x.toml",
    ".gemini/agents/x.md",
    ".gemini/commands/x.toml",
    ".qwen/agents/x.md",
    ".vibe/agents/x.toml",
    ".kiro/agents/x.md",
    ".cursor/agents/x.md",
];

/// A letter from `a` to `l` that chooses one of [`NATIVE_FILES`], and then that file's bytes.
pub fn import(bytes: &[u8]) {
    thread_local! {
        static TABLES: Tables = Tables::load(&Default::default()).unwrap();
    }
    let Some((letter, content)) = bytes.split_first() else { return };
    let Some(path) = NATIVE_FILES.get(usize::from(letter.wrapping_sub(b'a'))) else { return };
    let folder = tempfile::tempdir().unwrap();
    let (base, file) = (folder.path(), folder.path().join(path));
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, content).unwrap();
    // A file in the way ends the import before its trial build, which would take nearly all the time.
    fs::write(base.join("arcus.toml"), "").unwrap();
    TABLES.with(|tables| {
        let survey = Survey::of(tables, &Search { files: &Disk, base, folder: ".".as_ref(), scope: None, named: &[] });
        report(survey.and_then(|survey| crate::commands::import::import(&survey, &[], base, "")).map(|it| it.verdict));
    });
}

fn report(outcome: Result<Verdict>) {
    match outcome {
        Ok(verdict) => drop(render::human::render(&verdict.diagnostics, false)),
        Err(error) => assert!(!matches!(error, Error::Bug(_)), "{error}"),
    }
}
