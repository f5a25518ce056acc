"""Read chunks of cells. The network is asked once for each shape, and only about those that could be a date."""

import functools
import re
import threading
from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from datenorm.model import Model
from datenorm.model.lexicon import fold
from datenorm.model.pointer import ModelInput, model_input_of
from datenorm.model.tokens import Token, worth_reading
from datenorm.reading.containers import as_text
from datenorm.reading.kernels.counting import renumber
from datenorm.reading.kernels.masking import shapes_of
from datenorm.reading.kernels.text import text_of
from datenorm.reading.locales import preference_of
from datenorm.reading.shapes.attention import attention_table
from datenorm.reading.shapes.compiled import REFUSED, Shape, compile_shape
from datenorm.reading.shapes.groups import Group, groups_of
from datenorm.reading.shapes.layouts import ParsedShape
from datenorm.reading.shapes.parsing import parse_shape, traits_of
from datenorm.reading.shapes.readings import Reading, proposals
from datenorm.reading.statuses import Reason

LONGEST_CELL = 300  # bytes, not counting the spaces around them; anything longer is not a date
KEPT_SHAPES = 30_000  # past this the cache starts afresh, so memory stays bounded whatever the input
_KEPT_TABLES, _KEPT_TABLE_BYTES = 64, 1 << 18  # of attention
_LEARNED_AT_ONCE = 1024  # shapes: fills the network's batches, and is small enough to limit garbage collection
_NOTHING = frozenset(
    "|na|n/a|n.a|#n/a|<na>|null|(null)|<null>|[null]|\\n|none|(none)|nan|nat|nil|undefined|unknown|missing|blank|"  # noqa: SIM905
    "(blank)|empty|not available|not applicable|no data|no date|n.d|n/d|nd|s/d|s/f|k.a|n.v.t|н/д|нет|无|無|なし|不明|"
    "없음".split("|")
)
_SPREADSHEET_ERROR = re.compile(r"\s*(#+|#[¡¿]?[^\W\d]{2,12}(/0)?[!?]|#N/?V|Err:000)\s*")
_HALF_CONVERTED = re.compile(r"[-0T:.]+ or, swapped back, [-0T:.]+")  # how a sheet gives a date cell that is in doubt
_WORD, _MOST_WORDS = re.compile("[a-z]+"), 7
_FILL = " -–—./?_:\u200b\u200e\u200f\ufeff"

Key = tuple[bytes, str]


class Chunk(Struct):
    groups: list[Group]
    size: int  # of the values that the groups hold
    indices: np.ndarray | None = None  # each cell's value, in a dictionary column
    first_rows: np.ndarray | None = None  # of each value, in a dictionary column

    def rows_of(self, group: Group, places: np.ndarray) -> np.ndarray:
        """The row of each of these cells of a group. In a dictionary column, the first row that has its value."""
        rows = places if isinstance(group.rows, slice) else group.rows[places].astype(np.intp)
        return rows if self.first_rows is None else self.first_rows[rows]

    @property
    def nbytes(self) -> int:
        arrays = [self.indices, self.first_rows, *(each for group in self.groups for each in group.arrays())]
        return sum(each.nbytes for each in arrays if isinstance(each, np.ndarray))


class Reader:
    """Remembers the shapes that it has met. Several threads may share one."""

    def __init__(self, model: Model, locale: str | None = None, corrections: Mapping[str, str] | None = None) -> None:
        self.model, self._language = model, preference_of(locale).language
        self._corrections = dict(corrections or {})
        self._shapes: dict[Key, Shape] = {}
        self._proposals: dict[ModelInput, list[Reading]] = {}
        self._parsed: dict[tuple[ModelInput, object], ParsedShape | Reason] = {}
        self._attention: dict[tuple[str, ...], pa.Table] = {}
        self._learning = threading.Lock()

    def read(self, array: pa.Array) -> Chunk:
        indices = weights = first_rows = None
        if pa.types.is_dictionary(array.type) and 0 < len(array.dictionary) * 4 < len(array):
            known = len(array.dictionary)
            places = array.indices.cast(pa.int32())
            places = (places.fill_null(known) if places.null_count else places).to_numpy()
            # Values are put in the order in which they first occur, which is the order that the judge sees.
            indices, first_rows, weights = renumber(places, known + 1)
            used = places[first_rows]
            array = array.dictionary.take(pa.array(used, mask=used == known))
        if not len(array):
            return Chunk([], 0)
        if self._corrections or not pa.types.is_string_view(array.type):
            array = as_text(array)
        array, corrected = self._corrected(array)
        found = shapes_of(text_of(array), corrected)
        return Chunk(groups_of(found, self._shapes_for(found.keys), weights), len(array), indices, first_rows)

    def attention(self, shapes: Iterable[str]) -> pa.Table:
        """The network's attention for every reading of these shapes."""
        texts = tuple(sorted(set(shapes)))
        if (table := self._attention.get(texts)) is None:
            table = attention_table(self.model, self._shapes_for([(text.encode(), "") for text in texts]))
            if len(self._attention) >= _KEPT_TABLES:
                self._attention = {}
            if table.nbytes <= _KEPT_TABLE_BYTES:  # the files of a dataset mostly have the same few shapes
                self._attention[texts] = table
        return table

    def _corrected(self, array: pa.Array) -> tuple[pa.Array, np.ndarray | None]:
        """The cells with each corrected text replaced by its value, and which those are."""
        if not self._corrections:
            return array, None
        texts = pa.array([text.strip() for text in self._corrections], array.type)
        found = pc.index_in(pc.utf8_trim_whitespace(array), texts)
        if found.null_count == len(found):
            return array, None
        values = pa.array(list(self._corrections.values()), array.type).take(found)
        return pc.coalesce(values, array), found.is_valid().to_numpy(zero_copy_only=False)

    def _shapes_for(self, keys: list[Key]) -> list[Shape]:
        known = self._shapes
        try:
            return [known[key] for key in keys]
        except KeyError:
            pass
        with self._learning:  # the second thread to meet a shape waits for it rather than work it out again
            if len(self._shapes) > KEPT_SHAPES:
                self._shapes, self._proposals, self._parsed = {}, {}, {}
            new = [key for key in keys if key not in self._shapes]
            learned: dict[Key, Shape] = {}
            for first in range(0, len(new), _LEARNED_AT_ONCE):
                learned |= self._learn(new[first : first + _LEARNED_AT_ONCE])
            self._shapes.update({key: shape for key, shape in learned.items() if len(key[0]) <= LONGEST_CELL})
            return [learned.get(key) or self._shapes[key] for key in keys]

    def _may_be_a_date(self, raw: bytes) -> bool:
        """Names and prose are many, so plain letters are tokenized only if they begin with a known word."""
        if b"0" in raw or not raw.isascii():
            return True
        words, known = _WORD.findall(raw.decode().lower()), self.model.lexicon.entries
        return 0 < len(words) <= _MOST_WORDS and words[0] in known

    def _learn(self, keys: list[Key]) -> dict[Key, Shape]:
        shapes: dict[Key, Shape] = {}
        asked: list[tuple[Key, list[Token], ModelInput]] = []
        for key in keys:
            shapes[key], raw = REFUSED[Reason.NO_DATE], key[0]
            if len(raw.strip()) > LONGEST_CELL or "\ufffd" in (text := raw.decode(errors="replace")):
                continue
            if b"0" not in raw and len(text.strip()) < 20 and fold(text.strip()).strip(_FILL) in _NOTHING:
                shapes[key] = REFUSED[Reason.BLANK]
            elif _SPREADSHEET_ERROR.fullmatch(text):
                shapes[key] = REFUSED[Reason.PLACEHOLDER]
            elif _HALF_CONVERTED.fullmatch(text):
                shapes[key] = REFUSED[Reason.HALF_CONVERTED]
            elif self._may_be_a_date(raw) and worth_reading(tokens := self.model.tokenize(text)):
                asked.append((key, tokens, model_input_of(tokens, self.model.lexicon)))
        for answers in self.model.answer(
            [model_input for *_, model_input in asked if model_input not in self._proposals]
        ):
            self._proposals.update(zip(answers.model_inputs, proposals(answers), strict=True))
        for key, tokens, model_input in asked:
            alike = (model_input, traits_of(tokens))
            if (parsed := self._parsed.get(alike)) is None:
                parsed = self._parsed[alike] = parse_shape(tokens, self._proposals[model_input], self._language)
            shapes[key] = (
                REFUSED[parsed]
                if isinstance(parsed, Reason)
                else compile_shape(*key, tokens, parsed, self._language, self.model)
            )
        return shapes


@functools.lru_cache(maxsize=8)
def shared_reader(model: Model, locale: str | None) -> Reader:
    """Kept between calls, so that a shape is read once however many columns have it."""
    return Reader(model, locale)
