import errno
import random
import resource

import pytest

from datenorm.lake.storage import writing
from datenorm.lake.storage.place import Place


@pytest.mark.parametrize("step", [1 << 16, 1000], ids=["whole blocks", "blocks that the disk refuses"])
def test_a_file_holds_what_was_written_in_pieces_of_any_size(step, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "STEP", step)
    monkeypatch.setattr(writing, "_FLUSH_STEPS", 3)
    rng, place = random.Random(0), Place.of(tmp_path / "a")
    for _ in range(40):
        pieces = [rng.randbytes(rng.choice([0, 1, step - 1, step, 3 * step + 7])) for _ in range(rng.randrange(6))]
        with place.create() as file:
            assert [file.write(piece) for piece in pieces] == [len(piece) for piece in pieces]
        assert place.read() == b"".join(pieces)


@pytest.mark.parametrize("room", [100, 70_001, 3 << 16, (4 << 16) + 1])
def test_a_file_that_does_not_fit_fails_with_the_true_cause(room, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "STEP", 1 << 16)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(OSError, match="too large") as caught, Place.of(tmp_path / "a").create() as file:
            file.write(bytes((4 << 16) + 2))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert caught.value.errno == errno.EFBIG
