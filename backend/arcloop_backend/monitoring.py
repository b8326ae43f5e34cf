"""Metrics for Prometheus. Labels hold routes and project numbers, never anything from a task."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from arcloop_backend.service import Service
from arcloop_projects.review.counting import glance
from arcloop_projects.status import status


class Monitor(Collector):
    """Counts requests, and reads each project's state whenever it is scraped."""

    def __init__(self, service: Service) -> None:
        self.service, self.registry = service, CollectorRegistry()
        self.requests = Counter("arcloop_requests", "Requests answered.", ["route", "status"], registry=self.registry)
        self.seconds = Histogram("arcloop_request_seconds", "Time to answer.", ["route"], registry=self.registry)
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def observe(self, route: str, status_code: int, seconds: float) -> None:
        """Count one answered request."""
        self.requests.labels(route, status_code).inc()
        self.seconds.labels(route).observe(seconds)

    def exposition(self) -> bytes:
        """The body of /metrics."""
        return generate_latest(self.registry)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        """The gauges, as Prometheus's client asks for them."""
        glance(self.service.database, self.service.settings)
        with self.service.database.read() as db:
            found = status(db, self.service.settings)
        yield GaugeMetricFamily("arcloop_workers", "Workers heard from lately.", value=len(found["workers"]))
        gauges = {
            "tasks": "Tasks in the project.",
            "corrected": "Tasks with a reviewed annotation.",
            "new_corrections": "Corrections that no run has trained on yet.",
            "serving": "The serving version; 0 is the first model.",
            "serving_f1": "Its F1 on the held-out documents.",
            "waiting_jobs": "Jobs that wait for a worker.",
            "failing": "1 while the last run, refresh or sync has failed.",
            "synced": "When Label Studio was last read whole, in seconds since 1970.",
        }
        for name, meaning in gauges.items():
            gauge = GaugeMetricFamily(f"arcloop_project_{name}", meaning, labels=["project"])
            for project in found["projects"]:
                if project[name] is not None:
                    gauge.add_metric([str(project["id"])], float(project[name]))
            yield gauge
