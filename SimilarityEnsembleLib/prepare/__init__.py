"""From a checked image to one feature vector for each voxel."""
