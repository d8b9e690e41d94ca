"""Reads and writes bundles. Reading checks everything, and executes nothing from the folder.

torch takes a second to import, so it is imported only for a bundle whose networks need it.
"""

import hashlib
import json
import tempfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy
from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError

from whyflag.errors import BundleError
from whyflag.model.bag.network import TermEmbedding, bag_networks
from whyflag.model.behaviour_facts import BehaviourTokenizer
from whyflag.model.classifier import Classifier
from whyflag.model.convolution import ConvolutionWeights
from whyflag.model.embedding import Embedded, Embedding, FeatureTable, TableEmbedding, Vocabulary
from whyflag.model.engine import Positions
from whyflag.model.manifest import FORMAT_VERSION, Bag, Convolution, Custom, Manifest, Trainable
from whyflag.model.reader import Reader
from whyflag.schema import describe_problems
from whyflag.text.files import files_under
from whyflag.text.tokenizers import TOKENIZERS, FactTokenizer, tokenize
from whyflag.text.tokens import FeatureTokenizer, Tokenizer, Tokens

MANIFEST = "manifest.json"
VOCABULARY = "vocabulary.json"
BEHAVIOURS = "behaviours.json"
EMBEDDING = "embedding.safetensors"
DETECTOR = "detector.safetensors"
SURROGATES = "surrogates.safetensors"
CUSTOM = "detector"  # the folder of a custom detector's own files


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    tokenizer: Tokenizer
    embedding: Embedding
    detector: Classifier
    surrogates: Sequence[Classifier]

    @property
    def networks(self) -> list[Classifier]:
        return [self.detector, *self.surrogates]

    @property
    def reader(self) -> Reader:
        """With no torch module in it, so that it can go to a worker process."""
        embedding = self.embedding
        return Reader(
            self.tokenizer, embedding.lookup if isinstance(embedding, TableEmbedding) else embedding
        )

    def tokenize(self, text: str) -> Tokens:
        return tokenize(text, self.tokenizer)

    def embed(self, text: str) -> Embedded:
        return self.embedding.embed(self.tokenize(text))

    @property
    def digest(self) -> str:
        """Names the weights too, since the manifest holds their checksums."""
        return _sha256(self.manifest.model_dump_json(exclude_defaults=True).encode())


def save_bundle(bundle: Bundle, folder: Path) -> None:
    files = {SURROGATES: _saved(_numbered(bundle.surrogates))}
    if isinstance(bundle.embedding, TableEmbedding):
        files[VOCABULARY] = json.dumps(bundle.embedding.vocabulary.names, indent=0).encode()
        files |= {EMBEDDING: _saved(bundle.embedding.arrays()), DETECTOR: _saved(bundle.detector.arrays())}
    else:
        from whyflag.model.custom import WrappedDetector

        assert isinstance(bundle.detector, WrappedDetector)
        with tempfile.TemporaryDirectory() as scratch:
            bundle.detector.detector.save(Path(scratch))
            files |= {f"{CUSTOM}/{path.name}": path.read_bytes() for path in sorted(Path(scratch).iterdir())}
        for stale in (folder / CUSTOM).glob("*") if (folder / MANIFEST).exists() else []:
            stale.unlink()
    if isinstance(bundle.tokenizer, BehaviourTokenizer):
        files[BEHAVIOURS] = bundle.tokenizer.rules_json
    manifest = bundle.manifest.model_copy(update={"checksums": {n: _sha256(d) for n, d in files.items()}})
    files[MANIFEST] = manifest.model_dump_json(indent=2).encode() + b"\n"
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def load_bundle(folder: Path, adapters: Collection[str] = ()) -> Bundle:
    """`adapters` are the classes that the operator allows a custom detector to use."""
    manifest = read_manifest(folder / MANIFEST)
    if isinstance(manifest.detector, Custom):
        bundle = _load_custom(folder, manifest, manifest.detector.adapter, adapters)
    else:
        bundle = _load_own(folder, manifest, manifest.detector)
    _fill(_numbered(bundle.surrogates), _stored(folder / SURROGATES, manifest), folder / SURROGATES)
    return bundle


def _load_own(folder: Path, manifest: Manifest, shape: Trainable) -> Bundle:
    tokenizer = _tokenizer(manifest, folder / MANIFEST)
    try:
        vocabulary = TypeAdapter(list[str]).validate_json(_verified(folder, VOCABULARY, manifest))
    except ValidationError:
        raise BundleError(f"{folder / VOCABULARY}: not a JSON list of strings") from None
    stored = _stored(folder / EMBEDDING, manifest)
    embedding: TableEmbedding
    networks: list[Classifier]
    if isinstance(shape, Bag):
        embedding = TermEmbedding(vocabulary, _pairs(stored, folder / EMBEDDING), tokenizer.features)
        networks = [*bag_networks(manifest, embedding.table)]
    else:
        table = np.zeros((len(vocabulary), manifest.embedding_size), np.float32)
        embedding = FeatureTable(Vocabulary(vocabulary, tokenizer.features), table)
        networks = [_network(each, manifest) for each in [shape, *manifest.surrogates]]
    _fill(embedding.arrays(), stored, folder / EMBEDDING)
    _fill(networks[0].arrays(), _stored(folder / DETECTOR, manifest), folder / DETECTOR)
    return Bundle(manifest, tokenizer, embedding, networks[0], networks[1:])


def _network(shape: Trainable, manifest: Manifest) -> Classifier:
    size, classes = manifest.embedding_size, len(manifest.labels)
    if isinstance(shape, Convolution):
        return ConvolutionWeights(shape, size, classes)

    from whyflag.model.networks import build_network

    return build_network(shape, size, classes).eval().requires_grad_(False)


def _pairs(stored: Mapping[str, np.ndarray], path: Path) -> Positions:
    pairs = stored.get("pairs")
    if pairs is None or pairs.dtype != np.int64 or pairs.ndim != 1 or (np.diff(pairs) <= 0).any():
        raise BundleError(f"{path}: it has no ascending list of pairs")
    return pairs


def _load_custom(folder: Path, manifest: Manifest, adapter: str, allowed: Collection[str]) -> Bundle:
    from whyflag.model.adapters import open_detector
    from whyflag.model.custom import TOKENIZER_NAMES, WrappedDetector

    # The adapter may read any file there, so one that the manifest does not list is an error too.
    present = {f"{CUSTOM}/{path.name}" for path in files_under(folder / CUSTOM)}
    for name in sorted(present | manifest.checksums.keys()):
        _verified(folder, name, manifest)
    language = next(
        (key for key, name in TOKENIZER_NAMES.items() if name == manifest.tokenizer.name), "plain"
    )
    wrapped = WrappedDetector(open_detector(adapter, str(folder / CUSTOM), allowed), language)
    labels = list(wrapped.detector.labels)
    if labels != manifest.labels and not (language != "plain" and len(labels) == len(manifest.labels) == 2):
        raise BundleError(f"{folder / MANIFEST}: its labels are not the detector's")
    surrogates = [_network(each, manifest) for each in manifest.surrogates]
    return Bundle(manifest, wrapped, wrapped, wrapped, surrogates)


def read_manifest(path: Path) -> Manifest:
    try:
        fields = json.loads(_read(path))
    except ValueError as error:
        raise BundleError(f"{path}: not valid JSON ({error})") from None
    version = fields.get("format_version") if isinstance(fields, dict) else None
    if not isinstance(version, int):
        raise BundleError(f"{path}: it has no format_version")
    if version > FORMAT_VERSION:
        raise BundleError(f"{path}: format {version} is newer than this whyflag's {FORMAT_VERSION}; upgrade")
    try:
        return Manifest.model_validate(fields)
    except ValidationError as error:
        raise BundleError(f"{path}: {describe_problems(error.errors())}") from None


def _tokenizer(manifest: Manifest, path: Path) -> FeatureTokenizer:
    wanted = manifest.tokenizer
    tokenizer = TOKENIZERS.get((wanted.name, wanted.version))
    if tokenizer is None:
        raise BundleError(
            f"{path}: this whyflag has no tokenizer {wanted.name!r} of version {wanted.version}"
        )
    if manifest.format_version < 3:
        return tokenizer
    if not isinstance(tokenizer, FactTokenizer):
        raise BundleError(f"{path}: format 3 needs a tokenizer that reads facts")
    try:
        return BehaviourTokenizer(tokenizer, _verified(path.parent, BEHAVIOURS, manifest))
    except ValidationError as error:
        raise BundleError(f"{path.parent / BEHAVIOURS}: {describe_problems(error.errors())}") from None


def _stored(path: Path, manifest: Manifest) -> dict[str, np.ndarray]:
    try:
        return safetensors.numpy.load(_verified(path.parent, path.name, manifest))
    except SafetensorError as error:
        raise BundleError(f"{path}: not a safetensors file ({error})") from None
    except KeyError as error:
        raise BundleError(f"{path}: weights of the type {error} are not supported") from None


def _fill(arrays: Mapping[str, np.ndarray], stored: Mapping[str, np.ndarray], path: Path) -> None:
    mismatch = f"{path}: the weights do not match the manifest"
    if odd := sorted(arrays.keys() ^ stored.keys()):
        raise BundleError(f"{mismatch}: {odd[0]} is {'missing' if odd[0] in arrays else 'unexpected'}")
    for name, array in arrays.items():
        if stored[name].shape != array.shape:
            raise BundleError(
                f"{mismatch}: size mismatch for {name}: {stored[name].shape}, not {array.shape}"
            )
        array[...] = stored[name]
        if not np.isfinite(array).all():
            raise BundleError(f"{path}: some weights are not finite")


def _numbered(networks: Sequence[Classifier]) -> dict[str, np.ndarray]:
    return {f"{n}.{name}": array for n, each in enumerate(networks) for name, array in each.arrays().items()}


def _verified(folder: Path, name: str, manifest: Manifest) -> bytes:
    path = folder / name
    if name not in manifest.checksums:
        raise BundleError(f"{path}: the manifest has no checksum for it")
    data = _read(path)
    if _sha256(data) != manifest.checksums[name]:
        raise BundleError(
            f"{path}: its checksum is not the manifest's, so it is damaged or from another bundle"
        )
    return data


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise BundleError(f"{path}: {error.strerror}") from None


def _saved(arrays: Mapping[str, np.ndarray]) -> bytes:
    return safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
