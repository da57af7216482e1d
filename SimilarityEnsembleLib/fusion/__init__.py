"""From weights to fused probabilities."""
