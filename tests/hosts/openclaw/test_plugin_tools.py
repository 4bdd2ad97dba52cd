"""The plugin's tools against the real routes."""

import re
from contextlib import closing

import pytest

from engram.hosts.openclaw.bundle import write_plugin
from tests.support.plugin import MAIN, Plugin, PluginError, served


def test_a_stored_fact_can_be_forgotten_by_its_own_sender_and_no_other(world):
    write_plugin(world.home)
    with served(world), closing(Plugin(world.home)) as plugin:

        def call(sender, tool, **arguments):
            plugin.prompt("Please see to it.", plugin.ctx(sender=sender))
            return plugin.do("tool", tool, arguments, {"sessionKey": MAIN})

        call("111", "memory_store_fact", text="The spare key is under the blue pot.")
        ids = re.findall(r"\[fact (\w+)\]", call("111", "memory_recall", query="spare key"))
        with pytest.raises(PluginError):
            call("222", "memory_forget", ids=ids)
        assert "blue pot" in call("111", "memory_recall", query="spare key")

        call("111", "memory_forget", ids=ids)
        assert "blue pot" not in call("111", "memory_recall", query="spare key")
