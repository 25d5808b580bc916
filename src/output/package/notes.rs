//! The install notes of a release: the exact commands, and the settings that the plugins need.

use itertools::Itertools;

use super::{Bundle, Release, npm};
use crate::hosts::{Host, PackageForm};

pub(super) fn file_name(host: &Host) -> String {
    format!("INSTALL.{}.md", host.id)
}

/// `stem` is the archive's name without its ending.
pub(super) fn of_archive(bundle: &Bundle, release: &Release, archive: &str, stem: &str) -> String {
    let package = &bundle.host.package;
    let is_npm = package.form == PackageForm::Npm;
    let (unpack, folder) = if is_npm {
        // Every npm package has the same top folder.
        (format!("mkdir {stem}\ntar -xzf {archive} -C {stem}"), format!("{stem}/{}", npm::TOP_FOLDER))
    } else {
        (format!("tar -xzf {archive}"), stem.to_owned())
    };
    let mut parts = vec![format!("Unpack the archive where it can stay:\n\n```sh\n{unpack}\n```")];
    parts.extend(from_folder(bundle, release, &folder));
    if is_npm && let Some(text) = &package.install_published {
        parts.push(fill(text, bundle, release, &folder));
    }
    page(bundle, release, parts)
}

pub(super) fn of_tree(bundle: &Bundle, release: &Release) -> String {
    let folder = bundle.host.id;
    let mut parts =
        vec!["Put this tree where it can stay. Unless it says otherwise below, commands start in its root.".to_owned()];
    parts.extend(from_folder(bundle, release, folder));
    parts.extend(bundle.host.package.install_published.iter().map(|text| fill(text, bundle, release, folder)));
    page(bundle, release, parts)
}

fn from_folder(bundle: &Bundle, release: &Release, folder: &str) -> Option<String> {
    Some(fill(folder_template(bundle, release)?, bundle, release, folder))
}

pub(super) fn folder_template<'a>(bundle: &Bundle<'a>, release: &Release) -> Option<&'a String> {
    let package = &bundle.host.package;
    let for_set = if release.is_set { package.install_set.as_ref() } else { None };
    for_set.or(package.install.as_ref()).or(bundle.layout().install.as_ref())
}

fn page(bundle: &Bundle, release: &Release, parts: Vec<String>) -> String {
    let title = format!("# Installing {} {} on {}", release.name, release.version(), bundle.host.title());
    [title].into_iter().chain(parts).chain(bundle.needs.iter().map(|note| (*note).to_owned())).join("\n\n") + "\n"
}

pub(super) fn fill(text: &str, bundle: &Bundle, release: &Release, folder: &str) -> String {
    // In a tree the marketplaces lie in the root, above the hosts' folders.
    let root = if folder == bundle.host.id { "$PWD".to_owned() } else { format!("$PWD/{folder}") };
    let text =
        text.replace("{root}", &root).replace("{folder}", folder).replace("{targets}", &bundle.targets.join(","));
    let text =
        text.replace("{marketplace}", &release.marketplace).replace("{package}", &npm::name(bundle.host, release));
    let for_each_plugin = |line: &str| {
        let copies = bundle.plugins.iter().map(|plugin| with_plugin(line, plugin));
        copies.dedup().collect_vec()
    };
    text.trim().lines().flat_map(for_each_plugin).join("\n")
}

/// PowerShell splits `"a/"b` into two words, so the quotes around a path are closed only for a name that needs its own.
fn with_plugin(line: &str, plugin: &str) -> String {
    let word = shell_word(plugin);
    let line = if word == plugin { line.to_owned() } else { line.replace(r#"/{plugin}""#, r#"/"{plugin}"#) };
    line.replace("{plugin}", &word)
}

pub(super) fn shell_word(name: &str) -> String {
    shlex::try_quote(name).map_or_else(|_| name.to_owned(), Into::into)
}
