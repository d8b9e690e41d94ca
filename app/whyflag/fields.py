"""An explanation as plain data. `display` reads these, and `schema` builds the public classes on both."""

from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

Method = Literal["consensus", "on-manifold", "gradient-norm", "gradient-x-input", "integrated-gradients"]
METHODS: tuple[Method, ...] = get_args(Method)

SUSPICIOUS = "suspicious"
INCONCLUSIVE = "inconclusive"

ENCODED_COMMAND = "encoded-command"  # the kind of layer that holds a whole command line's code


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class ModelRef(Record):
    name: str
    version: str
    digest: str


class Votes(Record):
    """How many surrogates give the detector's label."""

    agree: int
    total: int


class Span(Record):
    """A highlight. Offsets count code points, end exclusive; line and column start at 1."""

    start: int
    end: int
    line: int
    column: int
    text: str
    weight: float
    agreement: float | None


class Layer(Record):
    """Text decoded from [start, end) of its parent layer, or of the submitted text."""

    kind: str
    parent: int | None
    start: int
    end: int
    text: str
    spans: list[Span]


class Indicator(Record):
    kind: Literal["url", "ip"]
    value: str
    layer: int | None


class OtherIndicator(Record):
    """Apart from `Indicator`, since the first release's client accepts no other kinds there."""

    kind: str = Field(
        description="domain, share, path, registry-key, md5, sha1, sha256 or executable; more may come."
    )
    value: str = Field(description="Of an executable, its SHA-256.")
    layer: int | None
    detail: str | None = Field(None, description="Of an executable, its type.")


class Evidence(Record):
    score_without_spans: float


class Notice(Record):
    """A warning or an error."""

    code: str
    message: str


class ExplanationFields(Record):
    model: ModelRef
    explainer_version: int
    text_sha256: str
    file_sha256: str | None = Field(None, description="Of the bytes, for input that was sent as a file.")
    verdict: str = Field(description="The label, `suspicious` or `inconclusive`. Act on this, not `label`.")
    label: str
    score: float
    threshold: float | None
    scores: dict[str, float]
    votes: Votes | None
    method: Method
    target: str
    spans: list[Span]
    layers: list[Layer]
    indicators: list[Indicator]
    other_indicators: list[OtherIndicator] = []
    evidence: Evidence | None
    warnings: list[Notice]
    cached: bool = False

    def needs_attention(self, positive_label: str | None) -> bool:
        return self.verdict in (positive_label, SUSPICIOUS, INCONCLUSIVE)
