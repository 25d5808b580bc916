//! The step for a settings file of the user's, in which arcus has some entries.

use itertools::Itertools;

use super::{Found, Mode, Payload, Plan, Planner, Slot, Step};
use crate::emit::Content;
use crate::error::{IoContext, Result};
use crate::output::manifest::{Owned, Record};
use crate::output::settings;
use crate::project::resolve;
use crate::report::{Finding, Rule};
use crate::span::Span;

impl Planner<'_> {
    pub(super) fn entries<'a>(
        &self,
        path: &str,
        slot: &Slot,
        others: &[&Record],
        plan: &mut Plan,
    ) -> Result<Option<Step<'a>>> {
        let mut wanted = others.iter().map(|record| (*record).clone()).collect_vec();
        for artifact in &slot.artifacts {
            let Content::Entries(entries) = &artifact.content else { continue };
            for owned in entries.iter().cloned().map(Owned::Entry) {
                let hosts = artifact.hosts.iter().map(|host| (*host).to_owned());
                match wanted.iter_mut().find(|record| record.owned == owned && self.is_ours(record)) {
                    Some(record) => record.hosts = record.hosts.iter().cloned().chain(hosts).unique().collect(),
                    None => wanted.push(Record {
                        path: path.to_owned(),
                        hosts: hosts.collect(),
                        source: self.source(),
                        owned,
                    }),
                }
            }
        }
        wanted.retain(|record| record.entry().is_some());
        let link = self.project.out.join(path);
        let keys = wanted.iter().filter_map(Record::entry);
        let contested = keys.clone().find(|entry| keys.clone().any(|other| settings::compete(entry, other)));
        plan.refusals.extend(contested.map(|entry| {
            let message = format!("another plugin or host has another value for `{}` here", entry.keys.join("."));
            Finding::new(Rule::NameCollision, &Span::path_only(self.project.shown(&link)), message)
                .help("rename it, or build for every host")
        }));
        plan.refusals.extend(self.guard.escaping_link(&link));
        let on_disk = resolve(&link);
        if !plan.refusals.is_empty() {
            return Ok(None);
        }
        let current = on_disk.is_file().then(|| std::fs::read(&on_disk).cannot("read", &on_disk)).transpose()?;
        let text = String::from_utf8(current.clone().unwrap_or_default()).map_err(|_| "it is not UTF-8".to_owned());
        let written = slot.records.iter().filter_map(|record| record.entry()).collect_vec();
        let edit = text.and_then(|text| {
            settings::edit(path, &text, &written, &wanted.iter().filter_map(Record::entry).collect_vec())
        });
        let edit = match edit {
            Ok(edit) => edit,
            Err(cause) => {
                let message = format!("arcus has entries for this file, and cannot edit it: {cause}");
                let finding = Finding::new(Rule::OutputConflict, &Span::path_only(self.project.shown(&link)), message);
                plan.refusals.push(finding.help("mend the file"));
                return Ok(None);
            }
        };
        let hosts = wanted.iter().chain(slot.records.iter().copied()).flat_map(|record| record.hosts.clone()).collect();
        plan.records
            .extend(wanted.into_iter().zip(edit.is_owned).filter(|(_, is_owned)| *is_owned).map(|(record, _)| record));
        let found = match edit.overruled.as_slice() {
            _ if edit.text.as_ref().map(String::as_bytes) == current.as_deref() => return Ok(None),
            [] if current.is_none() => Found::Nothing,
            [] => Found::Own,
            keys => Found::Foreign(format!(
                "{} here has a value that arcus did not write",
                crate::words::quoted(keys, "and")
            )),
        };
        Ok(Some(Step {
            on_disk,
            hosts,
            payload: edit.text.map(|text| Payload::Text(text.into())),
            mode: Mode::AsFound,
            found,
        }))
    }
}
