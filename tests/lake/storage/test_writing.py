import random

from datenorm.lake.storage import writing
from datenorm.lake.storage.place import Place


def test_every_byte_arrives_across_the_steps(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "STEP", 10_000)
    rng = random.Random(0)
    pieces = [rng.randbytes(rng.randrange(20_000)) for _ in range(50)]
    with Place.of(str(tmp_path / "a")).create() as file:
        assert [file.write(memoryview(piece)) for piece in pieces] == list(map(len, pieces))
    assert (tmp_path / "a").read_bytes() == b"".join(pieces)
