//! The form in which a host installs a release.

use indexmap::IndexMap;
use serde::Deserialize;

use super::Evidence;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Package {
    pub form: PackageForm,
    /// Markdown, with the host's `{folder}`, the marketplace's `{root}`, a carrier's `{targets}`, and the names
    /// `{package}` and `{marketplace}`. A line with `{plugin}` is repeated for each plugin.
    /// Without it, the notes of the plugin scope stand.
    pub install: Option<String>,
    /// The same for a set of plugins, where it differs.
    pub install_set: Option<String>,
    /// The same for a package that is published: a release branch, or a registry.
    pub install_published: Option<String>,
    /// How the host installs from the URL of an installable repository. Without it, users clone and follow `install`.
    pub repository: Option<FromRepository>,
    /// How the host finds its own files in a plugin's folder whose usual places serve another host.
    pub lodger: Option<Lodger>,
    #[serde(rename = "evidence")]
    _evidence: Option<Evidence>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PackageForm {
    /// The output as it is built.
    #[default]
    Folder,
    /// A marketplace, also for a single plugin.
    Marketplace,
    /// An npm package that registers the output when the host starts.
    Npm,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lodger {
    /// A manifest that this host prefers, and the other does not read.
    pub manifest: String,
    /// That manifest's keys, each with the usual place that it replaces.
    pub paths: IndexMap<String, String>,
}

/// The texts are Markdown. Besides those of [`Package::install`] they have the repository's `{url}`, a place for a
/// `{clone}` of it, and the `{plugin-folder}`, which like `{folder}` starts at the repository's root. Each command
/// has a line of its own and suits both a POSIX shell and PowerShell 5.1, which has no `&&` and no `~` for programs.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct FromRepository {
    pub install: String,
    pub update: String,
    pub remove: String,
    /// The marketplaces in the root that the host prefers to the one that arcus writes.
    #[serde(default)]
    pub outranked_by: Vec<String>,
    /// The manifests with which the host takes the root for a plugin, when it is given the URL alone.
    #[serde(default)]
    pub root_manifests: Vec<String>,
    pub evidence: Evidence,
}
