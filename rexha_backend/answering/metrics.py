"""Prometheus metrics, and the recent history behind GetStats."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from opentelemetry import trace
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

BUCKETS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
RECENT = 1000


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.calls = Counter("rexha_calls", "Finished calls.", ["method", "status"], registry=registry)
        self.call_seconds = Histogram(
            "rexha_call_seconds", "Time to answer a call.", ["method"], buckets=BUCKETS, registry=registry
        )
        self.stage_seconds = Histogram(
            "rexha_stage_seconds", "A pair's time in a stage.", ["stage"], buckets=BUCKETS, registry=registry
        )
        self.explanations = Counter(
            "rexha_explanations", "Explanations sent.", ["source", "provisional"], registry=registry
        )
        self.item_errors = Counter("rexha_item_errors", "Pairs that failed.", ["status"], registry=registry)
        self.lookups = Counter("rexha_cache_lookups", "Cache lookups.", ["result"], registry=registry)
        self.restarts = Counter("rexha_restarts", "Restarts of a child.", ["child"], registry=registry)
        self.pairs = Gauge("rexha_pairs", "Pairs in flight.", ["queue"], registry=registry)
        self.last_generated = float("-inf")  # as time.monotonic(): when a pair last came through all stages
        self.recent_seconds: deque[float] = deque(maxlen=RECENT)
        self.recent_fallbacks: deque[bool] = deque(maxlen=RECENT)
        self.recent_hits: deque[bool] = deque(maxlen=RECENT)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        # The span costs nothing unless the tracing plugin has set a provider.
        span = trace.get_tracer("rexha").start_span(
            name, record_exception=False, set_status_on_exception=False
        )
        with span, self.stage_seconds.labels(name).time():
            yield
