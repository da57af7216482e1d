"""One forest for one training image: training it, and storing it."""
