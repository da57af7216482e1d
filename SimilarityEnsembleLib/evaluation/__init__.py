"""The paper's experiment: every method, leaving one study out."""
