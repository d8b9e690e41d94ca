"""An explanation as plain data. `display` reads these, and `schema` builds the public classes on both."""

from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

Method = Literal["consensus", "on-manifold", "gradient-norm", "gradient-x-input", "integrated-gradients"]
METHODS: tuple[Method, ...] = get_args(Method)

Severity = Literal["info", "low", "medium", "high", "critical"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)

MALICIOUS = "malicious"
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
        description="domain, endpoint (a host and a port), share, path, registry-key, md5, sha1, sha256 "
        "or executable; more may come."
    )
    value: str = Field(description="Of an executable, its SHA-256.")
    layer: int | None
    detail: str | None = Field(None, description="Of an executable, its type.")


class Evidence(Record):
    score_without_spans: float


class Notice(Record):
    """A reason, a warning or an error."""

    code: str
    message: str


class Details(Record):
    """What else a record says of a process, as Sysmon writes it. Sigma rules test these."""

    provider: str | None = None
    user_domain: str | None = None
    logon_id: str | None = None
    parent_user: str | None = None
    original_file_name: str | None = None
    description: str | None = None
    product: str | None = None
    company: str | None = None
    file_version: str | None = None
    hashes: str | None = None
    integrity_level: str | None = None
    current_directory: str | None = None
    hidden_task_user: str | None = Field(None, description="Whom a hidden scheduled task runs as.")


class Context(Record):
    """Where a script was seen. Each is null where that is not known."""

    host: str | None = None
    user: str | None = None
    time: str | None = Field(None, description="UTC, in ISO 8601.")
    time_as_written: str | None = None
    event_id: int | None = None
    record_id: int | None = Field(None, description="The log's own.")
    channel: str | None = None
    path: str | None = Field(None, description="Of the script.")
    image: str | None = Field(None, description="The program that ran.")
    parent: str | None = Field(None, description="The program that started it.")
    parent_command_line: str | None = None
    pid: int | None = None
    parent_pid: int | None = None
    process_guid: str | None = Field(None, description="The log's own id for the process.")
    parent_guid: str | None = None
    field: str | None = Field(None, description="The record's field that held the text.")
    details: Details | None = None


class Match(Record):
    """A place where a rule matched, in a layer or, with `layer` null, in the submitted text."""

    layer: int | None
    start: int
    end: int
    line: int
    column: int
    text: str


class Behaviour(Record):
    """A rule that matched."""

    id: str
    name: str
    severity: Severity
    attack: list[str] = Field(description="MITRE ATT&CK techniques.")
    description: str
    weight: float = Field(0, description="The share of the model's evidence that lies in its statements.")
    matches: list[Match]
    source: str = Field("whyflag", description="whyflag, team or sigma.")
    author: str | None = None
    is_decisive: bool = Field(False, description="Whether it raises the verdict.")
    may_run: str | None = Field(
        None, description="Where the text went, if it stands in text that is not seen to run, but may."
    )
    exception: str | None = Field(None, description="The id of the exception that covers it.")


class StepPlace(Record):
    """In a layer or, with `layer` null, in the submitted text."""

    layer: int | None
    start: int
    end: int
    line: int
    column: int


class Step(Record):
    """Something that the text does, or a part of it that was not read."""

    text: str = Field(description="A sentence with true values, which outputs for people defang.")
    behaviour: str | None = Field(None, description="The id of the gravest behaviour that it is a part of.")
    severity: Severity = "info"
    place: StepPlace
    other_places: list[StepPlace] = Field([], description="The first few, if repeats were folded into it.")
    values: dict[str, str] = Field(
        {}, description="Such as url, path, task, key, account or process. A second url is url_2."
    )
    uses: list[int] = Field([], description="The steps whose files or results it uses, counted from 1.")
    weight: float = Field(0, description="The share of the model's evidence that lies in its code.")
    may_run: str | None = Field(None, description="As for a behaviour.")
    is_unread: bool = Field(False, description="Whether it stands for code that was not read, or runs such.")


class AppliedException(Record):
    id: str
    reason: str
    expires: str | None
    behaviours: list[str] = Field(description="Those that it covers. With none, it covers the whole text.")


class ExplanationFields(Record):
    id: str | int | None = Field(None, description="The caller's own, given back unchanged.")
    model: ModelRef
    explainer_version: int
    text_sha256: str
    file_sha256: str | None = Field(None, description="Of the bytes, for input that was sent as a file.")
    verdict: str = Field(description="The label, `suspicious` or `inconclusive`. Act on this, not `label`.")
    summary: str = ""
    steps: list[Step] = Field([], description="In the order in which they would run.")
    language: str | None = Field(None, description="What a model of scripts took the text to be.")
    reasons: list[Notice] = Field([], description="What decided the verdict.")
    behaviours: list[Behaviour] = Field([], description="The gravest first.")
    exceptions: list[AppliedException] = []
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
