"""OpenClaw, as the registry of hosts sees it."""

from collections.abc import Iterator

from engram.base.home import Home
from engram.hosts.checks import Check
from engram.hosts.dialog import Dialog
from engram.hosts.openclaw.doctor import check_openclaw
from engram.hosts.openclaw.first_run import finish_install
from engram.hosts.openclaw.install import install, uninstall
from engram.settings import Settings


class OpenClawAdapter:
    def install(self, home: Home, dialog: Dialog) -> None:
        finish_install(home, install(home, dialog), dialog)

    def uninstall(self, home: Home, dialog: Dialog) -> None:
        uninstall(home, dialog)

    def check(self, home: Home, settings: Settings) -> Iterator[Check]:
        return check_openclaw(home, settings)
