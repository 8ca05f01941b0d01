import clconv
import pytest


@pytest.fixture
def own_store(monkeypatch):
    """Engines that keep what they tune in memory, so that a test neither finds nor leaves results."""
    monkeypatch.setenv("CLCONV_CACHE_DIR", "")
    clconv.clear_cache()
    yield
    clconv.clear_cache()
