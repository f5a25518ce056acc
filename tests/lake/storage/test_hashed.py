import random

from datenorm.lake.storage.hashed import HashedFile
from datenorm.lake.storage.place import Place


def test_the_fingerprint_is_the_same_whatever_was_read_and_in_what_order(tmp_path):
    rng, path = random.Random(1), tmp_path / "a.csv"
    for _ in range(200):
        path.write_bytes(content := rng.randbytes(rng.randrange(30_000)))
        hashed = HashedFile(place := Place.of(path))
        for _ in range(rng.randrange(3)):
            with hashed.open() as file:
                for _ in range(rng.randrange(6)):
                    start = file.seek(rng.choice([0, file.tell(), rng.randrange(30_000)]))
                    size = rng.randrange(12_000)
                    assert file.read(size) == content[start : start + size]
        assert hashed.fingerprint() == place.fingerprint()
