"""The working grid, with its filters and samples. It knows nothing of brains."""
