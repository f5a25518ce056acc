"""What each function of `primitives.py` compiles to.

Numba does not check a raw access, so each either tests its range or first indexes both ends of it. That costs nothing
in a normal build, and raises in the tests' build, which checks bounds.
"""

from typing import Any

from llvmlite import ir
from numba import carray, types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from datenorm.jit.primitives import Buffers, Bytes

_BYTE, _WORD = ir.IntType(8), ir.IntType(64)
_SHORT = 32


@intrinsic
def pointer(_: Any, address: Any) -> Any:
    return types.voidptr(types.int64), lambda _, code, __, args: code.inttoptr(args[0], _BYTE.as_pointer())


@intrinsic
def _address(_: Any, data: Any, at: Any) -> Any:
    def emit(context: Any, code: Any, signature: Any, args: Any) -> Any:
        item = code.gep(context.make_array(data)(context, code, args[0]).data, [args[1]])
        return code.bitcast(item, _BYTE.as_pointer())

    return types.voidptr(data, types.int64), emit


@intrinsic
def _load(_: Any, address: Any) -> Any:
    def emit(context: Any, code: Any, signature: Any, args: Any) -> Any:
        return code.load(code.bitcast(args[0], _WORD.as_pointer()), align=1)

    return types.int64(address), emit


@intrinsic
def _store(_: Any, address: Any, word: Any) -> Any:
    def emit(context: Any, code: Any, signature: Any, args: Any) -> None:
        code.store(args[1], code.bitcast(args[0], _WORD.as_pointer()), align=1)

    return types.none(address, types.int64), emit


@intrinsic
def _memcpy(_: Any, target: Any, source: Any, size: Any) -> Any:
    return types.none(target, source, types.int64), lambda _, code, __, args: cgutils.raw_memcpy(code, *args, 1)


def nth(buffers: Buffers, number: int) -> Bytes:
    """Machine code gets a list of buffers as an array: the address and the length of each."""
    return carray(pointer(buffers[2 * number]), buffers[2 * number + 1], types.uint8)


def word_at(data: Bytes, start: int) -> int:
    if 0 <= start <= len(data) - 8:
        return _load(_address(data, start))
    word = 0
    for at in range(start, min(start + 8, len(data))):
        word |= data[at] << 8 * (at - start)
    return word


def put_word(data: Bytes, start: int, word: int) -> None:
    _ = data[start], data[start + 7]
    _store(_address(data, start), word)


def copy(target: Bytes, at: int, source: Bytes, start: int, stop: int) -> int:
    size = stop - start
    if 0 <= start <= len(source) - _SHORT and 0 <= at <= len(target) - _SHORT and size <= _SHORT:
        _memcpy(_address(target, at), _address(source, start), _SHORT)  # of a fixed size, so it needs no call
    elif size > 0:
        _ = target[at], target[at + size - 1], source[start], source[stop - 1]
        _memcpy(_address(target, at), _address(source, start), size)
    return at + size


def lowest_bit(bits: int) -> int:
    return trailing_zeros(bits)
