"""How a batch run goes wrong."""

from datenorm.errors import DatenormError, FileError
from datenorm.lake import Run


class TransientError(DatenormError):
    """Storage, the registry or the cluster did not answer. Unlike a bad file or option, it is worth a retry."""


class FilesUnreachable(TransientError):
    """Storage failed for some files. The others are done."""


class FilesFailed(FileError):
    """A run ended with failed files. The others are done, and `run` lists them all."""

    def __init__(self, message: str, run: Run) -> None:
        super().__init__(message)
        self.run = run
