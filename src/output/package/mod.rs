//! Compiled files to what each host's installer takes: archives, one tree for a release branch, or the repository
//! itself.

mod archive;
mod gate;
pub mod installable;
mod lodging;
mod marketplace;
mod notes;
mod npm;
mod release;
mod tree;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use itertools::Itertools;
use serde_json::{Map, Value};

pub use gate::refusals;
pub use release::Release;

use crate::base::error::{Error, Result};
use crate::base::paths::within;
use crate::base::span::Span;
use crate::compiler::Compilation;
use crate::compiler::lower::NOTES_FILE;
use crate::frontend::project::Project;
use crate::hosts::{Host, Layout, PackageForm, reader};
use crate::ir::{Kind, Scope};
use crate::syntax::emit::{self, Artifact, Content};

/// The usual place of the archives, inside the output folder.
pub const ARCHIVES_FOLDER: &str = "packages";
const CHECKSUMS: &str = "SHA256SUMS";

#[derive(Clone)]
struct PackedFile {
    content: Content,
    executable: bool,
}

/// By their paths, which is the order of an archive.
type PackedFiles = BTreeMap<String, PackedFile>;

impl PackedFile {
    fn text(text: String) -> Self {
        Self { content: Content::Text(text), executable: false }
    }

    fn json(fields: Map<String, Value>) -> Self {
        Self::text(emit::json(&fields.into()))
    }

    /// The keys of a JSON file that arcus generated.
    fn fields(&self) -> Option<Map<String, Value>> {
        let Content::Text(text) = &self.content else { return None };
        serde_json::from_str(text).ok()
    }
}

/// One host's files, from the folder that its installer takes.
struct Bundle<'a> {
    host: &'a Host,
    /// The names of the plugins that are built for the host.
    plugins: Vec<&'a str>,
    /// Sentences about the settings that the plugins need.
    needs: Vec<&'a str>,
    /// A carrier's words for its consumers.
    targets: Vec<&'a str>,
    shape: BundleShape,
    /// The other hosts that have their files in here.
    lodgers: Vec<&'a Host>,
    files: PackedFiles,
}

/// Where a marketplace holds its plugins.
#[derive(Clone, Copy, PartialEq, Eq)]
enum BundleShape {
    /// Each has a folder in `plugins/`.
    Folders,
    /// The one plugin is the folder itself, as `build` writes it.
    Flat,
}

impl<'a> Bundle<'a> {
    fn root_of(&self, plugin: &str) -> String {
        match self.shape {
            BundleShape::Folders => format!("plugins/{plugin}"),
            BundleShape::Flat => String::new(),
        }
    }

    fn layout(&self) -> &'a Layout {
        self.host.layout(Scope::Plugin)
    }

    /// The path of the marketplace's catalogue, if that is what the installer takes.
    fn catalogue(&self) -> Option<&'a String> {
        if self.host.package.form == PackageForm::Marketplace { self.layout().marketplace.as_ref() } else { None }
    }
}

/// An archive for each host, with their checksums and notes. The archives are made in `scratch`.
pub fn archives(
    project: &Project,
    compilation: &Compilation,
    release: &Release,
    scratch: &Path,
) -> Result<Vec<Artifact>> {
    let (mut files, mut sums) = (PackedFiles::new(), String::new());
    let modified = archive::time()?;
    let bundles = bundles(project, compilation, release, BundleShape::Folders)?;
    for mut bundle in bundles.into_iter().filter(|bundle| !bundle.plugins.is_empty()) {
        let stem = format!("{}-{}-{}", release.name, release.version(), bundle.host.id);
        let (name, top) = match bundle.host.package.form {
            PackageForm::Npm => (format!("{stem}.tgz"), npm::TOP_FOLDER),
            _ => (format!("{stem}.tar.gz"), stem.as_str()),
        };
        let text = notes::of_archive(&bundle, release, &name, &stem);
        files.insert(notes::file_name(bundle.host), PackedFile::text(text.clone()));
        bundle.files.insert(NOTES_FILE.to_owned(), PackedFile::text(text));
        let made = scratch.join(&name);
        let _ = writeln!(sums, "{}  {name}", archive::write(&made, top, &bundle.files, modified)?);
        files.insert(name, PackedFile { content: Content::Copy(made), executable: false });
    }
    files.insert(CHECKSUMS.to_owned(), PackedFile::text(sums));
    Ok(artifacts(project, files))
}

/// One tree in which each host finds its own files.
pub fn tree(project: &Project, compilation: &Compilation, release: &Release) -> Result<Vec<Artifact>> {
    Ok(artifacts(project, tree::join(bundles(project, compilation, release, BundleShape::Folders)?, release)?))
}

fn bundles<'a>(
    project: &'a Project,
    compilation: &'a Compilation,
    release: &Release,
    shape: BundleShape,
) -> Result<Vec<Bundle<'a>>> {
    let mut bundles = Vec::new();
    for reader in project.selected.iter().filter_map(|id| project.reader(id)) {
        let host = reader.host;
        let manifests = compilation.outcomes.iter().filter(|it| it.host == host.id && it.kind == Kind::Plugin);
        let plugins = manifests.map(|outcome| outcome.address.as_str()).unique().collect_vec();
        if plugins.is_empty() && host.package.form != PackageForm::Marketplace {
            continue;
        }
        let needs = compilation.notes.iter().filter(|note| note.host == host.id).map(|note| note.text.as_str());
        let targets = reader::carrier_targets(project.readers(host.id));
        let mut bundle = Bundle {
            host,
            plugins,
            needs: needs.unique().collect(),
            targets,
            shape,
            lodgers: Vec::new(),
            files: PackedFiles::new(),
        };
        for artifact in &compilation.artifacts {
            let Some(path) = within(&artifact.path, host.id).filter(|path| *path != NOTES_FILE) else { continue };
            let content = match &artifact.content {
                Content::Entries(entries) => {
                    let earlier = bundle.files.get(path).and_then(PackedFile::fields).unwrap_or_default();
                    Content::Text(emit::json(&with_entries(earlier.into(), entries)?))
                }
                content => content.text().map_or_else(|| content.clone(), |text| Content::Text(text.into())),
            };
            bundle.files.insert(path.to_owned(), PackedFile { content, executable: artifact.executable });
        }
        match host.package.form {
            PackageForm::Folder => {}
            PackageForm::Marketplace => marketplace::wrap(&mut bundle, release),
            PackageForm::Npm => npm::wrap(&mut bundle, reader, release)?,
        }
        bundles.push(bundle);
    }
    Ok(bundles)
}

/// In a package, a settings file holds nothing but arcus's own entries.
fn with_entries(mut settings: Value, entries: &[emit::SettingsEntry]) -> Result<Value> {
    for entry in entries {
        let clash = || Error::Bug(format!("two settings meet in `{}`", entry.keys.join(".")));
        let mut place = &mut settings;
        for key in &entry.keys {
            if place.is_null() {
                *place = Map::new().into();
            }
            place = place.as_object_mut().ok_or_else(clash)?.entry(key).or_insert(Value::Null);
        }
        match place {
            Value::Array(items) if entry.in_list => items.push(entry.value.clone()),
            _ if entry.in_list => *place = vec![entry.value.clone()].into(),
            _ => *place = entry.value.clone(),
        }
    }
    Ok(settings)
}

fn artifacts(project: &Project, files: PackedFiles) -> Vec<Artifact> {
    let artifact = |(path, PackedFile { content, executable }): (String, PackedFile)| Artifact {
        origin: Span::path_only(path.as_str()),
        hosts: project.selected.clone(),
        path,
        content,
        executable,
    };
    files.into_iter().map(artifact).collect()
}
