//! `arcus waive`, and the line of a finding that offers it.

use crate::support::{Dir, definition};

fn two_agents() -> Dir {
    let agent = |name| definition(name, "tools: Read\nmaxTurns: 5", "Work.");
    Dir::plugin(&[("agents/a.md", &agent("a")), ("agents/[b].md", &agent("b"))])
}

#[test]
fn it_accepts_the_findings_of_the_files_and_hosts_that_have_them() {
    let dir = two_agents();
    assert!(dir.run("check").stderr.contains("to accept it: arcus waive ignored-field --reason \"…\"\n"));
    let run = dir.run("waive ignored-field ./agents/a.md --reason Short. --host vscode").exits(0);
    assert_eq!(
        run.stdout,
        "waived `ignored-field` in arcus.toml:\n  `maxTurns` on an agent would have no effect (1 file, on vscode)\n"
    );
    assert_eq!(
        dir.read("arcus.toml"),
        "[[waive]]\nrule = \"ignored-field\"\nfiles = [\n  \"/agents/a.md\",\n]\nhosts = [\"vscode\"]\nreason = \"Short.\"\n"
    );
    assert!(dir.run("check --host vscode").stderr.contains("arcus waive ignored-field 'agents/[b].md' --reason"));
    dir.run("waive ignored-field agents --reason \"x\"\\").exits(0);
    assert_eq!(dir.findings(""), [""; 0]);
    dir.write("agents/c.md", definition("c", "tools: Read\nmaxTurns: 5", "Work."));
    assert_eq!(dir.errors("--host vscode"), ["ignored-field agents/c.md:5:1 vscode"]);
}

#[test]
fn the_file_keeps_what_it_has() {
    let dir = two_agents().with(&[("arcus.toml", "\u{feff}# Ours.\r\nhosts = ['vscode']")]);
    dir.run("waive ignored-field --reason Short.").exits(0);
    let text = dir.read("arcus.toml");
    assert!(text.starts_with("\u{feff}# Ours.\r\nhosts = ['vscode']\r\n[[waive]]\r\n"), "{text:?}");
    assert_eq!(dir.findings(""), [""; 0]);
}

#[test]
fn it_writes_nothing_that_would_not_help() {
    let dir = two_agents().with(&[("agents/c.md", "---\ntools: Read\n---\n")]);
    for (arguments, cause) in [
        ("ignored-field --reason …", "say in `--reason` why"),
        ("ignored-field agents/gone.md --reason A", "has no finding of `ignored-field` there"),
        ("ignored-field agents/a.md agents/gone.md --reason A", "`agents/gone.md` has no finding"),
        ("invalid-value --reason A", "cannot be waived"),
        ("ignored-feld --reason A", "did you mean `ignored-field`?"),
    ] {
        assert!(dir.run(&format!("waive {arguments}")).exits(2).stderr.contains(cause), "{arguments}");
        assert!(!dir.has("arcus.toml"));
    }
    dir.write("arcus.toml", "waive = []\n");
    assert!(dir.run("waive ignored-field --reason A").exits(2).stderr.contains("as `[[waive]]`"));
    assert_eq!(dir.read("arcus.toml"), "waive = []\n");
}

#[test]
fn the_offered_command_leaves_the_rules_other_findings_alone() {
    let dir = two_agents().with(&[("skills/s/SKILL.md", &definition("s", "model: haiku", "Work."))]);
    assert!(dir.run("check").stderr.contains("arcus waive ignored-field 'agents/[b].md' agents/a.md --reason"));
}

#[cfg(unix)]
#[test]
fn a_path_may_be_absolute_and_a_name_may_have_a_star() {
    let dir = Dir::plugin(&[("agents/a*.md", &definition("a", "tools: Read\nmaxTurns: 5", "Work."))]);
    dir.run(&format!("waive ignored-field {} --reason A", dir.path("agents").display())).exits(0);
    assert_eq!(dir.findings_of("ignored-field"), [""; 0]);
}
