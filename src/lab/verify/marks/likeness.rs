//! Recognises a hook of the source in a built command, which may have moved its paths and changed its quotes.

use crate::base::paths::file_name;
use crate::compiler::lower::hooks::shells::posix_half;
use crate::ir::hooks::Hook;

/// How well an entry of a list fits a hook. The greater fits better, and the first field counts most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Likeness {
    /// How many characters the ends of their words have in common.
    shared: usize,
    has_same_matcher: bool,
}

/// `command` is the entry's line with its arguments. `None` if it is another command than the hook's.
pub fn likeness(hook: &Hook, command: &str, matcher: Option<&str>) -> Option<Likeness> {
    let own = hook.command.as_ref()?;
    let mut authored = own.line.value.clone();
    for argument in own.args.iter().flatten() {
        authored = format!("{authored} {}", argument.value);
    }
    let shared = shared_length(&authored, command)?;
    let has_same_matcher = match (&hook.matcher, matcher) {
        (Some(authored), Some(built)) => built.contains(first_name(&authored.value.text())),
        (authored, built) => authored.is_none() && built.is_none(),
    };
    Some(Likeness { shared, has_same_matcher })
}

fn shared_length(authored: &str, built: &str) -> Option<usize> {
    let (authored, built) = (posix_half(authored), posix_half(built));
    // Outside a plugin, a build sets the plugin's variables before the command.
    let may_have_preamble = built.starts_with("export ");
    let (authored, built) = (words(authored), words(built));
    let preamble = built.len().checked_sub(authored.len())?;
    if preamble > 0 && !may_have_preamble {
        return None;
    }
    let mut shared = 0;
    for (authored, built) in authored.iter().zip(&built[preamble..]) {
        if !names_same_file(authored, built) {
            return None;
        }
        shared += authored.chars().rev().zip(built.chars().rev()).take_while(|(one, other)| one == other).count();
    }
    Some(shared)
}

/// Without quotes, and with each variable in its shortest spelling.
fn words(line: &str) -> Vec<String> {
    let plain = line.replace(":?}", "").replace(['"', '\'', '\\', '{', '}'], "");
    plain.split_whitespace().map(str::to_owned).collect()
}

fn names_same_file(authored: &str, built: &str) -> bool {
    let (name, built_name) = (file_name(authored), file_name(built));
    // A skill's folder may get its plugin's name in front.
    let is_folder = authored.contains('/') && !name.contains('.');
    built_name == name || (is_folder && built_name.ends_with(&format!("-{name}")))
}

fn first_name(matcher: &str) -> &str {
    matcher.split(|c: char| !c.is_alphanumeric()).find(|name| !name.is_empty()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::shared_length;

    #[test]
    fn a_command_is_recognised_after_its_paths_have_moved() {
        let authored = "sh '${CLAUDE_PLUGIN_ROOT}/skills/a/run.sh' --fast";
        for built in [
            authored,
            r#"sh ''"${ARCUS_OUTPUT}"'/.github/skills/kit-a/run.sh' --fast"#,
            r#"export CLAUDE_PLUGIN_ROOT=x; exec sh "${CLAUDE_PLUGIN_ROOT:?}/skills/a/run.sh" --fast"#,
            r#"echo "\" <#" >/dev/null; export A=x; sh "$A/skills/a/run.sh" --fast #> | Out-Null; & 'sh' 'run.sh'"#,
        ] {
            assert!(shared_length(authored, built).is_some(), "{built}");
        }
    }

    #[test]
    fn another_command_is_not_taken_for_it() {
        assert_eq!(shared_length("sh a.sh", "sh data.sh"), None);
        assert_eq!(shared_length("sh a.sh --fast", "sh a.sh"), None);
        assert_eq!(shared_length("exit 2", "node adapter.mjs PreToolUse || exit 2"), None);
    }

    #[test]
    fn of_two_scripts_with_one_name_the_nearer_path_fits_better() {
        assert!(shared_length("$ROOT/b/run.sh", "$OUT/b/run.sh") > shared_length("$ROOT/a/run.sh", "$OUT/b/run.sh"));
    }
}
