//! A config folder as an npm package, whose entry registers the folder's content in place.

use serde_json::{Map, json};

use super::{Bundle, PackedFile, Release};
use crate::base::error::{Error, Result};
use crate::hosts::Host;
use crate::hosts::reader::{self, Header, Reader};
use crate::syntax::emit::{self, Content};

/// npm wants this name for the one folder in an archive.
pub(super) const TOP_FOLDER: &str = "package";
/// Keeps the plugin's resources from meeting the package's own files.
const FOLDER: &str = "plugin";
/// With `"type": "module"` in place of this ending, the plugin's own CommonJS scripts would stop running.
const ENTRY: &str = "index.mjs";
const TEMPLATE: &str = include_str!("entry.js");

pub(super) fn name(host: &Host, release: &Release) -> String {
    let chosen = host.config.package_name.as_ref().map(|name| name.value.clone());
    chosen.unwrap_or_else(|| format!("{}-{}", host.id, release.name.to_lowercase()))
}

pub(super) fn wrap(bundle: &mut Bundle, reader: Reader, release: &Release) -> Result<()> {
    let layout = bundle.layout();
    let settings = bundle.host.servers.place(reader.scope).and_then(|place| bundle.files.get(&place.file));
    let scripts = layout.startup_script.iter().filter_map(|script| script.rsplit_once('/'));
    let scripts = scripts.flat_map(|(folder, _)| bundle.files.keys().filter(move |path| is_script_in(folder, path)));
    let root = bundle.host.text.variables.iter().find(|row| row.by_script).map(|row| &row.write);
    let texts = scripts.clone().filter_map(|path| bundle.files.get(path)?.content.text());
    let guards: Vec<_> = texts.flat_map(|script| reader.guards_in(&script)).collect();
    let mut agents = definitions(bundle, reader, Some(&layout.agents), "prompt")?;
    // The entry defines no agent unless the guard has loaded, so nothing has to be denied until then.
    for (name, fields) in &mut agents {
        if let Some(guard) = guards.iter().find(|guard| guard.agent == *name) {
            *fields = reader.without_guard(fields, guard);
        }
    }
    let data = json!({
        "agents": agents,
        "commands": definitions(bundle, reader, layout.commands.as_ref(), "template")?,
        "skills": format!("./{FOLDER}/{}", layout.skills),
        "skillFiles": definitions(bundle, reader, Some(&format!("{}/{{name}}/SKILL.md", layout.skills)), "content")?,
        "root": {"placeholder": root, "folder": FOLDER},
        "servers": settings.and_then(PackedFile::fields).and_then(|mut it| it.remove("mcp")).unwrap_or(json!({})),
        "scripts": scripts.map(|path| format!("./{FOLDER}/{path}")).collect::<Vec<_>>(),
    });

    let mut manifest = Map::new();
    manifest.insert("name".to_owned(), name(bundle.host, release).into());
    manifest.insert("version".to_owned(), release.version().into());
    manifest.extend(release.about.clone());
    manifest.insert("main".to_owned(), ENTRY.into());
    let files = std::mem::take(&mut bundle.files);
    bundle.files = files.into_iter().map(|(path, file)| (format!("{FOLDER}/{path}"), file)).collect();
    bundle.files.insert("package.json".to_owned(), PackedFile::json(manifest));
    bundle.files.insert(ENTRY.to_owned(), PackedFile::text(emit::script(TEMPLATE, &data)));
    Ok(())
}

/// No resource lands there, so each such file is one that arcus generated.
fn is_script_in(folder: &str, path: &str) -> bool {
    path.rsplit_once('/').is_some_and(|(parent, name)| parent == folder && name.ends_with(".js"))
}

/// What the host would read from the files at a path with `{name}` in it: the header, and the body under `body_key`.
fn definitions(
    bundle: &Bundle,
    reader: Reader,
    place: Option<&String>,
    body_key: &str,
) -> Result<Vec<(String, Header)>> {
    let Some((before, after)) = place.and_then(|place| place.split_once("{name}")) else { return Ok(Vec::new()) };
    let mut definitions = Vec::new();
    for (path, file) in &bundle.files {
        let name = path.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
        let (Some(name), Content::Text(text)) = (name, &file.content) else { continue };
        let (mut fields, body) = reader::parse(reader, crate::ir::Kind::Agent, text)
            .map_err(|error| Error::Bug(format!("{path} does not read back: {error}")))?;
        fields.insert(body_key.to_owned(), body.trim().into());
        definitions.push((name.to_owned(), fields));
    }
    Ok(definitions)
}
