"""The settings of a training run. They are recorded in the bundle's manifest."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from whyflag.model.manifest import Bag, Convolution, Lstm, Trainable


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    tokenizer: str
    architecture: Trainable
    embedding_size: int = 64
    surrogates: int = Field(4, ge=4)
    surrogate_share: float = 0.5  # of the families, drawn afresh for each surrogate
    vocabulary_size: int = 24_000
    min_families: int = 3  # a feature seen in fewer would only name its examples

    seed: int = Field(0, ge=0, lt=2**32)
    prior_spread: float = 0.6  # of a bag's weights, in units of each term's squared naive Bayes log-ratio

    # For the neural networks.
    epochs: int = Field(gt=0)
    min_steps: int = 200  # so that a small data set is still fitted
    batch_size: int = 32
    learning_rate: float = 0.004
    weight_decay: float = 0.05
    initial_spread: float = 0.02  # of the embedding; a rare word keeps its initial noise
    dropout: float
    word_dropout: float  # a known word is read as a new one

    teacher_share: float  # of each label; the rest is the example's own
    teacher_penalty: float
    crop_share: float  # of examples that are cut down to a random stretch
    crop_least: float  # the least share of an example that a stretch keeps

    # For detectors that raise alerts.
    positive_share: float | None = None  # of each batch
    planted_share: float = 0.0  # of examples that are set inside a negative one
    snippets: int = 0  # very short negatives that are added to each batch
    rewrites: bool = False
    false_positive_rate: float | None = Field(None, gt=0, lt=1)
    suspicious_rate: float | None = Field(None, gt=0, lt=1)


BAGS = {"powershell": Bag(size_exponent=0.5, size_offset=30), "english": Bag(size_exponent=0.5)}

RECIPES = {
    "powershell": Recipe(
        tokenizer="powershell",
        architecture=BAGS["powershell"],
        vocabulary_size=80_000,
        epochs=3,
        dropout=0.3,
        word_dropout=0.1,
        teacher_share=0.5,
        teacher_penalty=0.25,
        crop_share=0.5,
        crop_least=0.3,
        positive_share=0.25,
        planted_share=0.5,
        snippets=4,
        rewrites=True,
        false_positive_rate=0.003,
        suspicious_rate=0.025,
    ),
    "english": Recipe(
        tokenizer="english",
        architecture=Convolution(filters=96, width=3),
        epochs=6,
        learning_rate=0.008,
        dropout=0.0,
        word_dropout=0.02,
        teacher_share=0.7,
        teacher_penalty=0.08,
        crop_share=0.8,
        crop_least=0.05,
    ),
}

CONVOLUTIONS = {"powershell": Convolution(filters=96, width=5), "english": Convolution(filters=96, width=3)}


def recipe_for(tokenizer: str, architecture: Trainable | None = None, **changes: Any) -> Recipe:
    """A tokenizer's tuned recipe, with changes."""
    fields = RECIPES[tokenizer].model_dump()
    if architecture is not None:
        fields["architecture"] = architecture
    if tokenizer == "powershell" and isinstance(architecture, Convolution | Lstm):
        fields |= {"vocabulary_size": 24_000, "min_families": 5}  # each feature costs a whole vector
    if isinstance(architecture, Lstm):
        fields |= {"initial_spread": 0.3, "planted_share": 0.0}  # it reads only the end of a planted text
    if rate := changes.get("false_positive_rate"):
        fields["suspicious_rate"] = fields["suspicious_rate"] and max(rate, fields["suspicious_rate"])
    return Recipe(**fields | changes)
