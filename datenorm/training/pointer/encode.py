"""Encode the dataset as what the network sees, and the tokens that it should point at."""

import shutil
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from datenorm.model.fields import FIELDS, ORDERS
from datenorm.model.folder import LEXICON
from datenorm.model.lexicon import Lexicon
from datenorm.model.pointer import model_input_of
from datenorm.model.tokens import FLAGS, MOST_TOKENS, Token, tokenize, worth_reading
from datenorm.training.shards import write_shards


def _edges(tokens: list[Token], spans: list[dict[str, Any]]) -> tuple[int, ...] | None:
    """The first and last token of each field; None where two fields fall into one token."""
    edges = dict.fromkeys(FIELDS, (0, 0))
    taken: set[int] = set()
    for span in spans:
        inside = [i for i, token in enumerate(tokens) if token.start < span["end"] and token.end > span["start"]]
        if span["field"] != "zone" and any(tokens[i].word or tokens[i].text == "0" for i in inside):
            # The dot of an abbreviation is not part of the field.
            inside = [i for i in inside if tokens[i].word or tokens[i].text == "0"]
        if not inside or taken.intersection(inside):
            return None
        taken.update(inside)
        edges[span["field"]] = (inside[0], inside[-1])
    return tuple(edge for pair in edges.values() for edge in pair)


def _encode_split(path: Path, lexicon: Lexicon) -> dict[str, np.ndarray]:
    kept = []
    for batch in pq.ParquetFile(path).iter_batches(columns=["text", "order", "spans"]):
        for row in batch.to_pylist():
            tokens = tokenize(row["text"], lexicon)
            # What never reaches the network in use need not be learned.
            if row["order"] in ORDERS and worth_reading(tokens) and (edges := _edges(tokens, row["spans"])):
                kept.append((model_input_of(tokens, lexicon), ORDERS.index(row["order"]), edges))
    # Where a look-alike has the very shape of a date, the column decides.
    dated, undated = (
        Counter(model_input for model_input, order, _ in kept if bool(order) == wanted) for wanted in (True, False)
    )
    kept = [
        (model_input, order, edges)
        for model_input, order, edges in kept
        if order or dated[model_input] * 4 < undated[model_input]
    ]
    model_inputs = np.zeros((len(kept), MOST_TOKENS), np.int64)
    for index, (model_input, _, _) in enumerate(kept):
        model_inputs[index, : len(model_input)] = model_input
    return {
        "sights": model_inputs,
        "lengths": np.array([len(model_input) for model_input, _, _ in kept], np.int16),
        "orders": np.array([order for _, order, _ in kept], np.int8),
        "edges": np.array([edges for _, _, edges in kept], np.int8),
    }


def encode(dataset_folder: Path, folder: Path) -> dict[str, Any]:
    lexicon = Lexicon.load(dataset_folder / LEXICON)
    counts = {}
    for split in ("train", "validation", "test"):
        arrays = _encode_split(dataset_folder / f"{split}.parquet", lexicon)
        write_shards(folder, split, arrays)
        counts[split] = len(arrays["orders"])
    shutil.copyfile(dataset_folder / LEXICON, folder / LEXICON)
    return {
        "vocabulary": {"tokens": lexicon.vocabulary, "flags": FLAGS, "orders": ORDERS, "fields": FIELDS},
        "counts": counts,
    }
