"""Finds, verifies and warms the shipped bundles and the operator's."""

from collections.abc import Iterator
from copy import copy
from os import PathLike
from pathlib import Path

from pydantic import ValidationError

import whyflag_models
from whyflag.behaviours.knowledge import Knowledge
from whyflag.errors import BundleError, SettingsError, UnknownModelError
from whyflag.explain.explainer import Explainer
from whyflag.model.bundle import MANIFEST, load_bundle, read_manifest
from whyflag.model.engines import build_engine
from whyflag.model.manifest import Manifest, Thresholds
from whyflag.schema import SUSPICIOUS, describe_problems
from whyflag.settings import Settings

SHIPPED = Path(whyflag_models.__file__).parent


class Registry:
    def __init__(self, settings: Settings) -> None:
        folders = bundle_folders(settings)
        if unknown := settings.thresholds.keys() - folders.keys():
            raise SettingsError(f"WHYFLAG_THRESHOLDS: no model is named {', '.join(sorted(unknown))}")
        self.knowledge = Knowledge(settings)
        self._explainers = {
            name: _explainer(folder, settings, self.knowledge) for name, folder in folders.items()
        }
        for explainer in self:
            explainer.warm_up()

    def with_knowledge(self, knowledge: Knowledge) -> "Registry":
        """The same models. This registry stays as it is, for the requests that are in progress."""
        changed = copy(self)
        changed.knowledge = knowledge
        changed._explainers = {
            name: Explainer(each.bundle, each.engine, each.thresholds, knowledge=knowledge)
            for name, each in self._explainers.items()
        }
        return changed

    def __iter__(self) -> Iterator[Explainer]:
        return iter(self._explainers.values())

    def get(self, name: str) -> Explainer:
        if name not in self._explainers:
            raise UnknownModelError(f"no such model; there are: {', '.join(self._explainers)}")
        return self._explainers[name]


def load_explainer(model: str | PathLike[str], settings: Settings) -> Explainer:
    """By a bundle's name, or else by its folder."""
    is_name = isinstance(model, str) and Path(model).name == model
    folders = bundle_folders(settings) if is_name else {}
    if model in folders:
        return _explainer(folders[str(model)], settings, Knowledge(settings))
    if not Path(model).is_dir():
        named = ", ".join(folders or bundle_folders(settings))
        raise UnknownModelError(f"no such model or folder; there are: {named}")
    return _explainer(Path(model), settings, Knowledge(settings))


def bundle_folders(settings: Settings) -> dict[str, Path]:
    """Each bundle's folder by name. An operator's bundle takes the place of a shipped one of its name."""
    folders = _folders_in(SHIPPED)
    if settings.models_dir is not None:
        if not (own := _folders_in(settings.models_dir)):
            raise BundleError(f"{settings.models_dir}: no bundle here; each is a folder with a {MANIFEST}")
        folders |= own
    return folders


def _folders_in(root: Path) -> dict[str, Path]:
    folders: dict[str, Path] = {}
    for folder in [root] if (root / MANIFEST).exists() else sorted(root.iterdir()):
        # Weights with no manifest are a damaged bundle, and must not be passed over in silence.
        if not folder.name.startswith(".") and (
            (folder / MANIFEST).exists() or any(folder.glob("*.safetensors"))
        ):
            name = read_manifest(folder / MANIFEST).name
            if name in folders:
                raise BundleError(f"{folder / MANIFEST}: {folders[name]} is also named {name}")
            folders[name] = folder
    return folders


def _explainer(folder: Path, settings: Settings, knowledge: Knowledge) -> Explainer:
    bundle = load_bundle(folder, settings.adapters)
    engine = build_engine(bundle, settings.engine, settings.device, settings.threads)
    return Explainer(bundle, engine, _thresholds(bundle.manifest, settings), knowledge=knowledge)


def _thresholds(manifest: Manifest, settings: Settings) -> Thresholds | None:
    own, override = manifest.thresholds, settings.thresholds.get(manifest.name)
    if not override:
        return own
    place = f"WHYFLAG_THRESHOLDS, {manifest.name}"
    if own is None or manifest.positive_label is None:
        raise SettingsError(f"{place}: a model with more than two labels has no thresholds")
    if override.keys() - {manifest.positive_label, SUSPICIOUS}:
        raise SettingsError(f"{place}: the thresholds are {manifest.positive_label} and {SUSPICIOUS}")
    positive = override.get(manifest.positive_label, own.positive)
    try:
        return Thresholds(
            positive=positive,
            suspicious=override.get(SUSPICIOUS, own.suspicious and min(own.suspicious, positive)),
        )
    except ValidationError as error:
        raise SettingsError(f"{place}: {describe_problems(error.errors())}") from None
