//! Copies native files into the sandbox, with or without what would make a host run their code.
//!
//! Leaving code out works by allowlist, so that a kind of component that a host adds tomorrow stays out too.

use std::path::Path;
use std::sync::LazyLock;
use std::{fs, io};

use regex::bytes::Regex;
use serde_json::{Map, Value};
use walkdir::WalkDir;

use super::write_file;

/// The JSON files that say where definitions lie and what they may do, each with the keys that start nothing.
pub type Manifests = &'static [(&'static str, &'static [&'static str])];

/// Frontmatter keys under which some host takes a command line.
const CODE_KEYS: [&str; 3] = ["hooks", "mcpServers", "mcp-servers"];

pub fn whole(from: &Path, to: &Path) -> io::Result<()> {
    each_file(from, to, |file, copy| {
        copy.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::copy(file, copy).map(drop)
    })
}

/// Copies Markdown and the harmless part of the manifests.
pub fn definitions(from: &Path, to: &Path, manifests: Manifests) -> io::Result<()> {
    each_file(from, to, |file, copy| {
        if file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md")) {
            let text = without_code_keys(&fs::read(file)?);
            let hidden = || format!("{} declares hooks or servers in a form that cannot be left out", file.display());
            write_file(copy, without_inline_shell(&text.ok_or_else(|| io::Error::other(hidden()))?))
        } else if let Some((_, keys)) = manifests.iter().find(|(name, _)| file.ends_with(name)) {
            write_file(copy, with_keys(&fs::read(file)?, keys))
        } else {
            Ok(())
        }
    })
}

/// Follows a link only while it stays inside `from`.
fn each_file(from: &Path, to: &Path, mut copy: impl FnMut(&Path, &Path) -> io::Result<()>) -> io::Result<()> {
    let root = from.canonicalize()?;
    let is_wanted = |entry: &walkdir::DirEntry| {
        let stays_inside = || entry.path().canonicalize().is_ok_and(|target| target.starts_with(&root));
        entry.file_name() != ".git" && (!entry.path_is_symlink() || stays_inside())
    };
    fs::create_dir_all(to)?;
    // An entry that cannot be walked is a link that is broken or loops, and no host could read it either.
    for entry in WalkDir::new(&root).follow_links(true).into_iter().filter_entry(is_wanted).flatten() {
        if let (true, Ok(path)) = (entry.file_type().is_file(), entry.path().strip_prefix(&root)) {
            copy(entry.path(), &to.join(path))?;
        }
    }
    Ok(())
}

/// Renames the keys and keeps every other byte, since the faults of a file are what is being tested.
fn without_code_keys(markdown: &[u8]) -> Option<Vec<u8>> {
    static PATTERNS: LazyLock<Option<(Regex, Regex)>> = LazyLock::new(|| {
        let frontmatter = Regex::new(r"(?s-u)\A(?:\xEF\xBB\xBF)?\s*---(.*?)(?:\n---\s*?\n|\z)").ok()?;
        let key = Regex::new(&format!(r#"(?m)^([ \t]*["']?)((?:{})["']?[ \t]*:)"#, CODE_KEYS.join("|"))).ok()?;
        Some((frontmatter, key))
    });
    let (frontmatter, key) = PATTERNS.as_ref()?;
    let Some(block) = frontmatter.captures(markdown).and_then(|found| found.get(1)) else {
        return Some(markdown.to_vec());
    };
    let renamed = key.replace_all(block.as_bytes(), b"${1}unused-${2}");
    let parsed: serde_yaml::Value = serde_yaml::from_slice(&renamed).unwrap_or_default();
    let is_clean = CODE_KEYS.iter().all(|key| parsed.get(key).is_none());
    is_clean.then(|| [&markdown[..block.start()], &renamed, &markdown[block.end()..]].concat())
}

/// Hosts run ``!`command` `` and a fence opened with ` ```! ` as they load a body. A space stops both.
fn without_inline_shell(markdown: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(markdown.len());
    for &byte in markdown {
        if (byte == b'`' && text.ends_with(b"!")) || (byte == b'!' && text.ends_with(b"```")) {
            text.push(b' ');
        }
        text.push(byte);
    }
    text
}

fn with_keys(manifest: &[u8], keys: &[&str]) -> String {
    let text = String::from_utf8_lossy(manifest);
    match serde_json::from_str::<Map<String, Value>>(text.trim_start_matches('\u{feff}')) {
        Ok(mut fields) => {
            fields.retain(|key, _| keys.contains(&key.as_str()));
            Value::Object(fields).to_string()
        }
        // It stays broken, in a way that no lenient parser can find a command in.
        Err(_) => "{".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What arrives of one file when code is left out.
    fn copied(path: &str, text: &str) -> io::Result<Option<String>> {
        let (from, to) = (tempfile::tempdir()?, tempfile::tempdir()?);
        write_file(&from.path().join(path), text)?;
        definitions(from.path(), to.path(), &[("plugin.json", &["name"])])?;
        Ok(fs::read_to_string(to.path().join(path)).ok())
    }

    #[test]
    fn scripts_and_their_configuration_stay_behind() {
        for path in ["hooks/hooks.json", ".mcp.json", "plugins/guard.js", "monitors/monitors.json"] {
            assert_eq!(copied(path, "{}").unwrap(), None, "{path}");
        }
        let manifest = copied(".claude-plugin/plugin.json", r#"{"name": "kit", "mcpServers": {}}"#);
        assert_eq!(manifest.unwrap().unwrap(), r#"{"name":"kit"}"#);
        assert_eq!(copied("plugin.json", r#"{"hooks": {},,}"#).unwrap().unwrap(), "{");
    }

    #[test]
    fn a_definition_keeps_its_faults_and_loses_its_commands() {
        let text = "\u{feff}---\r\ndescription: a: b\r\n'hooks': {}\r\n---\r\nhooks: see !`ls`\n```!\nls\n```\n";
        let kept =
            "\u{feff}---\r\ndescription: a: b\r\n'unused-hooks': {}\r\n---\r\nhooks: see ! `ls`\n``` !\nls\n```\n";
        assert_eq!(copied("agents/a.md", text).unwrap().unwrap(), kept);
    }

    #[test]
    fn hooks_that_cannot_be_left_out_stop_the_copy() {
        for header in ["{name: a, hooks: {}}", r#""\x68ooks": {}"#] {
            assert!(copied("agents/a.md", &format!("---\n{header}\n---\n")).is_err(), "{header}");
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_link_out_of_the_folder_is_not_followed() {
        let (outer, to) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let from = outer.path().join("plugin");
        write_file(&outer.path().join("secret.md"), "outside").unwrap();
        write_file(&from.join("real.md"), "inside").unwrap();
        for (link, target) in [("out.md", "../secret.md"), ("in.md", "real.md"), ("loop", ".")] {
            std::os::unix::fs::symlink(target, from.join(link)).unwrap();
        }
        whole(&from, to.path()).unwrap();
        assert_eq!(fs::read_to_string(to.path().join("in.md")).unwrap(), "inside");
        assert!(!to.path().join("out.md").exists());
    }
}
