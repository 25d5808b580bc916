//! From a reference to the agent, skill, command or file that it names, and back.

use gen_lsp_types as lsp;

use super::workspace::Cursor;
use crate::base::paths::resolve_path;
use crate::base::span::{Span, Spanned};
use crate::compiler::lint;
use crate::ir::{Catalog, Field, Item, ItemId, Owners, Token, Variable};

/// The items that are named at the cursor, with the span of that name: by a reference, or as a definition's own.
pub fn named_at(cursor: &Cursor, catalog: &Catalog) -> Vec<Spanned<ItemId>> {
    let mut named = lint::resolved_references(catalog);
    named.retain(|reference| cursor.is_on(&reference.span));
    if let Some((id, item)) = cursor.file.item()
        && item.field(Field::Name).is_some()
        && cursor.is_on(&item.span())
    {
        named.push(Spanned { value: id, span: item.span() });
    }
    named
}

pub fn definitions(cursor: &Cursor) -> Vec<lsp::Location> {
    let catalog = cursor.file.analysis.project.catalog();
    let items = named_at(cursor, &catalog).into_iter().map(|named| catalog.item(named.value).span());
    items.chain(file_at(cursor, &catalog)).filter_map(|span| cursor.file.location(&span)).collect()
}

/// The file of the plugin that a path at the cursor leads to.
fn file_at(cursor: &Cursor, catalog: &Catalog) -> Option<Span> {
    let owner = Owners::new(catalog).of(&Span::path_only(&cursor.file.shown))?;
    let plugin = &catalog.plugins[owner.plugin];
    let text = plugin.texts().find(|text| cursor.is_on(&text.origin))?;
    let mark = text.marks.iter().find(|mark| cursor.is_on(&text.span(&mark.range)))?;
    let path = match &mark.token {
        Token::Path { target, .. } => target.clone(),
        Token::Variable { variable: Variable::PluginRoot, path, .. } => resolve_path("", path)?,
        Token::Variable { variable: Variable::SkillFolder, path, .. } => {
            resolve_path(catalog.item(owner.item?).files_folder()?, path)?
        }
        _ => return None,
    };
    let shown = plugin.shown_path(&path);
    cursor.file.analysis.project.source.paths().find(|path| *path == shown).map(Span::path_only)
}

/// Away from any name, they are those to the item that the file defines.
pub fn references(cursor: &Cursor, context: &lsp::ReferenceContext) -> Vec<lsp::Location> {
    let catalog = cursor.file.analysis.project.catalog();
    let mut wanted: Vec<_> = named_at(cursor, &catalog).into_iter().map(|named| named.value).collect();
    if wanted.is_empty() {
        wanted.extend(cursor.file.item().map(|(id, _)| id));
    }
    let mut spans = Vec::new();
    if context.include_declaration {
        spans.extend(wanted.iter().map(|id| catalog.item(*id)).map(Item::span));
    }
    let all = lint::resolved_references(&catalog).into_iter();
    spans.extend(all.filter(|reference| wanted.contains(&reference.value)).map(|reference| reference.span));
    spans.dedup_by(|one, other| one.order() == other.order());
    spans.iter().filter_map(|span| cursor.file.location(span)).collect()
}
