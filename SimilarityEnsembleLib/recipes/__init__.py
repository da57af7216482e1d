"""Named features, and which of them each recipe uses."""
