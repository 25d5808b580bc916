//! YAML that every host's parser reads alike: block style, and text either a plain word or double-quoted on one line.

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};
use serde_saphyr::{DoubleQuoted, SerializeError};

pub fn to_string(header: &Map<String, Value>) -> Result<String, SerializeError> {
    let options = serde_saphyr::ser_options! { prefer_block_scalars: false, compact_list_indent: false };
    serde_saphyr::to_string_with_options(&YamlFields(header), options)
}

struct YamlFields<'a>(&'a Map<String, Value>);
struct YamlNode<'a>(&'a Value);
struct YamlText<'a>(&'a str);

impl Serialize for YamlFields<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (YamlText(key), YamlNode(value))))
    }
}

impl Serialize for YamlNode<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::String(text) => YamlText(text).serialize(serializer),
            Value::Array(items) => serializer.collect_seq(items.iter().map(YamlNode)),
            Value::Object(fields) => YamlFields(fields).serialize(serializer),
            other => other.serialize(serializer),
        }
    }
}

impl Serialize for YamlText<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let text = self.0;
        let is_simple = text.starts_with(|c: char| c.is_ascii_alphabetic())
            && !text.ends_with(' ')
            && !text.contains("---")
            && text.chars().all(|c| c.is_ascii_alphanumeric() || " ,./_-()".contains(c));
        // The serialiser still quotes a simple word that would read as another type, such as `no`.
        if is_simple { serializer.serialize_str(text) } else { DoubleQuoted(text).serialize(serializer) }
    }
}
