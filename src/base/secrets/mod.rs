//! Keeps the secrets in an authored file out of what is printed about it.
//!
//! No rule tells a secret from another word. So of the values in hooks, servers and settings only what cannot be one
//! is shown: a variable, a program, a flag, a path, the host of an address.

mod values;
mod words;

use std::ops::Range;

/// Shorter words are hidden only where a message quotes them, since they also occur in its own wording.
const SHORTEST_UNQUOTED: usize = 12;

/// The parts of a text that may be secret.
#[derive(Default)]
pub struct Secrets {
    /// In order, and apart from each other.
    ranges: Vec<Range<usize>>,
}

impl Secrets {
    /// Whatever could be one. The file need not parse.
    pub fn possible(path: &str, text: &str) -> Self {
        let mut ranges = words::random_looking(values::settings_part(path, text));
        for value in values::private(path, text) {
            ranges.extend(words::hidden_in(text, &value));
        }
        Self::of(ranges)
    }

    /// Only what looks like one or is named as one, for where hiding a harmless word has a cost.
    pub fn likely(path: &str, text: &str) -> Self {
        let Self { mut ranges } = Self::possible(path, text);
        ranges.retain(|range| words::is_likely_secret(text, range));
        Self { ranges }
    }

    fn of(mut found: Vec<Range<usize>>) -> Self {
        found.sort_by_key(|range| range.start);
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for range in found {
            match ranges.last_mut() {
                Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
                _ => ranges.push(range),
            }
        }
        Self { ranges }
    }

    /// A part of the text with a `*` for each secret byte, so that offsets into it still hold.
    pub fn mask(&self, text: &str, part: Range<usize>) -> String {
        let mut shown = String::new();
        let mut at = part.start;
        for secret in self.touching(&part) {
            let (start, end) = (secret.start.max(part.start), secret.end.min(part.end));
            shown += text.get(at..start).unwrap_or_default();
            shown += &"*".repeat(end.saturating_sub(start));
            at = end;
        }
        shown + text.get(at..part.end).unwrap_or_default()
    }

    /// A message about a part of the text, without the secrets that it repeats from there.
    pub fn mask_message(&self, text: &str, part: Range<usize>, message: String) -> String {
        if self.touching(&part).next().is_none() {
            return message;
        }
        let about = text.get(part.clone()).unwrap_or_default();
        let mut pieces: Vec<String> = message.split('`').map(str::to_owned).collect();
        for quoted in pieces.iter_mut().skip(1).step_by(2) {
            if let Some(at) = about.find(quoted.as_str()) {
                *quoted = self.mask(text, part.start + at..part.start + at + quoted.len());
            }
        }
        let mut message = pieces.join("`");
        for secret in self.touching(&part) {
            if let Some(word) = text.get(secret.clone()).filter(|word| word.len() >= SHORTEST_UNQUOTED) {
                message = message.replace(word, &"*".repeat(word.len()));
            }
        }
        message
    }

    fn touching(&self, part: &Range<usize>) -> impl Iterator<Item = &Range<usize>> {
        let first = self.ranges.partition_point(|secret| secret.end <= part.start);
        self.ranges.iter().skip(first).take_while(|secret| secret.start < part.end)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn masked(path: &str, text: &str) -> String {
        Secrets::possible(path, text).mask(text, 0..text.len())
    }

    #[test]
    fn what_cannot_be_a_secret_is_shown() {
        for (written, shown) in [
            (
                r#"{"type": "http", "url": "https://a.invalid/k?t=x"}"#,
                r#"{"type": "http", "url": "https://a.invalid******"}"#,
            ),
            (r#"{"env": {"name": "pw"}, "type": "stdio"}"#, r#"{"env": {"name": "**"}, "type": "stdio"}"#),
            (r#"{"url": "pg://me:pw@db:5432"}"#, r#"{"url": "pg://*****@db:5432"}"#),
            (
                r#"{"env": {"A": "${A}", "B": "${B:-pw}", "C": 12}}"#,
                r#"{"env": {"A": "${A}", "B": "${B:-**}", "C": **}}"#,
            ),
            (r#"{"command": "K=pw sh ./a.sh --key=pw -ppw"}"#, r#"{"command": "K=** sh ./a.sh --key=** ****"}"#),
            (
                r#"{"command": "\"$CLAUDE_PLUGIN_ROOT\"/Bin/x pw"}"#,
                r#"{"command": "\"$CLAUDE_PLUGIN_ROOT\"/Bin/x **"}"#,
            ),
            (r#"{"envs": {'K': 'pw', "L": pw"#, r#"{"envs": {'K': '**', "L": **"#),
        ] {
            assert_eq!(masked(".mcp.json", written), shown);
        }
    }

    #[test]
    fn a_manifest_and_frontmatter_are_hidden_only_in_their_servers_and_hooks() {
        let manifest = r#"{"a": "x", "mcpServers": {"s": {"args": ["pw"]}}, "b": "y"}"#;
        assert_eq!(masked("plugin.json", manifest), manifest.replace("pw", "**"));
        let agent = "---\nmcpServers:\n- github\n- s:\n    env: {K: pw}\nmodel: x\n---\nenv: body\n";
        assert_eq!(masked("a.md", agent), agent.replace("pw", "**"));
    }

    proptest! {
        #[test]
        fn masking_keeps_every_offset(text in r#"(---\n)?([{}\[\]"'\\:,=$@/ \né界-]|env|command|://|\$\{|a1){0,40}"#) {
            for path in ["a.json", "plugin.json", "a.md", "a.toml"] {
                prop_assert_eq!(masked(path, &text).len(), text.len());
            }
        }
    }
}
