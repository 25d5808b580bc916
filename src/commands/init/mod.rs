//! `arcus init`: what can be settled without the author goes into `arcus.toml`, and the rest is listed.

pub mod command;
mod narrow;
mod own_fields;
mod settings;
mod starter;

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::Path;

use itertools::Itertools;

pub use narrow::{Narrowing, NarrowingWay};

use crate::base::error::{Error, IoContext, Result};
use crate::base::paths::slashed;
use crate::base::words::quoted;
use crate::commands::common::settings_file;
use crate::compiler::{compile, lint};
use crate::frontend::config;
use crate::frontend::project::{Options, Project};
use crate::frontend::source::{MANIFEST_PATH, PROJECT_FOLDER};
use settings::InitSettings;

/// How many folders down a plugin is looked for.
const SEARCH_DEPTH: usize = 3;

#[derive(Default)]
pub struct Done {
    pub written: Vec<String>,
    /// What the file now says that the author should know of, a line each.
    pub settled: Vec<String>,
    pub narrowed: Vec<Narrowing>,
}

#[derive(Clone, Copy)]
pub struct Choices {
    pub narrows: bool,
    /// A plugin may be started beside other files.
    pub starts_new: bool,
}

/// `base` is canonical. No file that exists is overwritten.
pub fn init(base: &Path, Choices { narrows, starts_new }: Choices) -> Result<Done> {
    if base.join(config::FILE_NAME).symlink_metadata().is_ok() {
        let refusal = "arcus.toml exists already; edit it, or let `arcus init --narrow` add entries";
        return if narrows { narrow_further(base) } else { Err(Error::Usage(refusal.to_owned())) };
    }
    let (mut settings, mut done) = (InitSettings::default(), Done::default());
    if !has_source(base)? {
        settings.source = if starts_new { None } else { nested_plugin(base)? };
        if settings.source.is_none() {
            if !starts_new && has_visible_files(base)? {
                let refusal = "there is nothing to compile among the files here; `arcus init --new` starts a plugin";
                return Err(Error::Usage(refusal.to_owned()));
            }
            done.written = starter::write(base)?;
        }
    }
    let project = load(base, &settings.to_toml())?;
    let choice = source_choice(base, &project, &mut settings);
    settings.own_fields = own_fields::find(&project);
    settings.reference_prefix =
        lint::undeclared_prefixes(&project.catalog()).into_iter().next().map(|(prefix, _)| prefix);
    let mut text = settings.to_toml();
    if narrows {
        done.narrowed = narrow::find(base, &text)?;
        text += &narrow::to_toml(&done.narrowed);
    }
    create(base, config::FILE_NAME, &text)?;
    done.written.push(config::FILE_NAME.to_owned());
    done.settled = settings.in_words();
    done.settled.extend(choice);
    Ok(done)
}

/// Where a plugin and a team's folder lie side by side, records which was taken, and says how to take the other.
fn source_choice(base: &Path, project: &Project, settings: &mut InitSettings) -> Option<String> {
    let has = |folder: &Path| ["agents", "skills", "commands"].iter().any(|name| folder.join(name).is_dir());
    if project.source.is_project_folder {
        base.join("skills").is_dir().then_some(())?;
        settings.source = Some(PROJECT_FOLDER.to_owned());
        return Some("to compile `skills/` as a plugin instead, write `source = \".\"`".to_owned());
    }
    has(&base.join(PROJECT_FOLDER)).then_some(())?;
    settings.source.get_or_insert_with(|| ".".to_owned());
    Some(format!("to compile your team's `{PROJECT_FOLDER}/` folder instead, write `source = \"{PROJECT_FOLDER}\"`"))
}

fn narrow_further(base: &Path) -> Result<Done> {
    let narrowed = narrow::find(base, settings_file::text(base)?.text())?;
    if narrowed.is_empty() {
        return Ok(Done::default());
    }
    settings_file::append(base, &narrow::to_toml(&narrowed))?;
    Ok(Done { written: vec![config::FILE_NAME.to_owned()], settled: Vec::new(), narrowed })
}

/// The project as it would be with this text in `arcus.toml`.
fn load(base: &Path, text: &str) -> Result<Project> {
    Project::with_config(base.to_owned(), settings_file::parsed(text.to_owned())?, Vec::new(), Options::default())
}

fn has_source(base: &Path) -> Result<bool> {
    match load(base, "").and_then(|project| compile(&project)) {
        Err(Error::NothingToCompile(_)) => Ok(false),
        other => other.map(|_| true),
    }
}

fn has_visible_files(base: &Path) -> Result<bool> {
    let mut entries = fs::read_dir(base).cannot("read", base)?.flatten();
    Ok(entries.any(|entry| !entry.file_name().to_string_lossy().starts_with('.')))
}

/// The folder of the one plugin further down. Built output and ignored folders do not count.
fn nested_plugin(base: &Path) -> Result<Option<String>> {
    let mut walk = ignore::WalkBuilder::new(base);
    walk.max_depth(Some(SEARCH_DEPTH)).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| {
        entry.file_name() != "node_modules" && !entry.path().join(crate::frontend::manifest::FILE_NAME).exists()
    });
    let folders = walk.build().flatten().filter(|it| it.depth() > 0 && it.path().join(MANIFEST_PATH).is_file());
    let shown = |path: &Path| slashed(path.strip_prefix(base).unwrap_or(path));
    let mut folders = folders.map(|folder| shown(folder.path())).collect_vec();
    if folders.len() > 1 {
        return Err(Error::Usage(format!(
            "there are plugins in {}; run `arcus init` in one, or list them in .claude-plugin/marketplace.json",
            quoted(&folders, "and")
        )));
    }
    Ok(folders.pop())
}

fn create(base: &Path, file: &str, text: &str) -> Result<()> {
    let path = base.join(file);
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(base))?;
        OpenOptions::new().write(true).create_new(true).open(&path)?.write_all(text.as_bytes())
    };
    write().cannot("create", &path)
}
