"""The module's panel: one file for each section, around what they share in `state`."""
