"""Prometheus metrics, in a registry of the host's own, so that it can share a process."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "meshkit_requests", "HTTP requests.", ["method", "route", "status"], registry=registry
        )
        self.request_seconds = Histogram(
            "meshkit_request_seconds", "Time until a reply starts.", registry=registry
        )
        self.runtimes = Gauge("meshkit_runtimes", "Runtimes that are alive.", registry=registry)
        self.ended_runtimes = Counter(
            "meshkit_ended_runtimes",
            "Runtimes that ended.",
            ["provider", "kind"],
            registry=registry,
        )
        self.turns = Counter(
            "meshkit_turns", "Turns that ended.", ["provider", "outcome"], registry=registry
        )
        self.subscribers = Gauge("meshkit_subscribers", "Open streams.", registry=registry)
        self.dropped_subscribers = Counter(
            "meshkit_dropped_subscribers", "Streams that the host cut off.", registry=registry
        )
