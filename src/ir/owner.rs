//! Finds the item or plugin that a place in the source belongs to.

use std::collections::HashMap;

use super::{Catalog, ItemId, Plugin};
use crate::base::paths::folders_above;
use crate::base::span::Span;

/// An item or, without one, the plugin itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Owner {
    pub plugin: usize,
    pub item: Option<ItemId>,
}

pub struct Owners<'a> {
    plugins: &'a [Plugin],
    /// By the shown path of a definition, a skill's folder or a plugin's folder.
    by_path: HashMap<String, Owner>,
}

impl<'a> Owners<'a> {
    pub fn new(catalog: &Catalog<'a>) -> Self {
        let mut by_path = HashMap::new();
        for (id, item) in catalog.items() {
            let paths = item.folder().into_iter().chain([item.path.as_str()]);
            let owner = Owner { plugin: id.plugin, item: Some(id) };
            by_path.extend(paths.map(|path| (catalog.plugin(id).shown_path(path), owner)));
            // A command may have its text in the manifest.
            by_path.insert(item.file.path().to_owned(), owner);
        }
        let folders = catalog.plugins.iter().enumerate();
        by_path.extend(folders.map(|(plugin, found)| (found.folder.clone(), Owner { plugin, item: None })));
        Self { plugins: catalog.plugins, by_path }
    }

    pub fn of(&self, span: &Span) -> Option<Owner> {
        let path = span.path();
        let mut innermost_first = [path].into_iter().chain(folders_above(path).rev()).chain([""]);
        let by_path = innermost_first.find_map(|holder| self.by_path.get(holder)).copied();
        if by_path.is_some_and(|owner| owner.item.is_some()) {
            return by_path;
        }
        // A plugin's field may stand in its marketplace entry, outside its folder.
        let has_field = |plugin: &Plugin| plugin.fields.iter().any(|field| field.span().contains(span));
        match self.plugins.iter().position(has_field) {
            Some(plugin) => Some(Owner { plugin, item: None }),
            None => by_path,
        }
    }
}
