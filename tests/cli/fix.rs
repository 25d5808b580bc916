use std::fs;

use crate::support::{Dir, definition};

const AGENT: &str = "agents/a.md";
const BROKEN: &str =
    "---\nname: a\ndescription: Prüft: x\n<example>\nuser: \"go\"\n</example>\ntools: Read\n---\nBody 😀\n";
const MENDED: &str =
    "---\nname: a\ndescription: |-\n  Prüft: x\n  <example>\n  user: \"go\"\n  </example>\ntools: Read\n---\nBody 😀\n";

#[test]
fn a_safe_fix_makes_the_check_pass_and_is_stable() {
    let dir = Dir::plugin(&[(AGENT, BROKEN)]);
    assert!(dir.run("check").exits(1).stdout.contains("`arcus check --fix` has a fix for 1 finding"));
    assert_eq!(dir.read(AGENT), BROKEN);
    assert!(dir.run("check --fix").exits(0).stderr.contains("made 1 change in agents/a.md"));
    assert_eq!(dir.read(AGENT), MENDED);
    assert!(!dir.run("check --fix").exits(0).stderr.contains("fixed"));
}

#[test]
fn a_file_stays_saved_as_it_was() {
    let ways: [fn(&str) -> Vec<u8>; 5] = [
        |text| format!("\u{feff}{text}").into_bytes(),
        |text| text.replace('\n', "\r\n").into_bytes(),
        |text| text.replace("name: a\n", "name: a\r\n").replace("Read\n", "Read\r\n").into_bytes(),
        |text| format!("\u{feff}{text}").replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for save in ways {
        let dir = Dir::plugin(&[]);
        dir.write(AGENT, save(BROKEN));
        dir.run("check --fix").exits(0);
        assert_eq!(fs::read(dir.path(AGENT)).unwrap(), save(MENDED));
    }
}

#[cfg(unix)]
#[test]
fn permissions_and_links_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let dir = Dir::plugin(&[(".shared/a.md", BROKEN)]);
    fs::set_permissions(dir.path(".shared/a.md"), fs::Permissions::from_mode(0o750)).unwrap();
    fs::create_dir(dir.path("agents")).unwrap();
    symlink("../.shared/a.md", dir.path(AGENT)).unwrap();
    dir.run("check --fix").exits(0);
    assert!(dir.path(AGENT).is_symlink());
    assert_eq!((dir.read(".shared/a.md").as_str(), dir.files(".shared")), (MENDED, vec!["a.md".to_owned()]));
    assert_eq!(dir.path(AGENT).metadata().unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
fn a_change_of_behaviour_needs_its_flag_and_uncovers_the_next_fix() {
    let dir = Dir::agent("tools: Read\ndisallowed-tools: Bahs", "");
    assert!(dir.run("check --fix").exits(1).stdout.contains("--unsafe-fixes"));
    assert_eq!(dir.read(AGENT), definition("a", "tools: Read\ndisallowed-tools: Bahs", ""));
    dir.run("check --unsafe-fixes").exits(2);
    dir.run("check --fix --unsafe-fixes").exits(0);
    assert_eq!(dir.read(AGENT), definition("a", "tools: Read\ndisallowedTools: Bash", ""));
}

#[test]
fn a_rename_makes_no_duplicate_and_holds_up_no_other_fix() {
    for (before, after) in [
        ("allowed-tools: Read\ntools: Grpe", "allowed-tools: Read\ntools: Grep"),
        ("allowed-tools: Read\nallowedTools: Grep", "tools: Read\nallowedTools: Grep"),
        (
            "tools: Read\nuser-invocable: true\ndisable-model-invocation: true",
            "tools: Read\nuser-invocable: true\ndisable-model-invocation: true",
        ),
    ] {
        let dir = Dir::agent(before, "");
        dir.run("check --fix --unsafe-fixes").exits(1);
        assert_eq!(dir.read(AGENT), definition("a", after, ""));
    }
}

#[test]
fn a_rename_makes_no_second_spelling_of_a_field() {
    let fields = "disallowed-tools: Bash\ndenied-tools: Edit";
    let dir = Dir::skill(fields, "");
    dir.run("check --fix --unsafe-fixes").exits(1);
    assert_eq!(dir.read("skills/s/SKILL.md"), definition("s", fields, ""));
}

#[test]
fn a_resource_is_fixed_in_its_own_line_ends() {
    let dir = Dir::skill("", "Read [the notes](notes.md).\n").with(&[
        ("agents/reviewer.md", &definition("reviewer", "tools: Read", "")),
        ("skills/s/notes.md", "\u{feff}One\r\nDispatch kit:reviwer.\r\n"),
    ]);
    dir.run("check --fix --unsafe-fixes").exits(0);
    assert_eq!(dir.read("skills/s/notes.md"), "\u{feff}One\r\nDispatch kit:reviewer.\r\n");
}

#[test]
fn a_waived_finding_is_not_fixed() {
    let dir = Dir::agent("tools: Read, Grpe", "");
    dir.run("check --fix --unsafe-fixes --allow unknown-tool").exits(0);
    assert!(dir.read(AGENT).contains("Grpe"));
}

#[test]
fn the_diff_is_a_patch_of_all_rounds_and_changes_nothing() {
    let before = BROKEN.replace("tools: Read", "allowed-tools: Raed").replace('\n', "\r\n");
    let dir = Dir::plugin(&[(AGENT, &before)]);
    dir.write(".patch", dir.run("check --diff --unsafe-fixes").exits(1).stdout);
    assert_eq!(dir.read(AGENT), before);
    assert!(dir.git("apply .patch"));
    assert_eq!(dir.read(AGENT), MENDED.replace('\n', "\r\n"));
    assert_eq!(dir.run("check --diff --unsafe-fixes").exits(0).stdout, "");
}

#[test]
fn json_output_has_only_what_is_left() {
    assert_eq!(Dir::plugin(&[(AGENT, BROKEN)]).errors("--fix"), [""; 0]);
}
