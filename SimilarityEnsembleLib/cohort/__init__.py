"""Many scans: finding them, working through them here or on Dask, and resuming."""
