//! Keeps the edit of a settings file safe from whatever else happens to it: a killed build, an editor, a stray folder.

use super::{Found, Plan, Planner, Slot, Step};
use crate::error::Result;
use crate::output::manifest::Record;
use crate::output::settings;
use crate::output::stamp::Stamp;
use crate::source::read;

impl Planner<'_> {
    pub(super) fn settings_file<'a>(
        &self,
        path: &str,
        slot: &Slot,
        others: Vec<&Record>,
        plan: &mut Plan,
    ) -> Result<Option<Step<'a>>> {
        let on_disk = self.project.out.join(path);
        let stamp = Stamp::of(&on_disk);
        let is_read = !others.is_empty() && on_disk.is_file() && self.guard.escaping_link(&on_disk).is_none();
        let bytes = if is_read { read::bytes(&on_disk)?.unwrap_or_default() } else { Vec::new() };
        let text = String::from_utf8_lossy(&bytes);
        // A killed build lists two versions of an entry. Only the build that they belong to can choose.
        let (held, absent): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|it| it.entry().is_some_and(|entry| settings::holds(path, &text, entry)));
        let records = slot.records.iter().copied().filter(|record| !absent.contains(record)).collect();
        let step = self.entries(path, &Slot { artifacts: slot.artifacts.clone(), records }, &held, plan)?;
        plan.records.extend(absent.into_iter().cloned());
        plan.stamps.extend(step.is_some().then_some(stamp));
        Ok(step.map(|step| match step.found {
            Found::Nothing => Step { found: self.obstacle(&step.on_disk, plan), ..step },
            _ => step,
        }))
    }
}
