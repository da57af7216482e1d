"""A user's whole job, written once for desktop Slicer and for the stand-in host.

`driver` runs outside Slicer and needs only the standard library. The rest runs inside. The host
swaps `screen` for its own, and nothing else differs.
"""
