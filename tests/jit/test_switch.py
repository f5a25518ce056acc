"""When machine code is made, kept and used. Each case is a process of its own, with a small kernel of its own."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import datenorm
from datenorm.reading.kernels.counting import count_pairs

LOOPS = """
import numpy as np
from datenorm.jit import Bytes, kernel

@kernel(nanos=1000)
def total(size: int, data: Bytes) -> int:
    found = 0
    for at in range(size):
        found += data[at] * {factor}
    return found

def run(size):
    return total(size, np.ones(size, np.uint8))
"""
SMALL, MIDDLING, LARGE = 1000, 100_000, 1_000_000
COMPILING = "Compiling datenorm's loops"


def write_loops(folder, factor=1):
    (folder / "source").mkdir(exist_ok=True)
    (folder / "source" / "loops.py").write_text(LOOPS.format(factor=factor))


def run(folder, script, package=Path(datenorm.__file__).parents[1], **settings):
    paths = os.pathsep.join([str(folder / "source"), str(package)])
    settings = {"DATENORM_CACHE_DIR": str(folder / "cache"), "PYTHONPATH": paths} | settings
    command = [sys.executable, "-B", "-c", f"import sys, loops\n{script}"]
    done = subprocess.run(command, env=os.environ | settings, cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.split(), done.stderr


def sizes(*each):
    """Prints the answers, whether the kernel ended up compiled, and whether LLVM and Numba were loaded."""
    loaded = "'llvmlite' in sys.modules, 'numba' in sys.modules"
    return f"print(*map(loops.run, {each}), loops.total._entry is not None, {loaded})"


@pytest.fixture
def folder(tmp_path):
    write_loops(tmp_path)
    return tmp_path


def test_a_kernel_is_compiled_once_and_loaded_only_when_it_pays(folder):
    assert run(folder, sizes(MIDDLING)) == ([str(MIDDLING), "False", "True", "False"], "")
    printed, said = run(folder, sizes(LARGE), NUMBA_DISABLE_JIT="1")
    assert printed == [str(LARGE), "True", "True", "False"]
    assert said.count(COMPILING) == 1
    assert run(folder, sizes(SMALL)) == ([str(SMALL), "False", "False", "False"], "")
    assert run(folder, sizes(MIDDLING)) == ([str(MIDDLING), "True", "True", "False"], "")
    assert run(folder, sizes(*[SMALL] * 40))[0][-3] == "True"

    (kept,) = (folder / "cache").glob("*.kernel")
    kept.write_bytes(kept.read_bytes()[:-1] + b"?")
    assert run(folder, sizes(MIDDLING))[0][:2] == [str(MIDDLING), "False"]


def test_threads_and_forked_workers_share_one_compilation_until_the_source_changes(folder):
    script = f"""
import multiprocessing, time
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor(4) as threads:
    answers = threads.map(loops.run, [{LARGE}] * 4)
    time.sleep(0.3)
    with multiprocessing.get_context("fork").Pool(2) as workers:
        print(*workers.map(loops.run, [{LARGE}] * 2), *answers)
"""
    printed, said = run(folder, script)
    assert (printed, said.count(COMPILING)) == ([str(LARGE)] * 6, 1)
    write_loops(folder, factor=2)
    assert run(folder, sizes(MIDDLING))[0][:2] == [str(2 * MIDDLING), "False"]


def test_of_processes_that_start_together_one_compiles(folder):
    with (folder / "source" / "loops.py").open("a") as source:
        source.write("import sys\nif 'numba' in sys.modules: open('builds', 'a').write('x')\n")
    with ThreadPoolExecutor(3) as threads:
        runs = list(threads.map(lambda _: run(folder, sizes(LARGE)), range(3)))
    assert [printed[:2] for printed, _ in runs] == [[str(LARGE), "True"]] * 3
    assert (folder / "builds").read_text() == "x"


def test_a_program_that_embeds_python_is_not_started_again(folder):
    printed, said = run(folder, "sys.executable = '/opt/server'\n" + sizes(LARGE))
    assert printed[:2] == [str(LARGE), "False"]
    assert "/opt/server is not Python" in said


def test_a_package_that_cannot_be_written_to_uses_the_users_cache(folder):
    shutil.copytree(
        Path(datenorm.__file__).parent / "jit", folder / "site/datenorm/jit", ignore=lambda *_: ["__pycache__"]
    )
    (folder / "site/datenorm/__init__.py").touch()
    shutil.copy(Path(datenorm.__file__).with_name("startup.py"), folder / "site/datenorm")
    (folder / "site/datenorm/jit/__pycache__").touch()  # a file in its way stops even root
    settings = {"package": folder / "site", "DATENORM_CACHE_DIR": "", "XDG_CACHE_HOME": str(folder / "home")}
    assert COMPILING in run(folder, sizes(LARGE), **settings)[1]
    assert run(folder, sizes(LARGE), **settings) == ([str(LARGE), "True", "True", "False"], "")
    assert len(list((folder / "home/datenorm").glob("*.kernel"))) == 1


def test_with_no_cache_at_all_it_still_compiles_and_says_what_to_set(folder):
    (folder / "cache").touch()
    printed, said = run(folder, sizes(LARGE))
    assert printed[:2] == [str(LARGE), "True"]
    assert "set DATENORM_CACHE_DIR" in said


def test_a_broken_numba_is_named_once_and_the_answers_stay_right(folder):
    (folder / "source" / "numba.py").write_text("raise ImportError('needs an older NumPy')")
    printed, said = run(folder, sizes(LARGE, LARGE))
    assert printed[:3] == [str(LARGE), str(LARGE), "False"]
    assert said.count("needs an older NumPy") == 1


@pytest.mark.parametrize("data", [np.zeros(8, np.int32), np.zeros(8, np.uint8)[::2], np.zeros((2, 4), np.uint8)])
def test_an_array_of_another_kind_is_refused(data):
    with pytest.raises(TypeError, match="flat, contiguous array of uint8"):
        count_pairs(data, 1, np.zeros(len(data), np.uint16), 1, None)
