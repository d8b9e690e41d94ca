"""Networks, the bundle format and the gradient engines."""
