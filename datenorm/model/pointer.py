"""Run the pointer network: for each order a probability, for each field attention over the tokens."""

import functools
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from datenorm.errors import ModelError
from datenorm.model.folder import LEXICON, SHIPPED, folder_hash, open_session, read_card
from datenorm.model.lexicon import Lexicon
from datenorm.model.tokens import FLAGS, UNKNOWN, Token, tokenize

BATCH = 128
# What the network sees of a text: for each token, its vocabulary id above its flags. Many shapes share one.
ModelInput = tuple[int, ...]


class Answers(NamedTuple):
    model_inputs: list[ModelInput]
    # A model of an earlier format answers for fewer orders and pointers.
    orders: np.ndarray  # input, order
    attention: np.ndarray  # input, pointer, token


def model_input_of(tokens: list[Token], lexicon: Lexicon) -> ModelInput:
    ids, unknown, shift = lexicon.ids, lexicon.ids[UNKNOWN], len(FLAGS)
    return tuple([ids.get(token.name, unknown) << shift | token.flags for token in tokens])


def network_inputs(model_inputs: np.ndarray, known_flags: int = len(FLAGS)) -> dict[str, np.ndarray]:
    flags = model_inputs[..., None] >> np.arange(known_flags) & 1
    return {"ids": (model_inputs >> len(FLAGS)).astype(np.int32), "flags": flags.astype(np.float32)}


class Model:
    def __init__(self, folder: Path) -> None:
        self.folder, self.card = folder, read_card(folder)
        if self.card.get("recipe") != "pointer":
            raise ModelError(
                f"a {self.card.get('recipe')} model writes its digits and so can invent a date: "
                "clean with a pointer model, and use this one with `parse`, `explain` or `evaluate`"
            )
        try:
            self.lexicon = Lexicon.load(folder / LEXICON)
        except (OSError, ValueError, EOFError) as error:
            raise ModelError(f"{folder / LEXICON} is missing or damaged: fetch or train the model again") from error
        self.hash = folder_hash(folder)
        self._session = open_session(folder)
        self._flags = next(each.shape[-1] for each in self._session.get_inputs() if each.name == "flags")

    def tokenize(self, text: str) -> list[Token]:
        return tokenize(text, self.lexicon)

    def answer(self, model_inputs: Sequence[ModelInput]) -> Iterator[Answers]:
        """Answers in batches of one length. Nothing is padded, so no answer depends on its batch."""
        by_length = defaultdict(list)
        for model_input in dict.fromkeys(model_inputs):
            by_length[len(model_input)].append(model_input)
        for alike in by_length.values():
            for first in range(0, len(alike), BATCH):
                batch = alike[first : first + BATCH]
                inputs = network_inputs(np.array(batch, dtype=np.int64), self._flags)
                yield Answers(batch, *self._session.run(["orders", "attention"], inputs))


@functools.lru_cache(maxsize=4)
def _load(folder: Path, _written_at: tuple[int, ...]) -> Model:
    return Model(folder)


def load_model(folder: Path = SHIPPED) -> Model:
    """Load a folder once, and again if it has been written anew."""
    folder = Path(folder).absolute()
    if _preloading.is_alive() and threading.current_thread() is not _preloading:
        _preloading.join()
    return _load(folder, tuple(path.stat().st_mtime_ns for path in sorted(folder.glob("model.*"))))


def _preload() -> None:
    with suppress(ModelError):  # whoever uses it is told
        load_model()


_preloading = threading.Thread(target=_preload)


def preload_model() -> None:
    """Start to load the shipped model. Much of that needs no interpreter, so the caller's imports go on meanwhile."""
    if _preloading.ident is None:
        _preloading.start()
