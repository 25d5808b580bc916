//! Holds the code to the shape that `docs/architecture.md` describes.

#![allow(clippy::unwrap_used, clippy::panic)]

mod scan;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use scan::{SourceFile, source_files};

/// From the bottom. A layer imports only those before it.
const LAYERS: [&str; 10] =
    ["base", "diagnostics", "syntax", "ir", "hosts", "frontend", "compiler", "output", "lab", "commands"];

/// The files at the top of `src/` stand above every layer.
fn height(module: &[String]) -> usize {
    module.first().and_then(|name| LAYERS.iter().position(|layer| layer == name)).unwrap_or(LAYERS.len())
}

fn imports_that_point_up(files: &[SourceFile]) -> Vec<String> {
    let mut faults = Vec::new();
    for file in files {
        for import in file.imports.iter().filter(|import| height(import) > height(&file.module)) {
            faults.push(format!("{} imports {}", file.path, import.join("::")));
        }
    }
    faults
}

/// The folders from which imports lead back to themselves, through the folders beside them.
fn folders_in_a_circle(files: &[SourceFile]) -> Vec<String> {
    let folders: BTreeSet<&[String]> = files.iter().map(SourceFile::folder).collect();
    let mut edges = BTreeMap::<&[String], BTreeSet<&[String]>>::new();
    for file in files {
        for import in &file.imports {
            let depth = file.module.iter().zip(import).take_while(|(a, b)| a == b).count() + 1;
            if let (Some(from), Some(to)) = (file.module.get(..depth), import.get(..depth))
                && folders.contains(from)
                && folders.contains(to)
            {
                edges.entry(from).or_default().insert(to);
            }
        }
    }

    let mut circling = Vec::new();
    for &start in edges.keys() {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(folder) = pending.pop() {
            pending.extend(edges.get(folder).into_iter().flatten().filter(|next| reached.insert(**next)));
        }
        if reached.contains(start) {
            circling.push(start.join("/"));
        }
    }
    circling
}

/// Where code in these layers has one of these words, apart from its tests.
fn uses_of(layers: &[&str], words: &[&str]) -> Vec<String> {
    let mut uses = Vec::new();
    for file in source_files().iter().filter(|file| layers.iter().any(|layer| file.lies_in(layer))) {
        for word in words.iter().filter(|word| file.words.contains(**word)) {
            uses.push(format!("{} has {word}", file.path));
        }
    }
    uses
}

#[test]
fn every_folder_is_a_layer() {
    let files = source_files();
    let folders: BTreeSet<_> = files.iter().filter_map(|file| file.folder().first()).map(String::as_str).collect();
    assert_eq!(folders, BTreeSet::from(LAYERS));
}

#[test]
fn no_import_points_up_the_stack() {
    assert_eq!(imports_that_point_up(&source_files()), [""; 0]);
}

#[test]
fn no_folders_import_each_other_in_a_circle() {
    assert_eq!(folders_in_a_circle(&source_files()), [""; 0]);
}

#[test]
fn an_import_is_seen_however_it_is_written() {
    for (path, code) in [
        ("ir/a.rs", "use crate::hosts::Host;"),
        ("ir/a.rs", "use crate::{base::span, hosts::{self, Host}};"),
        ("ir/a.rs", "fn f() { println!(\"{}\", crate::hosts::ids().len()); }"),
        ("ir/a.rs", "use super::super::hosts;"),
        ("ir/mod.rs", "use super::hosts;"),
        ("ir/a.rs", "mod tests { use super::super::super::hosts; }"),
    ] {
        assert_ne!(imports_that_point_up(&[SourceFile::new(path, code)]), [""; 0], "{code}");
    }
    let harmless = "use super::hosts; // crate::hosts\n pub(crate) fn f() {} mod tests { use super::super::hosts; }";
    assert_eq!(imports_that_point_up(&[SourceFile::new("ir/a.rs", harmless)]), [""; 0]);

    let circle = [("lab/a/mod.rs", "b"), ("lab/b/x.rs", "c"), ("lab/c/mod.rs", "a"), ("lab/d/mod.rs", "a")];
    let files = circle.map(|(path, next)| SourceFile::new(path, &format!("use crate::lab::{next}::X;")));
    assert_eq!(folders_in_a_circle(&files), ["lab/a", "lab/b", "lab/c"]);
}

#[test]
fn a_command_imports_no_other_command() {
    let files = source_files();
    let modules: BTreeSet<_> = files.iter().map(|file| file.module.as_slice()).collect();
    for file in files.iter().filter(|file| file.lies_in("commands") && file.module.len() > 1) {
        for other in file.imports.iter().filter_map(|import| import.get(..2)) {
            let is_command = other[0] == "commands" && other[1] != "common" && modules.contains(other);
            assert!(!is_command || other == &file.module[..2], "{} imports {}", file.path, other.join("::"));
        }
    }
}

#[test]
fn the_harness_knows_nothing_of_what_it_witnesses() {
    for file in source_files().iter().filter(|file| file.path.starts_with("lab/harness/")) {
        for import in &file.imports {
            assert!(
                import[0] == "base" || import.get(..2).is_some_and(|top| top == ["lab", "harness"]),
                "{}: {}",
                file.path,
                import.join("::")
            );
        }
    }
}

/// A method of `Path` takes no argument, which tells it from the one of `FileSystem` that has its name.
const DISK: &[&str] = &[
    "fs",
    "Disk",
    "walkdir",
    "process",
    "canonicalize",
    "read_dir",
    "read_link",
    "is_dir",
    "is_symlink",
    "try_exists",
    "symlink_metadata",
    "exists()",
    "is_file()",
    "metadata()",
];

#[test]
fn nothing_between_the_frontend_and_the_output_reads_or_writes() {
    let surroundings =
        [DISK, &["FileSystem", "exists", "is_file", "files()", "var", "var_os", "SystemTime", "println", "eprintln"]]
            .concat();
    assert_eq!(uses_of(&["ir", "hosts", "compiler"], &surroundings), [""; 0]);
}

#[test]
fn the_frontend_reads_through_the_one_trait() {
    assert_eq!(uses_of(&["syntax", "frontend"], DISK), [""; 0]);
}

#[test]
fn only_the_lab_names_a_host_by_its_id() {
    let tables = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/hosts")).unwrap();
    let names = tables.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let ids: Vec<_> = names.filter_map(|name| Some(format!("{:?}", name.strip_suffix(".toml")?))).collect();
    assert!(ids.contains(&r#""opencode""#.to_owned()));
    let layers: Vec<_> = LAYERS.into_iter().filter(|layer| *layer != "lab").collect();
    assert_eq!(uses_of(&layers, &ids.iter().map(String::as_str).collect::<Vec<_>>()), [""; 0]);
}

#[test]
fn no_two_types_have_one_name() {
    let files = source_files();
    let mut places = BTreeMap::<_, Vec<_>>::new();
    for file in &files {
        for name in &file.types {
            places.entry(name).or_default().push(&file.path);
        }
    }
    assert!(places.contains_key(&"Finding".to_owned()));
    places.retain(|_, paths| paths.len() > 1);
    assert_eq!(places, BTreeMap::new());
}

#[test]
fn every_module_opens_with_what_it_is_for() {
    let silent = source_files().into_iter().filter(|file| !file.has_opening_comment).map(|file| file.path);
    assert_eq!(silent.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_guides_name_only_code_that_exists() {
    let root = env!("CARGO_MANIFEST_DIR");
    for guide in
        ["architecture.md", "contributing/README.md", "contributing/adding-a-host.md", "contributing/real-hosts.md"]
    {
        let text = fs::read_to_string(format!("{root}/docs/{guide}")).unwrap();
        // A function is given as `path.rs::name`.
        for literal in text.split('`').filter(|part| part.starts_with("src/") && !part.contains(['<', ' '])) {
            let (path, function) = literal.split_once("::").unwrap_or((literal, ""));
            assert!(fs::exists(format!("{root}/{path}")).unwrap(), "{guide} names {literal}");
            if !function.is_empty() {
                let code = fs::read_to_string(format!("{root}/{path}")).unwrap();
                let is_there = ["(", "<"].iter().any(|next| code.contains(&format!("fn {function}{next}")));
                assert!(is_there, "{guide} names {literal}");
            }
        }
    }
}
