import pytest

from engram.hosts import link
from engram.hosts.coding import call


@pytest.fixture
def patient_hooks(monkeypatch):
    monkeypatch.setattr(call, "_CONTEXT_SECONDS", 120)
    monkeypatch.setattr(link, "_DELIVERY_SECONDS", 120)
