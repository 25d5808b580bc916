//! What each item is called on one target, and as which kind it is written.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::compiler::lint;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::project::Project;
use crate::hosts::reader::Reader;
use crate::hosts::{BuiltinCommands, FieldRow, Form, Layout};
use crate::ir::{Catalog, Field, Item, ItemId, Kind, Value};

#[derive(Debug)]
pub struct Name {
    pub kind: Kind,
    /// Its name on the host, without the plugin's.
    pub id: String,
    /// Its file, from the root of the layout.
    pub path: String,
    /// The literal by which the model dispatches or loads it.
    pub address: String,
    /// What a person types after `/`.
    pub typed: String,
    /// The name of a second file that serves the person who types, where a built-in command hides the skill.
    pub stand_in: Option<String>,
    /// An earlier item has the same name, so this one is not written.
    pub collides: bool,
}

/// Every item of every plugin has a name, built or not, so that no choice of plugins changes one.
pub struct Names(Vec<Vec<Name>>);

impl Names {
    pub fn new(
        project: &Project,
        catalog: &Catalog,
        readers: &[Reader],
        layout: &Layout,
        findings: &mut Vec<Finding>,
    ) -> Self {
        let loaded = if layout.commands.is_some() { loaded_by_the_model(catalog) } else { HashSet::new() };
        let bare = catalog.items().map(|(id, item)| {
            let kind = written_kind(item, readers, layout, loaded.contains(&id));
            let nesting = layout.nesting.as_deref().filter(|_| kind == Kind::Command).unwrap_or("-");
            let name = if kind == Kind::Agent { item.name.clone() } else { item.stem.replace(':', nesting) };
            let name = name_rows(readers, kind).fold(name, |name, row| match row.form {
                _ if row.kebab_case => kebab_case(&name, kind),
                Some(Form::Slug) => slug(&name),
                _ => name,
            });
            (id, kind, name)
        });
        let bare = bare.collect_vec();
        let slot = |kind: Kind, name: &str| (kind == Kind::Agent, name.to_lowercase());
        // Only two plugins can claim one name.
        let claimants = bare
            .iter()
            .filter(|_| catalog.plugins.len() > 1)
            .map(|(id, kind, name)| (slot(*kind, name), id.plugin))
            .unique()
            .counts_by(|(slot, _)| slot);
        let absorbs = |name: &str| {
            let mut built_in = readers.iter().flat_map(|reader| &reader.host.agents);
            built_in.any(|agent| agent.absorbs && agent.name.as_deref() == Some(name))
        };

        let mut names = catalog.plugins.iter().map(|plugin| Vec::with_capacity(plugin.items.len())).collect_vec();
        let mut taken: HashMap<_, ItemId> = HashMap::new();
        for (id, kind, name) in bare {
            let (plugin, item) = (&catalog.plugin(id).name, catalog.item(id));
            let is_flat = !layout.address.of(kind).contains("{plugin}");
            let clashes =
                !claimants.is_empty() && claimants.get(&slot(kind, &name)).is_some_and(|plugins| *plugins > 1);
            let is_refused = name_rows(readers, kind).any(|row| row.is_refused(&name));
            let built_in = built_in_command(readers, layout, item, kind, &name);
            let is_hidden = match kind {
                Kind::Agent => is_flat && absorbs(&name),
                Kind::Command => built_in.is_some_and(|row| !row.yields_to_command),
                _ => false,
            };
            let name = match is_refused || is_hidden || (is_flat && clashes) {
                true if name_rows(readers, kind).any(|row| row.kebab_case) => {
                    kebab_case(&format!("{plugin}-{name}"), kind)
                }
                true => format!("{plugin}-{name}"),
                false => name,
            };
            let hosts =
                readers.iter().map(|reader| reader.host.id).filter(|host| project.is_built(item.file.path(), host));
            let hosts = hosts.collect_vec();
            let earlier = (!hosts.is_empty())
                .then(|| *taken.entry((slot(kind, &name), (!is_flat).then_some(id.plugin))).or_insert(id))
                .filter(|earlier| *earlier != id);
            let is_hidden_by_command = item.kind == Kind::Skill
                && !project.source.is_project_folder
                && earlier.is_some_and(|it| it.plugin == id.plugin && catalog.item(it).kind == Kind::Command);
            for item in earlier.iter().flat_map(|earlier| [catalog.item(*earlier), item]) {
                let what = if kind == Kind::Agent { "agents" } else { "skills or commands" };
                let message = format!("two {what} get the name `{}`", name.to_lowercase());
                let mut finding = Finding::new(Rule::NameCollision, &item.span(), message);
                if is_hidden_by_command {
                    finding = finding.waivable().help("rename one; with a waiver the command stays, as in Claude Code");
                }
                findings.push(hosts.iter().fold(finding, |finding, host| finding.for_host(host)));
            }
            let fill = |template: &str| layout.address.fill(template, plugin, &name);
            let typed = layout
                .address
                .typed_namesake
                .as_deref()
                .filter(|_| name == *plugin)
                .unwrap_or(layout.address.typed(kind));
            // A skill keeps its name, by which the model knows it and by which it hides other hosts' copies.
            let stand_in =
                built_in_command(readers, layout, item, kind, &name).filter(|_| kind == Kind::Skill).map(|row| {
                    if row.yields_to_command { name.clone() } else { kebab_case(&format!("{plugin}-{name}"), kind) }
                });
            let (address, typed) = (fill(layout.address.of(kind)), stand_in.clone().unwrap_or_else(|| fill(typed)));
            let path = path(layout, kind, &name);
            names[id.plugin].push(Name { kind, path, address, typed, stand_in, id: name, collides: earlier.is_some() });
        }
        Self(names)
    }

    pub fn of(&self, id: ItemId) -> &Name {
        &self.0[id.plugin][id.item]
    }
}

impl Name {
    /// The folder of a skill's own files, also when the skill itself is written as a command.
    pub fn skill_folder(&self, layout: &Layout) -> String {
        format!("{}/{}", layout.skills, self.id)
    }
}

/// The host's own command that a person would get by typing the item's name.
fn built_in_command<'a>(
    readers: &[Reader<'a>],
    layout: &Layout,
    item: &Item,
    kind: Kind,
    name: &str,
) -> Option<&'a BuiltinCommands> {
    let is_for_people = kind != Kind::Agent && !matches!(item.value(Field::UserInvocable), Some(Value::Flag(false)));
    if !is_for_people || layout.address.typed(kind).contains("{plugin}") {
        return None;
    }
    let mut rows = readers.iter().flat_map(|reader| &reader.host.commands);
    rows.find(|row| row.names.iter().any(|taken| taken == name))
}

fn name_rows<'a>(readers: &[Reader<'a>], kind: Kind) -> impl Iterator<Item = &'a FieldRow> {
    readers.iter().filter_map(move |reader| reader.host.field(kind, reader.scope, Field::Name))
}

fn kebab_case(name: &str, kind: Kind) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).join("-");
    let words = if words.is_empty() { kind.to_string() } else { words.to_lowercase() };
    if !name.contains(|c: char| c.is_alphanumeric() && !c.is_ascii()) {
        return words;
    }
    // Two names in Japanese have nothing in ASCII to differ by.
    let digest = name.bytes().fold(0_u32, |digest, byte| digest.wrapping_mul(31).wrapping_add(byte.into()));
    format!("{words}-{digest:08x}")
}

fn slug(name: &str) -> String {
    let words =
        name.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).filter(|word| !word.is_empty()).join("-");
    let slug = words.trim_start_matches(|c: char| !c.is_alphanumeric());
    if slug.is_empty() { "skill" } else { slug }.to_owned()
}

pub fn path(layout: &Layout, kind: Kind, name: &str) -> String {
    match (kind, &layout.commands) {
        (Kind::Agent, _) => layout.agents.replace("{name}", name),
        (Kind::Command, Some(template)) => template.replace("{name}", &name.replace(':', "/")),
        _ => format!("{}/{name}/SKILL.md", layout.skills),
    }
}

/// Where only a command is kept from the model, who may start an item decides what it becomes.
fn written_kind(item: &Item, readers: &[Reader], layout: &Layout, is_loaded: bool) -> Kind {
    let only_commands_hide = readers.iter().all(|reader| {
        let row = reader.host.field(Kind::Skill, reader.scope, Field::UserOnly);
        row.is_some_and(|row| row.form == Some(Form::AsCommand))
    });
    match item.kind {
        Kind::Command if layout.commands.is_none() => Kind::Skill,
        Kind::Command if only_commands_hide && is_loaded && !item.is_user_only() => Kind::Skill,
        Kind::Skill if only_commands_hide && layout.commands.is_some() && item.is_user_only() => Kind::Command,
        kind => kind,
    }
}

/// The items that some text refers to other than as a person types them, or tells the model to run.
fn loaded_by_the_model(catalog: &Catalog) -> HashSet<ItemId> {
    let in_plugin = |(index, plugin): (usize, &crate::ir::Plugin)| {
        let references = plugin.items.iter().flat_map(|item| item.body.references()).filter(|(_, it)| !it.typed);
        references.filter_map(|(_, reference)| catalog.resolve(index, reference).item()).collect_vec()
    };
    let ordered = catalog.items().flat_map(|(id, item)| lint::typed_orders(catalog, id.plugin, &item.body));
    catalog.plugins.iter().enumerate().flat_map(in_plugin).chain(ordered).collect()
}
