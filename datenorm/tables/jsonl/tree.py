"""The tree of a file's keys. A key may first show on the last line, so it takes a pass over the whole file."""

from collections import Counter, defaultdict

from datenorm.tables.jsonl.values import LONGEST_KEY, Values
from datenorm.tables.kernels.json_values import COUNT, HASH, KEY, KEY_END, KINDS, PARENT, TOO_MANY_KEYS
from datenorm.tables.nesting import Route
from datenorm.tables.protocol import MAX_COLUMNS

# An object with more different keys is a map: its keys are ids, not the names of fields. A row itself may be wider.
MOST_KEYS, MOST_TOP_KEYS = 1_000, 10_000


class KeyTree:
    def __init__(self) -> None:
        self.kinds: dict[Route, int] = {}  # a bit for each kind of value, with the routes in the order first seen
        self.counts = Counter[Route]()  # of values
        self._hashes: defaultdict[Route, set[int]] = defaultdict(set)  # by which the parser knows a route
        self._widths = Counter[Route]()

    def add(self, values: Values) -> set[int]:
        """Add a block. Returns the hashes of any objects that turn out to be maps; the tree must then be rebuilt."""
        nodes, is_full = values.parsed.nodes, values.parsed.fault == TOO_MANY_KEYS
        known = len(self.kinds)
        for route, (code, kinds, count) in zip(values.routes, nodes[:, [HASH, KINDS, COUNT]].tolist(), strict=True):
            self._hashes[route].add(code)
            self.counts[route] += count
            if kinds or is_full:  # otherwise only a broken line has it
                if route and route not in self.kinds:
                    self._widths[route[:-1]] += isinstance(route[-1], str)
                self.kinds[route] = self.kinds.get(route, 0) | kinds
        maps = {values.routes[parent] for parent in nodes[nodes[:, KEY_END] - nodes[:, KEY] > LONGEST_KEY, PARENT]}
        if len(self.kinds) > known:
            maps |= {route for route, keys in self._widths.items() if keys > (MOST_KEYS if route else MOST_TOP_KEYS)}
        if not maps and (is_full or len(self.kinds) > MAX_COLUMNS):
            maps = {self._widths.most_common(1)[0][0]}
        return {code for route in maps for code in self._hashes[route]}
