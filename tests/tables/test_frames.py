import pyarrow as pa

from datenorm.tables import read_cell
from datenorm.tables.frames import table as frame_table


def test_a_frame_is_read_by_path_across_its_chunks(monkeypatch):
    monkeypatch.setattr(frame_table, "BATCH_ROWS", 2)
    columns = [pa.chunked_array([[[1], [], None]]), pa.chunked_array([["a"], ["b", "c"]])]
    table = frame_table.FrameTable([0, 0], columns)
    assert (table.names, table.readable) == (["0", "0_2"], ["0_2"])
    assert [batch.column("0_2").to_pylist() for batch in table.batches()] == [["a", "b"], ["c"]]
    assert read_cell(table, "0_2", 2) == "c"
