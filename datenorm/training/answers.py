"""Read a column with a model folder of either recipe."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from datenorm.model import load_model
from datenorm.model.folder import read_card
from datenorm.model.translator import load_translator
from datenorm.reading import Options, normalize_column, shared_reader
from datenorm.reading.containers import as_text, to_arrow

ANSWER = pa.schema({"iso": pa.string(), "status": pa.string(), "reason": pa.string(), "confidence": pa.float64()})


def answer_column(folder: Path, values: Any, options: Options) -> pa.Table:
    """A row of ANSWER for each cell. The translator reads each cell alone and knows no options."""
    column = to_arrow(values)
    if read_card(folder)["recipe"] == "pointer":
        reader = shared_reader(load_model(folder), options.locale)
        return normalize_column(column, options, reader).to_arrow().select(ANSWER.names)
    texts = as_text(column.combine_chunks()).dictionary_encode()
    translations = load_translator(folder).translate(texts.dictionary.to_pylist())
    return pa.Table.from_pylist([each._asdict() for each in translations], ANSWER).take(texts.indices)
