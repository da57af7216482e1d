"""The process that runs the engine. Nothing here imports slicer, qt or vtk."""
