//! What Claude Code loads is read, and what it rejects is reported.
