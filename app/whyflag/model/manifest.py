"""A bundle's manifest.json. docs/models.md describes the format."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

FORMAT_VERSION = 3
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
FileName = Annotated[str, Field(pattern=r"^(detector/)?[^/\\]+$")]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Convolution(Section):
    kind: Literal["convolution"] = "convolution"
    filters: int = Field(96, gt=0)
    width: Literal[1, 3, 5, 7, 9] = 5


class Lstm(Section):
    kind: Literal["lstm"] = "lstm"
    hidden: int = Field(256, gt=0)
    layers: int = Field(2, gt=0)
    max_tokens: int = Field(500, gt=1)


class Bag(Section):
    """A stretch's score is the sum of its distinct terms' weights, over a power of their number."""

    kind: Literal["bag"] = "bag"
    stretches: tuple[Annotated[int, Field(gt=0, le=8192)], ...] = Field(
        (64, 256, 1024), min_length=1
    )  # in tokens
    size_exponent: float = Field(0.4, ge=0, le=1)
    # Added to their number, so that a text of a word or two needs more evidence. Format 2 has no such field.
    size_offset: int = Field(1, ge=1, le=10_000, exclude_if=lambda offset: offset == 1)

    @model_validator(mode="after")
    def _ascending(self) -> Self:
        if list(self.stretches) != sorted(set(self.stretches)):
            raise ValueError("the stretches must ascend")
        return self

    def scale(self, terms: Any) -> Any:
        """What a stretch's sum is multiplied by, for a number of terms, or an array or tensor of them."""
        return (terms + self.size_offset) ** -self.size_exponent


class Custom(Section):
    """A detector whose code comes from an installed package, and whose files are in `detector/`."""

    kind: Literal["custom"] = "custom"
    adapter: str = Field(pattern=r"^[\w.:]+$")


Trainable = Annotated[Convolution | Lstm | Bag, Field(discriminator="kind")]


class TokenizerRef(Section):
    name: str
    version: int


class Thresholds(Section):
    """Scores of the positive label. `suspicious` also marks the bundle as one that raises alerts."""

    positive: float = Field(gt=0, lt=1)
    suspicious: float | None = Field(None, gt=0, lt=1)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.suspicious is not None and self.suspicious > self.positive:
            raise ValueError("the suspicious threshold is above the positive label's")
        return self


class Manifest(Section):
    format_version: Literal[1, 2, 3] = 1  # the lowest that will do: 2 for a bag, 3 with behaviours
    name: str = Field(pattern=NAME_PATTERN)
    version: str
    labels: list[str] = Field(min_length=2)
    positive_label: str | None
    thresholds: Thresholds | None
    norm_threshold: float | None = Field(None, gt=0)  # suggested by the data, for `on-manifold`
    tokenizer: TokenizerRef
    embedding_size: int = Field(gt=0)
    detector: Convolution | Lstm | Bag | Custom = Field(discriminator="kind")
    surrogates: list[Trainable]
    checksums: dict[FileName, str] = {}
    training: dict[str, Any] = {}  # a record for people: nothing is loaded from it

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(set(self.labels)) != len(self.labels):
            raise ValueError("labels repeat")
        if len(self.labels) == 2 and (self.positive_label not in self.labels or self.thresholds is None):
            raise ValueError("two labels need thresholds, and a positive_label that is one of them")
        if len(self.labels) > 2 and (self.positive_label is not None or self.thresholds is not None):
            raise ValueError("only a bundle with two labels has a positive_label and thresholds")
        shapes = {self.detector, *self.surrogates}
        if any(isinstance(each, Bag) for each in shapes) and (
            len(shapes),
            len(self.labels),
            self.format_version > 1,
        ) != (1, 2, True):
            raise ValueError("a bag needs format 2 or later, two labels, and surrogates of its own shape")
        return self

    @property
    def positive(self) -> int | None:
        return None if self.positive_label is None else self.labels.index(self.positive_label)

    @property
    def alert_class(self) -> int | None:
        return self.positive if self.thresholds and self.thresholds.suspicious else None

    @property
    def is_stackable(self) -> bool:
        """Convolutions of one shape share one pass."""
        return isinstance(self.detector, Convolution) and set(self.surrogates) <= {self.detector}
