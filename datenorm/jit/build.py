"""Compile a kernel with Numba, into an object file that needs nothing of Numba to run.

Importing Numba and opening its own cache takes half a second in every process. Loading such a file takes 0.04 s.
`python -m datenorm.jit.build MODULE:KERNEL...` prints a pickled list of them.
"""

import ast
import functools
import inspect
import pickle
import pkgutil
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np

from datenorm.jit import instructions, primitives
from datenorm.jit.machine import target_machine
from datenorm.jit.switch import Kernel


class _UnsignedIndexes(ast.NodeTransformer):
    """Numba tests every signed index, in case it counts from the end. A kernel's never do."""

    def visit_Subscript(self, node: ast.Subscript) -> ast.Subscript:
        self.generic_visit(node)
        node.slice = ast.Call(ast.Name("unsigned", ast.Load()), [node.slice], [])
        return node


@functools.cache
def jitted(function: Any, checked: bool = False) -> Any:
    """The function for Numba, with those that it calls. `checked` makes an index out of bounds raise."""
    if function.__module__ == primitives.__name__:
        function = getattr(instructions, function.__name__)
    scope = function.__globals__ | {"unsigned": numba.uint64}
    for name in function.__code__.co_names:
        if isinstance(called := scope.get(name), FunctionType) and called.__module__.startswith("datenorm."):
            scope[name] = jitted(called, checked)
    lines, first_line = inspect.getsourcelines(function)
    tree: Any = ast.increment_lineno(ast.parse("".join(lines)), first_line - 1)
    tree.body[0].decorator_list = []
    tree.body[0].body = [_UnsignedIndexes().visit(statement) for statement in tree.body[0].body]
    exec(compile(ast.fix_missing_locations(tree), function.__code__.co_filename, "exec"), scope)
    # A kernel never raises, so a division goes without its check for zero.
    options = {"error_model": "numpy", "no_cfunc_wrapper": True, "no_cpython_wrapper": not checked}
    return numba.njit(scope[function.__name__], boundscheck=checked, forceinline=True, **options)


def _entry(function: Callable[..., int], kinds: list[type]) -> Any:
    """A C function of one pointer, to two numbers for each argument: an address and a length, or the value."""
    arguments = []
    for place, kind in zip(range(0, 2 * len(kinds), 2), kinds, strict=True):
        item = np.dtype(np.int64 if kind is list else kind)
        array = f"carray(pointer(words[{place}]), words[{place + 1}], np.{item})"
        arguments.append(f"words[{place}]" if kind is int else array)
    scope = {"loop": jitted(function), "carray": numba.carray, "pointer": instructions.pointer, "np": np}
    entry = eval(f"lambda words: loop({', '.join(arguments)})", scope)
    return numba.cfunc(numba.int64(numba.types.CPointer(numba.int64)), error_model="numpy")(entry)


def object_code(kernel: Kernel) -> bytes:
    entry, machine, symbol = _entry(kernel.function, kernel.kinds), target_machine(), kernel.symbol
    # Inlined, Numba's reference counts come to nothing, as a kernel owns no array.
    module = llvm.parse_assembly(entry.inspect_llvm().replace("noinline", "alwaysinline"))
    module.triple = machine.triple
    for each in (*module.functions, *module.global_variables):
        if each.name == entry.native_name:
            each.name = symbol
        elif not each.is_declaration:
            each.linkage = "internal"
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_unrolling = tuning.loop_vectorization = tuning.loop_interleaving = kernel.vectorised
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    if needed := [each.name for each in module.functions if each.is_declaration and not each.name.startswith("llvm.")]:
        raise TypeError(f"{symbol} may raise or allocate, which a kernel must not: it calls {', '.join(needed)}")
    return machine.emit_object(module)


if __name__ == "__main__":
    kernels = map(pkgutil.resolve_name, sys.argv[1:])
    pickle.dump([object_code(each) for each in kernels], sys.stdout.buffer)
