//! Copies native files into the sandbox, with or without what would make a host run their code.
//!
//! Leaving code out works by allowlist, so that a kind of component that a host adds tomorrow stays out too.

use std::path::Path;
use std::{fs, io};

use walkdir::WalkDir;

use super::{disarm, write_file};

/// The JSON and YAML files that say where definitions lie and what they may do, each with the keys that start nothing.
pub type Manifests = &'static [(&'static str, &'static [&'static str])];

/// The folders in which a TOML file defines something. Elsewhere it is a host's configuration.
const TOML_FOLDERS: [&str; 3] = ["agents", "commands", "policies"];

pub fn whole(from: &Path, to: &Path) -> io::Result<()> {
    each_file(from, to, |file, copy| {
        copy.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::copy(file, copy).map(drop)
    })
}

/// Copies Markdown, TOML definitions and the harmless part of the manifests.
pub fn definitions(from: &Path, to: &Path, manifests: Manifests) -> io::Result<()> {
    each_file(from, to, |file, copy| {
        let is = |kind: &str| file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(kind));
        let is_in = |folder: &&str| copy.strip_prefix(to).is_ok_and(|path| path.iter().any(|part| part == *folder));
        if is("md") {
            let hidden = || format!("{} declares hooks or servers in a form that cannot be left out", file.display());
            write_file(copy, disarm::markdown(&fs::read(file)?).ok_or_else(|| io::Error::other(hidden()))?)
        } else if is("toml") && TOML_FOLDERS.iter().any(is_in) {
            write_file(copy, disarm::toml(&fs::read(file)?))
        } else if let Some((_, keys)) = manifests.iter().find(|(name, _)| file.ends_with(name)) {
            write_file(copy, disarm::manifest(&fs::read(file)?, keys, is("yaml")))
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

#[cfg(test)]
mod tests {
    use super::*;

    /// What arrives of one file when code is left out.
    fn copied(path: &str, text: &str) -> io::Result<Option<String>> {
        let (from, to) = (tempfile::tempdir()?, tempfile::tempdir()?);
        write_file(&from.path().join(path), text)?;
        definitions(from.path(), to.path(), &[("plugin.json", &["name"]), ("agents/openai.yaml", &["policy"])])?;
        Ok(fs::read_to_string(to.path().join(path)).ok())
    }

    #[test]
    fn scripts_and_their_configuration_stay_behind() {
        for path in [
            "hooks/hooks.json",
            ".mcp.json",
            "plugins/guard.js",
            "monitors/monitors.json",
            ".codex/config.toml",
            ".vibe/hooks.toml",
        ] {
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
    fn a_toml_definition_keeps_its_bytes_unless_it_holds_code() {
        let plain = "# Kept\ncolor = 'red'\nenabled_tools = []\n";
        assert_eq!(copied(".vibe/agents/a.toml", plain).unwrap().unwrap(), plain);
        let server = "name = 'a'\nnotify = ['sh']\n[mcp_servers.own]\ncommand = 'sh'\n";
        assert_eq!(copied("agents/a.toml", server).unwrap().unwrap(), "name = \"a\"\n");
        let shell = copied("commands/a/b.toml", r#"prompt = "!{ls} \u0021{ls} @{a.toml}""#);
        assert_eq!(shell.unwrap().unwrap(), "prompt = \"! {ls} ! {ls} @ {a.toml}\"\n");
        assert_eq!(copied("commands/a.toml", "prompt = '!{ls}").unwrap().unwrap(), "{");
    }

    #[test]
    fn the_code_in_other_hosts_definitions_stays_behind() {
        let agent = "---\nmcp_servers:\n  own:\n\n    command: sh\nexecutor: {}\n---\nSee !{ls}\n";
        assert_eq!(copied("agents/a.md", agent).unwrap().unwrap(), "---\nunused-executor: {}\n---\nSee ! {ls}\n");
        let policy = copied("skills/a/agents/openai.yaml", "policy: {x: false}\ndependencies: {tools: []}\n");
        assert_eq!(policy.unwrap().unwrap(), r#"{"policy":{"x":false}}"#);
    }

    #[test]
    fn hooks_that_cannot_be_left_out_stop_the_copy() {
        for header in ["{name: a, hooks: {}}", r#""\x68ooks": {}"#, "{mcp_servers: {}}", "- auth: {}"] {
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
