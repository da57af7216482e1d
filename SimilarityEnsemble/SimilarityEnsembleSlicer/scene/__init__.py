"""Inputs from the scene, and results into it."""
