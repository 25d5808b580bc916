//! The MCP servers that a plugin brings.

use serde::Deserialize;
use serde_json::Value;
use strum::{Display, EnumString, VariantNames};

use crate::base::paths::file_name;
use crate::base::span::{Span, Spanned};

#[derive(Clone, Debug)]
pub struct Server {
    pub name: Spanned<String>,
    pub transport: Transport,
    /// The program and its arguments, or the URL alone.
    pub address: Vec<ServerText>,
    /// The program's environment, or the request's headers.
    pub settings: Vec<(String, ServerText)>,
    /// The tools that the model is offered, when not all.
    pub only_tools: Option<Spanned<Vec<String>>>,
    /// The keys that only a host which reads the source dialect can honour.
    pub native_keys: Vec<(Spanned<String>, Value)>,
}

impl Server {
    /// Its arguments are then about the inside of a container.
    pub fn starts_container(&self) -> bool {
        self.address.first().is_some_and(|it| matches!(file_name(&it.written), "docker" | "podman" | "nerdctl"))
    }

    pub fn templates(&self) -> impl Iterator<Item = &ServerText> {
        self.address.iter().chain(self.settings.iter().map(|(_, value)| value))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Transport {
    Stdio,
    #[strum(to_string = "http", serialize = "streamable-http")]
    Http,
    Sse,
    Ws,
}

/// Text with references that the host fills in when it starts the server. arcus never does.
#[derive(Clone, Debug)]
pub struct ServerText {
    pub parts: Vec<ServerTextPart>,
    pub written: String,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ServerTextPart {
    Text(String),
    Environment {
        name: String,
        default: Option<String>,
    },
    Root(Root),
    /// A value that the user gives when installing the plugin.
    Option(String),
}

/// The folders that hooks and servers can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
pub enum Root {
    #[strum(to_string = "CLAUDE_PLUGIN_ROOT")]
    Plugin,
    #[strum(to_string = "CLAUDE_PLUGIN_DATA")]
    Data,
    #[strum(to_string = "CLAUDE_PROJECT_DIR")]
    Project,
}

impl std::fmt::Display for ServerTextPart {
    /// As the source dialect writes it.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::Environment { name, default: None } => write!(f, "${{{name}}}"),
            Self::Environment { name, default: Some(default) } => write!(f, "${{{name}:-{default}}}"),
            Self::Root(root) => write!(f, "${{{root}}}"),
            Self::Option(key) => write!(f, "${{user_config.{key}}}"),
        }
    }
}

/// A server's name as it stands in the names of its tools, in the source dialect.
pub fn plain_name(name: &str) -> String {
    let mut plain = String::new();
    for sign in name.chars() {
        if sign.is_ascii_alphanumeric() || sign == '-' {
            plain.push(sign);
        } else {
            // Claude Code counts as JavaScript does, to which an emoji is two signs.
            plain.push_str(&"_".repeat(sign.len_utf16()));
        }
    }
    plain
}
