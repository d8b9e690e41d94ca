"""Rules, as data, matched against a document. Nothing here knows a model."""
