//! CI services read commands from what a job prints, so no authored text may look like one.

/// GitHub Actions, Azure Pipelines and TeamCity find these anywhere in a line.
const OPENERS: [&str; 3] = ["##[", "##vso[", "##teamcity["];

/// Text for people, with a space put into each command.
pub fn defuse(text: &str) -> String {
    let mut defused = String::with_capacity(text.len());
    for line in text.split_inclusive(['\n', '\r']) {
        if starts_command(line) {
            defused += &line.replacen("::", ": :", 1);
        } else {
            defused += line;
        }
    }
    without_openers(&defused)
}

/// The same for text that cannot be at the start of a line.
pub fn without_openers(text: &str) -> String {
    let mut defused = text.to_owned();
    for opener in OPENERS {
        defused = defused.replace(opener, &opener.replacen("##", "## ", 1));
    }
    defused
}

/// JSON that has the same value. No line of it starts with a colon, and a `#` can only be in a string.
pub fn defuse_json(json: &str) -> String {
    let mut defused = json.to_owned();
    for opener in OPENERS {
        defused = defused.replace(opener, &opener.replacen('#', r"\u0023", 1));
    }
    defused
}

/// GitHub Actions takes such a line for a command.
fn starts_command(line: &str) -> bool {
    line.trim_start().starts_with("::")
}
