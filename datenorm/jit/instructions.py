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

from datenorm.jit.primitives import BLOCK, SPAN, Buffers, Bytes, Int64s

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


def _vector(code: Any, address: Any, size: int) -> Any:
    return code.load(code.bitcast(address, ir.VectorType(_BYTE, size).as_pointer()), align=1)


def _repeated(code: Any, byte: Any, size: int) -> Any:
    first = code.insert_element(ir.VectorType(_BYTE, size)(None), byte, ir.IntType(32)(0))
    return code.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), size)(None))


@intrinsic
def _equal(_: Any, address: Any, byte: Any) -> Any:
    """A bit for each of 64 bytes."""

    def emit(context: Any, code: Any, signature: Any, args: Any) -> Any:
        return code.bitcast(code.icmp_unsigned("==", _vector(code, args[0], 64), _repeated(code, args[1], 64)), _WORD)

    return types.int64(address, types.uint8), emit


@intrinsic
def _merge(_: Any, target: Any, source: Any, size: Any, low: Any, high: Any) -> Any:
    def emit(context: Any, code: Any, signature: Any, args: Any) -> None:
        block, (size, low, high) = _vector(code, args[1], BLOCK), (_repeated(code, each, BLOCK) for each in args[2:])
        merged = code.select(code.icmp_unsigned("<=", code.sub(block, low), code.sub(high, low)), low, block)
        inside = code.icmp_unsigned("<", block.type([*map(_BYTE, range(BLOCK))]), size)
        code.store(code.select(inside, merged, block.type(None)), code.bitcast(args[0], block.type.as_pointer()), 1)

    return types.none(target, source, types.uint8, types.uint8, types.uint8), emit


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


def copy_merged(words: Int64s, at: int, data: Bytes, start: int, stop: int, low: int, high: int) -> None:
    _ = words[at], words[at + BLOCK // 8 - 1]
    size = min(stop - start, BLOCK)
    if 0 <= start <= len(data) - BLOCK:
        _merge(_address(words, at), _address(data, start), size, low, high)
        return
    target = carray(_address(words, at), BLOCK, types.uint8)
    for place in range(BLOCK):
        target[place] = data[start + place] if place < size else 0
    _merge(_address(words, at), _address(words, at), size, low, high)


def matches(data: Bytes, start: int, wanted: tuple[int, int, int, int]) -> int:
    a, b, c, d = wanted
    if 0 <= start <= len(data) - 64:
        at = _address(data, start)
        return (_equal(at, a) | _equal(at, b) | _equal(at, c) | _equal(at, d)) & ((1 << SPAN) - 1)
    bits = 0
    for place in range(min(SPAN, len(data) - start)):
        byte = data[start + place]
        bits |= ((byte == a) | (byte == b) | (byte == c) | (byte == d)) << place
    return bits


def lowest_bit(bits: int) -> int:
    return trailing_zeros(bits)
