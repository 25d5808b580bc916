//! Files as people save them, and files that cannot be read.

use proptest::prelude::*;

use crate::support::{Dir, HOSTS, definition};

const CLEAN: &str = "---\nname: a\ndescription: \"Use when: tests fail, café\"\nargument-hint: \"[a] [b]\"\ntools: Read, Grep\n---\nOne.\nTwo.\n";

fn output(bytes: impl AsRef<[u8]>) -> [String; 4] {
    let dir = Dir::plugin(&[]);
    dir.write("agents/a.md", bytes);
    let dir = dir.build("");
    HOSTS.map(|host| dir.read(&format!("dist/{host}/agents/a.md")))
}

fn errors(bytes: impl AsRef<[u8]>) -> Vec<String> {
    let dir = Dir::plugin(&[]);
    dir.write("agents/a.md", bytes);
    dir.errors("--allow invalid-yaml --allow invalid-value --allow over-limit")
}

#[test]
fn every_ordinary_form_gives_the_same_output() {
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")).encode_utf16().flat_map(to_bytes).collect()
    };
    let changed = |from, to| CLEAN.replacen(from, to, 1).into_bytes();
    let forms: [Vec<u8>; 12] = [
        format!("\u{feff}{CLEAN}").into(),
        CLEAN.replace('\n', "\r\n").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        format!("\n \n{CLEAN}").into(),
        CLEAN.replace("---\n", "--- \n").into(),
        CLEAN.replace('"', "").into(),
        changed("Read, Grep", "Read Grep"),
        changed("Read, Grep", "[\"Read, Grep\"]"),
        changed(" Read, Grep", "\n\t- Read\n\t- Grep"),
        changed("name: a", "# -----\nname: &n a # the name"),
        changed("name: a\n", ""),
    ];
    let clean = output(CLEAN);
    for form in forms {
        assert_eq!(output(&form), clean, "{}", String::from_utf8_lossy(&form));
    }
}

#[test]
fn frontmatter_with_no_single_reading_cannot_be_waived() {
    for (text, place) in [
        ("---\ndescription: a\ntools: Read\ntools: Bash\n---\n", "4:1"),
        ("---\ndescription: a\ntools: Read\nBody", "1:1"),
        ("---\ndescription: fix issue #12 now\n---\n", "2:24"),
        ("---\ndescription: a\ncolor: #ff0000\n---\n", "3:8"),
        ("---\ndescription: \"Quoted\" then more\n---\n", "2:23"),
        ("---\n- a\n---\n", "2:1"),
    ] {
        assert_eq!(errors(text), [format!("invalid-yaml agents/a.md:{place}")], "{text}");
    }
    for text in [
        "---\ndescription: Use it.\n<example>\nuser: \"hi\"\n---\n",
        "---\ndescription: a\ntools: [Read, Grep\n---\n",
        "---\ndescription: a\ntools:Read\n---\n",
    ] {
        assert!(matches!(errors(text).as_slice(), [error] if error.starts_with("invalid-yaml")), "{text}");
    }
}

#[test]
fn a_missing_or_wrongly_typed_value_cannot_be_waived() {
    for (text, place) in [
        ("No frontmatter.", "1:1"),
        ("", "1:1"),
        ("---\nname: a\ntools: Read\n---\n", "1:1"),
        ("---\ndescription: \"\"\n---\n", "2:14"),
        ("---\ndescription: a\ntools:\n---\n", "3:1"),
        ("---\ndescription: a\ntools: true\n---\n", "3:8"),
        ("---\ndescription: a\ntools: {read: true}\n---\n", "3:8"),
        ("---\ndescription: a\nmaxTurns: 0\n---\n", "3:11"),
        ("---\nname: ../x\ndescription: a\n---\n", "2:7"),
        ("---\nname: CON\ndescription: a\n---\n", "2:7"),
    ] {
        assert_eq!(errors(text), [format!("invalid-value agents/a.md:{place}")], "{text}");
    }
    assert_eq!(errors(b"---\ndescription: caf\xe9\n---\n"), ["invalid-syntax agents/a.md:2:17"]);
}

#[test]
fn a_limit_is_refused_by_name() {
    let bomb: String = (1..12).map(|n| format!("  k{n}: &k{n} [{}]\n", format!("*k{}, ", n - 1).repeat(9))).collect();
    for (fields, limit) in [
        (format!("metadata:\n  k0: &k0 x\n{bomb}"), "256 KiB"),
        (format!("metadata: {}", "x".repeat(300_000)), "256 KiB"),
        (format!("metadata: {}{}", "[".repeat(33), "]".repeat(33)), "32 levels"),
        (format!("metadata: {}", "[".repeat(100_000)), "32 levels"),
        (format!("---\n{}", "x".repeat(4 << 20)), "4 MiB"),
    ] {
        let diagnostic = &Dir::agent(&fields, "").diagnostics("--allow over-limit")[0];
        assert!(
            diagnostic["rule"] == "over-limit" && diagnostic["message"].to_string().contains(limit),
            "{diagnostic}"
        );
    }
    assert_eq!(Dir::agent(&format!("metadata: {}{}", "[".repeat(31), "]".repeat(31)), "").errors(""), [""; 0]);
}

#[test]
fn one_run_reports_every_bad_file_and_a_broken_file_keeps_its_name() {
    let dir = Dir::agent("tools: Grpe", "See kit:b.")
        .with(&[("agents/b.md", "---\nx: [\n"), (".claude-plugin/plugin.json", "{\n\"name\": \"kit\",\n}")]);
    assert_eq!(
        dir.errors(""),
        [
            "invalid-syntax .claude-plugin/plugin.json:3:1",
            "unknown-tool agents/a.md:4:8",
            "invalid-yaml agents/b.md:1:1"
        ]
    );
}

#[test]
fn authored_text_cannot_drive_the_terminal() {
    let run = Dir::agent("\"\\e[2Jkey\": \u{202e}x", "").run("check").exits(1);
    assert!(run.stderr.contains("key") && !run.stderr.contains(['\x1b', '\u{202e}']));
}

#[test]
fn two_items_cannot_share_a_name() {
    let dir = Dir::agent("tools: Read", "").with(&[("agents/sub/other.md", &definition("A", "tools: Read", ""))]);
    assert_eq!(dir.errors("--allow name-collision"), ["name-collision agents/a.md:2:7 agents/sub/other.md:2:7"]);
    let dir = Dir::skill("", "").with(&[("commands/s.md", "Do it.")]);
    assert_eq!(dir.errors(""), ["name-collision commands/s.md:1:1 skills/s/SKILL.md:2:7"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, failure_persistence: None, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_description_survives_every_emitter(texts in prop::collection::vec("x(\\PC|[-:#'\"\\\\\n\t\u{85}\u{7f}\u{2028}]|---){0,30}x", 20)) {
        let dir = Dir::plugin(&[]);
        for (index, text) in texts.iter().enumerate() {
            let escaped: String = text.chars().map(|c| format!("\\U{:08x}", c as u32)).collect();
            dir.write(&format!("agents/a{index}.md"), format!("---\ndescription: \"{escaped}\"\ntools: []\n---\n"));
        }
        let dir = dir.build("");
        for (index, text) in texts.iter().enumerate() {
            for host in HOSTS {
                prop_assert_eq!(&dir.header(&format!("dist/{host}/agents/a{index}.md"))["description"], text.as_str());
            }
        }
    }

    #[test]
    fn no_text_makes_arcus_fail_to_run(texts in prop::collection::vec(
        "(---\n|description: |tools: |arcus:\n  |<!-- only: vscode -->|<!-- /only -->|kit:|subagent_type: |\\$ARGUMENTS|\\$\\{CLAUDE_PLUGIN_ROOT\\}|agents/|\\.md|```|!`|[-\\[\\]{}$@!`\"'#&*:/. \n\\\\019aé😀]){0,40}", 30
    )) {
        let dir = Dir::plugin(&[]);
        for (index, text) in texts.iter().enumerate() {
            dir.write(&format!("agents/a{index}.md"), format!("---\n{text}\n---\n{text}"));
            dir.write(&format!("commands/c{index}.md"), format!("x{text}"));
            dir.write(&format!("skills/s{index}/SKILL.md"), format!("---\ndescription: d\n---\n{text}"));
        }
        let run = dir.run("check");
        prop_assert!(run.status <= 1, "{}", run.stderr);
    }
}
