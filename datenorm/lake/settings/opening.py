"""Open a file as a table, with what the user states of it and what the reader knows of dates."""

from datenorm.lake.storage.place import Place
from datenorm.model import load_model
from datenorm.model.lexicon import fold
from datenorm.reading import names_a_date
from datenorm.tables.formats import open_table
from datenorm.tables.protocol import CsvOptions, Hints, Table


def _is_date_word(word: str) -> bool:
    """By the shipped lexicon, so that a file's encoding does not depend on the model in use."""
    return bool(load_model().lexicon.entries.get(fold(word)))


HINTS = Hints(names_a_date, _is_date_word)


def open_place(place: Place, stated: CsvOptions | None = None) -> Table:
    return open_table(place.open, place.name, stated or CsvOptions(), HINTS)
