"""whyflag tells a security analyst why a script was flagged."""

from os import PathLike
from typing import TYPE_CHECKING

from whyflag.errors import WhyflagError
from whyflag.schema import Explanation

if TYPE_CHECKING:
    from whyflag.explain.explainer import Explainer

__all__ = ["Explanation", "WhyflagError", "load"]


def load(model: str | PathLike[str] = "powershell", *, device: str | None = None) -> "Explainer":
    """Load a bundle by its name or folder. `device` is auto, cpu or cuda; `WHYFLAG_DEVICE` by default."""
    # Imported here so that `import whyflag` loads no torch.
    from whyflag.explain.registry import load_explainer
    from whyflag.settings import read_settings

    return load_explainer(model, read_settings(device=device))
