"""One shape of options and results for the library, the API and the command line."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from whyflag.display.explanation import as_html
from whyflag.errors import WhyflagError
from whyflag.fields import (
    INCONCLUSIVE as INCONCLUSIVE,
    MALICIOUS as MALICIOUS,
    METHODS as METHODS,
    SEVERITIES as SEVERITIES,
    SUSPICIOUS as SUSPICIOUS,
    AppliedException as AppliedException,
    Behaviour as Behaviour,
    Context as Context,
    Details as Details,
    Evidence as Evidence,
    ExplanationFields,
    Indicator as Indicator,
    Layer as Layer,
    Match as Match,
    Method as Method,
    ModelRef as ModelRef,
    Notice as Notice,
    OtherIndicator as OtherIndicator,
    Record as Record,
    Severity as Severity,
    Span as Span,
    Step as Step,
    StepPlace as StepPlace,
    Votes as Votes,
)
from whyflag.limits import MAX_TEXT_CHARACTERS as MAX_TEXT_CHARACTERS, MAX_TOP_K as MAX_TOP_K


class Options(BaseModel):
    """How to explain a text."""

    model_config = ConfigDict(frozen=True, strict=True, extra="forbid", allow_inf_nan=False)

    method: Method = "consensus"
    top_k: int = Field(10, ge=0, le=MAX_TOP_K, description="The most spans; 0 asks for the verdict alone.")
    norm_threshold: Annotated[float, Field(gt=0)] | Literal["input", "dataset"] = Field(
        0.1,
        description="The gate of `on-manifold`: a number, or chosen for this input or the model's data set.",
    )
    target: str | None = Field(None, description="The label to explain; by default the one given.")


class Failure(Record):
    error: Notice

    @classmethod
    def of(cls, error: WhyflagError) -> "Failure":
        return cls(error=Notice(code=error.code, message=str(error)))


class Explanation(ExplanationFields):
    def _repr_html_(self) -> str:
        """For notebooks."""
        return as_html(self)


class TextExplanation(Explanation):
    text: str = Field(description="What the offsets index.")


class EventResult(TextExplanation):
    records: list[int] = Field(description="The indexes of the records that it came from.")
    context: Context = Context()


class ItemFailure(Failure):
    id: str | int | None = Field(None, description="The caller's own, given back unchanged.")


class EventFailure(ItemFailure):
    records: list[int]


class EventsResponse(Record):
    results: list[EventResult | EventFailure]


class BatchResponse(Record):
    results: list[Explanation | ItemFailure]


class ModelInfo(Record):
    name: str
    version: str
    digest: str
    labels: list[str]
    positive_label: str | None
    thresholds: dict[str, float]
    surrogates: int
    methods: list[str]
    engine: str
    device: str


class Limits(Record):
    max_text_characters: int
    max_top_k: int
    max_body_bytes: int
    max_batch_items: int
    max_event_records: int
    max_queued_tokens: int
    body_seconds: float
    deadline_seconds: float
    max_held_body_bytes: int
    max_answer_bytes: int
    max_cache_entry_bytes: int
    max_json_values: int
    max_xml_elements: int
    max_xml_namespace_characters: int
    max_record_depth: int
    max_scripts_per_record: int
    max_uploaded_files: int
    max_archive_files: int
    max_archive_depth: int
    max_archive_bytes: int
    unpacked_per_byte: int
    spare_unpacked_bytes: int
    max_request_unpacked_bytes: int
    queue_seconds: float
    max_queued_medium_tokens: int
    max_queued_large_tokens: int
    max_tokens: int
    max_distinct_words: int
    max_layers: int
    max_layer_depth: int
    max_indicators: int
    decoded_per_character: int
    spare_decoded_characters: int
    steps_per_character: int
    max_steps: int
    max_parsed_nodes: int
    workers: int
    worker_seconds: float
    worker_memory_bytes: int


class RulesInfo(Record):
    digest: str = Field(description="Of all rules and exceptions.")
    rules: int
    sigma_rules: int
    exceptions: int
    unsupported_sigma_rules: list[str] = Field(description="Each file, with the cause.")
    fault: str | None = Field(None, description="Why changed files are not in force, but those before them.")


class ModelsResponse(Record):
    models: list[ModelInfo]
    limits: Limits
    rules: RulesInfo


def describe_problems(problems: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's errors in one line, without the values or unknown keys that caused them."""
    lines = []
    for problem in problems:
        if problem["type"] == "extra_forbidden":
            lines.append("a field is unknown or misspelt")
        else:
            place = ".".join(str(part) for part in problem["loc"] if str(part).replace("_", "").isalnum())
            lines.append(f"{place}: {problem['msg']}" if place else problem["msg"])
    return "; ".join(list(dict.fromkeys(lines))[:5])
