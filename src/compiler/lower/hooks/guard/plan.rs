//! Which of an agent's tools its guard has to check on one host, and against what.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use wildmatch::WildMatch;

use crate::compiler::lower::draft::Draft;
use crate::hosts::reader::Reader;
use crate::hosts::{ListFormat, ScopeKind};
use crate::ir::{Builtin, Guard, HeldTool, Kind, Limits, McpTool, Power, ScopeSubject, ToolRule, vocabulary};

/// `None` where the host's own lists hold all there is to hold, or no guard can be written.
pub fn plan<'a>(draft: &Draft<'a>, reader: Reader<'a>) -> Option<Guard> {
    let row = reader.guard_row()?;
    let (grant, host) = (&draft.item.grant, reader.host);
    let has_lists = host.tools.format != ListFormat::None;
    if has_lists && grant.denied.is_empty() && grant.scoped_grants().next().is_none() {
        return None;
    }
    let mut planner = GuardPlanner { draft, reader, bounds: grant.bounds(), guard: Guard::default() };
    planner.respell_names();
    let powers = grant.powers();
    let access = reader.access(&draft.header, &[]);
    planner.guard.memory = access.has_memory.then(|| draft.name.address.replace(':', "-"));
    for tool in &access.tools {
        // A power that comes in spite of the lists, as with `memory`, has a finding, and its author may want it.
        let is_concerned = tool.power.is_some_and(|power| powers.contains(&power) || !has_lists);
        let is_native = host.tools.row(tool.name).is_some_and(|row| row.scope == Some(ScopeKind::Names));
        if is_concerned && !is_native && !tool.is_unavoidable {
            planner.watch(tool);
        }
    }
    if !has_lists {
        planner.watch_servers();
    }
    let GuardPlanner { bounds, mut guard, .. } = planner;
    guard.bounds.extend(bounds.into_iter().map(|(job, limits)| (vocabulary::tool_name(job).to_owned(), limits)));
    let (agent, is_certain) = (draft.name.address.clone(), row.refusal.is_none());
    (!guard.watched.is_empty()).then_some(Guard { agent, is_certain, ..guard })
}

struct GuardPlanner<'d, 'a> {
    draft: &'d Draft<'a>,
    reader: Reader<'a>,
    bounds: BTreeMap<Builtin, Limits>,
    guard: Guard,
}

impl GuardPlanner<'_, '_> {
    /// The names in `Agent(…)` and `Skill(…)` become the host's.
    fn respell_names(&mut self) {
        let (site, plugin) = (self.draft.site(), self.draft.unit.plugin);
        for (job, limits) in self.bounds.iter_mut().filter(|(job, _)| job.scope_subject() == Some(ScopeSubject::Names))
        {
            let kind = if *job == Builtin::Dispatch { Kind::Agent } else { Kind::Skill };
            for names in limits.only.iter_mut().chain([&mut limits.never]) {
                let mut spelt = BTreeSet::new();
                for name in names.iter().map(|name| name.trim_end_matches(" *")) {
                    spelt.insert(site.address(self.reader, name, kind));
                    // A host may leave out the plugin's name, by which a wildcard finds an item.
                    let wildcard = name.contains('*').then(|| WildMatch::new(name));
                    for item in plugin.items.iter().filter(|item| (item.kind == Kind::Agent) == (kind == Kind::Agent)) {
                        if wildcard.as_ref().is_some_and(|it| it.matches(&format!("{}:{}", plugin.name, item.name))) {
                            spelt.insert(site.address(self.reader, &item.name, kind));
                        }
                    }
                }
                *names = spelt;
            }
        }
    }

    fn watch(&mut self, tool: &HeldTool) {
        let hooks = &self.reader.host.hooks;
        let own_row = hooks.tools.get(tool.name);
        let mut jobs = tool.jobs.to_vec();
        if jobs.is_empty() {
            jobs.extend(own_row.and_then(|row| vocabulary::tool(&row.name)));
        }
        let is_opaque = jobs.is_empty() || own_row.is_some_and(|row| row.opaque);
        let Some(limits) = (if is_opaque { self.nothing_of(tool) } else { self.limits_of(tool, &jobs) }) else {
            return;
        };
        self.guard.tools.insert(tool.name.to_owned(), limits);
        self.guard.watched.insert(tool.name.to_owned());
        if hooks.adapter.is_none() {
            return;
        }
        // The payload may have another name for the tool. Under its own it would be a call that nobody has seen.
        if own_row.is_none() {
            self.guard.closed.insert(tool.name.to_owned());
        }
        let names = jobs.iter().map(|job| vocabulary::tool_name(*job)).collect_vec();
        for (name, row) in hooks.tools.iter().chain(&hooks.next_tools) {
            if self.reader.host.tools.row(name).is_none() && row.names().any(|it| names.contains(&it)) {
                self.guard.watched.insert(name.clone());
            }
        }
    }

    /// Whether some commands, paths or names of a power are out of bounds, and others are not.
    fn is_scoped(&self, power: Power) -> bool {
        let of_power = self.bounds.iter().filter(|(job, _)| job.power() == Some(power));
        let has_scopes = |limits: &Limits| limits.only.iter().flatten().chain(&limits.never).next().is_some();
        of_power.map(|(_, limits)| limits).any(has_scopes) || (power == Power::Shell && self.denies_paths())
    }

    /// A shell can open a denied file too.
    fn denies_paths(&self) -> bool {
        self.bounds
            .get(&Builtin::WriteFile)
            .into_iter()
            .chain(self.bounds.get(&Builtin::ReadFile))
            .any(|it| !it.never.is_empty())
    }

    /// A tool that does not show what it acts on is denied wherever that would matter.
    fn nothing_of(&self, tool: &HeldTool) -> Option<Limits> {
        let power = tool.power?;
        let is_granted = self.draft.item.grant.powers().contains(&power);
        (self.is_scoped(power) || !is_granted).then(|| Limits { only: Some(BTreeSet::new()), never: BTreeSet::new() })
    }

    /// What is left of a tool that does these jobs. `None` if none of its calls needs a check.
    fn limits_of(&self, tool: &HeldTool, jobs: &[Builtin]) -> Option<Limits> {
        let bounded = jobs.iter().filter_map(|job| self.bounds.get(job)).collect_vec();
        let opens_skills = tool.loads_skills && tool.power == Some(Power::Read) && self.is_scoped(Power::Skill);
        let opens_files = tool.power == Some(Power::Shell) && self.denies_paths();
        if bounded.is_empty() && !opens_skills && !opens_files {
            return None;
        }
        // `git:*` and `git *` are one pattern, and `diff` compares the second form.
        let compared = |pattern: &String| match pattern.strip_suffix(":*") {
            Some(command) if tool.power == Some(Power::Shell) => format!("{command} *"),
            _ => pattern.clone(),
        };
        let has_whole_job = bounded.len() < jobs.len() || bounded.iter().any(|limits| limits.only.is_none());
        let only = bounded.iter().flat_map(|limits| limits.only.iter().flatten()).map(compared).collect();
        let never = bounded.iter().flat_map(|limits| &limits.never).map(compared).collect();
        Some(Limits { only: (!has_whole_job).then_some(only), never })
    }

    /// With no lists, the agent has every MCP tool of its parent's.
    fn watch_servers(&mut self) {
        let (grant, Some(adapter)) = (&self.draft.item.grant, &self.reader.host.hooks.adapter) else { return };
        let names = &adapter.mcp;
        let spell = |tools: &McpTool| {
            let Some(server) = &tools.server else { return format!("{}*", names.prefix) };
            let tool = tools.tool.as_ref().map_or("*".to_owned(), |tool| names.spell(tool));
            format!("{}{}{}{tool}", names.prefix, names.server(server), names.separator)
        };
        let patterns = |rules: &[ToolRule]| rules.iter().filter_map(ToolRule::mcp).map(spell).collect();
        let limits = Limits { only: grant.allowed.as_deref().map(patterns), never: patterns(&grant.denied) };
        if !limits.is_whole() {
            self.guard.watched.insert(spell(&McpTool::ANY));
            self.guard.bounds.insert(Guard::MCP.to_owned(), limits);
        }
    }
}
