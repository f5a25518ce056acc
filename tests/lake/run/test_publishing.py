import gzip
import json
import os
import pickle
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import datenorm
from datenorm import lake
from datenorm.model import SHIPPED
from tests.lake.files import DAY_FIRST, ISO, NAMED, OPEN, clean, dated, got, outcomes, put, snapshot


@pytest.fixture
def other_model():
    """The shipped model under another hash."""
    lexicon = Path(shutil.copytree(SHIPPED, "model"), "lexicon.json.gz")
    lexicon.write_bytes(gzip.compress(gzip.decompress(lexicon.read_bytes()), 1))
    return "model"


def test_a_rerun_reads_and_writes_nothing(opened):
    dated("in/good.csv", [*NAMED, "soon"])
    put("in/bad.csv", 'n,d\nr,"14 Mar 2021\n')
    first, before = clean(), snapshot(".")
    opened.clear()
    second = clean()
    assert (opened, snapshot(".")) == ([], before)
    assert [(file.outcome, file.fresh) for file in second.files] == [("failed", False), ("unchanged", False)]
    assert (second.files[0].error, second.files[1].report) == (first.files[0].error, first.files[1].report)
    assert second.files[1].over_limit


def test_content_and_options_decide_what_is_redone():
    source = dated("in/t.csv", NAMED)
    clean()
    os.utime(source, (1, 1))
    assert outcomes(clean()) == {"t.csv": "unchanged"}
    dated("in/t.csv", NAMED[::-1])
    os.utime(source, (1, 1))  # the same size and time
    assert outcomes(clean()) == {"t.csv": "cleaned"}
    assert got("out/t.csv")["d"] == ISO[::-1]
    assert outcomes(clean(raw="all")) == outcomes(clean(raw="all", force=True)) == {"t.csv": "cleaned"}


def test_a_new_model_redoes_only_the_files_with_unresolved_cells(other_model):
    dated("in/a.csv", NAMED)
    dated("in/b.csv", [*NAMED, "soon"])
    clean()
    assert outcomes(clean(model=other_model)) == {"a.csv": "unchanged", "b.csv": "cleaned"}


@pytest.mark.parametrize("damaged", ["out/t.csv", "out.datenorm/t.csv/cells.parquet", "out.datenorm/t.csv/report.json"])
def test_a_mismatch_is_detected_and_repaired(damaged):
    dated("in/t.csv", NAMED)
    clean()
    Path(damaged).write_text("{}")
    with pytest.raises(datenorm.FileError, match="clean its input again"):
        lake.open_output("out/t.csv")
    assert outcomes(clean()) == {"t.csv": "cleaned"}
    assert lake.open_output("out/t.csv").cell("d", 0)["value"] == ISO[0]


@pytest.mark.parametrize("lose", [lambda: shutil.rmtree("out.datenorm"), lambda: put("out.datenorm/_ledger.json", "{")])
def test_lost_state_is_rebuilt(lose):
    dated("in/t.csv", NAMED)
    clean()
    lose()
    assert outcomes(clean()) == {"t.csv": "cleaned"}


def test_a_later_format_is_refused():
    dated("in/t.csv", NAMED)
    clean()
    for name in ("_ledger.json", "t.csv/report.json"):
        put(f"out.datenorm/{name}", json.dumps({"format_version": 3}))
    for call in (clean, lambda: lake.open_output("out/t.csv")):
        with pytest.raises(datenorm.FileError, match="upgrade datenorm"):
            call()


def test_one_bad_file_never_stops_the_rest():
    put("in/a.csv", 'n,d\nr,14 Mar 2021\nr,"15 Mar 2021\n')
    put("in/b.parquet", dated("whole.parquet", NAMED).read_bytes()[:-20])
    put("in/c.csv.gz", gzip.compress(b"n,d\n" + b"r,14 Mar 2021\n" * 999)[:-20])
    dated("in/d.csv", NAMED)
    Path("in/e.csv").symlink_to("nowhere")
    run = clean(["in", "missing.csv"])
    assert [file.outcome for file in run.files] == ["failed"] * 3 + ["cleaned"] + ["failed"] * 2
    assert all(file.error.startswith(file.input) and not file.passing for file in run.files if file.error)
    assert ("line 3" in run.files[0].error, run.exit_code) == (True, 1)
    assert sorted(path.name for path in Path("out").iterdir()) == ["d.csv"]


def test_two_inputs_with_one_name_overwrite_nothing():
    dated("a/t.csv", NAMED)
    dated("b/t.csv", DAY_FIRST)
    assert [file.outcome for file in clean(["b/t.csv", "a/t.csv"]).files] == ["cleaned", "failed"]
    assert "made from another file, ../a/t.csv" in clean("b/t.csv").files[0].error
    assert got("out/t.csv")["d"] == ISO
    assert outcomes(clean("b/t.csv", force=True)) == {"t.csv": "cleaned"}


def test_two_formats_with_one_output_overwrite_nothing():
    dated("in/t.csv", NAMED)
    dated("in/t.parquet", DAY_FIRST)
    assert outcomes(clean(to="parquet")) == {"t.csv": "cleaned", "t.parquet": "failed"}


def test_a_file_that_is_not_an_output_is_not_overwritten():
    dated("in/t.csv", NAMED)
    put("out/t.csv", "mine")
    for _ in range(2):
        assert "is not an earlier output" in clean().files[0].error
    assert Path("out/t.csv").read_text() == "mine"


def test_an_input_is_never_replaced_even_by_force():
    before = dated("in/t.csv", NAMED).read_bytes()
    Path("link").symlink_to("in")
    assert "would replace the input" in clean("in/t.csv", "link", force=True).files[0].error
    with pytest.raises(datenorm.UsageError, match="is the output folder too"):
        clean("in", "link", force=True)
    assert Path("in/t.csv").read_bytes() == before


@pytest.mark.parametrize("inputs", ["in", "in/**/*.csv", ["in", "in/t[1].csv"]])
def test_output_folders_inside_the_input_are_not_cleaned_again(inputs):
    for name in ("t[1].csv", ".hidden.csv", "_temporary/part.csv", "picture.png"):
        dated(f"in/{name}", NAMED)
    clean("in", "in/earlier")
    assert [outcomes(clean(inputs, "in/out")) for _ in range(2)] == [{"t[1].csv": "cleaned"}, {"t[1].csv": "unchanged"}]


def test_a_quarantined_copy_that_is_given_as_an_input_is_not_removed():
    dated("in/t.csv", OPEN)
    [file] = clean(quarantine=True).files
    assert "would replace the input" in clean(file.output, force=True).files[0].error
    assert Path(file.output).exists()


def test_a_file_that_failed_by_a_rule_is_tried_again_without_it():
    put("in/t.parquet", d=NAMED, flag=[True, False])
    put("datenorm.toml", '[[rule]]\ncolumn = "flag"')
    assert "in/t.parquet: column 'flag' holds bool" in clean().files[0].error
    put("datenorm.toml", "")
    assert outcomes(clean()) == {"t.parquet": "cleaned"}


def test_an_empty_path_is_not_taken_for_the_working_folder():
    with pytest.raises(datenorm.UsageError, match="a path is empty"):
        clean("")


def test_an_unusable_output_folder_is_one_clear_error():
    dated("in/t.csv", NAMED)
    put("out", "a file")
    with pytest.raises(datenorm.FileError, match="the output folder cannot be used: out: "):
        clean()


@pytest.mark.parametrize("stage", ["reading", "writing"])
def test_a_file_that_changes_while_it_is_read_is_left_for_the_next_run(stage):
    source = dated("in/t.csv", NAMED)

    def grow(at, *_):
        if at == stage:
            source.write_text(source.read_text() + "r,16 Mar 2021\n")

    assert outcomes(clean(progress=grow)) == {"t.csv": "deferred"}
    assert not Path("out/t.csv").exists()
    assert clean().files[0].report["rows"] == source.read_text().count("\n") - 1


def test_a_file_must_be_quiet_if_that_is_asked():
    source = dated("in/t.csv", NAMED)
    assert outcomes(clean(quiet_seconds=600)) == {"t.csv": "deferred"}
    os.utime(source, (time.time() - 700,) * 2)
    assert outcomes(clean(quiet_seconds=600)) == {"t.csv": "cleaned"}


def test_a_second_run_waits_for_the_first():
    dated("in/t.csv", NAMED)
    waiting, second = threading.Event(), []

    def start_another(_):
        second.append(pool.submit(clean, progress=lambda stage, *_: stage == "waiting" and waiting.set()))
        assert waiting.wait(30)

    with ThreadPoolExecutor(1) as pool:
        first = clean(on_file=start_another)
    assert (outcomes(first), outcomes(second[0].result())) == ({"t.csv": "cleaned"}, {"t.csv": "unchanged"})


def test_jobs_may_be_pickled_reordered_and_run_twice(other_model):
    def elsewhere(function, jobs):
        for job in reversed(jobs):
            results = [function(pickle.loads(pickle.dumps(job))) for _ in range(2)]
            yield pickle.loads(pickle.dumps(results[1]))

    dated("in/part-0.csv", OPEN * 50_000)
    dated("in/part-1.csv", DAY_FIRST)
    runs = clean(output="here"), clean(model=other_model, map=elsewhere)
    for here, there in zip(*(run.files for run in runs), strict=True):
        assert (there.unresolved, there.report["columns"]) == (0, here.report["columns"])
        assert Path(there.output).read_bytes() == Path(here.output).read_bytes()
    assert not Path("out.datenorm/_staging").exists()
