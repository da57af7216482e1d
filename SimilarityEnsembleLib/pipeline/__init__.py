"""The way from a scan to a result: an ensemble prepares it, weighs its members and fuses them."""
