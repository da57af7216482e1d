"""From feature vectors to distances, and from distances to weights."""
