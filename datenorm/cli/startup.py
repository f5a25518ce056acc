"""Keep a small job quick."""

import sys
from typing import Any


class _NoPandas:
    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def import_arrow_without_pandas() -> None:
    """pyarrow imports pandas to ask whether a list is a Series, which would double the time of a small job.

    It asks once and remembers the answer, and still imports pandas for a call that needs it.
    """
    finder = _NoPandas()
    sys.meta_path.insert(0, finder)
    try:
        import pyarrow

        pyarrow.array([])
    finally:
        sys.meta_path.remove(finder)
