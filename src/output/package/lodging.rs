//! Two hosts that look for the same marketplace have to share each plugin's folder.
//!
//! One keeps the usual places in it. The other, the lodger, has its files in a subfolder, and a manifest of its own
//! that says so.

use itertools::Itertools;
use serde_json::{Map, json};

use super::marketplace::entries;
use super::{Bundle, PackedFile, PackedFiles};
use crate::base::error::{Error, Result};
use crate::base::paths::{join_path, within};
use crate::hosts::{Host, Lodger};
use crate::ir::{Kind, Scope};
use crate::syntax::emit::{self, Content};

/// The bundles that keep a folder of their own, with the lodgers' files in them.
pub(super) fn share(bundles: Vec<Bundle>) -> Result<Vec<Bundle>> {
    let mut owners: Vec<Bundle> = Vec::new();
    for bundle in bundles.into_iter().sorted_by_key(|bundle| bundle.host.package.lodger.is_some()) {
        let catalogue = bundle.catalogue();
        let owner = owners.iter_mut().find(|owner| catalogue.is_some() && owner.catalogue() == catalogue);
        match (owner, &bundle.host.package.lodger) {
            (None, _) => owners.push(bundle),
            (Some(owner), Some(lodger)) => move_in(owner, bundle, lodger),
            (Some(owner), None) => {
                let (first, second) = (owner.host.id, bundle.host.id);
                return Err(Error::Usage(format!("{first} and {second} cannot share a tree; choose with --host")));
            }
        }
    }
    Ok(owners)
}

/// The lodger's subfolder. It is hidden, so that no resource is in the way.
pub(super) fn room_of(host: &Host) -> String {
    format!(".{}", host.id)
}

fn move_in<'a>(owner: &mut Bundle<'a>, mut guest: Bundle<'a>, lodger: &Lodger) {
    join_catalogues(owner, &mut guest);
    let room = room_of(guest.host);
    // A plugin that is not for the lodger needs its manifest too, or the lodger would load the owner's files.
    for plugin in owner.plugins.iter().chain(&guest.plugins).copied().unique().collect_vec() {
        let root = owner.root_of(plugin);
        hide_servers(owner, &root);
        let mut files = PackedFiles::new();
        for (path, file) in guest.files.extract_if(.., |path, _| within(path, &root).is_some()) {
            files.insert(within(&path, &root).unwrap_or_default().to_owned(), file);
        }
        let own = guest.layout().manifest.as_ref().and_then(|path| files.remove(path));
        let mut manifest = own.and_then(|file| file.fields()).unwrap_or_default();
        manifest.insert("name".to_owned(), plugin.into());
        for (key, path) in &lodger.paths {
            manifest.insert(key.clone(), format!("./{room}/{path}").into());
        }
        owner.files.insert(join_path(&root, &lodger.manifest), PackedFile::json(manifest));
        move_roots(guest.host, &mut files, "", &room);
        for (path, file) in files {
            owner.files.insert(join_path(&root, &join_path(&room, &path)), file);
        }
    }
    owner.lodgers.push(guest.host);
}

fn join_catalogues(owner: &mut Bundle, guest: &mut Bundle) {
    let Some(path) = owner.catalogue() else { return };
    let take = |bundle: &mut Bundle| bundle.files.remove(path).and_then(|file| file.fields()).unwrap_or_default();
    let (mut catalogue, mut other): (Map<_, _>, _) = (take(owner), take(guest));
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

/// Changes the way from the host's variable for the plugin's folder to `files`, in each of them that starts a program.
pub(super) fn move_roots(host: &Host, files: &mut PackedFiles, from: &str, to: &str) {
    if let Some(place) = host.servers.place(Scope::Plugin)
        && let Some(base) = &place.base
        && let Some(file) = files.get_mut(&place.file)
        && let Content::Text(text) = &mut file.content
    {
        *text = text.replace(&join_path(base, from), &join_path(base, to));
    }
    let Some(hooks) = host.hooks.place(Scope::Plugin) else { return };
    let moved = |text: &str| {
        let mut text = text.to_owned();
        for script in [&hooks.adapter, &hooks.guard].into_iter().flatten() {
            // Without its ending, so that the filter beside the adapter moves too.
            let stem = script.trim_end_matches("cjs");
            text = text.replace(&join_path(from, stem), &join_path(to, stem));
        }
        text
    };
    // The manifest names this file in any case, to turn the host away from the hooks in the usual place.
    let no_hooks = || PackedFile::text(emit::json(&json!({"version": 1, "hooks": {}})));
    if let Content::Text(text) = &mut files.entry(hooks.file.clone()).or_insert_with(no_hooks).content {
        *text = moved(text);
    }
    let agents = host.layout(Scope::Plugin).folder(Kind::Agent).unwrap_or_default();
    for (_, file) in files.iter_mut().filter(|(path, _)| within(path, agents).is_some()) {
        // An agent's own hooks are in its frontmatter. Its body is the author's.
        if let Content::Text(text) = &mut file.content
            && let Some((header, body)) = text.split_once("\n---\n")
        {
            *text = format!("{}\n---\n{body}", moved(header));
        }
    }
}
