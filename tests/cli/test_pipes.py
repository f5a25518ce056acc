import datetime as dt
import gzip
import io
import os
import signal
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

TABLE = b"id,day\n1,03/04/2021\n2,25/04/2021\n"
CLEANED = b"id,day,day_raw\n1,2021-04-03,\n2,2021-04-25,\n"
OPEN = b"id,day\n1,03/04/2021\n"
COMMAND = [sys.executable, "-m", "datenorm"]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}


@pytest.fixture
def piped(tmp_path, monkeypatch, capsysbinary):
    from datenorm.cli import run

    monkeypatch.chdir(tmp_path)

    def command(data, line):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return run(line.split()), *capsysbinary.readouterr()

    return command


def parquet():
    pq.write_table(pa.table({"day": ["03/04/2021", "25/04/2021"]}), sink := io.BytesIO())
    return sink.getvalue()


def test_stdout_holds_the_table_and_nothing_is_left(piped):
    code, out, err = piped(TABLE, "clean - -o -")
    assert (code, out, list(Path().iterdir())) == (0, CLEANED, [])
    assert err.decode().startswith("stdin → stdout: 1 date column")
    Path("t.csv").write_bytes(TABLE)
    assert piped(b"", "clean t.csv -o -")[:2] == (0, CLEANED)


def test_the_last_row_decides_the_first(piped):
    code, out, _ = piped(b"id,day\n" + b"1,03/04/2021\n" * 1_000_000 + b"2,04/25/2021\n" * 50, "clean - -o -")
    assert (code, out.count(b"1,2021-03-04,\n")) == (0, 1_000_000)


def test_formats(piped):
    days = [dt.date(2021, 4, 3), dt.date(2021, 4, 25)]
    assert gzip.decompress(piped(gzip.compress(TABLE), "clean - -o -")[1]) == CLEANED
    assert piped(parquet(), "clean - -o - --to csv")[1] == b"day,day_raw\n2021-04-03,\n2021-04-25,\n"
    for data, line in ((parquet(), "clean - -o -"), (TABLE, "clean - -o - --to parquet")):
        assert pq.read_table(io.BytesIO(piped(data, line)[1]))["day"].to_pylist() == days
    for data in (TABLE, gzip.compress(TABLE), parquet()):
        assert piped(data, "clean -")[0] == 0
    assert sorted(os.listdir("cleaned")) == ["stdin.csv", "stdin.csv.gz", "stdin.parquet"]  # noqa: PTH208


def test_one_pipe_does_not_replace_another_s_output(piped):
    assert piped(TABLE, "clean -")[0] == 0
    assert piped(TABLE, "clean -")[:2] == (0, b"stdin: unchanged\n")
    code, _, err = piped(TABLE + b"3,26/04/2021\n", "clean -")
    assert (code, b"--stdin-name" in err, Path("cleaned/stdin.csv").read_bytes()) == (1, True, CLEANED)
    assert piped(TABLE + b"3,26/04/2021\n", "clean - --force")[0] == 0


def test_a_name_gives_stdin_its_rules_and_its_dataset(piped):
    piped(TABLE, "clean - --stdin-name in/part-1.csv")
    assert piped(OPEN, "check -")[0] == 3
    assert piped(OPEN, "check - --stdin-name in/part-2.csv -o cleaned")[0] == 0
    Path("datenorm.toml").write_text('[[rule]]\npath = "us"\norder = "MDY"\n[[rule]]\npath = "stdin"\norder = "DMY"')
    assert b"2021-03-04" in piped(OPEN, "clean - -o - --stdin-name us/a.csv")[1]
    assert b"2021-04-03" in piped(OPEN, "clean - -o -")[1]
    assert b'path = "stdin"' in piped(TABLE, "plan -")[1]


def test_quarantine_lets_nothing_through(piped):
    assert piped(TABLE, "clean - -o - --latest 2021-04-10")[:2] == (3, CLEANED)
    assert piped(TABLE, "clean - -o - --latest 2021-04-10 --quarantine")[:2] == (3, b"")
    assert piped(TABLE, "clean - -o - --latest 2021-04-25 --quarantine")[:2] == (0, CLEANED)


@pytest.mark.parametrize(
    ("data", "line", "code", "message"),
    [
        (b"", "clean - -o -", 1, b"stdin: it has 0 bytes"),
        (b"", "check -", 1, b"stdin: it has 0 bytes"),
        (gzip.compress(TABLE)[:-12], "clean - -o -", 1, b"stdin"),
        (b"", "clean gone.csv -o -", 1, b"no such file"),
        (TABLE, "clean - t.csv -o -", 2, b"one table"),
        (TABLE, "clean - -o - --json", 2, b"both need stdout"),
        (TABLE, "check - -o -", 2, b"writes nothing"),
        (TABLE, "clean t.csv --stdin-name a.csv", 2, b"give - as an input"),
    ],
)
def test_refusals(piped, data, line, code, message):
    Path("t.csv").write_bytes(TABLE)
    done = piped(data, line)
    assert (*done[:2], message in done[2], done[2].count(b"\n")) == (code, b"", True, 1)


@pytest.mark.parametrize("to", ["csv", "parquet"])
def test_a_reader_that_leaves_ends_the_run_quietly(tmp_path, to):
    (tmp_path / "t.csv").write_text("id,day\n" + "".join(f"{row**3},25/04/2021\n" for row in range(200_000)))
    line = [*COMMAND, "clean", "t.csv", "-o", "-", "--to", to]
    with subprocess.Popen(line, stdout=PIPE, stderr=PIPE, cwd=tmp_path, env=ENVIRONMENT) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_a_kill_leaves_no_copy_of_stdin(tmp_path):
    environment = ENVIRONMENT | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([*COMMAND, "clean", "-", "-o", "-"], stdin=PIPE, cwd=tmp_path, env=environment) as process:
        process.stdin.write(TABLE * 100_000)  # more than a pipe holds, so the copy has begun
        process.stdin.flush()
        process.kill()
        assert process.wait() == -signal.SIGKILL
    assert list(tmp_path.iterdir()) == []
