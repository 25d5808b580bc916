//! User scope, for a user who has moved a host's folder.
