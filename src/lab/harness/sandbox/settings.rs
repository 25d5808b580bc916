//! Adds a driver's settings to a host's settings file, which the files under test may have written first.

use std::path::Path;
use std::{fs, io};

use serde_json::{Value, json};

use super::write_file;

/// The file's extension says whether it is TOML, YAML or JSON. Later layers win.
pub fn add(path: &Path, layers: impl IntoIterator<Item = Value>) -> io::Result<()> {
    let extension = path.extension().and_then(|extension| extension.to_str());
    let unreadable = |error: String| io::Error::other(format!("{}: {error}", path.display()));
    let mut settings = match (fs::read_to_string(path), extension) {
        (Err(_), _) => json!({}),
        (Ok(text), Some("toml")) => toml::from_str(&text).map_err(|error| unreadable(error.to_string()))?,
        (Ok(text), Some("yaml")) => serde_yaml::from_str(&text).map_err(|error| unreadable(error.to_string()))?,
        (Ok(text), _) => serde_json::from_str(&text).map_err(|error| unreadable(error.to_string()))?,
    };
    for layer in layers {
        merge(&mut settings, layer);
    }
    match extension {
        Some("toml") => write_file(path, toml::to_string(&settings).map_err(io::Error::other)?),
        // JSON is YAML too.
        _ => write_file(path, settings.to_string()),
    }
}

fn merge(base: &mut Value, layer: Value) {
    match (base, layer) {
        (Value::Object(base), Value::Object(layer)) => {
            for (key, value) in layer {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(base), Value::Array(layer)) => base.extend(layer),
        (base, layer) => *base = layer,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_file_says_already_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("config.toml");
        write_file(&path, "model = 'a'\n[[servers]]\nname = 'theirs'\n[features]\nx = true\n").unwrap();
        add(&path, [json!({"model": "b", "servers": [{"name": "ours"}]}), json!({"features": {"y": false}})]).unwrap();
        let found: Value = toml::from_str(&fs::read_to_string(path).unwrap()).unwrap();
        let servers = json!([{"name": "theirs"}, {"name": "ours"}]);
        assert_eq!(found, json!({"model": "b", "servers": servers, "features": {"x": true, "y": false}}));
    }
}
