"""The default: the fewest tokens whose removal takes the detector's answer away, joined into phrases.

Each round removes the tokens that would lower the margin most, and asks the detector again, which uncovers
evidence that they hid. It stops when the answer is gone, or when no span is left to give.
"""

from whyflag.explain.methods.consensus.search import rank

__all__ = ["rank"]
