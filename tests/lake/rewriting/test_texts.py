from collections import Counter

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from datenorm.lake.rewriting.texts import MOST_KEPT, CommonTexts
from datenorm.tables.nesting import CellRows


def counted(batches):
    texts, first = CommonTexts(), 0
    for batch in batches:
        texts.add(CellRows(None, "day", first), np.arange(len(batch)), pa.array(batch))
        first += len(batch)
    return texts.describe()


@given(st.lists(st.lists(st.text("abé", max_size=3), min_size=1), min_size=1))
def test_counts_and_first_rows_are_exact_however_the_cells_are_batched(batches):
    cells = [text for batch in batches for text in batch]
    texts, distinct, exact = counted(batches)
    assert (distinct, exact) == (len(set(cells)), True)
    assert [each.count for each in texts] == [count for _, count in Counter(cells).most_common(10)]
    assert all((cells.count(each.text), cells.index(each.text)) == (each.count, each.row) for each in texts)


def test_a_common_text_is_found_after_more_rare_ones_than_are_kept():
    texts, distinct, exact = counted([[f"a{n}" for n in range(3 * MOST_KEPT)], ["b", "late", "late"], ["late"]])
    assert (texts[0].text, texts[0].count, exact) == ("late", 3, False)
    assert MOST_KEPT < distinct <= 3 * MOST_KEPT + 2
