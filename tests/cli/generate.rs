use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::Dir;

fn output(arguments: &str) -> String {
    Dir::empty().run(arguments).exits(0).stdout
}

fn commands() -> Vec<String> {
    let help = output("--help");
    let lines = help.split_once("Commands:\n").unwrap().1.lines().take_while(|line| !line.is_empty());
    let names = lines.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names: Vec<_> = names.filter(|name| !matches!(*name, "" | "help")).map(str::to_owned).collect();
    assert!(names.iter().any(|name| name == "package"), "{help}");
    names
}

#[test]
fn every_command_has_an_example_in_its_help_and_a_section_in_the_manual() {
    let manual = output("generate man");
    for name in commands() {
        let help = output(&format!("{name} --help"));
        assert!(
            help.split_once("\nExample").is_some_and(|(_, rest)| rest.contains(&format!("arcus {name}"))),
            "{help}"
        );
        assert!(manual.contains(&format!(".SH \"ARCUS {}\"", name.to_uppercase())), "{name}");
    }
    assert!(manual.contains(r"\-\-set\-version") && !manual.contains("HARNESS"));
}

#[test]
fn every_shell_gets_the_public_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = output(&format!("generate completions {shell}"));
        assert!(script.contains("set-version") && script.contains("explain") && !script.contains("harness"), "{shell}");
    }
}

#[test]
fn generated_docs_have_the_current_schema() {
    let (path, schema) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("arcus.schema.json"), output("generate schema"));
    if std::env::var_os("ARCUS_UPDATE_DOCS").is_some() {
        fs::write(&path, &schema).unwrap();
    }
    let committed = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(committed == schema, "regenerate it with `ARCUS_UPDATE_DOCS=1 cargo test --test cli generated_docs`");
}

#[test]
fn the_schema_is_as_closed_as_the_parser() {
    let schema: Value = serde_json::from_str(&output("generate schema")).unwrap();
    let keys = &schema["properties"];
    for closed in [&schema, &keys["rules"], &keys["host"], &schema["definitions"]["Host"]] {
        assert_eq!(closed["additionalProperties"], false, "{closed}");
    }
    assert!(keys["rules"]["properties"]["unknown-tool"].is_object() && keys["host"]["properties"]["apm"].is_object());
    assert_eq!(schema["definitions"]["Waive"]["required"], serde_json::json!(["rule", "reason"]));
}
