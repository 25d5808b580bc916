//! A carrier's or a format's target has a reader for each consumer, all under one id. This makes one answer of theirs.

use itertools::Itertools;

use super::{Lowered, Target};
use crate::base::error::Result;
use crate::base::words::series;
use crate::hosts::reader::carrier_targets;
use crate::ir::Kind;
use crate::syntax::emit::{self, Content};

pub fn lower(target: &Target, lowered: &mut Lowered) -> Result<()> {
    let Some(reader) = target.readers.first().filter(|reader| reader.host.is_consumer()) else { return Ok(()) };
    for artifact in &mut lowered.artifacts {
        artifact.hosts.dedup();
    }
    // An item's first outcome has every consumer's fates. For each field the gravest stands.
    lowered.outcomes.dedup_by_key(|outcome| (outcome.plugin, outcome.item));
    for outcome in &mut lowered.outcomes {
        outcome.fates.sort_by_key(|it| (it.span.range.start, std::cmp::Reverse(it.fate as u8)));
        outcome.fates = outcome.fates.drain(..).unique_by(|it| (it.key.clone(), it.span.range.start)).collect();
        outcome.remarks = outcome.remarks.drain(..).unique().collect();
    }
    let consumers = series(target.readers.iter().map(|reader| &reader.host.name), "and");
    lowered.note(reader.host.id, format!("The package is checked for {consumers}, and for no other host."));

    let Some(carrier) = &reader.host.carrier else { return Ok(()) };
    let words = carrier_targets(target.readers.iter().copied());
    for manifest in lowered.outcomes.iter_mut().filter(|outcome| outcome.kind == Kind::Plugin) {
        let mut header = manifest.header.unpack();
        header.insert(carrier.targets.key.clone(), words.clone().into());
        manifest.header = super::PackedHeader::new(&header);
        if let Some(file) = lowered.artifacts.iter_mut().rfind(|artifact| artifact.path == manifest.path) {
            file.content = Content::Text(emit::yaml(&header)?);
        }
    }
    Ok(())
}
