"""Run a plain Python loop as it is for a small job, and as machine code for a large one."""

from datenorm.jit.primitives import Buffers, Bytes, Int16s, Int32s, Int64s, UInt16s
from datenorm.jit.switch import BufferList, kernel

__all__ = ["BufferList", "Buffers", "Bytes", "Int16s", "Int32s", "Int64s", "UInt16s", "kernel"]
