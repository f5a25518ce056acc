"""The attention table: for each reading and field, where the network looked."""

from collections import defaultdict

import pyarrow as pa

from datenorm.model import Model
from datenorm.model.fields import EDGES
from datenorm.model.pointer import model_input_of
from datenorm.reading.shapes.compiled import Shape

SCHEMA = pa.schema(
    {
        "reading_id": pa.int64(),
        "shape": pa.string(),
        "tokens": pa.list_(pa.string()),
        "order": pa.string(),
        "probability": pa.float32(),
        "field": pa.string(),
        "edge": pa.string(),
        "pointed": pa.bool_(),
        "weights": pa.list_(pa.float32()),
    }
)


def attention_table(model: Model, shapes: list[Shape]) -> pa.Table:
    """Attention is large and the network quick, so it is asked again rather than remembered."""
    alike = defaultdict(list)
    for shape in shapes:
        tokens = model.tokenize(shape.text)
        alike[model_input_of(tokens, model.lexicon)].append((shape, [token.text for token in tokens]))
    rows = []
    for answers in model.answer(list(alike)):
        for model_input, attention in zip(answers.model_inputs, answers.attention, strict=True):
            for shape, texts in alike[model_input]:
                for reading in shape.readings:
                    head = (shape.reading_id(reading), shape.text, texts, reading.order, reading.probability)
                    rows += [
                        (*head, field, edge, field in reading.spans, attention[pointer + side])
                        for field, pointer in reading.pointers.items()
                        for side, edge in enumerate(EDGES)
                    ]
    if not rows:
        return SCHEMA.empty_table()
    columns = zip(*rows, strict=True)
    return pa.table([pa.array(column, field.type) for column, field in zip(columns, SCHEMA, strict=True)], SCHEMA)
