"""Find the fields inside Arrow's structs, lists and maps, take their cells out, and put new ones in.

A field's branch is its column as it is read for that field alone, so that each struct in it has one field.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np
import pyarrow as pa

from datenorm.tables.buffers import indices
from datenorm.tables.nesting import Each, Route, added_suffix, holder_of
from datenorm.tables.parquet import footer as ids
from datenorm.tables.parquet.schema import REPEATED, Node
from datenorm.tables.protocol import Change

Places = tuple[int | Each, ...]  # a route with each field's position in place of its name, as names may repeat
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType)


class Field(NamedTuple):
    route: Route
    places: Places
    type: pa.DataType
    leaf: int
    key_leaves: tuple[int, ...]  # of the maps that it is in
    struct_depth: int  # in Parquet's schema, of the struct that has its last key

    @property
    def column(self) -> int:
        return cast(int, self.places[0])


def nested_fields(
    data_type: pa.DataType, node: Node, route: Route, places: Places, keys: tuple[int, ...] = (), depth: int = 0
) -> Iterator[Field]:
    """The leaves of a type, whose node in Parquet's schema is this one. Extension types are not opened."""
    if isinstance(data_type, pa.BaseExtensionType) or (node.children and not node.is_plain):
        return
    if pa.types.is_map(data_type):
        key, value = node.children[0].children
        inner = (*route, Each.VALUE), (*places, Each.VALUE), (*keys, *key.leaf_numbers), depth
        yield from nested_fields(data_type.item_type, value, *inner)
    elif isinstance(data_type, _LISTS):
        item = _item_node(node, data_type.value_type, is_item=route[-1] is Each.ITEM)
        yield from nested_fields(data_type.value_type, item, (*route, Each.ITEM), (*places, Each.ITEM), keys, depth)
    elif pa.types.is_struct(data_type):
        for place, (field, child) in enumerate(zip(data_type, node.children, strict=True)):
            inner = (*route, field.name), (*places, place), keys, len(node.ancestors)
            yield from nested_fields(field.type, child, *inner)
    else:
        yield Field(route, places, data_type, node.number, keys, depth)


def _item_node(node: Node, item_type: pa.DataType, *, is_item: bool) -> Node:
    """The node of a list's items. Parquet has several list layouts, and Arrow's type shows which one it assumed."""
    if node.element.get(ids.REPETITION) == REPEATED and not is_item:
        return node
    repeated = node.children[0]
    return repeated.children[0] if len(repeated.children) == 1 and _has_wrapper(repeated, item_type) else repeated


def _has_wrapper(repeated: Node, item_type: pa.DataType) -> bool:
    only = repeated.children[0].element
    if only.get(ids.REPETITION) == REPEATED:
        return False
    name = repeated.element[ids.NAME]
    return not (pa.types.is_struct(item_type) and (name == b"array" or name.endswith(b"_tuple")))


def _inner(array: pa.Array) -> pa.Array:
    """The items of a list or the values of a map."""
    return array.items if pa.types.is_map(array.type) else array.flatten()


def _lengths(array: pa.Array) -> np.ndarray:
    if not len(array):
        return np.empty(0, np.int32)
    if isinstance(array.type, pa.ListType | pa.MapType):
        return np.diff(np.frombuffer(array.buffers()[1], np.int32, len(array) + 1, 4 * array.offset))
    return np.asarray(array.value_lengths().fill_null(0))


def _inner_field(data_type: pa.DataType) -> pa.Field:
    return data_type.item_field if pa.types.is_map(data_type) else data_type.value_field


def _with_inner(array: pa.Array, inner: pa.Array, *, nullable: bool) -> pa.Array:
    """Lists or maps with the lengths and nulls of `array`, and with `inner` as their items."""
    offsets = indices(np.append(0, np.cumsum(_lengths(array))).astype(np.int32))
    mask = array.is_null() if array.null_count else None
    if pa.types.is_map(array.type):
        data_type = pa.map_(array.type.key_field, pa.field("value", inner.type, nullable))
        return pa.MapArray.from_arrays(offsets, array.keys, inner, data_type, mask=mask)
    return pa.ListArray.from_arrays(offsets, inner, pa.list_(pa.field("element", inner.type, nullable)), mask=mask)


def _with_fields(array: pa.Array, fields: Sequence[pa.Field], children: Sequence[pa.Array]) -> pa.Array:
    return pa.StructArray.from_arrays(children, fields=fields, mask=array.is_null() if array.null_count else None)


def cells(branch: pa.Array, route: Route) -> pa.Array:
    """A cell under a null struct is null."""
    for step in route[1:]:
        branch = _inner(branch) if isinstance(step, Each) else branch.flatten()[0]
    return branch


def hollowed(branch: pa.Array, route: Route) -> pa.Array:
    """A branch with only its list offsets and nulls. The cells, which take most of the memory, are dropped."""
    if len(route) == 1:
        return pa.Array.from_buffers(pa.null(), len(branch), [None])
    if isinstance(route[1], Each):
        return _with_inner(branch, hollowed(_inner(branch), route[1:]), nullable=True)
    inner = hollowed(branch.field(0), route[1:])
    return _with_fields(branch, [pa.field(route[1], inner.type)], [inner])


def owners(branch: pa.Array, route: Route, level: int) -> np.ndarray | None:
    """See `NestedBatch.owners`."""
    found = None
    for step in route[1:]:
        if isinstance(step, Each) and (level := level - 1) < 0:
            found = np.repeat(np.arange(len(branch)) if found is None else found, _lengths(branch))
        branch = _inner(branch) if isinstance(step, Each) else branch.field(0)
    return found


def refilled(branch: pa.Array, column: pa.Field, field: Field, values: pa.Array, *, added: bool) -> pa.Array:
    """A branch with `values` as its cells. Those and an `added` list are nullable; other levels follow `column`."""
    last = len(field.route) - 1
    optional = {last, len(holder_of(field.route)) - 1} if added else {last}
    return _refilled(branch, column.type, field.places[1:], values, [depth in optional for depth in range(1, last + 1)])


def _refilled(
    array: pa.Array, data_type: pa.DataType, places: Places, values: pa.Array, optional: list[bool]
) -> pa.Array:
    """Not a closure: a recursive one is a reference cycle, and would hold `values` until garbage collection."""
    if not places:
        return values
    place = places[0]
    declared = _inner_field(data_type) if isinstance(place, Each) else data_type.field(place)
    below = _inner(array) if isinstance(place, Each) else array.field(0)
    inner, nullable = (
        _refilled(below, declared.type, places[1:], values, optional[1:]),
        declared.nullable or optional[0],
    )
    if isinstance(place, Each):
        return _with_inner(array, inner, nullable=nullable)
    return _with_fields(array, [pa.field(declared.name, inner.type, nullable)], [inner])


def changed_column(
    array: pa.Array, places: Places, values: pa.Array, added: dict[str, pa.Array]
) -> tuple[pa.Array, dict[str, pa.Array]]:
    """A column with one nested field replaced, and those `added` arrays that have no enclosing struct to go in."""
    if not places:
        return values, added
    if isinstance(place := places[0], Each):
        inner, added = changed_column(_inner(array), places[1:], values, added)
        outside = {path: _with_inner(array, each, nullable=True) for path, each in added.items()}
        return _with_inner(array, inner, nullable=True), outside
    names, children = [field.name for field in array.type], array.flatten()
    children[place], added = changed_column(children[place], places[1:], values, added)
    names += [names[place] + added_suffix(path) for path in added]
    children += added.values()
    fields = [pa.field(name, child.type) for name, child in zip(names, children, strict=True)]
    return _with_fields(array, fields, children), {}


def _with_inner_field(data_type: pa.DataType, inner: pa.Field) -> pa.DataType:
    if pa.types.is_map(data_type):
        return pa.map_(data_type.key_field, inner, data_type.keys_sorted)
    if pa.types.is_fixed_size_list(data_type):
        return pa.list_(inner, data_type.list_size)
    makers = {pa.LargeListType: pa.large_list, pa.ListViewType: pa.list_view, pa.LargeListViewType: pa.large_list_view}
    return makers.get(type(data_type), pa.list_)(inner)


def _changed_field(field: pa.Field, places: Places, change: Change, *, keeps_notes: bool = True) -> pa.Field:
    notes = field.metadata if keeps_notes else None
    if not places:
        own = {key: value for key, value in (notes or {}).items() if not key.startswith((b"_PL_", b"ARROW:extension"))}
        return pa.field(field.name, change.type, metadata=own or None)
    if isinstance(places[0], Each):
        inner = _inner_field(field.type)
        data_type = _with_inner_field(field.type, _changed_field(inner, places[1:], change, keeps_notes=keeps_notes))
    else:
        data_type = pa.struct(changed_fields(list(field.type), places, change))
    return pa.field(field.name, data_type, field.nullable, notes)


def changed_fields(fields: list[pa.Field], places: Places, change: Change) -> list[pa.Field]:
    """The fields of a schema or a struct, once a field at these places has changed."""
    place, fields = cast(int, places[0]), list(fields)
    old, fields[place] = fields[place], _changed_field(fields[place], places[1:], change)
    if all(isinstance(each, Each) for each in places[1:]):
        for path, data_type in change.added.items():
            added = _changed_field(old, places[1:], Change(path, data_type, None), keeps_notes=False)
            fields.append(pa.field(old.name + added_suffix(path), added.type))
    return fields
