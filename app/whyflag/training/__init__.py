"""From labelled examples to a bundle."""
