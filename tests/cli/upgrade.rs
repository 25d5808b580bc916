//! Projects that the first release built, as `first-release/make` recorded them.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::Dir;

const PROJECTS: [&str; 4] = ["plugin", "project", "user", "team"];

/// `stage` is `before` or `built`. The project is moved to `now/`, since a manifest knows where its source lies.
fn unpacked(stage: &str, project: &str) -> Dir {
    let dir = Dir::empty();
    let bytes = &include_bytes!("first-release/projects.tar.gz")[..];
    tar::Archive::new(flate2::read::GzDecoder::new(bytes)).unpack(dir.path("")).unwrap();
    std::fs::rename(dir.path(&format!("{stage}/{project}")), dir.path("now")).unwrap();
    dir
}

/// Each file's text. In a settings file, the order of keys and the gaps between tables depend on which build came first.
fn contents(dir: &Dir) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    let origin = regex::Regex::new(r#""origin": "\w+""#).unwrap();
    for path in dir.files("now") {
        let mut text = dir.read(&format!("now/{path}"));
        if let Ok(mut json) = serde_json::from_str::<Value>(&text) {
            json.sort_all_objects();
            text = format!("{json:#}");
        } else if path.ends_with("config.toml") {
            text = text.replace("\n\n", "\n");
        }
        files.insert(path, origin.replace_all(&text, "").into_owned());
    }
    files
}

#[track_caller]
fn assert_same(found: &Dir, expected: &Dir) {
    let (found, expected) = (contents(found), contents(expected));
    assert_eq!(found.keys().collect::<Vec<_>>(), expected.keys().collect::<Vec<_>>());
    for (path, text) in &expected {
        assert_eq!(found[path], *text, "{path}");
    }
}

#[test]
fn a_rebuild_leaves_what_a_first_build_would() {
    for project in PROJECTS {
        let (upgraded, fresh) = (unpacked("built", project), unpacked("before", project));
        assert!(upgraded.files("now").len() > fresh.files("now").len() + 30, "{project}");
        for dir in [&upgraded, &fresh] {
            dir.run("-C now/kit build").exits(0);
            dir.run("-C now/kit check --drift").exits(0);
        }
        assert_same(&upgraded, &fresh);
    }
}

#[test]
fn cleaning_leaves_what_the_owner_had() {
    for project in PROJECTS {
        for commands in [&["clean"][..], &["build", "clean"]] {
            let dir = unpacked("built", project);
            for command in commands {
                dir.run(&format!("-C now/kit {command}")).exits(0);
            }
            assert_same(&dir, &unpacked("before", project));
        }
    }
}
