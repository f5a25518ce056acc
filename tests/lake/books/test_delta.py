"""A Delta table gives a Delta table with exactly its live rows."""

import base64
import datetime as dt
import io
import json
import os
import random
import shutil
import struct
import subprocess
import sys
import uuid
import zlib
from contextlib import ExitStack
from datetime import date
from decimal import Decimal
from pathlib import Path
from pickle import dumps, loads

import fsspec
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from datenorm import errors, lake
from datenorm.errors import UsageError
from datenorm.lake.outputs.cleaned import open_output
from datenorm.lake.settings.opening import input_place, open_place
from datenorm.lake.storage.lock import locked
from datenorm.lake.storage.place import Place
from datenorm.model import load_model
from datenorm.tables import read_cell
from datenorm.tables.delta.log import Log
from tests.lake.books.sheets import book, column
from tests.lake.files import OPEN, clean, put, snapshot
from tests.lake.storage.servers import KEY, SECRET, moto

IN, OUT = "in/sales", "out/sales"


def day(number):
    return date(2021, 1 + number % 12, 13 + number % 15)


def write(ids, mode="append", to=IN, columns=None, **options):
    data = {"id": list(ids), "ordered": [f"{day(each):%d/%m/%Y}" for each in ids]} | (columns or {})
    write_deltalake(to, pa.table(data), mode=mode, **options)


def rows(path, **options):
    return sorted(pa.table(DeltaTable(path, **options).scan()).to_pylist(), key=lambda row: row["id"])


def assert_mirrored(source=IN, output=OUT):
    assert rows(output) == [row | {"ordered": day(row["id"]), "ordered_raw": None} for row in rows(source)]
    assert DeltaTable(output).metadata().partition_columns == DeltaTable(source).metadata().partition_columns


def synced(**options):
    run = clean(**options)
    assert run.exit_code == 0, [file.error for file in run.files]
    assert_mirrored()
    return sorted(file.outcome for file in run.files)


def commit(*actions):
    put(f"{IN}/_delta_log/{DeltaTable(IN).version() + 1:020}.json", "\n".join(map(json.dumps, actions)))


def first_action(kind):
    lines = Path(f"{IN}/_delta_log/{0:020}.json").read_text().splitlines()
    return next(action[kind] for action in map(json.loads, lines) if kind in action)


def test_a_rerun_does_nothing_and_an_append_costs_its_own_files(opened):
    write(range(4))
    synced()
    before = snapshot("out")
    opened.clear()
    assert (synced(), snapshot("out"), opened) == (["unchanged"], before, [])
    old = {path.name for path in Path(IN).glob("*.parquet")}
    write(range(4, 8))
    assert synced() == ["cleaned", "unchanged"]
    assert old.isdisjoint(opened)
    assert (DeltaTable(OUT).version(), len(rows(OUT, version=0))) == (1, 4)


@pytest.mark.parametrize("partition_by", [None, ["shop"]])
def test_it_follows_any_history(partition_by):
    rng, ids = random.Random(1), iter(range(999))

    def add(mode="append"):
        new = [next(ids) for _ in range(4)]
        write(new, mode, columns={"shop": [rng.choice("ab") for _ in new]}, partition_by=partition_by)

    steps = [
        lambda: DeltaTable(IN).delete("id % 3 = 0"),
        lambda: DeltaTable(IN).update({"shop": "'c'"}, predicate="id % 2 = 0"),
        lambda: DeltaTable(IN).optimize.compact(),
        lambda: DeltaTable(IN).delete("shop = 'a'"),
        lambda: DeltaTable(IN).restore(DeltaTable(IN).version() - 1),
        lambda: add("overwrite"),
        lambda: DeltaTable(IN).delete(),
        lambda: DeltaTable(IN).create_checkpoint(),
        lambda: DeltaTable(OUT).optimize.compact(),
        lambda: DeltaTable(OUT).vacuum(0, dry_run=False, enforce_retention_duration=False),
    ]
    for step in steps:
        add()
        synced()
        step()
        synced()
    assert len(list(Path("out.datenorm").rglob("report.json"))) == len(DeltaTable(OUT).file_uris())


def test_the_schema_may_evolve():
    write(range(3), columns={"box": [{"w": 1}, None, {"w": 3}]})
    synced()
    more = {"box": [{"w": 4, "h": 5}], "tags": [["a", None]], "at": [dt.datetime(2021, 3, 14, 8)]}
    write([3], columns=more, schema_mode="merge")
    synced()
    assert pl.read_delta(OUT).sort("id")["at"].to_list() == [None] * 3 + more["at"]
    write([4], "overwrite", columns={"shop": ["a"]}, schema_mode="overwrite", partition_by=["shop"])
    synced()
    assert len(rows(OUT, version=0)) == 3


def test_all_files_share_one_schema_and_their_proofs():
    write(range(4))
    write([4, 5], columns={"ordered": OPEN})
    write([6], columns={"ordered": pa.nulls(1, pa.string())})
    write([7], columns={"ordered": ["25/02/2021 08:30"]})
    assert clean().exit_code == 0
    assert [row["ordered"] for row in rows(OUT)[5:]] == [dt.datetime(2017, 8, 5), None, dt.datetime(2021, 2, 25, 8, 30)]
    assert "timestampNtz" in DeltaTable(OUT).protocol().reader_features


def test_new_settings_make_a_new_version_and_leave_the_old():
    write(range(4))
    synced()
    put("datenorm.toml", 'type = "timestamp"\nraw = "none"')
    clean(to="csv")
    assert rows(OUT)[0] == {"id": 0, "ordered": dt.datetime(2021, 1, 13)}
    assert "timestampNtz" in DeltaTable(OUT).protocol().reader_features
    assert rows(OUT, version=0)[0]["ordered"] == day(0)


def test_rules_that_split_the_schema_commit_nothing():
    write(range(2), columns={"shop": ["a", "b"]}, partition_by=["shop"])
    put("datenorm.toml", '[[rule]]\npath = "shop=a"\ntype = "timestamp"')
    assert "column 'ordered' would differ" in clean().files[0].error
    assert not Path(OUT, "_delta_log").exists()


@pytest.mark.parametrize(
    "values",
    [
        ["a/b c%20", "é=1+2", None, "..", "x#?'"],
        [date(2021, 3, 14), None],
        [dt.datetime(2021, 3, 14, 8, 0, 0, 5, dt.UTC), dt.datetime(2021, 3, 14, tzinfo=dt.UTC)],
        [dt.datetime(2021, 3, 14, 8)],
        [True, False],
        [-1, None],
        [Decimal("1.50")],
    ],
)
def test_partitions_keep_their_values(values):
    write(range(len(values)), columns={"the key": values}, partition_by=["the key"])
    synced()
    assert pl.read_delta(OUT).sort("id")["the key"].to_list() == values
    assert synced() == ["unchanged"] * len(values)
    assert DeltaTable(OUT).version() == 0
    DeltaTable(IN).delete("id = 0")
    synced()


def test_text_dates_in_partitions_are_kept_and_named():
    write(range(2), columns={"dt": ["25/02/2021", "26/02/2021"]}, partition_by=["dt"])
    assert [each.input for each in clean().skipped] == ["in/sales/dt=*"]
    assert_mirrored()


@pytest.mark.parametrize("mode", ["name", "id"])
def test_column_mapping(mode):
    columns = {"shop": ["a", "b"], "box": [{"w": [{"x": 1}]}, None]}
    columns["marks"] = pa.array([[("k", {"y": 2})], None], pa.map_(pa.string(), pa.struct([("y", pa.int64())])))
    write(range(2), columns=columns, partition_by=["shop"], configuration={"delta.columnMapping.mode": mode})
    synced()
    metadata = first_action("metaData")
    commit({"metaData": metadata | {"schemaString": metadata["schemaString"].replace('"box"', '"crate"')}})
    synced()
    assert rows(OUT)[0]["crate"] == columns["box"][0]


def delete_by_vector(add, positions):
    """As Spark does it: a Roaring bitmap in a file of its own."""
    name = uuid.uuid4()
    bitmap = struct.pack(
        f"<IQIIIHHI{len(positions)}H", 1681511377, 1, 0, 12346, 1, 0, len(positions) - 1, 16, *positions
    )
    framed = b"\x01" + struct.pack(">I", len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    put(f"{IN}/deletion_vector_{name}.bin", framed)
    letters = "abcdefghijklmnopqrstuvwxyz"
    z85 = f"0123456789{letters}{letters.upper()}.-:+=^!/*?&<>()[]{{}}@%$#"
    b85 = f"0123456789{letters.upper()}{letters}!#$%&()*+-;<=>?@^_`{{|}}~"
    coded = base64.b85encode(name.bytes).decode().translate(str.maketrans(b85, z85))
    vector = {"storageType": "u", "pathOrInlineDv": coded, "offset": 1, "sizeInBytes": len(bitmap)}
    new = add | {"deletionVector": vector | {"cardinality": len(positions)}}
    commit({"remove": {key: add.get(key) for key in ("path", "dataChange", "deletionVector")}}, {"add": new})
    return new


def with_vectors():
    options = {"partition_by": ["shop"], "configuration": {"delta.enableDeletionVectors": "true"}}
    write(range(70_000), columns={"shop": ["a b%"] * 70_000}, **options)
    return delete_by_vector(first_action("add"), [1, 9])


def test_deletion_vectors():
    add = with_vectors()
    clean()
    assert sorted(pl.read_delta(OUT)["id"]) == sorted(set(range(70_000)) - {1, 9})
    delete_by_vector(add, [1, 9, 65_535])
    clean()
    assert sorted(pl.read_delta(OUT)["id"]) == sorted(set(range(70_000)) - {1, 9, 65_535})
    for path in Path(IN).glob("*.bin"):
        path.unlink()
    assert [file.outcome for file in clean().files] == ["failed"]


def test_a_report_leads_back_to_the_live_rows():
    with_vectors()
    given = clean().files[0].typed_report.input
    place = input_place(given, None)
    assert (place.fingerprint(), read_cell(open_place(place), "id", 1)) == (given.fingerprint, "2")


def test_nested_dates_have_one_type_in_all_files():
    write([0])
    write([1], columns={"box": [{"sent": "25/02/2021", "seen": ["26/02/2021"]}]}, schema_mode="merge")
    assert clean().exit_code == 0
    sent = {"sent": date(2021, 2, 25), "sent_raw": None, "seen": [date(2021, 2, 26)]}
    assert rows(OUT)[0]["box"] is None
    assert sent.items() <= rows(OUT)[1]["box"].items()


def test_many_files_may_go_to_workers():
    write(range(150), columns={"shop": list(range(150))}, partition_by=["shop"])
    assert synced() == ["cleaned"] * 150


def test_jobs_may_travel():
    with_vectors()
    book("in/a.xlsx", {"S": column([day(0)]), "Empty": []})
    put("in/bad.xlsx", "no")
    run = clean(map=lambda function, jobs: [loads(dumps(function(loads(dumps(job))))) for job in jobs])
    assert ([file.outcome for file in run.files], len(rows(OUT))) == (["cleaned", "failed", "cleaned"], 69_998)


def test_outputs_of_its_loose_files_are_retired():
    write(range(4))
    DeltaTable(IN).delete("id = 0")
    Path(IN, "_delta_log").rename("log")
    clean()
    Path("log").rename(Path(IN, "_delta_log"))
    assert len(clean().retired) == 2
    assert pl.read_parquet(f"{OUT}/*.parquet")["id"].to_list() == [1, 2, 3]


def test_a_run_that_waited_commits_the_latest_version():
    write(range(4))
    synced()
    with ExitStack() as stack:
        stack.enter_context(locked(Place.of("out.datenorm/_lock"), lambda: None))

        def progress(stage, *_):
            if stage == "waiting":
                DeltaTable(IN).delete("id = 0")
                stack.close()

        synced(progress=progress)
    assert len(rows(OUT)) == 3


def test_sparks_int96_times_keep_their_zone():
    write([0], columns={"at": [dt.datetime(2021, 3, 14, 8, tzinfo=dt.UTC)]})
    [path] = Path(IN).glob("*.parquet")
    pq.write_table(pq.read_table(path), path, use_deprecated_int96_timestamps=True, store_schema=False)
    clean()
    assert rows(OUT)[0]["at"] == dt.datetime(2021, 3, 14, 8, tzinfo=dt.UTC)


def with_feature():
    features = {"readerFeatures": ["timeMachine"], "writerFeatures": ["timeMachine"]}
    commit({"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}})


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (with_feature, "timeMachine"),
        (lambda: put(f"{IN}/_delta_log/{1:020}.json", '{"add": {"pa'), "its Delta log cannot be used"),
        (lambda: next(Path(IN).glob("*.parquet")).unlink(), "its log names a missing file"),
        (lambda: commit({"add": first_action("add") | {"path": "file:///elsewhere/a.parquet"}}), "shallow clone"),
    ],
)
def test_a_table_that_cannot_be_read_fails_alone_and_keeps_its_output(spoil, fault):
    write(range(4))
    put("in/a.csv", day=["25/02/2021"])
    synced()
    spoil()
    other, table = clean(mirror=True).files
    assert (other.outcome, table.outcome, len(rows(OUT))) == ("unchanged", "failed", 4)
    assert fault in table.error


def test_a_bad_or_quarantined_file_holds_back_the_commit():
    write(range(4))
    synced()
    DeltaTable(IN).delete("id = 0")
    write([4, 5], columns={"ordered": ["31/02/2021", "25/02/2021"]})
    run = clean(quarantine=True)
    assert (run.exit_code, run.files[0].outcome, DeltaTable(OUT).version()) == (3, "quarantined", 0)
    assert "nothing is committed" in run.files[0].error
    DeltaTable(IN).delete("id > 3")
    synced(quarantine=True)
    assert not list(Path("out.datenorm").glob("_quarantine/**/*.parquet"))
    write([6])
    put(max(Path(IN).glob("*.parquet"), key=lambda path: path.stat().st_mtime_ns), b"PAR1")
    assert (clean().exit_code, DeltaTable(OUT).version()) == (1, 1)


def test_a_kill_before_the_commit_leaves_the_old_version(monkeypatch):
    def killed(*_):
        raise KeyboardInterrupt

    write(range(4))
    synced()
    write(range(4, 8), "overwrite")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Log, "commit", killed)
        clean()
    assert [row["id"] for row in rows(OUT)] == [0, 1, 2, 3]
    assert synced() == ["cleaned", "unchanged"]


def test_lost_records_or_files_are_made_good():
    write(range(4))
    synced()
    shutil.rmtree("out.datenorm")
    synced()
    next(Path(OUT).glob("*.parquet")).unlink()
    synced(force=True)
    assert DeltaTable(OUT).version() == 0
    shutil.rmtree(f"{OUT}/_delta_log")
    synced()


@pytest.mark.parametrize(
    "given", ["in/sales/shop=a", "in/sales/*/*.parquet", "in/**/*.parquet", "in/sales/sh*", "FILE"]
)
def test_a_part_of_a_table_is_refused(given):
    write([0], columns={"shop": ["a"]}, partition_by=["shop"])
    [file] = clean(next(Path(IN).rglob("*.parquet")) if given == "FILE" else given).files
    assert "give in/sales as a whole" in file.error


def test_a_table_may_be_given_itself_or_by_a_pattern():
    write(range(4))
    assert not clean("in/**/*.csv").files
    clean(IN, "own")
    assert_mirrored(output="own")
    synced(inputs="in/s*")


def test_another_table_is_not_overwritten():
    write([9], to=OUT)
    write(range(4))
    assert "not an earlier output" in clean().files[0].error
    synced(force=True)
    write([5], to="other/sales")
    assert "made from another table" in clean("other").files[0].error
    assert "also goes to" in clean(["other", "in"]).files[-1].error
    assert "would be in an input table" in clean([IN], f"{IN}/out").files[0].error
    assert_mirrored()


def test_a_table_that_is_gone_stays_until_it_is_mirrored():
    write(range(4))
    put("in/a.csv", day=["25/02/2021"])
    clean()
    shutil.rmtree(IN)
    assert clean().orphans == [OUT]
    [retired] = clean(mirror=True).retired
    assert (list(snapshot("out")), len(rows(retired.moved_to))) == (["a.csv"], 4)


def test_a_table_with_no_rows_is_a_table():
    DeltaTable.create(IN, pa.schema({"id": pa.int64(), "ordered": pa.string()}))
    assert (synced(), synced()) == (["cleaned"], ["unchanged"])
    write(range(4))
    synced()


def test_plan_check_explain_and_stdout():
    model = load_model()
    write(range(4))
    DeltaTable(IN).delete("id = 0")
    assert [file.report["rows"] for file in lake.survey("in", model=model).files] == [3]
    [file] = clean().files
    assert open_output(file.output).cell("ordered", 0)["text"] == "14/02/2021"
    assert [file.outcome for file in lake.check("in", "out", model=model).files] == ["passed"]
    with pytest.raises(UsageError, match="use -o DIR"):
        lake.stream(IN, io.BytesIO(), model=model)


def test_a_missing_extra_is_named(monkeypatch):
    write(range(4))
    monkeypatch.setitem(errors.EXTRAS, "delta", ("not_installed",))
    assert "install datenorm[delta]" in clean().files[0].error


def test_on_s3(tmp_path):
    with_vectors()
    book("in/a.xlsx", {"S": column([day(0)])})
    DeltaTable(IN).create_checkpoint()
    with moto(tmp_path) as port:
        options = {"endpoint_url": f"http://127.0.0.1:{port}", "key": KEY, "secret": SECRET}
        fs = fsspec.filesystem("s3", **options, use_listings_cache=False)
        fs.mkdir("lake")
        for expected in (["cleaned"] * 2, ["cleaned", "unchanged", "unchanged"]):
            for name, content in snapshot("in").items():
                fs.pipe_file(f"lake/in/{name}", content)
            run = clean("s3://lake/in", "s3://lake/out", storage_options=options)
            assert sorted(file.outcome for file in run.files) == expected, run.files
            for path in fs.find("lake/out"):
                put(path.removeprefix("lake/"), fs.cat_file(path))
            assert sorted(pl.read_delta(OUT)["id"]) == [row["id"] for row in rows(IN)]
            write([70_000 + len(expected)], columns={"shop": ["b"]})
        [part] = clean("s3://lake/in/sales/shop=b", "s3://lake/out", storage_options=options).files
        assert "as a whole" in part.error
    assert pq.read_table("out/a.xlsx/S.parquet")["ordered"].to_pylist() == [day(0)]


@pytest.mark.parametrize(
    ("last", "value", "raw"), [("03/02/2024", date(2024, 2, 3), None), (None, None, None), ("soon", None, "soon")]
)
def test_a_delete_keeps_the_tables_type_and_its_proven_order(last, value, raw):
    write(range(-1, 4), columns={"ordered": ["24/02/2024", "25/02/2024", "26/02/2024", last, last]})
    clean()
    for number in (2, 3):
        DeltaTable(IN).delete(f"id < {number}")
        for force in (False, True):
            clean(force=force)
            assert rows(OUT)[-1] == {"id": 3, "ordered": value, "ordered_raw": raw}
            assert pa.schema(DeltaTable(OUT).schema().to_arrow()).field("ordered").type == pa.date32()


def test_rows_that_lost_their_proof_do_not_take_another_files_order():
    write(range(3), columns={"ordered": ["25/02/2024", "26/02/2024", "03/02/2024"]})
    write(range(3, 6), columns={"ordered": ["02/25/2024", "02/26/2024", "02/27/2024"]})
    clean(allow_drift=True)
    DeltaTable(IN).delete("id < 2")
    clean(allow_drift=True)
    assert rows(OUT)[0] == {"id": 2, "ordered": None, "ordered_raw": "03/02/2024"}


def test_compacting_two_orders_leaves_open_what_fits_both():
    write(range(3), columns={"ordered": ["25/02/2024", "26/02/2024", "03/02/2024"]})
    write(range(3, 6), columns={"ordered": ["02/25/2024", "02/26/2024", "02/04/2024"]})
    clean(allow_drift=True)
    assert [row["ordered"].day for row in rows(OUT)] == [25, 26, 3, 25, 26, 4]
    DeltaTable(IN).optimize.compact()
    clean(allow_drift=True)
    assert [row["ordered"] and row["ordered"].day for row in rows(OUT)] == [25, 26, None, 25, 26, None]


def test_an_overwrite_may_change_the_order_or_end_the_dates():
    write(range(9))
    synced()
    write(range(9), "overwrite", columns={"ordered": [f"02/{each:02}/2024" for each in range(10, 19)]})
    clean()
    assert [row["ordered"] for row in rows(OUT)] == [date(2024, 2, each) for each in range(10, 19)]
    write(range(9), "overwrite", columns={"ordered": ["by post"] * 9})
    clean()
    assert rows(OUT) == rows(IN)


def test_a_held_table_is_not_counted_as_a_file_and_its_drift_names_it():
    write(range(4), columns={"shop": ["a"] * 4}, partition_by=["shop"])
    clean()
    write([4], columns={"ordered": ["25/02/2024 10:30"], "shop": ["b"]})
    run = clean(quarantine=True)
    assert run.totals() == "2 files: 1 unchanged, 1 quarantined"
    lines = [line.strip() for line in run.files[-1].summary().splitlines()]
    assert {'path = "./in/sales"', "25/02/2024 10:30 → 2024-02-25"} <= set(lines)
    with pytest.raises(UsageError, match="give one of its data files"):
        open_output(OUT)


def test_a_damaged_log_shows_no_stack_frames():
    write(range(4))
    put(f"{IN}/_delta_log/{1:020}.json", '{"add": {"path": 1')
    command = [sys.executable, "-m", "datenorm", "clean", IN, "-o", OUT]
    lines = {
        subprocess.run(command, env=os.environ | {"RUST_BACKTRACE": on}, capture_output=True, check=False).stderr
        for on in "01"
    }
    assert [b"its Delta log cannot be used" in line for line in lines] == [True]
