"""Clean files: find their date columns, decide with their dataset, and publish them with their sidecars.

It may import `report`, `tables`, `reading` and `model`.
"""

from datenorm.lake.outputs.cleaned import Cleaned, open_output
from datenorm.lake.outputs.questions import datasets_of, questions_of
from datenorm.lake.run.commands import clean
from datenorm.lake.run.pipes import spooled
from datenorm.lake.run.results import FileResult, Retired, Run, Skipped
from datenorm.lake.run.surveys import check, stream, survey
from datenorm.lake.settings.config import Config, load_config
from datenorm.lake.settings.corrections import load_corrections, read_table
from datenorm.lake.storage.place import public_name

__all__ = [
    "Cleaned",
    "Config",
    "FileResult",
    "Retired",
    "Run",
    "Skipped",
    "check",
    "clean",
    "datasets_of",
    "load_config",
    "load_corrections",
    "open_output",
    "public_name",
    "questions_of",
    "read_table",
    "spooled",
    "stream",
    "survey",
]
