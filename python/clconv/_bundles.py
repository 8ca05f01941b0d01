"""Compiled programs and tuning as bytes, which can be shipped or kept anywhere."""

from typing import Any, NamedTuple

from . import _core
from ._caches import plan_for
from ._queues import queue_for


class BundleInfo(NamedTuple):
    """How many entries of each kind were taken, and how many were for another device, driver or release."""

    programs: int
    verdicts: int
    tuned_problems: int
    passed_over: int


def _engine_at(device: str | int | None, queue: Any) -> _core.Engine:
    places = {"device": device, "queue": queue}
    return queue_for([], {name: place for name, place in places.items() if place is not None}).engine


def export_bundle(*, device: str | int | None = None, queue: Any = None) -> bytes:
    """All that has been compiled, probed and tuned for a device, or in the context of a PyOpenCL queue."""
    return _engine_at(device, queue).export_bundle()


def import_bundle(
    bundle: bytes | bytearray | memoryview, /, *, device: str | int | None = None, queue: Any = None
) -> BundleInfo:
    """Lets later calls and plans use a bundle, until clear_cache(). It is code: take it only from a trusted place."""
    data = bundle if isinstance(bundle, bytes) else memoryview(bundle).tobytes()
    info = BundleInfo(*_engine_at(device, queue).import_bundle(data))
    if info.tuned_problems:
        plan_for.cache_clear()
    return info
