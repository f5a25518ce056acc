"""The quick test for a header never disagrees with the full search."""

import random

from datenorm.lake.settings.opening import HINTS
from datenorm.tables.csv.cells import CellKinds
from datenorm.tables.csv.header import Body, could_be_data, find_header, has_plain_header

NAMES = ["date", "Order date", "paid_on", "id", "amount", "Total", "Q1", "name", "date0", "Report date", "n/a", "May 3"]
CELLS = ["14/03/2021", "3 May 2020", "2021-03-14 10:00", "12.50", "7", "Acme", "A-31", "", "pending", "date1", "id"]


def test_a_plain_header_is_the_one_that_the_search_finds():
    rng, kinds, plain = random.Random(4), CellKinds(HINTS), 0
    for _ in range(4000):
        usual = rng.choices(CELLS[:7], k=rng.randint(2, 5))
        rows = [[rng.choice(CELLS) if rng.random() < 0.1 else cell for cell in usual] for _ in range(rng.randint(1, 8))]
        rows = [rng.sample(NAMES, len(usual)) for _ in range(rng.choice([0, 1, 1, 1, 2]))] + rows
        gaps = [False] * len(rows)
        if has_plain_header(rows, gaps, kinds):
            body, plain = Body.of(rows, kinds), plain + 1
            assert find_header(rows, gaps, body) == (0, True), rows
            assert not could_be_data(rows[0], body), rows
    assert plain > 300
