"""Load object code into this process, with the LLVM that Numba is built on."""

import ctypes
import functools
import platform
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import llvmlite
import llvmlite.binding as llvm

_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_char_p)  # a call through ctypes releases the interpreter lock


@functools.cache
def processor() -> tuple[str, str, str, str]:
    """All that decides whether code compiled elsewhere runs here."""
    features = ""
    with suppress(RuntimeError):  # LLVM cannot list them on every system
        features = llvm.get_host_cpu_features().flatten()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features, llvmlite.__version__


def target_machine() -> Any:
    """With the settings that Numba uses for its own code."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, name, features, _ = processor()
    relocation = "static" if platform.machine() in ("x86_64", "AMD64") else "default"
    return llvm.Target.from_triple(triple).create_target_machine(name, features, 3, relocation, "jitdefault", jit=True)


def load(code: bytes, symbol: str) -> Callable[[bytes], int]:
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    entry: Any = _ENTRY(engine.get_function_address(symbol))
    entry.engine = engine  # which owns the code's memory
    return entry
