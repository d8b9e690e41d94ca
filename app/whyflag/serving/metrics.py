"""The Prometheus metrics. No label ever holds a value that a client chose."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from whyflag.errors import WorkerError, WorkerMemoryError, WorkerTimeError

# The library's default buckets start at 5 ms, above most answers.
_SECONDS = (
    0.0002,
    0.0005,
    0.001,
    0.002,
    0.003,
    0.005,
    0.0075,
    0.01,
    0.025,
    0.05,
    0.1,
    0.25,
    0.5,
    1,
    2.5,
    10,
    60,
)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter("whyflag_requests", "HTTP requests.", ["route", "status"], registry=registry)
        self.request_seconds = Histogram(
            "whyflag_request_seconds",
            "Time to answer.",
            ["route", "cache"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.stage_seconds = Histogram(
            "whyflag_stage_seconds", "Time in each stage.", ["stage"], buckets=_SECONDS, registry=registry
        )
        self.batch_size = Histogram(
            "whyflag_batch_size", "Texts in a batch.", buckets=(1, 2, 4, 8, 16, 32, 64), registry=registry
        )
        self.queue_depth = Gauge(
            "whyflag_queue_depth", "Jobs waiting for a worker or the model.", registry=registry
        )
        self.queued_tokens = Gauge(
            "whyflag_queued_tokens", "Tokens of the requests in progress.", registry=registry
        )
        self.verdicts = Counter(
            "whyflag_verdicts", "Verdicts given.", ["model", "verdict"], registry=registry
        )
        self.behaviours = Counter(
            "whyflag_behaviours", "Behaviours in answers.", ["behaviour", "severity"], registry=registry
        )
        self.cache_lookups = Counter(
            "whyflag_cache_lookups", "Cache look-ups.", ["result"], registry=registry
        )
        self.cache_errors = Counter(
            "whyflag_cache_errors", "Redis faults and bad entries.", registry=registry
        )
        self.model_errors = Counter(
            "whyflag_model_errors", "Texts that a model failed on.", registry=registry
        )
        self.busy_workers = Gauge("whyflag_busy_workers", "Worker processes with a job.", registry=registry)
        self.worker_bytes = Gauge(
            "whyflag_worker_resident_bytes", "The workers' memory after their last jobs.", registry=registry
        )
        self.worker_failures = Counter(
            "whyflag_worker_failures", "Jobs that a worker process failed.", ["cause"], registry=registry
        )
        for cause in (WorkerError.cause, WorkerTimeError.cause, WorkerMemoryError.cause):
            self.worker_failures.labels(cause)
        self.healthy = Gauge(
            "whyflag_healthy", "1 while the model threads and workers work.", registry=registry
        )
        self.rules_fault = Gauge(
            "whyflag_rules_fault", "1 while changed rules or exceptions cannot be read.", registry=registry
        )
        self.model_info = Gauge(
            "whyflag_model_info",
            "The loaded models.",
            ["model", "version", "digest", "engine", "device"],
            registry=registry,
        )
