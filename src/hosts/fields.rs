//! What a host does with each field and key.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;
use strum::VariantArray;
use wildmatch::WildMatch;

use super::scopes::in_scope;
use super::{Evidence, Pattern, ProbeName, Setting};
use crate::base::span::Span;
use crate::base::words::quoted;
use crate::diagnostics::{Finding, Rule};
use crate::ir::{Access, Field, Kind, Power, Scope};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct FieldRow {
    pub on: Vec<Kind>,
    /// Every scope, unless some are named.
    pub scopes: Option<Vec<Scope>>,
    /// The neutral fields that the row is about. A key with none can be set only from the `arcus:` block, or
    /// for a manifest from `arcus.toml`.
    #[serde(default)]
    pub fields: Vec<Field>,
    /// The host's own spelling. In a manifest, `a.b` is the key `b` inside `a`.
    pub key: Option<String>,
    #[serde(default)]
    pub support: Support,
    pub form: Option<Form>,
    /// The types that the host accepts. None means any.
    #[serde(default, rename = "type")]
    pub types: Vec<Type>,
    /// The words that the host accepts, where they are a closed set.
    #[serde(default)]
    pub values: Vec<String>,
    /// What text has to match.
    pub pattern: Option<Pattern>,
    /// The only keys that the host takes in a map that merely describes. Others are left out.
    #[serde(default)]
    pub only_keys: Vec<String>,
    /// A name has to be lower-case words with hyphens between them.
    #[serde(default)]
    pub kebab_case: bool,
    /// Wildcards for the names that the host refuses. Such an item gets its plugin's name in front.
    #[serde(default)]
    pub refuses: Vec<String>,
    /// The file is TOML, and this key holds the body.
    #[serde(default)]
    pub holds_body: bool,
    /// The host has no key, and takes `true` as this setting in a YAML file of the skill's folder.
    pub sidecar: Option<Setting>,
    /// The host does not load a file without the key.
    #[serde(default)]
    pub required: bool,
    /// What arcus writes when the author sets nothing.
    pub default: Option<Value>,
    /// What the host assumes without the key, where that is not `default`.
    pub absent: Option<Value>,
    /// The host moves every key that it does not know into this map.
    #[serde(default)]
    pub takes_unknown_keys: bool,
    /// In a manifest, the value is the path of a file of the plugin, or a list of such.
    pub file: Option<FileValue>,
    /// The longest text that the host takes, in UTF-16 units.
    pub limit: Option<usize>,
    /// Tools that the key grants on top of an agent's allowlist.
    #[serde(default)]
    pub adds_tools: Vec<String>,
    /// Which change of the value lets an item do more, apart from the powers of its tools.
    pub widens: Option<Widens>,
    /// The key brings MCP servers whose tools the allowlist does not limit.
    #[serde(default)]
    pub adds_servers: bool,
    /// Tools that an agent goes without when the key is `true`.
    #[serde(default)]
    pub removes_tools: Vec<String>,
    /// The value of the key at which the model can no longer dispatch an agent.
    pub undispatchable_at: Option<bool>,
    /// A key with no neutral field can keep an item from something that it could do otherwise.
    #[serde(default)]
    pub restricts: bool,
    /// The host does not load the file when the key is `true`.
    #[serde(default)]
    pub unloads: bool,
    /// What happens. Every row but a plainly honoured one has it.
    pub note: Option<String>,
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct FileValue {
    /// What the path has to start with.
    pub prefix: String,
    /// An address on the web does as well.
    pub or_url: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Support {
    #[default]
    Honoured,
    /// Accepted and not enforced.
    Advisory,
    Ignored,
    /// It does something other than what its author means.
    Destructive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Widens {
    /// The row's `values` go from the tightest to the loosest, and `default` stands for none.
    LaterValue,
    /// A list of what needs no approval.
    MoreEntries,
    MoreServers,
    OtherHooks,
    TurningOn,
    /// arcus cannot rank the values.
    AnyChange,
}

/// How a value has to be rewritten for the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    /// A colour as `#rrggbb`, unless it is one of the row's `values`.
    Hex,
    /// A second name, beside the one that the file's place gives.
    Alias,
    /// A name that starts with a letter or digit, and has only those and `-`, `_` and `.`.
    Slug,
    /// The opposite of a flag.
    Negated,
    /// Text with `<TAG>` rewritten, since the host strips whatever looks like a tag.
    NoTags,
    /// The host has no key, and the text goes at the end of the description.
    InDescription,
    /// The host has no key, and the denied tools are left out of the allowlist.
    InAllowlist,
    /// An effort that the pinned model has to define.
    OfPinnedModel,
    /// The host has no key, and the item becomes a command.
    AsCommand,
    /// The host has no key, and the value is carried by the file's name, its place or its body.
    Implied,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    #[strum(to_string = "text")]
    String,
    #[strum(to_string = "`true` or `false`")]
    Boolean,
    #[strum(to_string = "a number")]
    Number,
    #[strum(to_string = "a whole number above zero")]
    Count,
    #[strum(to_string = "a quoted `#rrggbb`")]
    Hex,
    #[strum(to_string = "a list of text")]
    Strings,
    #[strum(to_string = "a list")]
    List,
    #[strum(to_string = "a map")]
    Map,
    #[strum(to_string = "a map of text")]
    Texts,
    #[strum(to_string = "a map of `allow`, `ask` or `deny`")]
    Rules,
    #[strum(to_string = "a map of servers, each with its `tools`")]
    Servers,
}

impl Type {
    pub(super) fn accepts(self, value: &Value) -> bool {
        let is_action = |value: &Value| matches!(value.as_str(), Some("allow" | "ask" | "deny"));
        let is_rule = |value: &Value| value.as_object().map_or(is_action(value), |rules| rules.values().all(is_action));
        match self {
            Self::String => value.is_string(),
            Self::Boolean => value.is_boolean(),
            Self::Number => value.is_number(),
            Self::Count => value.as_u64().is_some_and(|count| count > 0),
            Self::Hex => value
                .as_str()
                .and_then(|text| text.strip_prefix('#'))
                .is_some_and(|digits| digits.len() == 6 && digits.chars().all(|digit| digit.is_ascii_hexdigit())),
            Self::Strings => value.as_array().is_some_and(|items| items.iter().all(Value::is_string)),
            Self::List => value.is_array(),
            Self::Map => value.is_object(),
            Self::Texts => value.as_object().is_some_and(|map| map.values().all(Value::is_string)),
            Self::Servers => {
                value.as_object().is_some_and(|servers| servers.values().all(|it| it.get("tools").is_some()))
            }
            Self::Rules => value.as_object().is_some_and(|keys| keys.values().all(is_rule)),
        }
    }
}

/// The rows about one kind of file in one scope, by their positions in the table.
#[derive(Debug)]
pub(super) struct FieldIndex {
    pub rows: Vec<usize>,
    /// In the order of [`Field`].
    pub of_field: Vec<Option<usize>>,
}

impl FieldIndex {
    pub fn new(table: &[FieldRow], kind: Kind, scope: Scope) -> Self {
        let rows = table.iter().positions(|row| row.applies_to(kind, scope)).collect_vec();
        let of_field = |field| rows.iter().copied().find(|&row| table[row].fields.contains(field));
        Self { of_field: Field::VARIANTS.iter().map(of_field).collect(), rows }
    }
}

impl FieldRow {
    pub fn applies_to(&self, kind: Kind, scope: Scope) -> bool {
        self.on.contains(&kind) && in_scope(&self.scopes, scope)
    }

    pub fn accepts(&self, value: &Value) -> bool {
        let is_of_type = (self.types.is_empty() && self.values.is_empty())
            || self.types.iter().any(|kind| kind.accepts(value))
            || self.values.iter().any(|word| value == word);
        let fits =
            |text| self.pattern.as_ref().is_none_or(|pattern| pattern.is_found_in(text)) && !self.is_refused(text);
        is_of_type && value.as_str().is_none_or(fits)
    }

    /// A value without what `only_keys` leaves out.
    pub fn trimmed(&self, mut value: Value) -> Value {
        if let Some(map) = value.as_object_mut().filter(|_| !self.only_keys.is_empty()) {
            map.retain(|key, _| self.only_keys.contains(key));
        }
        value
    }

    /// Whether the key brings an agent one of the tools that give it a power.
    pub fn adds(&self, power: Power, access: &Access) -> bool {
        access.tools_with(power).any(|tool| self.adds_tools.iter().any(|added| added == tool.name))
    }

    /// The finding for a key that [`Self::adds`] a power which the agent is not granted.
    pub fn added_tools(&self, key: &Span, host: &'static str) -> Finding {
        let message = format!("`{}` adds tools that the allowlist leaves out", self.key.as_deref().unwrap_or_default());
        let help = format!("remove the key, or add {} to `tools`", quoted(&self.adds_tools, "and"));
        Finding::new(Rule::UnenforcedRestriction, key, message).help(help).on(host, self.effect(), &self.evidence)
    }

    pub fn is_refused(&self, name: &str) -> bool {
        self.refuses.iter().any(|refused| WildMatch::new(refused).matches(name))
    }

    /// What [`Self::accepts`] accepts, in words.
    pub fn expected(&self) -> String {
        let mut choices = self.types.iter().map(Type::to_string).collect_vec();
        if !self.values.is_empty() {
            choices.push(quoted(&self.values, "or"));
        }
        let mut words = choices.join(", or ");
        if let Some(pattern) = &self.pattern {
            words += &format!(" that matches `{}`", pattern.text);
        }
        if !self.refuses.is_empty() {
            words += &format!(", and not {}", quoted(&self.refuses, "or"));
        }
        words
    }

    /// What a value would have to be, if it is not accepted or too long.
    pub fn unmet(&self, value: &Value) -> Option<String> {
        if !self.accepts(value) {
            return Some(self.expected());
        }
        self.is_over_limit(value.as_str()?).then_some(format!("no longer than {} characters", self.limit?))
    }

    pub fn is_over_limit(&self, text: &str) -> bool {
        self.limit.is_some_and(|limit| text.len() > limit && text.encode_utf16().count() > limit)
    }

    pub fn effect(&self) -> &str {
        self.note.as_deref().unwrap_or("honours it")
    }
}
