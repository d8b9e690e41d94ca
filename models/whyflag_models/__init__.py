"""The shipped bundles, a folder each."""
