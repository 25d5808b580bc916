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
        let namer = Namer { project, catalog, readers, layout };
        let wishes = namer.wishes();
        let contested = if catalog.plugins.len() > 1 { wished_by_several_plugins(&wishes) } else { HashSet::new() };

        let mut names = catalog.plugins.iter().map(|plugin| Vec::with_capacity(plugin.items.len())).collect_vec();
        let mut owners = HashMap::new();
        for wish in wishes {
            let is_contested = !contested.is_empty() && contested.contains(&NameSlot::of(wish.kind, &wish.name));
            let mut name = namer.name(&wish, is_contested);
            // An item that is built for none of the readers takes no name from another.
            let hosts = namer.hosts_of(wish.id);
            if !hosts.is_empty() {
                let mut slot = NameSlot::of(wish.kind, &name.id);
                if !namer.is_flat(wish.kind) {
                    slot.plugin = Some(wish.id.plugin);
                }
                let owner = *owners.entry(slot).or_insert(wish.id);
                name.collides = owner != wish.id;
                if name.collides {
                    findings.extend(namer.collision(owner, wish.id, &name, &hosts));
                }
            }
            names[wish.id.plugin].push(name);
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

/// The name that an item gets if nothing is in its way.
struct Wish {
    id: ItemId,
    kind: Kind,
    name: String,
}

/// What only one item can have. Skills and commands share their names, and case does not count.
#[derive(Clone, PartialEq, Eq, Hash)]
struct NameSlot {
    is_agent: bool,
    name: String,
    /// `None` where all plugins share one set of names.
    plugin: Option<usize>,
}

impl NameSlot {
    fn of(kind: Kind, name: &str) -> Self {
        Self { is_agent: kind == Kind::Agent, name: name.to_lowercase(), plugin: None }
    }
}

fn wished_by_several_plugins(wishes: &[Wish]) -> HashSet<NameSlot> {
    let mut first_plugin = HashMap::new();
    let mut contested = HashSet::new();
    for wish in wishes {
        let slot = NameSlot::of(wish.kind, &wish.name);
        if *first_plugin.entry(slot.clone()).or_insert(wish.id.plugin) != wish.id.plugin {
            contested.insert(slot);
        }
    }
    contested
}

struct Namer<'a> {
    project: &'a Project,
    catalog: &'a Catalog<'a>,
    readers: &'a [Reader<'a>],
    layout: &'a Layout,
}

impl<'a> Namer<'a> {
    fn wishes(&self) -> Vec<Wish> {
        let loaded = if self.layout.commands.is_some() { loaded_by_the_model(self.catalog) } else { HashSet::new() };
        let mut wishes = Vec::new();
        for (id, item) in self.catalog.items() {
            let kind = written_kind(item, self.readers, self.layout, loaded.contains(&id));
            let mut name = match (kind, &self.layout.nesting) {
                (Kind::Agent, _) => item.name.clone(),
                (Kind::Command, Some(nesting)) => item.stem.replace(':', nesting),
                _ => item.stem.replace(':', "-"),
            };
            for row in name_rows(self.readers, kind) {
                if row.kebab_case {
                    name = kebab_case(&name, kind);
                } else if row.form == Some(Form::Slug) {
                    name = slug(&name);
                }
            }
            wishes.push(Wish { id, kind, name });
        }
        wishes
    }

    /// `is_contested` says that another plugin wishes for the same name.
    fn name(&self, wish: &Wish, is_contested: bool) -> Name {
        let (kind, address) = (wish.kind, &self.layout.address);
        let (plugin, item) = (&self.catalog.plugin(wish.id).name, self.catalog.item(wish.id));

        let mut id = wish.name.clone();
        if self.is_unusable(item, wish) || (self.is_flat(kind) && is_contested) {
            id = format!("{plugin}-{id}");
            if name_rows(self.readers, kind).any(|row| row.kebab_case) {
                id = kebab_case(&id, kind);
            }
        }

        // A skill keeps its name, by which the model knows it and by which it hides other hosts' copies.
        let stand_in = match self.built_in_command(item, kind, &id) {
            Some(row) if kind == Kind::Skill && row.yields_to_command => Some(id.clone()),
            Some(_) if kind == Kind::Skill => Some(kebab_case(&format!("{plugin}-{id}"), kind)),
            _ => None,
        };
        let typed = match (&stand_in, &address.typed_namesake) {
            (Some(stand_in), _) => stand_in.clone(),
            (None, Some(template)) if id == *plugin => address.fill(template, plugin, &id),
            (None, _) => address.fill(address.typed(kind), plugin, &id),
        };
        let address = address.fill(address.of(kind), plugin, &id);
        Name { kind, path: path(self.layout, kind, &id), address, typed, stand_in, id, collides: false }
    }

    /// Whether the host knows items of this kind by their names alone, without their plugin's.
    fn is_flat(&self, kind: Kind) -> bool {
        !self.layout.address.of(kind).contains("{plugin}")
    }

    /// Whether a host would refuse the name, or answer to it with something of its own.
    fn is_unusable(&self, item: &Item, Wish { kind, name, .. }: &Wish) -> bool {
        if name_rows(self.readers, *kind).any(|row| row.is_refused(name)) {
            return true;
        }
        match kind {
            Kind::Agent => {
                let mut built_in = self.readers.iter().flat_map(|reader| &reader.host.agents);
                self.is_flat(*kind) && built_in.any(|agent| agent.absorbs && agent.name.as_ref() == Some(name))
            }
            Kind::Command => self.built_in_command(item, *kind, name).is_some_and(|row| !row.yields_to_command),
            _ => false,
        }
    }

    /// The host's own command that a person would get by typing the item's name.
    fn built_in_command(&self, item: &Item, kind: Kind, name: &str) -> Option<&'a BuiltinCommands> {
        let is_for_people =
            kind != Kind::Agent && !matches!(item.value(Field::UserInvocable), Some(Value::Flag(false)));
        if !is_for_people || self.layout.address.typed(kind).contains("{plugin}") {
            return None;
        }
        let mut rows = self.readers.iter().flat_map(|reader| &reader.host.commands);
        rows.find(|row| row.names.iter().any(|taken| taken == name))
    }

    fn hosts_of(&self, id: ItemId) -> Vec<&'static str> {
        let path = self.catalog.item(id).file.path();
        self.readers.iter().map(|reader| reader.host.id).filter(|host| self.project.is_built(path, host)).collect()
    }

    /// One finding at each of the two items that get `name`.
    fn collision(&self, first: ItemId, second: ItemId, name: &Name, hosts: &[&'static str]) -> [Finding; 2] {
        let is_hidden_by_command = first.plugin == second.plugin
            && self.catalog.item(first).kind == Kind::Command
            && self.catalog.item(second).kind == Kind::Skill
            && !self.project.source.is_project_folder;
        let what = if name.kind == Kind::Agent { "agents" } else { "skills or commands" };
        [first, second].map(|id| {
            let message = format!("two {what} get the name `{}`", name.id.to_lowercase());
            let mut finding = Finding::new(Rule::NameCollision, &self.catalog.item(id).span(), message);
            if is_hidden_by_command {
                finding = finding.waivable().help("rename one; with a waiver the command stays, as in Claude Code");
            }
            finding.for_hosts(hosts)
        })
    }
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
    let mut loaded = HashSet::new();
    for (id, item) in catalog.items() {
        for (_, reference) in item.body.references() {
            if !reference.typed {
                loaded.extend(catalog.resolve(id.plugin, reference).item());
            }
        }
        loaded.extend(lint::typed_orders(catalog, id.plugin, &item.body));
    }
    loaded
}
