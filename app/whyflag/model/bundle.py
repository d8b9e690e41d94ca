"""Reads and writes bundles. Reading checks everything, and executes nothing from the folder."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError
from torch import nn

from whyflag.errors import BundleError
from whyflag.model.embedding import Embedded, FeatureEmbedding
from whyflag.model.manifest import FORMAT_VERSION, Manifest
from whyflag.model.networks import Network, build_network
from whyflag.schema import describe_problems
from whyflag.text.tokenizers import TOKENIZERS
from whyflag.text.tokens import Tokenizer

MANIFEST = "manifest.json"
VOCABULARY = "vocabulary.json"
EMBEDDING = "embedding.safetensors"
DETECTOR = "detector.safetensors"
SURROGATES = "surrogates.safetensors"


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    tokenizer: Tokenizer
    embedding: FeatureEmbedding
    detector: Network
    surrogates: list[Network]

    def embed(self, text: str) -> Embedded:
        return self.embedding.embed(self.tokenizer.tokenize(text))

    @property
    def digest(self) -> str:
        """Names the weights too, since the manifest holds their checksums."""
        return _sha256(self.manifest.model_dump_json(exclude_defaults=True).encode())


def save_bundle(bundle: Bundle, folder: Path) -> None:
    files = {
        VOCABULARY: json.dumps(bundle.embedding.vocabulary, indent=0).encode(),
        EMBEDDING: _weights(bundle.embedding),
        DETECTOR: _weights(bundle.detector),
        SURROGATES: _weights(nn.ModuleList(bundle.surrogates)),
    }
    manifest = bundle.manifest.model_copy(update={"checksums": {n: _sha256(d) for n, d in files.items()}})
    files[MANIFEST] = manifest.model_dump_json(indent=2).encode() + b"\n"
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)


def load_bundle(folder: Path) -> Bundle:
    manifest = read_manifest(folder / MANIFEST)
    tokenizer = _tokenizer(manifest, folder / MANIFEST)
    size, classes = manifest.embedding_size, len(manifest.labels)
    try:
        vocabulary = TypeAdapter(list[str]).validate_json(_verified(folder / VOCABULARY, manifest))
    except ValidationError:
        raise BundleError(f"{folder / VOCABULARY}: not a JSON list of strings") from None
    embedding = FeatureEmbedding(vocabulary, size, tokenizer.features)
    detector = build_network(manifest.detector, size, classes)
    surrogates = [build_network(shape, size, classes) for shape in manifest.surrogates]
    _load_weights(embedding, folder / EMBEDDING, manifest)
    _load_weights(detector, folder / DETECTOR, manifest)
    _load_weights(nn.ModuleList(surrogates), folder / SURROGATES, manifest)
    return Bundle(manifest, tokenizer, embedding, detector, surrogates)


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


def _tokenizer(manifest: Manifest, path: Path) -> Tokenizer:
    wanted = manifest.tokenizer
    tokenizer = TOKENIZERS.get(wanted.name)
    if tokenizer is None or tokenizer.version != wanted.version:
        raise BundleError(
            f"{path}: this whyflag has no tokenizer {wanted.name!r} of version {wanted.version}"
        )
    return tokenizer


def _load_weights(module: nn.Module, path: Path, manifest: Manifest) -> None:
    try:
        weights = safetensors.torch.load(_verified(path, manifest))
        module.load_state_dict(weights)
    except SafetensorError as error:
        raise BundleError(f"{path}: not a safetensors file ({error})") from None
    except RuntimeError as error:
        cause = str(error).splitlines()[1].strip()
        raise BundleError(f"{path}: the weights do not match the manifest: {cause}") from None
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise BundleError(f"{path}: some weights are not finite")
    module.eval().requires_grad_(False)


def _verified(path: Path, manifest: Manifest) -> bytes:
    if path.name not in manifest.checksums:
        raise BundleError(f"{path}: the manifest has no checksum for it")
    data = _read(path)
    if _sha256(data) != manifest.checksums[path.name]:
        raise BundleError(
            f"{path}: its checksum is not the manifest's, so it is damaged or from another bundle"
        )
    return data


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise BundleError(f"{path}: {error.strerror}") from None


def _weights(module: nn.Module) -> bytes:
    return safetensors.torch.save(
        {name: tensor.cpu().clone() for name, tensor in module.state_dict().items()}
    )


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
