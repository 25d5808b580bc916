//! The examples of the manual run and print what it shows, and its links lead somewhere.
//!
//! A page is one folder, and in the reference so is each section. These blocks of it are carried out in order:
//!
//! - `file=PATH` after the language writes the block to that file, and `built=PATH` shows a file.
//! - In a `console` block each line with a `$` is run, and the lines after it are what it prints.
//!
//! A line with `…` alone stands for any lines. `ARCUS_UPDATE_DOCS=1` puts the real text in place of one that differs.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Parser, Tag};

use crate::support::Dir;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn pages() -> Vec<PathBuf> {
    let files = walkdir::WalkDir::new(root().join("docs")).into_iter().map(|entry| entry.unwrap().into_path());
    let of_docs = files.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    of_docs.chain(["README.md", "CHANGELOG.md"].map(|name| root().join(name))).collect()
}

fn fits(shown: &str, real: &str) -> bool {
    let parts = shown.lines().map(|line| if line == "…" { "(?s:.*)".to_owned() } else { regex::escape(line) + "\n" });
    regex::Regex::new(&format!(r"\A{}\z", parts.collect::<String>())).unwrap().is_match(real)
}

/// The reader's folder, `kit`, which starts with a manifest in the reference and empty elsewhere.
struct Desk {
    dir: Dir,
    folder: String,
}

impl Desk {
    fn new(is_reference: bool) -> Self {
        let dir = Dir::empty();
        fs::create_dir(dir.path("kit")).unwrap();
        if is_reference {
            dir.write("kit/.claude-plugin/plugin.json", r#"{"name": "kit", "version": "1.2.0"}"#);
        }
        Self { dir, folder: "kit".to_owned() }
    }

    fn run(&mut self, line: &str) -> String {
        let words = shlex::split(line).unwrap();
        if words[0] == "git" {
            assert!(self.dir.git(&format!("-C {} {}", self.folder, words[1..].join(" "))), "{line}");
            return String::new();
        }
        assert_eq!(words[0], "arcus", "{line}");
        let output = self.dir.command().args(&words[1..]).current_dir(self.dir.path(&self.folder)).output().unwrap();
        let printed = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
        assert!(output.status.code() < Some(2), "{line}: {printed}");
        let here = dunce::canonicalize(self.dir.path(&self.folder)).unwrap();
        printed
            .replace(&here.display().to_string(), "/path/to/kit")
            .lines()
            .map(|line| line.trim_end().to_owned() + "\n")
            .collect()
    }

    /// The block as it has to be.
    fn carry_out(&mut self, info: &str, block: &str) -> String {
        let path = |key: &str| Some(format!("{}/{}", self.folder, info.split_once(key)?.1));
        let kept_or = |shown: &str, real: String| if fits(shown, &real) { shown.to_owned() } else { real };
        if let Some(path) = path(" file=") {
            self.dir.write(&path, block);
        } else if let Some(path) = path(" built=") {
            return kept_or(block, self.dir.read(&path));
        } else if info == "console" {
            let mut right = String::new();
            for step in format!("\n{block}").split("\n$ ").skip(1) {
                let step = format!("{}\n", step.trim_end_matches('\n'));
                let (line, shown) = step.split_once('\n').unwrap();
                right += &format!("$ {line}\n{}", kept_or(shown, self.run(line)));
            }
            return right;
        }
        block.to_owned()
    }
}

fn with_real_output(page: &Path, text: &str) -> String {
    let is_reference = page.starts_with(root().join("docs/reference"));
    let (mut desk, mut right, mut lines) = (Desk::new(is_reference), String::new(), text.split_inclusive('\n'));
    while let Some(line) = lines.next() {
        right += line;
        if is_reference && line.starts_with("## ") {
            desk = Desk::new(true);
        }
        if line.starts_with("```") {
            let info = line.trim_start_matches('`');
            let fence = format!("{}\n", &line[..line.len() - info.len()]);
            let block: String = lines.by_ref().take_while(|line| *line != fence).collect();
            right += &(desk.carry_out(info.trim(), &block) + &fence);
        }
    }
    right
}

#[test]
fn generated_docs_show_real_output() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let right = with_real_output(&page, &text);
        if std::env::var_os("ARCUS_UPDATE_DOCS").is_none() {
            let difference = similar::TextDiff::from_lines(&text, &right).unified_diff().to_string();
            assert!(text == right, "{}:\n{difference}", page.display());
        } else if text != right {
            fs::write(&page, right).unwrap();
        }
    }
}

#[test]
fn only_a_line_of_its_own_stands_for_other_lines() {
    assert!(fits("a\n…\nd\n", "a\nb\nc\nd\n") && fits("…\nd\n", "a\nd\n") && fits("a\n…\n", "a\nb\n"));
    assert!(!fits("a\n…\nd\n", "a\nb\n") && !fits("a …\n", "a b\n") && !fits("a\n", "a\nb\n"));
}

#[test]
fn the_first_commands_of_the_readme_run() {
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    let dir = Dir::fixture("review-kit");
    fs::remove_file(dir.path("arcus.toml")).unwrap();
    for block in readme.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap()) {
        for line in block.lines().map(|line| line.split('#').next().unwrap().trim()) {
            match line.strip_prefix("arcus ") {
                Some(arguments) => drop(dir.run(arguments).exits(0)),
                // `.ci/run` runs the first, and `.ci/installs` the second.
                None => {
                    assert!(["cargo test", "cargo install --locked --path .", "cd path/to/my-plugin"].contains(&line))
                }
            }
        }
    }
    assert!(dir.has("dist/opencode") && dir.has("dist/packages/SHA256SUMS"));
}

/// As GitHub makes them.
fn anchors(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let titles = text.lines().filter_map(|line| line.strip_prefix('#')).map(|it| it.trim_start_matches('#').trim());
    let is_kept = |sign: &char| sign.is_alphanumeric() || " -_".contains(*sign);
    titles.map(|title| title.to_lowercase().chars().filter(is_kept).collect::<String>().replace(' ', "-")).collect()
}

#[test]
fn every_link_leads_somewhere_and_the_readme_has_one_to_every_page() {
    let (mut dead, mut from_readme) = (Vec::new(), Vec::new());
    for page in pages() {
        for event in Parser::new(&fs::read_to_string(&page).unwrap()) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else { continue };
            let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_live = target.exists() && (anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor));
            if !is_live && !file.starts_with("https://") {
                dead.push(format!("{}: {dest_url}", page.display()));
            }
            from_readme.extend((page == root().join("README.md")).then_some(target));
        }
    }
    assert_eq!(dead, [""; 0]);
    for page in pages().iter().filter(|page| **page != root().join("README.md")) {
        assert!(from_readme.iter().any(|linked| page.starts_with(linked)), "{}", page.display());
    }
}
