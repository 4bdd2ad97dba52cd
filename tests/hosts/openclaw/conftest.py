import pytest

from engram.base.home import Home
from engram.hosts.openclaw.bundle import write_plugin
from tests.support.plugin import Plugin, RecordingService

CONFIG = {
    "commands": {"ownerAllowFrom": ["telegram:111"]},
    "plugins": {"entries": {"engram": {"hooks": {"allowConversationAccess": True}}}},
}


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path / "engram")
    write_plugin(home)
    return home


@pytest.fixture
def recorder(home):
    recorder = RecordingService(home)
    yield recorder
    recorder.close()


@pytest.fixture
def load(home, recorder):
    plugins = []

    def load(timeout_ms=10_000, **config):
        plugins.append(Plugin(home, CONFIG | config, timeout_ms))
        return plugins[-1]

    yield load
    for plugin in plugins:
        plugin.close()


@pytest.fixture
def plugin(load):
    return load()
