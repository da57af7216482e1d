"""Everything that needs the child, as tasks. The logic waits for them, and the panel does not."""
