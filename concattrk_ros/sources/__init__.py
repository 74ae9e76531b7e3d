"""Things that yield stamped frames."""
