//! Text for the model. Marks are rewritten, and every other byte is kept.

use itertools::Itertools;

use super::Unit;
use super::names::Name;
use crate::ir::{Item, Kind, Mark, Reference, Resolution, Text, Token};
use crate::reader::Reader;
use crate::report::{Finding, Rule};

/// Where a text will stand.
pub struct Site<'a> {
    pub unit: Unit<'a>,
    pub readers: Vec<Reader<'a>>,
    /// `None` in a resource.
    pub item: Option<(&'a Item, &'a Name)>,
}

impl Site<'_> {
    /// A definition's body.
    pub fn body(&self, text: &Text, findings: &mut Vec<Finding>) -> String {
        self.render(text, findings)
    }

    pub fn render(&self, text: &Text, findings: &mut Vec<Finding>) -> String {
        let mut rendered = String::with_capacity(text.as_str().len());
        let (mut position, mut is_shown) = (0, true);
        for mark in &text.marks {
            if is_shown {
                rendered.push_str(text.slice(&(position..mark.range.start)));
            }
            position = mark.range.end;
            match &mark.token {
                Token::Only(_) => is_shown = self.shows_block(text, mark, findings),
                Token::EndOnly => is_shown = true,
                _ if !is_shown => {}
                Token::Reference(reference) => {
                    rendered.push_str(self.literal(reference).unwrap_or(text.slice(&mark.range)))
                }
            }
        }
        if is_shown {
            rendered.push_str(text.slice(&(position..text.as_str().len())));
        }
        rendered
    }

    fn shows_block(&self, text: &Text, opening: &Mark, findings: &mut Vec<Finding>) -> bool {
        let (meant, others): (Vec<&Reader>, Vec<_>) =
            self.readers.iter().partition(|it| text.reaches(opening.range.start, it.host.id));
        for other in others.iter().filter(|_| !meant.is_empty()) {
            let effect = format!("reads the same file as {}", meant.iter().map(|reader| reader.host.id).join(" and "));
            let finding = Finding::new(
                Rule::LeakedItem,
                &text.span(&opening.range),
                "a host-only block is in a file that another host reads",
            )
            .help("name every host that reads the file, or say in the text which host is meant");
            findings.push(finding.on(other.host.id, effect, &other.host.layout(other.scope).evidence));
        }
        !meant.is_empty()
    }

    /// What the readers resolve a reference by. `None` leaves it as it is written.
    fn literal(&self, reference: &Reference) -> Option<&str> {
        let target = self.unit.target;
        match target.catalog.resolve(self.unit.index, reference) {
            Resolution::Missing if reference.dispatched && reference.prefix.is_none() => {
                self.readers.iter().find_map(|reader| reader.host.builtin_agent(&reference.name)?.name.as_deref())
            }
            resolution => {
                let name = target.names.of(resolution.item()?);
                Some(if reference.typed && name.kind != Kind::Agent { &name.typed } else { &name.address })
            }
        }
    }

    /// The literal for a name in a field.
    pub fn address(&self, reader: Reader, name: &str, kind: Kind) -> String {
        let site = Site { readers: vec![reader], ..*self };
        site.literal(&Reference::in_field(name, kind)).unwrap_or(name).to_owned()
    }
}
