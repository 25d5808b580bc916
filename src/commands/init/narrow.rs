//! `init --narrow`: keeps from each host what it cannot carry.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use itertools::Itertools;
use toml::Value;

use crate::base::error::Result;
use crate::base::globs;
use crate::base::paths::within;
use crate::base::span::Span;
use crate::compiler::compile;
use crate::diagnostics::{Diagnostic, Rule, Severity};
use crate::frontend::project::Project;
use crate::frontend::source::PROJECT_FOLDER;
use crate::ir::{Authored, Field, Item, Kind, Owners, Plugin, SettingEffect};

/// A file or folder that some hosts cannot carry.
#[derive(Clone)]
pub struct Narrowing {
    pub path: String,
    pub way: NarrowingWay,
    /// For `Only` the hosts that it is still built for, and for `Waive` those that go without a part of it.
    pub hosts: Vec<&'static str>,
    pub rules: BTreeSet<Rule>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum NarrowingWay {
    Only,
    /// One entry of a file is at fault, and the rest of it still gets there.
    Waive(Rule),
}

/// What is narrowed, and how.
type NarrowedPlace = (String, NarrowingWay);

/// Leaving an item out makes references to it dangle, so this goes on until nothing changes.
pub fn find(base: &Path, config: &str) -> Result<Vec<Narrowing>> {
    let mut found = BTreeMap::<NarrowedPlace, Narrowing>::new();
    loop {
        let narrowings = found.values().cloned().collect_vec();
        let project = super::load(base, &format!("{config}{}", to_toml(&narrowings)))?;
        let mut has_changed = false;
        for ((path, way), failures) in failures(&project)? {
            let hosts = if way == NarrowingWay::Only { built_for(&project, &path) } else { Vec::new() };
            let untouched = Narrowing { path: path.clone(), way, hosts, rules: BTreeSet::new() };
            let mut narrowing = found.get(&(path.clone(), way)).cloned().unwrap_or(untouched);
            let before = narrowing.hosts.len();
            let failing = failures.iter().map(|(host, _)| *host).collect_vec();
            if way == NarrowingWay::Only {
                narrowing.hosts.retain(|host| !failing.contains(host));
            } else {
                let is_waived = |host: &&str| failing.contains(host) || narrowing.hosts.contains(host);
                narrowing.hosts = project.selected.iter().copied().filter(is_waived).collect();
            }
            narrowing.rules.extend(failures.iter().map(|(_, rule)| rule));
            // What no host can carry is a fault to mend.
            if !narrowing.hosts.is_empty() && narrowing.hosts.len() != before {
                found.insert((path, way), narrowing);
                has_changed = true;
            }
        }
        if !has_changed {
            return Ok(narrowings);
        }
    }
}

fn built_for(project: &Project, path: &str) -> Vec<&'static str> {
    project.selected.iter().copied().filter(|host| project.is_built(path, host)).collect()
}

/// The hosts that fail on each subject, and why.
fn failures(project: &Project) -> Result<BTreeMap<NarrowedPlace, Vec<(&'static str, Rule)>>> {
    let (catalog, verdict) = (project.catalog(), compile(project)?.verdict);
    let owners = Owners::new(&catalog);
    let (mut failures, mut guarding) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for diagnostic in verdict.diagnostics.iter().filter(|it| is_about_carrying(it)) {
        for span in &diagnostic.locations {
            let (hosts, rule) = (diagnostic.hosts_at(span), diagnostic.rule);
            let Some(owner) = owners.of(span).filter(|_| hosts != built_for(project, span.path())) else { continue };
            let Some(plugin) = catalog.plugins.get(owner.plugin) else { continue };
            let item = owner.item.map(|id| catalog.item(id));
            let (path, way) = subject(project, plugin, item, span, rule);
            let failing = hosts.iter().map(|host| (*host, rule));
            let is_guard = is_in_guard(plugin, span);
            if is_guard || way == NarrowingWay::Only {
                guarding.extend(
                    failing.clone().map(|failure| ((span.path().to_owned(), NarrowingWay::Waive(rule)), failure)),
                );
            }
            let would_leak = |item: &Item| hosts.iter().any(|host| reads_in_place(project, host, item.kind));
            if !(is_guard || (way == NarrowingWay::Only && item.is_some_and(would_leak))) {
                failures.entry((path, way)).or_default().extend(failing);
            }
        }
    }
    // A waiver is for a whole file, and would also cover the guard or the restriction in it.
    for (subject, failure) in guarding {
        failures.entry(subject).or_default().retain(|other| *other != failure);
    }
    Ok(failures)
}

/// Whether a host loads such an item from a team's own folder, so that it cannot be kept from that host.
fn reads_in_place(project: &Project, host: &str, kind: Kind) -> bool {
    let Some(reader) = project.reader(host).filter(|_| project.source_is_in_place) else { return false };
    let layout = reader.host.layout(reader.scope);
    let shared = layout.also_reads.iter().filter(|it| it.kind == kind).map(|it| it.folder.as_str());
    shared.chain(layout.folder(kind)).any(|folder| within(folder, PROJECT_FOLDER).is_some())
}

/// Whether a place is in a hook that can refuse something, or in a setting that restricts. Only the author gives those up.
fn is_in_guard(plugin: &Plugin, place: &Span) -> bool {
    let holds = |span: &Span| span.path() == place.path() && span.range.contains(&place.range.start);
    if let Some(setting) = plugin.team.settings.iter().find(|it| it.key != "hooks" && holds(&it.span)) {
        return matches!(setting.effect, SettingEffect::Rules | SettingEffect::Restricts);
    }
    let events = plugin.hooks.iter().map(|hook| &hook.event);
    let earlier = events.filter(|it| it.span.path() == place.path() && it.span.range.start <= place.range.start);
    let event = earlier.max_by_key(|event| event.span.range.start);
    event.is_some_and(|event| event.value.can_guard())
}

/// The other rules are about a mistake, or get worse when hosts differ.
pub fn is_about_carrying(diagnostic: &Diagnostic) -> bool {
    let is_other = matches!(diagnostic.rule, Rule::UnknownField | Rule::UnknownTool | Rule::LeakedItem);
    let has_fix = diagnostic.fixes.iter().any(|fix| fix.keeps_meaning);
    diagnostic.severity == Severity::Error && diagnostic.rule.can_be_waived() && !is_other && !has_fix
}

/// The least that can be left out to lose a place: its entry, its file, its skill, or for a manifest's field the plugin.
fn subject(project: &Project, plugin: &Plugin, item: Option<&Item>, span: &Span, rule: Rule) -> NarrowedPlace {
    let (file, entry) = (span.path().to_owned(), NarrowingWay::Waive(rule));
    let Some(item) = item else {
        let mut entries = plugin.hooks.iter().map(|it| &it.span).chain(plugin.team.settings.iter().map(|it| &it.span));
        if entries.any(|it| it.path() == file) {
            return (file, entry);
        }
        let is_in_manifest =
            file == plugin.span.path() || project.source.marketplace.as_ref().is_some_and(|it| it.span.path() == file);
        return (if is_in_manifest { plugin.folder.clone() } else { file }, NarrowingWay::Only);
    };
    let field = item.fields.iter().find(|it| it.key.span.range == span.range && !restricts(it));
    let is_one_field = rule == Rule::IgnoredField && field.is_some();
    // Other hosts read a team's folder too, so an item there cannot be kept from them.
    if (is_one_field && (item.kind == Kind::Skill || project.source_is_in_place))
        || (project.source_is_in_place && rule == Rule::HostOnlyTool)
    {
        return (file, entry);
    }
    (plugin.shown_path(item.folder().unwrap_or(&item.path)), NarrowingWay::Only)
}

fn restricts(authored: &Authored) -> bool {
    match authored.field {
        Field::PermissionMode => matches!(authored.value.to_json().as_str(), Some("plan" | "dontAsk")),
        field => matches!(field, Field::Hooks | Field::DeniedTools | Field::UserOnly),
    }
}

/// One entry for each set of hosts and rules.
pub fn to_toml(narrowings: &[Narrowing]) -> String {
    let groups = narrowings.iter().into_group_map_by(|it| (it.way, &it.hosts, &it.rules));
    let mut text = String::new();
    for ((way, hosts, rules), group) in groups.into_iter().sorted_by_key(|(key, _)| *key) {
        let files = group.iter().map(|it| format!("  {},\n", Value::from(pattern(&it.path)))).join("");
        let places = format!("files = [\n{files}]\nhosts = {}\n", Value::from(hosts.clone()));
        text += &match way {
            NarrowingWay::Only => {
                format!("\n# The other hosts cannot carry these: {}.\n[[only]]\n{places}", rules.iter().join(", "))
            }
            NarrowingWay::Waive(rule) => {
                format!(
                    "\n[[waive]]\nrule = \"{rule}\"\n{places}reason = \"These hosts go without what they cannot carry.\"\n"
                )
            }
        };
    }
    text
}

/// A pattern that matches this path, what lies under it, and nothing else.
fn pattern(path: &str) -> String {
    if path.is_empty() {
        return "**".to_owned();
    }
    format!("/{}", globs::literal(path))
}
