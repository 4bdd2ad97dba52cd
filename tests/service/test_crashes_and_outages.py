"""The short form of the fault harness, on a real service. benchmarks/faults.py is the long form."""

import sys

import pytest

from engram.deployments.prefect_server import discard_half_made_database
from tests.support import faults
from tests.support.scripted_model import ScriptedModel
from tests.support.service import RunningService


@pytest.fixture(scope="module")
def victim(service, tmp_path_factory):
    """It has a Prefect server of its own, since that suffers too."""
    with ScriptedModel() as model:
        faults.vary_wording(model)
        running = RunningService(tmp_path_factory.mktemp("victim"), llm=model.settings(daily_token_cap=10**9))
        service.copy_prefect_database(running.home)
        try:
            yield running.start()
        finally:
            running.stop()


@pytest.mark.slow
def test_kills_lose_and_double_nothing_and_leave_no_run_running(victim):
    result = faults.survive_kills(victim, events=96, kills=3, seed=1)
    assert result["events"] == 96 and result["repeats"] > 0


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it limits the file size of a running process")
def test_a_full_disk_refuses_events_answers_reads_and_is_got_over(victim):
    assert faults.survive_full_disk(victim, events=32, seed=2)["events"] == 32


@pytest.mark.slow
def test_analytics_held_open_stops_no_work_and_loses_no_row(victim):
    assert faults.survive_held_analytics(victim, events=16, seed=3)["stored once"]["fact"] > 0


def test_only_a_database_whose_first_start_never_ended_is_discarded(service, tmp_path):
    discard_half_made_database(tmp_path)
    (tmp_path / "prefect.db").write_text("half made")
    discard_half_made_database(tmp_path)
    assert not (tmp_path / "prefect.db").exists()
    discard_half_made_database(service.home.prefect)
    assert (service.home.prefect / "prefect.db").exists()
