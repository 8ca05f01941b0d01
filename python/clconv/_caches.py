"""What makes a second call cheap: engines, plans and workspaces."""

import atexit
from functools import lru_cache
from typing import NamedTuple

from . import _core
from ._signature import Request, Signature

# For each context of our own, the size and the buffer of the largest workspace so far.
workspaces: dict[int, tuple[int, _core.Buffer]] = {}


@lru_cache(maxsize=16)
def engine_for(context: int, device: int) -> _core.Engine:
    """An engine retains its context, so no other context takes that address while it is cached."""
    return _core.Engine(context, device)


@lru_cache(maxsize=512)
def plan_for(engine: _core.Engine, request: Request) -> tuple[_core.Plan, Signature]:
    signature = request.signature()
    return _core.Plan(engine, signature.problem, request.plan_options), signature


class CacheInfo(NamedTuple):
    hits: int
    misses: int
    plans: int


def cache_info() -> CacheInfo:
    """How often a call found its plan in the cache and how often not, and how many plans are kept."""
    info = plan_for.cache_info()
    return CacheInfo(info.hits, info.misses, info.currsize)


def clear_cache() -> None:
    """Forgets bundles and the functions' plans, and lets go of contexts and workspaces. Programs stay on disk."""
    plan_for.cache_clear()
    engine_for.cache_clear()
    workspaces.clear()


atexit.register(clear_cache)
