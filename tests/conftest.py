import gc
import os
import sys
import tempfile
from collections import Counter

import pytest
from hypothesis import settings as hypothesis_settings

from engram.base.offline import silence_dependencies
from engram.base.processes import imports_without_gc
from tests.support.service import RunningService

silence_dependencies()
for name in [name for name in os.environ if name.startswith(("ENGRAM_", "PREFECT_")) and "TEST" not in name]:
    del os.environ[name]
# Without bytecode, each of the hundreds of commands and services that tests start compiles Engram anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
gc.set_threshold(50_000)  # With the default, a fifth of LiteLLM's import goes to the garbage collector.
# No test may find the user's own homes.
_nowhere = tempfile.TemporaryDirectory(prefix="engram-tests-")
os.environ.update(ENGRAM_HOME=f"{_nowhere.name}/engram", PREFECT_HOME=_nowhere.name)

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=50
)
hypothesis_settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Collecting imports the large libraries."""
    with imports_without_gc():
        return (yield)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A worker takes a whole group at a time. The longest go first, so that none is left for the end."""
    seconds = Counter()
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_group(item)))
        seconds[_group(item)] += _rough_seconds(item)
    items.sort(key=lambda item: (-seconds[_group(item)], _group(item)))


def _group(item):
    """A file's tests share its fixtures. The quick ones that need Prefect share one worker's server."""
    is_quick = not item.get_closest_marker("slow")
    return "prefect" if is_quick and "service" in item.fixturenames else item.path.stem


def _rough_seconds(item):
    if item.get_closest_marker("slow"):
        return 40
    costs = {"make_service": 25, "service": 5, "make_world": 1}
    return max(costs.get(name, 0.1) for name in ["", *item.fixturenames])


@pytest.fixture
def make_world(tmp_path):
    """Opens a home of its own, without Prefect."""
    from tests.support.world import World

    worlds = []

    def make(**settings):
        worlds.append(World(tmp_path / f"home{len(worlds) or ''}", **settings))
        return worlds[-1]

    yield make
    for world in worlds:
        world.close()


@pytest.fixture
def world(make_world):
    return make_world()


@pytest.fixture
def model():
    from tests.support.scripted_model import ScriptedModel

    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """One real service with default settings, shared by all tests: use users and groups of your own."""
    running = RunningService(tmp_path_factory.mktemp("service"))
    try:
        yield running.start()
    finally:
        running.stop()


@pytest.fixture
def make_service(service, tmp_path):
    """Starts a real service with its own home and settings, on the shared service's Prefect server."""
    started = []

    def make(path=None, **settings):
        path = path or tmp_path / f"service{len(started) or ''}"
        shared = {"api_url": service.details["prefect_url"], "auth": service.details["prefect_auth"]}
        started.append(RunningService(path, **{"prefect": shared, **settings}))
        return started[-1].start()

    yield make
    for running in started:
        running.stop()
