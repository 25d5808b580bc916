//! The README's commands run, and print what it shows.

use std::path::Path;

use crate::support::Dir;

const README: &str = include_str!("../../README.md");

/// What follows each opening fence: its language, then its lines.
fn blocks() -> impl Iterator<Item = (&'static str, &'static str)> {
    README.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

/// The examples where the README expects them, and a plugin of the reader's that has no `arcus.toml` yet.
fn checkout() -> Dir {
    let dir = Dir::empty();
    for (fixture, place) in [
        ("review-kit", "fixtures/review-kit"),
        ("leaky-reviewer", "fixtures/leaky-reviewer"),
        ("historian", "fixtures/historian"),
        ("review-kit", "my-plugin"),
    ] {
        std::fs::create_dir_all(dir.path("fixtures")).unwrap();
        let copy = Dir::fixture(fixture);
        std::fs::rename(copy.path(""), dir.path(place)).unwrap();
    }
    std::fs::remove_file(dir.path("my-plugin/arcus.toml")).unwrap();
    dir
}

#[test]
fn every_command_runs() {
    let dir = checkout();
    for (_, lines) in blocks().filter(|(language, _)| *language == "sh") {
        let mut folder = ".";
        for line in lines.lines().map(|line| line.split('#').next().unwrap().trim()) {
            match (line.strip_prefix("arcus ").or(line.strip_prefix("cargo run -- -C ")), line.strip_prefix("cd ")) {
                (Some(arguments), _) if line.starts_with("cargo") => drop(dir.run(&format!("-C {arguments}")).exits(0)),
                (Some(arguments), _) => drop(dir.run(&format!("-C {folder} {arguments}")).exits(0)),
                (None, Some(next)) => folder = next,
                // `.ci/run` runs the first, and `.ci/installs` the second.
                (None, None) => assert!(["cargo test", "cargo install --locked --path ."].contains(&line), "{line}"),
            }
        }
    }
    assert!(dir.has("fixtures/review-kit/dist/opencode") && dir.has("my-plugin/dist/packages/SHA256SUMS"));
}

#[test]
fn the_output_that_it_shows_is_real() {
    let dir = checkout();
    let sessions: Vec<_> = blocks().filter_map(|(_, lines)| lines.strip_prefix("$ arcus ")?.split_once('\n')).collect();
    assert_eq!(sessions.len(), 3);
    for (arguments, shown) in sessions {
        let run = dir.run(arguments);
        let printed = run.stdout + &run.stderr;
        assert!(printed.contains(shown), "{printed}");
    }
}

#[test]
fn it_links_to_every_page_and_each_link_leads_somewhere() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    for page in std::fs::read_dir(root.join("docs")).unwrap() {
        let name = page.unwrap().file_name().into_string().unwrap();
        assert!(README.contains(&format!("](docs/{name}")), "{name}");
    }
    for link in README.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap()) {
        assert!(root.join(link).exists(), "{link}");
    }
}
