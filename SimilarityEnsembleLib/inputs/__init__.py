"""The one gate that reads and checks every image, mask, label map and manifest."""
