"""Clean files: find their date columns, decide with their dataset, and publish them with their sidecars."""

from datenorm.lake.cleaned import Cleaned, open_output
from datenorm.lake.config import Config, load_config
from datenorm.lake.corrections import load_corrections, read_table
from datenorm.lake.frames import clean_frame
from datenorm.lake.results import FileResult, Run
from datenorm.lake.run import clean, survey
from datenorm.lake.storage import public_name

__all__ = [
    "Cleaned",
    "Config",
    "FileResult",
    "Run",
    "clean",
    "clean_frame",
    "load_config",
    "load_corrections",
    "open_output",
    "public_name",
    "read_table",
    "survey",
]
