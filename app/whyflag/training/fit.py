"""The training loop for one network, with the embedding trained beside it or frozen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from whyflag.model.closed_form import strongest_windows
from whyflag.model.embedding import Embedded, FeatureRows
from whyflag.model.engine import Positions
from whyflag.model.feature_embedding import FeatureEmbedding
from whyflag.model.networks import ConvolutionNetwork, Network
from whyflag.model.packing import pack, whole
from whyflag.text.tokens import Integers
from whyflag.training.dataset import (
    Dataset,
    batches,
    example_weights,
    resampled,
    step_count,
    without_unweighted,
)
from whyflag.training.recipe import Recipe
from whyflag.training.teacher import Teacher

KeyVectors = Callable[[Positions, np.random.Generator], Tensor]  # a data set's key numbers -> [U, p]

_WARM_UP_STEPS = 50


def feature_vectors(embedding: FeatureEmbedding, rows: FeatureRows, word_dropout: float) -> KeyVectors:
    def vectors(keys: Positions, random: np.random.Generator) -> Tensor:
        chosen, counts = rows.of(keys)
        chosen[(counts.cumsum() - counts)[random.random(len(keys)) < word_dropout]] = 0
        device = embedding.table.device
        result: Tensor = embedding(torch.from_numpy(chosen).to(device), torch.from_numpy(counts).to(device))
        return result

    return vectors


@dataclass(frozen=True)
class TrainingSet:
    """What a bundle's networks are trained on."""

    data: Dataset
    recipe: Recipe
    positive: int | None
    vectors: KeyVectors
    teacher_rows: FeatureRows | None  # with these, each network gets a teacher of its own


def fit(
    network: Network, training: TrainingSet, number: int, title: str, embedding: Sequence[Tensor] = ()
) -> None:
    """`number` is 0 for the detector. The `embedding` parameters are trained beside it."""
    recipe, random = training.recipe, np.random.default_rng([training.recipe.seed, number])
    data, teacher = without_unweighted(resampled(training.data, recipe, number)), None
    if training.teacher_rows is not None:
        weights = example_weights(data, recipe, training.positive)
        teacher = Teacher(data, training.teacher_rows, weights, recipe.teacher_penalty)
    parameters = [*network.train().parameters(), *embedding]
    optimizer = torch.optim.AdamW(
        parameters, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True
    )
    steps = step_count(data, recipe)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda n: min((n + 1) / _WARM_UP_STEPS, 1 - n / steps)
    )
    progress = tqdm(
        batches(data, recipe, training.positive, random), title, steps, unit="batch", disable=None
    )
    for batch in progress:
        keys, index = np.unique(np.concatenate(batch.sequences), return_inverse=True)
        indexes = np.split(index.astype(np.int32), np.cumsum([len(each) for each in batch.sequences[:-1]]))
        vectors = training.vectors(keys.astype(np.int64), random)
        if isinstance(network, ConvolutionNetwork):
            logits = _through_peaks(network, vectors, indexes, recipe.dropout)
        else:
            logits = _through_padding(network, vectors, indexes, recipe.dropout)
        wanted = nn.functional.one_hot(torch.from_numpy(batch.labels), logits.shape[1]).float()
        if teacher is not None:
            taught = teacher.probabilities(batch.unplanted)
            wanted[: len(taught)].lerp_(taught, recipe.teacher_share)
        loss = nn.functional.cross_entropy(logits, wanted.to(logits.device))
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        progress.set_postfix(loss=f"{loss.item():.3f}", refresh=False)
    network.eval().requires_grad_(False)


def _through_peaks(
    network: ConvolutionNetwork, vectors: Tensor, indexes: list[Integers], dropout: float
) -> Tensor:
    """The network's logits. Only each filter's peak window has a gradient, so autograd sees no others."""
    weight = network.convolution.weight
    width, device = weight.shape[2], vectors.device
    shared = np.empty((0, 0), np.float32)  # with no vectors of their own, all texts index the same ones
    packed = pack([whole(Embedded(shared, index), width) for index in indexes])
    tokens, windows, owner = (torch.from_numpy(array).to(device) for array in packed.inputs[1:])
    vectors = nn.functional.pad(vectors, (0, 0, 1, 0))
    with torch.no_grad():
        _, starts = strongest_windows(vectors, tokens, windows, owner, len(indexes), weight.permute(1, 2, 0))
    under = tokens[starts[..., None] + torch.arange(width, device=device)]  # [B, F, W]
    inputs = vectors.index_select(0, under.flatten()).view(*under.shape, -1)
    peaks = (inputs * weight.transpose(1, 2).contiguous()).sum((2, 3)) + network.get_parameter(
        "convolution.bias"
    )
    logits: Tensor = network.head(nn.functional.dropout(peaks.relu(), dropout))
    return logits


def _through_padding(network: Network, vectors: Tensor, indexes: list[Integers], dropout: float) -> Tensor:
    """The network's logits for the end of each text, as far as it reads at once."""
    ends = [torch.from_numpy(index[-(network.max_tokens or len(index)) :]) for index in indexes]
    index = nn.utils.rnn.pad_sequence(ends, batch_first=True, padding_value=-1).to(vectors.device)
    inputs = nn.functional.dropout(nn.functional.embedding(index.clamp(min=0), vectors), dropout)
    logits: Tensor = network(inputs, index >= 0)
    return logits
