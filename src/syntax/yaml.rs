//! YAML events to a spanned tree. No other module names the YAML parser.

use std::collections::HashMap;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, StrInput};

use super::tree::{Entry, Node, Shape, check_keys};
use crate::base::span::{Span, Spanned};
use crate::diagnostics::{Finding, Rule};

pub const MAX_BYTES: usize = 256 << 10;
const MAX_DEPTH: usize = 32;

/// Parses `text`, whose offsets are those of `origin`. An empty document is null.
pub fn parse(text: &str, origin: &Span) -> Result<Node, Finding> {
    let mut builder =
        Builder { events: Parser::new_from_str(text), origin, anchors: HashMap::new(), size: 0, depth: 0 };
    let mut root = None;
    while let Some((event, span)) = builder.next()? {
        if !event.is_node() {
            continue;
        }
        if root.is_some() {
            return Err(invalid(&span, "a second document starts here"));
        }
        root = Some(builder.node(event, span, 1)?);
    }
    Ok(root.unwrap_or_else(|| Node { span: origin.clone(), shape: Shape::Null }))
}

pub fn too_large(span: &Span) -> Finding {
    over_limit(span, "the frontmatter is larger than the limit of 256 KiB, counting what aliases stand for")
}

fn over_limit(span: &Span, message: &str) -> Finding {
    Finding::new(Rule::OverLimit, span, message).help("move the data into a resource").unwaivable()
}

fn invalid(span: &Span, cause: &str) -> Finding {
    Finding::new(Rule::InvalidYaml, span, format!("invalid YAML: {cause}"))
}

/// What an alias stands for, with what it adds to the size and the depth.
struct Anchor {
    shape: Shape,
    size: usize,
    height: usize,
}

struct Builder<'a> {
    events: Parser<'a, StrInput<'a>>,
    origin: &'a Span,
    anchors: HashMap<usize, Anchor>,
    /// The bytes of all scalars so far, and one more for each node.
    size: usize,
    /// The deepest level reached in the node being built.
    depth: usize,
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Result<Option<(Event<'a>, Span)>, Finding> {
        match self.events.next().transpose() {
            Ok(next) => Ok(next.map(|(event, span)| (event, self.origin.part(span.byte_range().unwrap_or(0..0))))),
            Err(error) => {
                let at = error.marker().byte_offset().unwrap_or(0).min(self.origin.range.len());
                let span = self.origin.part(at..at);
                // The parser has a limit of its own, which it reaches before it yields any level.
                if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
                    return Err(too_deep(&span));
                }
                Err(invalid(&span, &error.info()))
            }
        }
    }

    fn node(&mut self, event: Event<'a>, mut span: Span, level: usize) -> Result<Node, Finding> {
        let (anchor, size_before) = (event.anchor_id(), self.size);
        let depth_before = std::mem::replace(&mut self.depth, 0);
        let shape = match event {
            Event::Scalar { value, style, .. } => {
                self.grow(value.len() + 1, level - 1, &span)?;
                let plain = matches!(style, ScalarStyle::Plain { .. });
                let is_null = plain && matches!(&*value, "" | "~" | "null" | "Null" | "NULL");
                if is_null { Shape::Null } else { Shape::Scalar { text: value.into_owned(), plain } }
            }
            Event::SequenceStart { .. } => Shape::List(self.children(&mut span, level)?.into()),
            Event::MappingStart { .. } => entries(self.children(&mut span, level)?)?,
            Event::Alias { anchor_id, .. } => {
                let unfinished = || invalid(&span, "the alias is inside its own anchor");
                let (size, height) =
                    self.anchors.get(&anchor_id).map(|it| (it.size, it.height)).ok_or_else(unfinished)?;
                self.grow(size, level - 1 + height, &span)?;
                self.anchors.get(&anchor_id).map_or(Shape::Null, |anchor| anchor.shape.clone())
            }
            _ => return Err(invalid(&span, "expected a value")),
        };
        let node = Node { span, shape };
        if let Some(id) = anchor {
            let (size, height) = (self.size - size_before, (self.depth + 1).saturating_sub(level));
            self.anchors.insert(id, Anchor { shape: node.shape.clone(), size, height });
        }
        self.depth = self.depth.max(depth_before);
        Ok(node)
    }

    /// The nodes up to the end of a list or map, to which `span` is extended.
    fn children(&mut self, span: &mut Span, level: usize) -> Result<Vec<Node>, Finding> {
        self.grow(1, level, span)?;
        let mut children = Vec::new();
        while let Some((event, at)) = self.next()? {
            if event.is_node() {
                let child = self.node(event, at, level + 1)?;
                span.range.end = span.range.end.max(child.span.range.end);
                children.push(child);
            } else if matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. }) {
                if matches!(at.text(), "]" | "}") {
                    span.range.end = at.range.end;
                }
                break;
            }
        }
        Ok(children)
    }

    fn grow(&mut self, size: usize, depth: usize, span: &Span) -> Result<(), Finding> {
        self.size += size;
        self.depth = self.depth.max(depth);
        if self.size > MAX_BYTES {
            return Err(too_large(span));
        }
        if depth > MAX_DEPTH { Err(too_deep(span)) } else { Ok(()) }
    }
}

fn too_deep(span: &Span) -> Finding {
    over_limit(span, "the frontmatter is nested deeper than the limit of 32 levels")
}

/// Pairs up the keys and values of a map.
fn entries(children: Vec<Node>) -> Result<Shape, Finding> {
    let mut entries = Vec::with_capacity(children.len() / 2);
    let mut children = children.into_iter();
    while let (Some(key), Some(node)) = (children.next(), children.next()) {
        let Shape::Scalar { text, .. } = key.shape else { return Err(invalid(&key.span, "a key has to be text")) };
        entries.push(Entry { key: Spanned { value: text, span: key.span }, node });
    }
    check_keys(&entries, Rule::InvalidYaml)?;
    Ok(Shape::Map(entries.into()))
}
