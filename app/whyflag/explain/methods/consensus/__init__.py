"""The default: tokens that push the detector toward its answer and that the surrogates back.

The best are taken and removed, and the detector is asked again, which uncovers evidence that they hid.
It stops when the label changes. If the spans run out first, they are widened.
"""

from whyflag.explain.methods.consensus.search import rank

__all__ = ["rank"]
