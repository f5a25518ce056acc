"""The schema of a Parquet footer as a tree, into which new leaves can be grafted."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from datenorm.tables.nesting import Each, Route
from datenorm.tables.parquet import footer as ids
from datenorm.tables.parquet.thrift import BINARY, I32, STRUCT, Struct

REQUIRED, OPTIONAL, REPEATED = range(3)
MAP, MAP_KEY_VALUE, LIST = 1, 2, 3  # converted types
LOGICAL_MAP, LOGICAL_LIST = 2, 3


@dataclass(eq=False)
class Node:
    element: Struct
    parent: Node | None = None
    children: list[Node] = field(default_factory=list)
    number: int = -1  # of a leaf, among the columns of the file that it comes from
    is_new: bool = False  # True if it comes from the file that Arrow encoded for the new columns

    @classmethod
    def of(cls, elements: list[Struct], *, is_new: bool = False) -> Node:
        left, numbers = elements[::-1], count()

        def read(parent: Node | None) -> Node:
            node = cls(left.pop(), parent, is_new=is_new)
            node.children = [read(node) for _ in range(node.element.get(ids.CHILDREN, 0))]
            if parent and not node.children and ids.TYPE in node.element:
                node.number = next(numbers)
            return node

        return read(None)

    def leaves(self) -> Iterator[Node]:
        if self.number >= 0:
            yield self
        for child in self.children:
            yield from child.leaves()

    def elements(self) -> Iterator[Struct]:
        yield self.element
        for child in self.children:
            yield from child.elements()

    @property
    def leaf_numbers(self) -> list[int]:
        return [leaf.number for leaf in self.leaves()]

    @property
    def ancestors(self) -> list[Node]:
        """From the root down."""
        return [*self.parent.ancestors, self.parent] if self.parent else []

    @property
    def path(self) -> list[bytes]:
        return [node.element[ids.NAME] for node in (*self.ancestors[1:], self)]

    @property
    def levels(self) -> list[int]:
        """The OPTIONAL and REPEATED steps from the root. They fix the definition and repetition levels of pages."""
        return [kind for node in (*self.ancestors[1:], self) if (kind := node.element.get(ids.REPETITION, REQUIRED))]

    @property
    def is_plain(self) -> bool:
        """False for a group with a meaning of its own, such as a variant, whose fields cannot change."""
        return set(self.element.get(ids.LOGICAL_TYPE, ())) <= {LOGICAL_MAP, LOGICAL_LIST}

    def descend(self, steps: Route) -> Node:
        """In a column that Arrow wrote for one field, the node at the end of these steps."""
        node = self
        for step in steps:
            node = node.children[0].children[-1] if isinstance(step, Each) else node.children[0]
        return node

    def add(self, child: Node, name: str) -> None:
        child.parent, child.element[ids.NAME] = self, name.encode()
        self.children.append(child)
        self.element.put(ids.CHILDREN, I32, len(self.children))

    def retype(self, new: Node) -> None:
        """Let a leaf of the new columns take this one's place, name and field id."""
        old = self.element
        if old.get(ids.REPETITION) != REPEATED:
            self.element, self.number, self.is_new = new.element, new.number, True
            self.element[ids.NAME] = old[ids.NAME]
            if ids.FIELD_ID in old:
                self.element.put(ids.FIELD_ID, I32, old[ids.FIELD_ID])
            return
        # The items of an old two-level list cannot be null, so it becomes a list of three levels.
        self.number, items = -1, self
        assert self.parent
        if _is_list(self.parent.element) and len(self.parent.children) == 1:
            self.element, numbered = _group(b"list", REPEATED), new.element
        else:
            self.element = numbered = _group(old[ids.NAME], REQUIRED).put(ids.CONVERTED_TYPE, I32, LIST)
            self.element.put(ids.LOGICAL_TYPE, STRUCT, Struct().put(LOGICAL_LIST, STRUCT, Struct()))
            self.add(items := Node(_group(b"list", REPEATED)), "list")
        if ids.FIELD_ID in old:
            numbered.put(ids.FIELD_ID, I32, old[ids.FIELD_ID])
        items.add(Node(new.element, number=new.number, is_new=True), "element")


def _is_list(element: Struct) -> bool:
    return element.get(ids.CONVERTED_TYPE) == LIST or LOGICAL_LIST in element.get(ids.LOGICAL_TYPE, ())


def _group(name: bytes, repetition: int) -> Struct:
    return Struct().put(ids.REPETITION, I32, repetition).put(ids.NAME, BINARY, name)
