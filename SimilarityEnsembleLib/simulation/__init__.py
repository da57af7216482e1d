"""Scans made from label maps, to train members without real images."""
