"""Self-contained pages and pictures. Nothing here imports matplotlib, which Slicer lacks."""
