//! What users type to install from the repository: a section for the README, and a page for each host.

use itertools::Itertools;

use super::bundles_of;
use crate::base::error::Result;
use crate::base::files::git;
use crate::base::paths::join_path;
use crate::base::words::quoted;
use crate::compiler::Compilation;
use crate::frontend::project::Project;
use crate::output::package::{Bundle, BundleShape, PackedFiles, Release, notes};

const UNKNOWN_URL: &str = "<repository URL>";

/// `url` outranks the manifest's `repository`, and that the clone's remote.
pub fn readme_section(project: &Project, compilation: &Compilation, url: Option<&str>) -> Result<String> {
    let release = Release::of(project)?;
    let found = declared_url(&release).or_else(|| Some(clone_url(&git::remote(project.files(), &project.base)?)));
    let url = url.map(clone_url).or(found);
    let (out, mut parts, mut pages) = (project.shown(&project.out), vec!["## Install".to_owned()], Vec::new());
    let bundles = bundles_of(project, compilation, &release)?;
    let bundles = bundles.iter().filter(|bundle| !bundle.plugins.is_empty()).collect_vec();
    let example = example_in(&bundles);
    for bundle in &bundles {
        let writer = StepWriter::new(project, bundle, &release, url.as_deref(), example);
        parts.push(format!("**{}**\n\n{}", bundle.host.title(), writer.install()));
        pages.push(format!("[{}]({out}/{})", bundle.host.title(), notes::file_name(bundle.host)));
    }
    let contents = if project.source.plugins.len() > 1 { "the other plugins, " } else { "" };
    parts.push(format!("For {contents}settings and updates, see your host's page: {}.", pages.join(", ")));
    Ok(parts.join("\n\n") + "\n")
}

/// It is committed, so it does not go by the remote, which differs from clone to clone.
pub(super) fn page(project: &Project, bundle: &Bundle, release: &Release) -> String {
    let url = declared_url(release);
    let writer = StepWriter::new(project, bundle, release, url.as_deref(), "");
    let mut parts = vec![format!("# Installing {} on {}", release.name, bundle.host.title()), writer.install()];
    if let [first, others @ ..] = bundle.plugins.as_slice()
        && !others.is_empty()
    {
        parts.push(format!("In place of `{first}` you can name {}.", quoted(others, "or")));
    }
    parts.extend(bundle.needs.iter().map(|note| (*note).to_owned()));
    if let Some(row) = &bundle.host.package.repository {
        parts.push(format!("## Updating\n\n{}", writer.fill(&row.update)));
        parts.push(format!("## Removing\n\n{}", writer.fill(&row.remove)));
    }
    parts.join("\n\n") + "\n"
}

/// The plugin that the commands name: the first that every host has.
fn example_in<'a>(bundles: &[&Bundle<'a>]) -> &'a str {
    let mut plugins = bundles.iter().flat_map(|bundle| &bundle.plugins);
    plugins.find(|plugin| bundles.iter().all(|bundle| bundle.plugins.contains(plugin))).copied().unwrap_or_default()
}

struct StepWriter<'a> {
    /// The host, with the one plugin that the commands name.
    bundle: Bundle<'a>,
    release: &'a Release,
    url: String,
    /// From the repository's root.
    folder: String,
}

impl<'a> StepWriter<'a> {
    fn new(project: &Project, bundle: &Bundle<'a>, release: &'a Release, url: Option<&str>, example: &str) -> Self {
        let plugin = bundle.plugins.iter().find(|plugin| **plugin == example).or(bundle.plugins.first());
        let bundle = Bundle {
            plugins: plugin.into_iter().copied().collect(),
            needs: Vec::new(),
            targets: bundle.targets.clone(),
            lodgers: Vec::new(),
            files: PackedFiles::new(),
            ..*bundle
        };
        let folder = join_path(&project.shown(&project.out), bundle.host.id);
        Self { bundle, release, url: url.map_or(UNKNOWN_URL.to_owned(), notes::shell_word), folder }
    }

    fn install(&self) -> String {
        if let Some(row) = &self.bundle.host.package.repository {
            return self.fill(&row.install);
        }
        // A host with no way of its own installs from a clone, as it does from an unpacked archive.
        let name = &self.release.name;
        let template = notes::folder_template(&self.bundle, self.release).map_or("", String::as_str);
        let template = template.replace("{root}", &format!("$PWD/{name}"));
        let template = template.replace("<plugin>", "{plugin}");
        let steps = notes::fill(&template, &self.bundle, self.release, &join_path(name, &self.folder));
        format!("```sh\ngit clone {} {name}\n```\n\n{steps}", self.url)
    }

    fn fill(&self, template: &str) -> String {
        let clone = format!("$HOME/.local/share/{}-{}", self.release.marketplace, self.bundle.host.id);
        let inner = if self.bundle.shape == BundleShape::Folders { "/plugins/{plugin}" } else { "" };
        let template = template.replace("{clone}", &clone).replace("{plugin-folder}", &format!("{{folder}}{inner}"));
        notes::fill(&template, &self.bundle, self.release, &self.folder).replace("{url}", &self.url)
    }
}

pub fn declared_url(release: &Release) -> Option<String> {
    Some(clone_url(release.about.get("repository")?.as_str()?))
}

/// An address from which anyone can clone: over HTTPS, and without the credentials of whoever built.
fn clone_url(address: &str) -> String {
    let address = address.trim().trim_start_matches("git+").trim_end_matches('/');
    let address = address.strip_prefix("github:").unwrap_or(address);
    let (scheme, rest) = match (address.split_once("://"), address.split_once(':')) {
        (Some((scheme @ ("http" | "https"), rest)), _) => (scheme, rest.to_owned()),
        (Some(("ssh" | "git", rest)), _) => ("https", rest.to_owned()),
        (None, Some((server, path))) if server.contains('.') => ("https", format!("{server}/{path}")),
        (None, None) if is_short_form(address) => ("https", format!("github.com/{address}")),
        _ => return address.to_owned(),
    };
    let (server, path) = rest.split_once('/').unwrap_or((&rest, ""));
    let server = server.rsplit('@').next().unwrap_or(server);
    let is_over_ssh = !address.starts_with("http");
    let server = if is_over_ssh { server.split(':').next().unwrap_or(server) } else { server };
    let path = path.split(['?', '#']).next().unwrap_or(path);
    let path = path.split("/tree/").next().unwrap_or(path).trim_end_matches("/-");
    // Claude Code takes any other address for that of a JSON file. Azure's have `_git` in place of the ending.
    let ending = if path.ends_with(".git") || path.contains("_git/") { "" } else { ".git" };
    format!("{scheme}://{server}/{path}{ending}")
}

/// `owner/repository`.
fn is_short_form(address: &str) -> bool {
    address.matches('/').count() == 1 && address.starts_with(|first: char| first.is_ascii_alphanumeric())
}

#[cfg(test)]
mod tests {
    use super::clone_url;

    #[test]
    fn an_address_becomes_one_that_anyone_can_clone() {
        for address in [
            "acme/kit",
            "github:acme/kit",
            "https://github.com/acme/kit/",
            "git+https://github.com/acme/kit.git",
            "git@github.com:acme/kit.git",
            "ssh://git@github.com:22/acme/kit",
            "https://ada:token@github.com/acme/kit.git?key=1",
            "https://github.com/acme/kit/tree/main/plugins/one",
        ] {
            assert_eq!(clone_url(address), "https://github.com/acme/kit.git", "{address}");
        }
        for address in ["http://127.0.0.1:8123/kit.git", "https://dev.azure.com/a/b/_git/kit", "/srv/git/kit"] {
            assert_eq!(clone_url(address), address);
        }
    }
}
