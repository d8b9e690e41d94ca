"""Finds and opens the class that a custom detector needs."""

import pkgutil
from collections.abc import Collection

from whyflag.errors import BundleError, needs_extra
from whyflag.model.custom import Detector

HUGGING_FACE = "huggingface"


def open_detector(adapter: str, source: str, allowed: Collection[str]) -> Detector:
    """A manifest can name any class, so only those that the operator also names are imported."""
    if adapter == HUGGING_FACE:
        with needs_extra("huggingface"):
            from whyflag.model.huggingface import HuggingFaceDetector
        opener = HuggingFaceDetector
    elif adapter not in allowed:
        raise BundleError(
            f"{source}: it needs the code of {adapter}; if you trust that, add it to WHYFLAG_ADAPTERS"
        )
    else:
        try:
            opener = pkgutil.resolve_name(adapter)
        except (ImportError, AttributeError, ValueError) as error:
            raise BundleError(f"{source}: the adapter {adapter} cannot be imported: {error}") from None
    if not (isinstance(opener, type) and issubclass(opener, Detector)):
        raise BundleError(f"{source}: {adapter} is not a subclass of whyflag.model.custom.Detector")
    try:
        return opener(source).eval().requires_grad_(False)
    except (OSError, ValueError, RuntimeError) as error:
        raise BundleError(f"{source}: {adapter} could not open it: {error}") from None
