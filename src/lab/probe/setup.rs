//! The files and the step of one trial, placed and addressed as the table says.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::case::replace;
use super::rows::words;
use crate::hosts::{Host, Measure};
use crate::ir::{Kind, Scope};
use crate::lab::harness::session::Step;
use crate::lab::offer::MCP_TOOLS;
use crate::syntax::emit;

pub const PLUGIN: &str = "kit";
/// The end user's MCP servers.
pub const SERVERS: [&str; 2] = ["own", "dotted.name"];
pub const NAME_LENGTH: usize = 6;

/// Trials that are given the same share one definition.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Given {
    pub kind: Option<Kind>,
    pub scope: Option<Scope>,
    /// Frontmatter lines, as YAML whatever the host reads. A name and a description are added, unless they are here or in `without`.
    pub header: String,
    without: Vec<String>,
    /// Follows the sentence that shows that the definition ran.
    body: String,
    /// Where it lies, if not where the table says.
    path: Option<String>,
    /// A folder between that place and its file.
    folder: Option<String>,
    /// The name to start it by, if not `{name}`.
    called: Option<String>,
    /// A second definition, named `{other}`.
    other: Option<Box<Given>>,
    /// More skills, which fill this many percent of the table's budget for their listing. The description of the
    /// last ends in `{name}-last`.
    crowd: usize,
    /// More files, from the root of the scope.
    files: BTreeMap<String, String>,
    /// A hook and an MCP server, named `{name}`, in the source dialect. They are compiled for the same scope.
    pub hook: Option<super::compiled::TrialHook>,
    pub server: Option<Value>,
    /// A person types its name, and then this. Otherwise the model dispatches or loads it.
    typed: Option<String>,
    /// The steps that it takes once it runs.
    then: Vec<Value>,
    // The rest decides which run of the host it can share.
    pub settings: Map<String, Value>,
    pub env: BTreeMap<String, String>,
    /// Nobody approves a tool call.
    pub unattended: bool,
    /// It would spoil the other trials of a run.
    pub alone: bool,
}

/// A trial's definition, with a name of its own.
pub struct Setup<'a> {
    host: &'a Host,
    pub given: Given,
    name: String,
}

impl<'a> Setup<'a> {
    pub fn new(host: &'a Host, given: Given, number: usize) -> Self {
        Self { host, given, name: format!("p{number:04}n") }
    }

    pub fn kind(&self) -> Kind {
        self.given.kind.unwrap_or(Kind::Agent)
    }

    pub fn scope(&self) -> Scope {
        self.given.scope.unwrap_or(Scope::Plugin)
    }

    fn other(&self) -> Option<Self> {
        let other = self.given.other.as_deref()?;
        let given = Given { scope: other.scope.or(self.given.scope), ..other.clone() };
        Some(Self { host: self.host, given, name: self.name.replace('n', "o") })
    }

    /// Fills in the placeholders that depend on the name.
    pub fn fill(&self, text: &str) -> String {
        let other = self.other().map(|other| (other.address(), other.name)).unwrap_or_default();
        let program = std::env::current_exe().unwrap_or_default();
        let placeholders = [
            ("{name}", self.name.as_str()),
            ("{other-address}", &other.0),
            ("{other}", &other.1),
            ("{plugin}", PLUGIN),
            ("{server}", SERVERS[0]),
            ("{tool}", MCP_TOOLS[0]),
            ("{arcus}", &program.to_string_lossy()),
        ];
        placeholders.iter().fold(text.to_owned(), |text, (placeholder, value)| text.replace(placeholder, value))
    }

    /// What the model calls it.
    pub fn address(&self) -> String {
        self.spell(self.host.layout(self.scope()).address.of(self.kind()))
    }

    fn spell(&self, template: &str) -> String {
        self.fill(&template.replace("{name}", self.given.called.as_deref().unwrap_or("{name}")))
    }

    /// The sentence whose arrival shows that the definition ran.
    pub fn signature(&self) -> String {
        format!("Body of {}.", self.name)
    }

    /// The definition in its host's format, with the keys that the host demands.
    pub fn text(&self) -> String {
        let Given { header, without, body, .. } = &self.given;
        let is_wanted = |key: &str| {
            !without.iter().any(|other| other == key)
                && !header.lines().any(|line| line.starts_with(&format!("{key}:")))
        };
        let (kind, scope) = (self.kind(), self.scope());
        let body_key = self.host.body_key(kind, scope);
        let mut usual = Vec::new();
        if body_key.is_none() || self.host.key(kind, scope, "name").is_some() {
            usual.push(("name", "{name}".to_owned()));
        }
        usual.push(("description", "About {name}.".to_owned()));
        // A build writes these keys, so a probe has them too.
        for row in self.host.rows(kind, scope).filter(|row| row.required || row.absent.is_some()) {
            if let (Some(key), Some(default)) = (&row.key, &row.default) {
                usual.push((key, words(default).concat()));
            }
        }
        let usual: String =
            usual.iter().filter(|(key, _)| is_wanted(key)).map(|(key, value)| format!("{key}: {value}\n")).collect();
        let (header, body) = (self.fill(&(usual + header)), self.fill(&format!("{} {body}\n", self.signature())));
        let as_toml = |key| emit::toml(&serde_yaml::from_str(&header).ok()?, key, &body).ok();
        body_key.and_then(as_toml).unwrap_or_else(|| format!("---\n{header}\n---\n{body}"))
    }

    /// Each file's scope, its path from that scope's root, and its text.
    pub fn files(&self) -> Vec<(Scope, String, String)> {
        let layout = self.host.layout(self.scope());
        let path = self.given.path.clone().unwrap_or_else(|| match (self.kind(), &layout.commands) {
            (Kind::Agent, _) => layout.agents.clone(),
            (Kind::Command, Some(commands)) => commands.clone(),
            _ => format!("{}/{{name}}/SKILL.md", layout.skills),
        });
        let path = self
            .given
            .folder
            .as_ref()
            .map_or(path.clone(), |folder| path.replace("{name}", &format!("{folder}/{{name}}")));
        let mut files = vec![(self.scope(), self.fill(&path), self.text())];
        files.extend(self.given.files.iter().map(|(path, text)| (self.scope(), self.fill(path), self.fill(text))));
        files.extend(self.crowd());
        // In the second definition, `{first}` is the name of this one.
        let of_other = self.other().into_iter().flat_map(|other| other.files());
        let name = |text: String| text.replace("{first}", &self.name);
        files.extend(of_other.map(|(scope, path, text)| (scope, name(path), name(text))));
        files
    }

    fn crowd(&self) -> Vec<(Scope, String, String)> {
        const DESCRIPTION: usize = 600;
        let Some(limit) = self.host.limits(self.scope()).find(|it| it.unit == Measure::Listing) else {
            return Vec::new();
        };
        let count = limit.most * self.given.crowd / 100 / (DESCRIPTION + limit.each);
        let mut files = Vec::new();
        for number in 1..=count {
            let (name, ending) = (format!("z{number:03}"), if number == count { "last" } else { "next" });
            let description = format!("{}{}-{ending}", "word ".repeat(DESCRIPTION / 5 - 3), self.name);
            let path = format!("{}/{name}/SKILL.md", self.host.layout(self.scope()).skills);
            files.push((self.scope(), path, format!("---\nname: {name}\ndescription: {description}\n---\nA skill.\n")));
        }
        files
    }

    pub fn step(&self) -> serde_json::Result<Step> {
        let then = replace(&json!(self.given.then), &|text| self.fill(text));
        serde_json::from_value(match (&self.given.typed, self.kind()) {
            (Some(arguments), _) => {
                let name = self.spell(self.host.layout(self.scope()).address.typed(self.kind()));
                json!({"type": format!("/{name} {arguments}").trim_end(), "then": then})
            }
            (None, Kind::Agent) => json!({"dispatch": self.address(), "then": then}),
            (None, _) => json!({"load": self.address()}),
        })
    }

    /// The trial in a few words, for a report.
    pub fn describe(&self) -> String {
        let shown = self.given.path.iter().chain([&self.given.header]).chain(self.given.files.keys());
        let shown: String =
            shown.flat_map(|text| text.lines()).collect::<Vec<_>>().join("; ").chars().take(100).collect();
        let with = if shown.is_empty() { shown } else { format!(" with `{}`", self.fill(&shown)) };
        format!("{} in {} scope{with}", self.kind().with_article(), self.scope())
    }
}
