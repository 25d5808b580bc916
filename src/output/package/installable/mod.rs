//! `installable = true`: the builds are committed beside the source, and the repository's own URL installs them.
//!
//! The output is a release tree in the output folder. Its entry files, the catalogues and manifests that hosts look
//! for, lie in the repository's root.

mod authored;
mod bare_url;
mod ignored;
mod instructions;

use std::fmt::Write;

pub use instructions::{declared_url, readme_section};

use super::{
    ARCHIVES_FOLDER, Bundle, BundleShape, PackedFile, PackedFiles, Release, bundles, gate, lodging, marketplace, notes,
};
use crate::base::error::Result;
use crate::base::paths::join_path;
use crate::base::span::Span;
use crate::compiler::{self, Compilation};
use crate::diagnostics::{Finding, Rule};
use crate::frontend::project::Project;
use crate::output::folders::ROOT_WAY;
use crate::syntax::emit::Artifact;

/// Adds the findings that only an installable repository has.
pub fn judge(project: &Project, compilation: &mut Compilation) {
    if !project.is_installable || !compilation.verdict.passed() {
        return;
    }
    let findings = [gate::refusals(project), authored::findings(project, compilation), rivals(project)].concat();
    compilation.verdict.extend(compiler::judge_output(project, findings));
}

/// Replaces the compiled files with those to commit.
pub fn arrange(project: &Project, compilation: &mut Compilation) -> Result<()> {
    let release = Release::of(project)?;
    let (out, mut artifacts, mut attributes) = (project.shown(&project.out), Vec::new(), String::new());
    let bundles = bundles_of(project, compilation, &release)?;
    for bundle in bundles.iter().filter(|bundle| !bundle.plugins.is_empty()) {
        let page = PackedFile::text(instructions::page(project, bundle, &release));
        add(&mut artifacts, "", PackedFiles::from([(notes::file_name(bundle.host), page)]), &[bundle.host.id]);
    }
    for mut bundle in lodging::share(bundles)? {
        if authored::serves(project, bundle.host) {
            continue;
        }
        let folder = join_path(&out, bundle.host.id);
        let mut entry_files = marketplace::take_out(&mut bundle, &folder);
        entry_files.extend(bare_url::manifest(&mut bundle, &folder, project));
        let hosts: Vec<_> = bundle.lodgers.iter().chain([&bundle.host]).map(|host| host.id).collect();
        add(&mut artifacts, ROOT_WAY, entry_files, &hosts);
        add(&mut artifacts, bundle.host.id, bundle.files, &hosts);
        // The repository's own attributes name the source's paths, so a clone on Windows would give scripts CRLF.
        let _ = writeln!(attributes, "/{}/** -text", bundle.host.id);
    }
    let for_git = [(".gitattributes", attributes), (".gitignore", format!("/{ARCHIVES_FOLDER}/\n"))];
    let for_git = for_git.map(|(name, text)| (name.to_owned(), PackedFile::text(text)));
    add(&mut artifacts, "", for_git.into(), &project.selected);
    artifacts.sort_by(|a, b| a.path.cmp(&b.path));

    compilation.verdict.extend(compiler::judge_output(project, ignored::findings(project, &artifacts)?));
    compilation.artifacts = artifacts;
    Ok(())
}

fn bundles_of<'a>(project: &'a Project, compilation: &'a Compilation, release: &Release) -> Result<Vec<Bundle<'a>>> {
    bundles(project, compilation, release, if release.is_set { BundleShape::Folders } else { BundleShape::Flat })
}

fn add(artifacts: &mut Vec<Artifact>, folder: &str, files: PackedFiles, hosts: &[&'static str]) {
    for (path, PackedFile { content, executable }) in files {
        let (origin, path) = (Span::path_only(path.as_str()), join_path(folder, &path));
        artifacts.push(Artifact { path, hosts: hosts.to_vec(), content, executable, origin });
    }
}

/// Hand-written files in the root that a host takes in place of the entry files.
fn rivals(project: &Project) -> Vec<Finding> {
    let mut findings = Vec::new();
    for host in &project.hosts {
        let Some(row) = &host.package.repository else { continue };
        let is_there = |path: &&String| project.files().is_file(&project.base.join(path));
        let finding = |path: &str, message| Finding::new(Rule::BypassedBuild, &Span::path_only(path), message);
        for path in row.outranked_by.iter().filter(is_there) {
            let finding = finding(path, "this marketplace outranks the one that points to the build");
            let finding = finding.on(host.id, "reads it first, and no other", &row.evidence);
            findings.push(finding.help("remove the file; the build writes each host's marketplace"));
        }
        for path in row.root_manifests.iter().filter(is_there) {
            let finding = finding(path, "this manifest lets people install the source in place of the build");
            let finding = finding.on(host.id, "takes it when it is given the repository's URL", &row.evidence);
            findings.push(finding.help("run `arcus import` to keep its fields, and then remove the file").warning());
        }
    }
    findings
}
