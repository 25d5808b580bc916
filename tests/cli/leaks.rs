//! Secrets and authored text stay out of the places where they would do harm.
