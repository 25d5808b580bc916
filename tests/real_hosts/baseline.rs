//! `verify` holds each build against the uncompiled source on Claude Code.
