"""From gradients to a verdict and highlight spans."""
