//! `arcus clean`, and what a build leaves of earlier ones.
