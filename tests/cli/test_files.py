import os
import pty
import select
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from datenorm.cli import console

PROVEN = ["25/03/2021", "03/04/2021", "30/06/2021", "14 Mar 2021"]
OPEN = ["03/04/2021", "05/11/2019", "07/01/2022"]
COMMAND = [sys.executable, "-m", "datenorm"]


def test_clean_sums_up_each_file_on_stdout(datenorm, write, cleaned):
    write("a.csv", {"booked": PROVEN})
    done = datenorm("clean", "a.csv")
    assert (done.code, done.err) == (0, "")
    assert cleaned("a.csv", "booked") == ["2021-03-25", "2021-04-03", "2021-06-30", "2021-03-14"]
    for expected in ("4 of 4 cells read", "booked", "Day first", "prove the order", "14 Mar 2021 → 2021-03-14"):
        assert expected in done.out
    assert Path(done.out.split("report: ")[1].strip()).is_file()
    assert datenorm("clean", "a.csv").out == "a.csv: unchanged\n"
    assert "4 of 4 cells read" in datenorm("clean", "a.csv", "--force").out


def test_too_many_unresolved_cells_exit_3_and_the_flag_in_the_summary_settles_them(datenorm, write, cleaned):
    write("a.csv", {"booked": OPEN})
    done = datenorm("clean", "a.csv")
    assert done.code == 3
    assert "settle with --order DMY or --order MDY" in done.out
    assert datenorm("clean", "a.csv").code == 3
    assert datenorm("clean", "a.csv", "--max-unresolved", "1").code == 0
    assert datenorm("clean", "a.csv", "--order", "mdy").code == 0
    assert cleaned("a.csv", "booked")[0] == "2021-03-04"


def test_a_bad_file_gets_one_line_and_the_others_are_still_done(datenorm, write, cleaned):
    write("a.csv", {"booked": PROVEN})
    Path("b.parquet").write_text("not Parquet")
    done = datenorm("clean", "a.csv", "b.parquet", "missing.csv")
    assert done.code == 1
    assert sorted(line.split(": ")[1] for line in done.err.splitlines()) == ["b.parquet", "missing.csv"]
    assert done.out.endswith("3 files: 2 failed, 1 cleaned\n")
    assert cleaned("a.csv", "booked")[0] == "2021-03-25"


def test_json_is_all_that_stdout_holds(datenorm, write):
    write("a.csv", {"booked": PROVEN})
    done = datenorm("clean", "a.csv", "missing.csv", "--json")
    assert [file["outcome"] for file in done.json["files"]] == ["cleaned", "failed"]
    assert "missing.csv" in done.err


def test_the_flag_for_a_near_miss_includes_it(datenorm, write, cleaned):
    name = 'it\'s "due" $x'
    write("a.csv", {"booked": PROVEN * 3, name: ["1 May 2020", "soon", "ask", "2 May 2020", "later", "9 May 2020"] * 2})
    [hint] = [line for line in datenorm("clean", "a.csv").out.splitlines() if "include it with" in line]
    datenorm("clean", "a.csv", *shlex.split(hint.split("include it with")[1]))
    assert (cleaned("a.csv", name)[0], cleaned("a.csv", "booked")[0]) == ("2020-05-01", "2021-03-25")


def test_controls_in_cells_and_headers_do_not_reach_the_terminal(datenorm, write):
    write("a.csv", {"\x1b[2Jday": [*PROVEN, "\x1b]0;x\x07\r\nsoon"]})
    for done in (datenorm("clean", "a.csv"), datenorm("plan", "a.csv")):
        assert "2Jday" in done.out
        assert not set(done.out + done.err) & set("\x1b\x07\r")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["scrub"], "scrub"),
        (["clean"], "INPUT"),
        (["clean", "a.csv", "--order", "DYM"], "DYM"),
        (["clean", "a.csv", "--timezone", "Mars/Base"], "Mars/Base"),
        (["clean", "a.csv", "--max-unresolved", "5"], "max_unresolved"),
        (["clean", "a.csv", "--column", "nope"], "nope"),
        (["clean", "a.csv", "--config", "nope.toml"], "nope.toml"),
        (["plan", "a.csv", "--locale", "xx"], "xx"),
        (["parse", "1 May 2020", "--century-start", "soon"], "soon"),
        (["explain", "a.csv"], "--row"),
        (["explain", "1 May 2020", "--save", "why.gif"], ".svg"),
        (["train", "--set", "epochs"], "NAME=NUMBER"),
        (["train", "--set", "epoch=2"], "epochs"),
        (["up", "--prefect-port", "70000"], "70000"),
    ],
)
def test_wrong_usage_exits_2_with_one_line(datenorm, write, arguments, named):
    write("a.csv", {"booked": PROVEN})
    done = datenorm(*arguments)
    assert (done.code, done.out) == (2, "")
    [line] = done.err.splitlines()
    assert named in line


def test_no_command_shows_the_commands(datenorm):
    done = datenorm()
    assert (done.code, done.out) == (2, "")
    assert "normalise the date columns of files" in done.err


def test_the_light_commands_import_nothing_heavy(write, tmp_path):
    write("a.csv", {"booked": PROVEN})
    script = (
        "import sys; from datenorm.cli import run\n"
        "def after(*argv): assert run(argv, own_process=True) == 0; print(*sys.modules, file=sys.stderr)\n"
        "after('clean', 'a.csv'); after('plan', 'a.csv'); after('parse', '1 May 2020'); after('explain', '1 May 2020')"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    first, *_, last = (set(line.split()) for line in done.stderr.splitlines())
    assert "rich" not in first
    assert not last & {"pandas", "polars", "prefect", "mlflow", "tensorflow", "matplotlib"}


def test_a_closed_pipe_is_silent_and_every_file_is_still_cleaned(write, tmp_path):
    for name in "abc":
        write(f"{name}.csv", {name: PROVEN})
    read_end, write_end = os.pipe()
    os.close(read_end)
    done = subprocess.run([*COMMAND, "clean", "."], cwd=tmp_path, stdout=write_end, stderr=subprocess.PIPE)
    os.close(write_end)
    assert (done.returncode, done.stderr) == (141, b"")
    assert len(list(tmp_path.glob("cleaned/*.csv"))) == 3


def test_ctrl_c_gets_one_line(tmp_path):
    os.mkfifo(tmp_path / "slow.toml")
    process = subprocess.Popen([*COMMAND, "parse", "x", "--config", "slow.toml"], cwd=tmp_path, stderr=subprocess.PIPE)
    with (tmp_path / "slow.toml").open("w"):  # opens once the command is reading it
        process.send_signal(signal.SIGINT)
        _, messages = process.communicate()
    assert (process.returncode, messages) == (130, b"datenorm: interrupted\n")


def test_a_terminal_that_lacks_a_script_still_gets_its_answer(tmp_path):
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*COMMAND, "explain", "2021年3月14日"], cwd=tmp_path, env=environment, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"2021-03-14" in done.stdout


def test_long_work_shows_a_bar_on_a_terminal_only(datenorm, write, monkeypatch):
    write("a.csv", {"booked": PROVEN})
    monkeypatch.setattr(console, "BAR_DELAY_SECONDS", 0)
    assert datenorm("clean", "a.csv").err == ""
    screen, terminal = pty.openpty()
    with os.fdopen(terminal, "w") as stream, monkeypatch.context() as patch:
        patch.setenv("TERM", "xterm")
        patch.setattr(sys, "stderr", stream)
        assert "4 of 4 cells read" in datenorm("clean", "a.csv", "--force").out
        shown = b""
        while select.select([screen], [], [], 0.2)[0]:
            shown += os.read(screen, 1 << 16)
        assert b"writing a.csv" in shown
    os.close(screen)
