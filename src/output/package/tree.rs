//! One tree for a release branch. Each host has a folder, and the marketplaces lie in the root and point there.
//!
//! Two hosts that look for the same marketplace have to share each plugin's folder. One keeps the usual places in it;
//! the other, the lodger, has its files in a subfolder and a manifest of its own that says so.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::marketplace::plugin_folder;
use super::{Bundle, PackedFile, PackedFiles, Release, notes};
use crate::base::error::{Error, Result};
use crate::base::paths::{join_path, within};
use crate::hosts::Lodger;
use crate::ir::Scope;
use crate::syntax::emit::{self, Content};

pub(super) fn join(bundles: Vec<Bundle>, release: &Release) -> Result<PackedFiles> {
    let mut tree = PackedFiles::new();
    let mut owners: Vec<Bundle> = Vec::new();
    for bundle in bundles.into_iter().sorted_by_key(|bundle| bundle.host.package.lodger.is_some()) {
        let catalogue = bundle.catalogue();
        let owner = owners.iter_mut().find(|owner| catalogue.is_some() && owner.catalogue() == catalogue);
        let notes = notes::of_tree(&bundle, release);
        tree.insert(format!("INSTALL.{}.md", bundle.host.id), PackedFile::text(notes));
        match (owner, &bundle.host.package.lodger) {
            (None, _) => owners.push(bundle),
            (Some(owner), Some(lodger)) => move_in(owner, bundle, lodger),
            (Some(owner), None) => {
                let (first, second) = (owner.host.id, bundle.host.id);
                return Err(Error::Usage(format!("{first} and {second} cannot share a tree; choose with --host")));
            }
        }
    }
    for mut bundle in owners {
        let folder = bundle.host.id;
        if let Some((path, catalogue)) = bundle.catalogue().and_then(|it| bundle.files.remove_entry(it)) {
            tree.insert(path, PackedFile::json(pointing_into(folder, catalogue.fields().unwrap_or_default())));
        }
        tree.extend(bundle.files.into_iter().map(|(path, file)| (join_path(folder, &path), file)));
    }
    Ok(tree)
}

fn pointing_into(folder: &str, mut catalogue: Map<String, Value>) -> Map<String, Value> {
    for entry in entries(&mut catalogue).into_iter().flatten() {
        if let Some(place) = entry["source"].as_str().and_then(|source| source.strip_prefix("./")) {
            entry["source"] = format!("./{folder}/{place}").into();
        }
    }
    catalogue
}

fn entries(catalogue: &mut Map<String, Value>) -> Option<&mut Vec<Value>> {
    catalogue.get_mut("plugins")?.as_array_mut()
}

fn move_in(owner: &mut Bundle, mut guest: Bundle, lodger: &Lodger) {
    join_catalogues(owner, &guest);
    // Hidden, so that no resource is in the way.
    let room = format!(".{}", guest.host.id);
    // A plugin that is not for the lodger needs its manifest too, or the lodger would load the owner's files.
    for plugin in owner.plugins.iter().chain(&guest.plugins).copied().unique().collect_vec() {
        let root = plugin_folder(plugin);
        hide_servers(owner, &root);
        let own = guest.layout().manifest.as_ref().and_then(|path| guest.files.remove(&join_path(&root, path)));
        let mut manifest = own.and_then(|file| file.fields()).unwrap_or_default();
        manifest.insert("name".to_owned(), plugin.into());
        for (key, path) in &lodger.paths {
            manifest.insert(key.clone(), format!("./{room}/{path}").into());
        }
        owner.files.insert(join_path(&root, &lodger.manifest), PackedFile::json(manifest));
        move_roots(&mut guest, &root, &room);
        for (path, file) in guest.files.extract_if(.., |path, _| within(path, &root).is_some()) {
            owner.files.insert(format!("{root}/{room}/{}", within(&path, &root).unwrap_or_default()), file);
        }
    }
}

fn join_catalogues(owner: &mut Bundle, guest: &Bundle) {
    let Some(path) = owner.catalogue() else { return };
    let read = |bundle: &Bundle| bundle.files.get(path).and_then(PackedFile::fields).unwrap_or_default();
    let (mut catalogue, mut other) = (read(owner), read(guest));
    if let Some((listed, more)) = entries(&mut catalogue).zip(entries(&mut other)) {
        *listed = listed.drain(..).chain(more.drain(..)).unique_by(|entry| entry["name"].to_string()).collect();
    }
    owner.files.insert(path.clone(), PackedFile::json(catalogue));
}

/// A list of servers in the usual place outranks the one that the lodger's manifest names.
fn hide_servers(owner: &mut Bundle, root: &str) {
    let (Some(place), Some(manifest)) = (owner.host.servers.place(Scope::Plugin), &owner.layout().manifest) else {
        return;
    };
    let Some(servers) = owner.files.remove(&join_path(root, &place.file)) else { return };
    let (path, manifest) = (format!(".{}/{}", owner.host.id, place.file), join_path(root, manifest));
    let mut fields = owner.files.get(&manifest).and_then(PackedFile::fields).unwrap_or_default();
    fields.insert(place.key.clone(), format!("./{path}").into());
    owner.files.insert(manifest, PackedFile::json(fields));
    owner.files.insert(join_path(root, &path), servers);
}

/// The host's variable for the plugin's folder now leads to the owner's files, one level above the lodger's.
fn move_roots(guest: &mut Bundle, root: &str, room: &str) {
    let (Some(hooks), servers) = (guest.host.hooks.place(Scope::Plugin), guest.host.servers.place(Scope::Plugin))
    else {
        return;
    };
    // The manifest names this file in any case, to turn the host away from the owner's hooks.
    let no_hooks = || PackedFile::text(emit::json(&json!({"version": 1, "hooks": {}})));
    let hooks_file = guest.files.entry(join_path(root, &hooks.file)).or_insert_with(no_hooks);
    if let (Content::Text(text), Some(adapter)) = (&mut hooks_file.content, &hooks.adapter) {
        *text = text.replace(adapter, &join_path(room, adapter));
    }
    let Some(place) = servers else { return };
    let file = guest.files.get_mut(&join_path(root, &place.file)).map(|file| &mut file.content);
    if let (Some(Content::Text(text)), Some(base)) = (file, &place.base) {
        *text = text.replace(base, &join_path(base, room));
    }
}
