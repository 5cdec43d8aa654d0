"""What a process counts. Workers serve no HTTP, so theirs travel to /metrics in their heartbeats."""

from prometheus_client import CollectorRegistry, Counter, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]
REGISTRY = CollectorRegistry()

DELIVERY_TO_CHECK = Histogram(
    "outerlayer_delivery_to_check_seconds",
    "From the delivery or result that marked a pull request until its check is right on GitHub.",
    buckets=(0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 3600),
    registry=REGISTRY,
)
GITHUB_CALLS = Counter("outerlayer_github_calls", "Calls to GitHub.", ["outcome"], registry=REGISTRY)
JOBS = Counter("outerlayer_jobs", "Runs of jobs.", ["kind", "outcome"], registry=REGISTRY)
