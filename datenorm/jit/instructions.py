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

from datenorm.jit.primitives import BLOCK, SPAN, Buffers, Bytes, Int32s, UInt16s

_BYTE, _WORD = ir.IntType(8), ir.IntType(64)
_BLOCK, _ZERO = ir.VectorType(_BYTE, BLOCK), ord("0")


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
def _mask_block(_: Any, target: Any, source: Any, length: Any) -> Any:
    def emit(context: Any, code: Any, signature: Any, args: Any) -> None:
        target, source = (code.bitcast(each, _BLOCK.as_pointer()) for each in args[:2])
        block, zeros, nothing = code.load(source, align=1), _BLOCK([_ZERO] * BLOCK), _BLOCK([0] * BLOCK)
        masked = code.select(code.icmp_unsigned("<", code.sub(block, zeros), _BLOCK([10] * BLOCK)), zeros, block)
        length = code.insert_element(nothing, code.trunc(args[2], _BYTE), _WORD(0))
        lengths = code.shuffle_vector(length, length, ir.VectorType(ir.IntType(32), BLOCK)([0] * BLOCK))
        inside = code.icmp_signed("<", _BLOCK(list(range(BLOCK))), lengths)
        code.store(code.select(inside, masked, nothing), target, align=1)

    return types.none(target, source, types.int64), emit


@intrinsic
def _pick_block(_: Any, target: Any, source: Any, picks: Any, added: Any) -> Any:
    def emit(context: Any, code: Any, signature: Any, args: Any) -> None:
        block, picks = (code.load(code.bitcast(each, _BLOCK.as_pointer()), align=1) for each in args[1:3])
        places, digits = code.and_(picks, _BLOCK([BLOCK - 1] * BLOCK)), block
        for place in map(_WORD, range(BLOCK)):  # LLVM makes one shuffle of these
            byte = code.extract_element(block, code.zext(code.extract_element(places, place), _WORD))
            digits = code.insert_element(digits, byte, place)
        written = code.icmp_signed("<", picks, _BLOCK([BLOCK] * BLOCK))
        digits = code.select(written, code.and_(digits, _BLOCK([15] * BLOCK)), _BLOCK([0] * BLOCK))
        for bits, weight in ((16, 10), (32, 100)):  # neighbours are joined into pairs, and the pairs into fours
            lanes = ir.VectorType(ir.IntType(bits), 8 * BLOCK // bits)
            digits = code.mul(code.bitcast(digits, lanes), lanes([(weight << bits // 2) + 1] * lanes.count))
            digits = code.lshr(digits, lanes([bits // 2] * lanes.count))
        numbers = ir.VectorType(ir.IntType(16), 8)
        target, added = (code.bitcast(each, numbers.as_pointer()) for each in (args[0], args[3]))
        code.store(code.add(code.trunc(digits, numbers), code.load(added, align=1)), target, align=1)

    return types.none(target, source, picks, added), emit


@intrinsic
def _compare_span(_: Any, source: Any, byte: Any) -> Any:
    def emit(context: Any, code: Any, signature: Any, args: Any) -> Any:
        span = ir.VectorType(_BYTE, 64)
        wanted = code.insert_element(span([0] * 64), code.trunc(args[1], _BYTE), _WORD(0))
        wanted = code.shuffle_vector(wanted, wanted, ir.VectorType(ir.IntType(32), 64)([0] * 64))
        found = code.icmp_unsigned("==", code.load(code.bitcast(args[0], span.as_pointer()), align=1), wanted)
        return code.and_(code.bitcast(found, _WORD), _WORD((1 << SPAN) - 1))

    return types.int64(source, types.int64), emit


@intrinsic
def _put_eight(_: Any, target: Any, bits: Any, start: Any) -> Any:
    """Returns the bits that are left."""

    def emit(context: Any, code: Any, signature: Any, args: Any) -> Any:
        number, bits = ir.IntType(32), args[1]
        target = code.bitcast(args[0], number.as_pointer())
        for place in map(_WORD, range(8)):
            found = code.trunc(code.add(args[2], code.cttz(bits, ir.IntType(1)(0))), number)
            # Atomic, or LLVM would gather the eight into a vector first, which is slower.
            code.store_atomic(found, code.gep(target, [place]), "unordered", 4)
            bits = code.and_(bits, code.sub(bits, _WORD(1)))
        return bits

    return types.int64(target, types.int64, types.int64), emit


@intrinsic
def _prefetch(_: Any, address: Any) -> Any:
    def emit(context: Any, code: Any, signature: Any, args: Any) -> None:
        hints = [ir.IntType(32)(each) for each in (0, 3, 1)]  # to be read, into the nearest cache, as data
        kind = ir.FunctionType(ir.VoidType(), [args[0].type, *(each.type for each in hints)])
        code.call(cgutils.get_or_insert_function(code.module, kind, "llvm.prefetch.p0"), [args[0], *hints])

    return types.none(address), emit


@intrinsic
def _population(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, code, __, args: code.ctpop(args[0])


@intrinsic
def _spare_block(_: Any) -> Any:
    return types.voidptr(), lambda _, code, *__: code.bitcast(cgutils.alloca_once(code, _BLOCK), _BYTE.as_pointer())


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


def mask_digits(target: Bytes, at: int, source: Bytes, start: int, stop: int) -> None:
    _, length = (target[at], target[at + BLOCK - 1]), min(stop - start, BLOCK)
    if 0 <= start <= len(source) - BLOCK:
        _mask_block(_address(target, at), _address(source, start), length)
    else:
        copy(target, at, source, start, start + length)
        _mask_block(_address(target, at), _address(target, at), length)


def pick_numbers(target: UInt16s, at: int, source: Bytes, start: int, table: Int32s, entry: int) -> None:
    _ = target[at], target[at + 7], source[start], table[entry], table[entry + 11]
    block = _address(source, start)
    if start > len(source) - BLOCK:
        block = _spare_block()
        _memcpy(block, _address(source, start), len(source) - start)
    _pick_block(_address(target, at), block, _address(table, entry), _address(table, entry + 8))


def copy(target: Bytes, at: int, source: Bytes, start: int, stop: int) -> int:
    size = stop - start
    if 0 <= start <= len(source) - BLOCK and 0 <= at <= len(target) - BLOCK and size <= BLOCK:
        _memcpy(_address(target, at), _address(source, start), BLOCK)  # of a fixed size, so it needs no call
    elif size > 0:
        _ = target[at], target[at + size - 1], source[start], source[stop - 1]
        _memcpy(_address(target, at), _address(source, start), size)
    return at + size


def lowest_bit(bits: int) -> int:
    return trailing_zeros(bits)


def count_bits(bits: int) -> int:
    return _population(bits)


def places_of(data: Bytes, start: int, byte: int) -> int:
    if 0 <= start < len(data) - SPAN:
        return _compare_span(_address(data, start), byte)
    bits = 0
    for at in range(start, len(data)):
        bits |= int(data[at] == byte) << (at - start)
    return bits


def put_places(target: Int32s, at: int, bits: int, start: int) -> int:
    _, stop = (target[at], target[at + SPAN]), at + _population(bits)
    while at < stop:  # eight at a time, so that the number of turns is easy to predict
        bits, at = _put_eight(_address(target, at), bits, start), at + 8
    return stop


def prefetch(data: Bytes, at: int) -> None:
    _prefetch(_address(data, at))
