//! The keys of an MCP server that only Claude Code honours, and that go to it as they are written.

use super::{JsonForm, Object};

pub const NATIVE_KEYS: &[(&str, JsonForm)] = &[
    ("timeout", JsonForm::WholeNumber),
    ("alwaysLoad", JsonForm::Flag),
    ("bareElicitationCapability", JsonForm::Flag),
];

pub const NATIVE_REMOTE_KEYS: &[(&str, JsonForm)] =
    &[("headersHelper", JsonForm::Text), ("oauth", OAUTH), ("tools", TOOL_POLICIES), ("toolPermissions", super::MAP)];

const OAUTH: JsonForm = JsonForm::Object(&Object {
    required: &[],
    optional: &[
        ("clientId", JsonForm::Text),
        ("callbackPort", JsonForm::WholeNumber),
        ("scopes", JsonForm::Text),
        ("authServerMetadataUrl", JsonForm::TextThat(|url| url.starts_with("https://"), "an `https://` URL")),
    ],
    is_closed: false,
});

const TOOL_POLICIES: JsonForm = JsonForm::List(&JsonForm::Object(&Object {
    required: &[("name", JsonForm::Text)],
    optional: &[("permission_policy", JsonForm::Word(&["always_allow", "always_ask", "always_deny"]))],
    is_closed: false,
}));
