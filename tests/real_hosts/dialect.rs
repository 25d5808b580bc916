//! arcus and the real Claude Code agree on which sources are valid.
