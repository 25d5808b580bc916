//! The plugin that `init` starts in a folder that has none.

use std::path::Path;

use itertools::Itertools;

use crate::base::error::{Error, Result};
use crate::frontend::source::MANIFEST_PATH;
use crate::frontend::source::definition::name_fault;
use crate::syntax::emit;

const LONGEST_NAME: usize = 64;
const ITEMS: [(&str, &str); 2] = [
    ("agents/reviewer.md", include_str!("starter/reviewer.md")),
    ("skills/review/SKILL.md", include_str!("starter/review.md")),
];

/// Returns the files that it wrote. A manifest that is there already is kept, and names the plugin.
pub fn write(base: &Path) -> Result<Vec<String>> {
    let has_manifest = base.join(MANIFEST_PATH).exists();
    let mut name = name_for(base);
    let mut files = Vec::new();
    if !has_manifest {
        let manifest = serde_json::json!({"name": name, "version": "0.1.0", "description": "Reviews code."});
        files.push((MANIFEST_PATH, emit::json(&manifest)));
    } else if let Some(plugin) = super::load(base, "")?.source.plugins.pop() {
        name = plugin.name;
    }
    files.extend(ITEMS.map(|(path, text)| (path, text.replace("{plugin}", &name))));
    for (path, _) in &files {
        let is_linked = Path::new(path).ancestors().any(|part| base.join(part).is_symlink());
        if is_linked || base.join(path).exists() {
            return Err(Error::Usage(format!("cannot start a plugin here: a file or link is in the way of {path}")));
        }
    }
    files.iter().map(|(path, text)| super::create(base, path, text).map(|()| (*path).to_owned())).collect()
}

/// The folder's name in the form that every host takes.
fn name_for(folder: &Path) -> String {
    let name = folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).join("-");
    let is_usable = name.starts_with(char::is_alphabetic) && name.len() <= LONGEST_NAME && name_fault(&name).is_none();
    if is_usable { name } else { "my-plugin".to_owned() }
}
