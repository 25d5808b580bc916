//! The keys of an MCP server that only Claude Code honours, and that go to it as they are written.

use super::{Form, Object};

pub const NATIVE_KEYS: &[(&str, Form)] =
    &[("timeout", Form::WholeNumber), ("alwaysLoad", Form::Flag), ("bareElicitationCapability", Form::Flag)];

pub const NATIVE_REMOTE_KEYS: &[(&str, Form)] =
    &[("headersHelper", Form::Text), ("oauth", OAUTH), ("tools", TOOL_POLICIES), ("toolPermissions", super::MAP)];

const OAUTH: Form = Form::Object(&Object {
    required: &[],
    optional: &[
        ("clientId", Form::Text),
        ("callbackPort", Form::WholeNumber),
        ("scopes", Form::Text),
        ("authServerMetadataUrl", Form::TextThat(|url| url.starts_with("https://"), "an `https://` URL")),
    ],
    is_closed: false,
});

const TOOL_POLICIES: Form = Form::List(&Form::Object(&Object {
    required: &[("name", Form::Text)],
    optional: &[("permission_policy", Form::Word(&["always_allow", "always_ask", "always_deny"]))],
    is_closed: false,
}));
