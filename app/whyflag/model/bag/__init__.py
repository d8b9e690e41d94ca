"""A linear model on the terms present in a stretch of text. The most suspicious stretch decides."""
