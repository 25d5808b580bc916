//! Parses every emitted definition again, as its host would.
//!
//! It has to give the very header that [`gaps`](crate::ir::gaps) was asked about, so the bytes have no other gaps.

use std::collections::HashMap;

use rayon::prelude::*;

use crate::base::error::{Error, Result};
use crate::compiler::lower::{Outcome, PackedHeader};
use crate::frontend::project::Project;
use crate::hosts::reader::{self, Fault, Header, Unreadable};
use crate::syntax::emit::Artifact;

/// `artifacts` are in the order of their paths.
pub fn check(project: &Project, artifacts: &[Artifact], outcomes: &[Outcome]) -> Result<()> {
    let definitions = outcomes.par_iter().filter(|outcome| outcome.item.is_some());
    definitions.try_for_each_init(Endings::default, |endings, outcome| {
        // A source that is read in place has no file.
        let Ok(at) = artifacts.binary_search_by(|artifact| artifact.path.cmp(&outcome.path)) else { return Ok(()) };
        check_text(project, outcome, &artifacts[at].content.text().unwrap_or_default(), endings)
    })
}

fn check_text(project: &Project, outcome: &Outcome, text: &str, endings: &mut Endings) -> Result<()> {
    let Some(reader) = project.reader(outcome.host) else { return Ok(()) };
    let bug = |cause: String| Error::Bug(format!("{} would misread {}: {cause}", reader.host.name, outcome.path));
    let parsed = reader::parse_with(reader, outcome.kind, text, |block| endings.parse(block));
    let (header, _) = parsed.map_err(|error| bug(error.to_string()))?;
    if PackedHeader::new(&header) != outcome.header {
        return Err(bug("its header does not read back as it was written".to_owned()));
    }
    for fault in project.readers(outcome.host).flat_map(|reader| reader::faults(reader, outcome.kind, &header)) {
        // A file with several readers has keys that only some of them know, and an author may waive a cut.
        if matches!(fault, Fault::WrongType(_) | Fault::Missing(_)) {
            return Err(bug(fault.to_string()));
        }
    }
    Ok(())
}

/// What follows the description in the headers read so far. Most agents share their tools and model with others.
#[derive(Default)]
struct Endings(HashMap<String, Header>);

impl Endings {
    /// A value that ran on past its line would leave a part that does not parse, or a header that differs.
    fn parse(&mut self, block: &str) -> Result<Header, Unreadable> {
        let after_description = block.find("\ndescription: ").and_then(|at| Some(at + 1 + block[at + 1..].find('\n')?));
        let (own, ending) = block.split_at(after_description.unwrap_or(block.len()));
        let mut header = reader::yaml(own)?;
        if !self.0.contains_key(ending) {
            self.0.insert(ending.to_owned(), reader::yaml(ending)?);
        }
        header.extend(self.0.get(ending).cloned().unwrap_or_default());
        Ok(header)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_gives_another_header_stops_the_build() {
        let kit = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/review-kit");
        let project = Project::load(kit.as_ref(), Default::default()).unwrap();
        let lower = || crate::compiler::lower::lower(&project, &project.catalog()).unwrap();
        assert!(crate::compiler::finish(&project, lower(), Vec::new()).unwrap().verdict.passed());

        let mut built = lower();
        let agent = built.artifacts.iter_mut().find(|file| file.path.starts_with("claude-code/agents/")).unwrap();
        let widened = agent.content.text().unwrap().replacen("tools: ", "tools: Bash, ", 1);
        agent.content = crate::syntax::emit::Content::Text(widened);
        assert!(matches!(crate::compiler::finish(&project, built, Vec::new()), Err(Error::Bug(_))));
    }

    #[test]
    fn a_header_that_is_parsed_in_two_parts_is_the_whole_or_an_error() {
        let mut endings = Endings::default();
        for block in
            ["name: a\ndescription: b\ntools:\n  - c", "name: d\ndescription: e\ntools:\n  - c", "description: f", ""]
        {
            assert_eq!(endings.parse(block).unwrap(), reader::yaml(block).unwrap());
        }
        assert!(endings.parse("name: a\ndescription: \"b\ntools: c\"").is_err());
        assert!(endings.parse("name: a\ndescription: b\n  more").is_err());
    }
}
