"""The shapes of request and response bodies."""

from typing import Any

from pydantic import BaseModel, Field

from whyflag.schema import MAX_TEXT_CHARACTERS, Explanation, Failure, Options


class ModelOptions(Options):
    model: str = "powershell"

    def options(self) -> Options:
        return Options.model_construct(**{name: getattr(self, name) for name in Options.model_fields})


class ExplainRequest(ModelOptions):
    # Checked by the service: pydantic would refuse an over-long text with the wrong status.
    text: Any = Field(json_schema_extra={"type": "string", "maxLength": MAX_TEXT_CHARACTERS})


class BatchRequest(ModelOptions):
    # Any, so that an item of the wrong type fails alone.
    texts: list[Any] = Field(json_schema_extra={"items": {"type": "string"}})


class BatchResponse(BaseModel):
    results: list[Explanation | Failure]


class ModelInfo(BaseModel):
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


class Limits(BaseModel):
    max_text_characters: int
    max_top_k: int
    max_body_bytes: int
    max_batch_items: int
    max_queued_tokens: int
    body_seconds: float
    deadline_seconds: float


class ModelsResponse(BaseModel):
    models: list[ModelInfo]
    limits: Limits


class Status(BaseModel):
    status: str
