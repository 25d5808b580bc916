//! Puts plugins where a host looks for them, for the hosts that take no folder on their command line.

use std::path::Path;
use std::{fs, io};

use serde_json::{Value, json};

use crate::lab::harness::sandbox::{Stage, copy, write_file};

/// The name in the first of these manifests that the plugin has, if it can name a folder, or else its own folder's.
pub fn name(plugin: &Path, manifests: &[&str]) -> String {
    let manifest = manifests.iter().find_map(|manifest| fs::read(plugin.join(manifest)).ok());
    let fields: Value = serde_json::from_slice(&manifest.unwrap_or_default()).unwrap_or_default();
    let is_plain = |name: &&str| Path::new(name).file_name().is_some_and(|last| last == *name);
    let own = || plugin.file_name().unwrap_or_default().to_string_lossy().into_owned();
    fields["name"].as_str().filter(is_plain).map_or_else(own, str::to_owned)
}

/// Copies each plugin into this folder of the home.
pub fn copy_plugins(stage: &Stage, folder: &str) -> io::Result<()> {
    let folder = stage.home.join(folder);
    stage.plugins.iter().try_for_each(|plugin| copy::whole(plugin, &folder.join(name(plugin, &["plugin.json"]))))
}

/// Does what the install notes tell the user of a host that takes no agents from a plugin.
pub fn copy_agents(stage: &Stage, folder: &str) -> io::Result<()> {
    let mut agents = stage.plugins.iter().map(|plugin| plugin.join("agents")).filter(|agents| agents.is_dir());
    agents.try_for_each(|agents| copy::whole(&agents, &stage.home.join(folder)))
}

/// Writes what `extensions link` does on Gemini CLI and Qwen Code, which spares a start of the host.
pub fn link_extensions(stage: &Stage, brand: &str) -> io::Result<()> {
    stage.plugins.iter().try_for_each(|plugin| {
        let name = name(plugin, &[&format!("{brand}-extension.json")]);
        let record = stage.home.join(format!(".{brand}/extensions/{name}/.{brand}-extension-install.json"));
        write_file(&record, json!({"source": plugin, "type": "link"}).to_string())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_manifest_cannot_name_a_folder_elsewhere() {
        let root = tempfile::tempdir().unwrap();
        let plugin = root.path().join("own");
        for (written, taken) in [("kit", "kit"), ("../kit", "own"), ("/kit", "own"), ("..", "own"), ("", "own")] {
            write_file(&plugin.join("second.json"), json!({"name": written}).to_string()).unwrap();
            assert_eq!(name(&plugin, &["first.json", "second.json"]), taken);
        }
    }
}
