import io
import logging
import re
import threading
import time
from pathlib import Path

import fsspec
import pandas as pd
import pytest
from fsspec.implementations.local import LocalFileSystem

import datenorm
from datenorm.pipeline.advice import without_flags
from tests.pipeline.helpers import OPEN, OPEN_DAY_FIRST, PROVEN, artifact_rows, eventually, outcomes, run_flow, write

pytestmark = pytest.mark.usefixtures("project")


def attempts(state):
    from prefect import get_client
    from prefect.client.schemas.filters import FlowRunFilter

    wanted = FlowRunFilter(id={"any_": [state.state_details.flow_run_id]})
    with get_client(sync_client=True) as client:
        runs = eventually(
            lambda: [
                run
                for run in client.read_task_runs(flow_run_filter=wanted)
                if run.state_type in ("COMPLETED", "FAILED")
            ]
        )
    return runs[0].run_count


def alerts(state):
    """The events of a run, once its last one has been stored."""
    from prefect import get_client
    from prefect.events import emit_event

    run = f"prefect.flow-run.{state.state_details.flow_run_id}"
    emit_event("test.last", {"prefect.resource.id": f"last.{run}"})
    with get_client(sync_client=True) as client:

        def events(wanted):
            return client.request("POST", "/events/filter", json={"filter": wanted}).json()["events"]

        eventually(lambda: events({"resource": {"id": [f"last.{run}"]}}))
        found = events({"event": {"prefix": ["datenorm."]}, "related": {"id": [run]}})
    return sorted((event["event"], Path(event["payload"]["file"]).name, event["payload"]["cause"]) for event in found)


@pytest.fixture
def flaky():
    """A file system, flaky://, that times out on the files and folders named in `faults`, once for each mention."""

    class Flaky(LocalFileSystem):
        protocol = "flaky"
        cachable = local_file = False
        faults = []  # noqa: RUF012

        @classmethod
        def _strip_protocol(cls, path):
            return super()._strip_protocol(str(path).removeprefix("flaky://"))

        def unstrip_protocol(self, name):
            return f"flaky://{self._strip_protocol(name)}"

        def _stumble(self, path):
            if Path(path).name in self.faults:
                self.faults.remove(Path(path).name)
                raise TimeoutError("timed out")

        def info(self, path, **kwargs):
            if Path(path).is_dir():
                self._stumble(path)
            return super().info(path, **kwargs)

        def _open(self, path, *args, **kwargs):
            self._stumble(path)
            return super()._open(path, *args, **kwargs)

    fsspec.register_implementation("flaky", Flaky, clobber=True)
    return Flaky


def test_only_new_or_changed_files_are_cleaned():
    write("data/incoming/kept.csv", PROVEN)
    write("data/incoming/edited.csv", PROVEN)
    first = run_flow()
    assert (first.name, first.message) == ("Completed", "2 files: 2 cleaned")

    write("data/incoming/edited.csv", PROVEN + "99,30/11/2024\n")
    write("data/incoming/new.csv", PROVEN)
    assert outcomes(run_flow()) == {"kept.csv": "unchanged", "edited.csv": "cleaned", "new.csv": "cleaned"}
    assert Path("data/cleaned/edited.csv").read_text().endswith("99,2024-11-30,\n")


def test_an_empty_folder_is_no_failure():
    assert run_flow().name == "Completed"


def test_a_bad_file_fails_the_run_once_and_is_not_retried():
    write("data/incoming/good.csv", PROVEN)
    write("data/incoming/bad.parquet", "not Parquet")
    state = run_flow()
    assert state.is_failed()
    assert "bad.parquet" in state.message
    assert outcomes(state) == {"bad.parquet": "failed", "good.csv": "cleaned"}
    assert attempts(state) == 1

    later = run_flow()
    assert later.name == "NeedsReview"
    assert outcomes(later) == {"bad.parquet": "failed", "good.csv": "unchanged"}
    assert alerts(later) == []
    assert alerts(state) == [("datenorm.file.failed", "bad.parquet", "error")]


@pytest.mark.parametrize("name", ["shaky.csv", "incoming"])
def test_a_passing_fault_is_retried_and_the_first_attempt_still_counts(project, flaky, name):
    write("data/incoming/steady.csv", PROVEN)
    write("data/incoming/shaky.csv", PROVEN)
    flaky.faults += [name]
    state = run_flow(inputs=[f"flaky://{project}/data/incoming"])
    assert state.name == "Completed"
    assert outcomes(state) == {"steady.csv": "cleaned", "shaky.csv": "cleaned"}
    assert attempts(state) == 2


def test_a_fault_that_outlasts_the_retries_fails_the_run_and_alerts_once(project, flaky, caplog):
    write("data/incoming/steady.csv", PROVEN)
    write("data/incoming/shaky.csv", PROVEN)
    flaky.faults += ["shaky.csv"] * 99
    state = run_flow(inputs=[f"flaky://{project}/data/incoming"])
    assert state.is_failed()
    assert outcomes(state) == {"steady.csv": "cleaned", "shaky.csv": "failed"}
    assert attempts(state) == 3
    assert "Traceback" not in caplog.text
    assert alerts(state) == [("datenorm.file.failed", "shaky.csv", "error")]


def test_a_wrong_configuration_fails_the_run_with_its_own_message():
    write("data/incoming/a.csv", PROVEN)
    write("datenorm.toml", 'order = "sideways"')
    state = run_flow()
    assert state.is_failed()
    assert "sideways" in state.message
    assert not Path("data/cleaned").exists()


@pytest.mark.parametrize(
    ("path", "text"),
    [("datenorm.toml", 'order = "DMY"'), ("data/incoming/2024-02-25.csv", PROVEN)],
    ids=["an option", "the dataset's evidence"],
)
def test_a_quarantined_file_is_released_by(path, text):
    write("data/incoming/2024-12-24.csv", OPEN)
    held = run_flow()
    assert held.name == "NeedsReview"
    assert Path("data/cleaned.datenorm/_quarantine/_datenorm/2024-12-24.csv/report.html").exists()
    assert not Path("data/cleaned/2024-12-24.csv").exists()

    write(path, text)
    assert run_flow().name == "Completed"
    assert Path("data/cleaned/2024-12-24.csv").read_text() == OPEN_DAY_FIRST
    assert not Path("data/cleaned.datenorm/_quarantine/2024-12-24.csv").exists()


def test_drift_and_too_many_unresolved_cells_each_raise_an_event():
    write("data/incoming/day_2024-02-25.csv", PROVEN)
    run_flow()
    write("data/incoming/day_2024-02-26.csv", "id,day\n" + "".join(f"{day},02/{day}/2024\n" for day in range(13, 27)))
    write("data/incoming/open.csv", OPEN)
    state = run_flow()
    assert alerts(state) == [
        ("datenorm.file.quarantined", "day_2024-02-26.csv", "drift"),
        ("datenorm.file.quarantined", "open.csv", "over_limit"),
    ]
    assert [row["outcome"] for row in artifact_rows(state)] == ["quarantined", "quarantined", "unchanged"]


def test_a_file_that_has_just_landed_is_cleaned_but_one_still_growing_waits():
    write("data/incoming/landed.csv", PROVEN)
    write("data/incoming/growing.csv", PROVEN)
    finished = threading.Event()

    def grow():
        with Path("data/incoming/growing.csv").open("a") as file:
            while not finished.is_set():
                print("99,30/11/2024", file=file, flush=True)
                time.sleep(0.02)

    writer = threading.Thread(target=grow)
    writer.start()
    try:
        state = run_flow(quiet_seconds=2)
    finally:
        finished.set()
        writer.join()
    assert state.name == "Completed"
    assert outcomes(state) == {"landed.csv": "cleaned", "growing.csv": "deferred"}


def test_the_flow_places_records_mirrors_and_names_what_it_skips():
    write("landing/old.csv", PROVEN)
    where = {"inputs": ["landing"], "records": "meta"}
    run_flow(**where)
    Path("landing/old.csv").unlink()
    write("landing/open.csv", OPEN)
    write("landing/slides.pdf", "%PDF-1.7")
    state = run_flow(**where, mirror=True, quarantine=False)
    assert outcomes(state) == {"open.csv": "cleaned", "slides.pdf": "skipped", "old.csv": "retired"}
    assert state.message == "1 file: 1 cleaned; 1 skipped; 1 retired"
    assert Path("meta/_retired/old.csv").exists()


def test_a_file_that_breaks_a_rule_is_quarantined_with_the_rule_named(caplog):
    write("data/incoming/good.csv", PROVEN)
    write("data/incoming/late.csv", PROVEN + "99,25/03/2204\n")
    write("datenorm.toml", "latest = 2030-12-31\n")
    state = run_flow()
    assert (state.name, outcomes(state)) == ("NeedsReview", {"good.csv": "cleaned", "late.csv": "quarantined"})
    assert alerts(state) == [("datenorm.file.quarantined", "late.csv", "broken_rule")]
    assert "after latest = 2030-12-31" in caplog.text
    assert 'latest = "2204-03-25"' in caplog.text


def test_saved_rules_settle_a_file_that_is_open_by_itself():
    datenorm.fit(pd.read_csv(io.StringIO(PROVEN))).save("rules.toml")
    write("data/incoming/open.csv", OPEN)
    assert outcomes(run_flow(config="rules.toml")) == {"open.csv": "cleaned"}
    assert Path("data/cleaned/open.csv").read_text() == OPEN_DAY_FIRST


def name_of(state):
    from prefect import get_client

    with get_client(sync_client=True) as client:
        return client.read_flow_run(state.state_details.flow_run_id).name


def test_a_later_run_repeats_each_cause_fix_and_report_and_names_no_flag(caplog):
    write("data/incoming/day_1.csv", OPEN)
    write("data/incoming/bad.parquet", "not Parquet")
    write("data/incoming/good.csv", PROVEN)
    first = run_flow()
    assert name_of(first) == "data/incoming: 1 failed, 1 quarantined, 1 cleaned"
    said = [record.message for record in caplog.records if record.levelno == logging.WARNING]
    Path("data/cleaned.datenorm/index.html").touch()
    caplog.clear()

    later = run_flow()
    assert "Every file's verdict: data/cleaned.datenorm/index.html" in caplog.messages
    assert [record.message for record in caplog.records if record.levelno == logging.WARNING] == said
    failed, held = said
    assert failed.startswith("data/incoming/bad.parquet: failed: not a whole Parquet file")
    assert '3 ambiguous (open order), such as "08/03/2024"' in held
    assert Path(re.search("Report: (.*)", held)[1]).is_file()
    assert '# order = "DMY"' in held
    assert " --" not in caplog.text
    assert "open order" in artifact_rows(later)[1]["detail"]


@pytest.mark.parametrize(
    ("text", "config", "answer"),
    [
        (OPEN.replace("day", "due"), "", 'order = "DMY"'),
        (PROVEN + "99,soon\n" * 9, "", 'corrections."soon" = ""'),
        (PROVEN + "99,25/03/2204\n", "latest = 2030-12-31", None),
        ("id,day\n" + "".join(f"{day},02/{day}/2024\n" for day in range(13, 27)), "", None),
    ],
    ids=["an open order", "a word", "a broken rule", "drift"],
)
def test_the_advised_rule_clears_the_quarantine_as_a_parameter_and_in_the_file(caplog, text, config, answer):
    write("datenorm.toml", config)
    if "due" not in text:
        write("data/incoming/day_2024-02-25.csv", PROVEN)
        run_flow()
    write("data/incoming/day_2024-02-26.csv", text)
    assert run_flow().name == "NeedsReview"
    [advice] = [message for message in caplog.messages if "Fix: " in message]
    rules = advice.partition("\n\n")[2]
    rules = rules.replace(f"# {answer}", answer) if answer else rules
    assert run_flow(rules=rules).name == "Completed"

    write("datenorm.toml", f"{config}\n{rules}")
    assert name_of(run_flow()) == "data/incoming: nothing new"


def test_the_form_states_order_locale_and_timezone():
    write("data/incoming/open.csv", "id,at\n1,08/03/2024 10:00\n2,02/04/2024 11:00\n")
    assert run_flow(order="MDY", timezone="Asia/Tokyo").name == "Completed"
    assert "2024-08-03T10:00:00+09:00" in Path("data/cleaned/open.csv").read_text()
    assert run_flow(locale="en-GB", timezone="").name == "Completed"
    assert "2024-03-08T10:00:00," in Path("data/cleaned/open.csv").read_text()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"rules": 'order = "DMY"'}, "rules takes only [[rule]] tables"),
        ({"rules": "[[rule]"}, "rules is not valid TOML"),
        ({"locale": "no such"}, "locale is 'no such'"),
        ({"model": "nowhere"}, "nowhere"),
    ],
)
def test_an_expected_failure_is_one_line_with_no_traceback(caplog, parameters, message):
    state = run_flow(**parameters)
    assert (state.name, name_of(state)) == ("Failed", "data/incoming: stopped by an error")
    assert message in state.message
    assert "Traceback" not in caplog.text
    assert "Retry" not in caplog.text


def test_a_taken_output_names_the_parameter_that_would_overwrite_it():
    write("north/a.csv", PROVEN)
    write("south/a.csv", PROVEN + "99,30/11/2024\n")
    run_flow(inputs=["north"])
    assert run_flow(inputs=["south"]).message.endswith("use another output folder, or the parameter `force`")


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("state it, as in --encoding cp1252", 'state it, as in `encoding = "cp1252"` in a [[rule]]'),
        ("state it with --encoding, or keep it", "state it with `encoding` in a [[rule]], or keep it"),
        ("use --to csv or parquet", "use the parameter `to` with csv or parquet"),
        ("a--force.csv: --mirror retires it", "a--force.csv: the parameter `mirror` retires it"),
    ],
)
def test_a_flag_is_named_as_the_flow_takes_it(message, expected):
    assert without_flags(message) == expected
