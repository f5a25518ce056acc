"""Commit the cleaned files of Delta tables. Until then they are in the folder and in no version of the table."""

import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq

from datenorm.errors import FileError
from datenorm.lake.datasets.ledger import Ledger
from datenorm.lake.outputs.folder import OutputFolder
from datenorm.lake.outputs.layout import RESERVED
from datenorm.lake.run.inputs import Listing
from datenorm.lake.run.logged import DeltaInput, is_versioned
from datenorm.lake.run.results import FileResult, Outcome, Retired
from datenorm.lake.storage.listing import files_under
from datenorm.lake.storage.logs import LOG, local_log
from datenorm.lake.storage.place import Place
from datenorm.report.text import counted

if TYPE_CHECKING:
    from datenorm.tables.delta.log import Log, NewFile, Partition

_HOLDING: tuple[Outcome, ...] = ("failed", "deferred", "quarantined")  # worst first


def _described(place: Place, partition: Partition) -> tuple[NewFile, pa.StructType]:
    from datenorm.tables.delta.files import plain
    from datenorm.tables.delta.log import NewFile

    with place.open() as source:
        file = pq.ParquetFile(source)
        return NewFile(place.stat().size, file.metadata.num_rows, partition), plain(pa.struct(file.schema_arrow))


class Committer:
    def __init__(self, folder: OutputFolder, ledger: Ledger, listing: Listing, *, force: bool) -> None:
        self._folder, self._ledger, self._listing, self._force = folder, ledger, listing, force
        self._admitted: dict[str, DeltaInput] = {}  # by their output's relative path
        self._tables = list(listing.tables.values())  # with those that are refused
        self.current: set[str] = set()  # the names of the tables whose outputs are up to date
        self._kept: list[str] = []

    def _output(self, relative: str) -> Place:
        return self._folder.root / relative if relative else self._folder.root

    def _refusal(self, table: DeltaInput) -> str | None:
        from datenorm.tables.delta.log import Log

        output, earlier = self._output(table.relative), self._ledger.tables.get(table.relative)
        if any(output.is_within(each.place) for each in self._tables):
            return f"its output {output.name} would be in an input table: choose another output folder"
        if other := self._admitted.get(table.relative):
            return f"{other.place.name} also goes to {output.name}: give their common folder, or use two output folders"
        if table.relative.partition("/")[0] in RESERVED:
            return "the output folder needs this name for itself: rename the table"
        if self._force or not (output / LOG).folder_exists():
            return None
        with local_log(output) as folder:
            if Log(folder, output.name).is_foreign:
                return f"{output.name} is a table, and not an earlier output: move it, or use --force"
        # A table that was moved still has some of its files.
        if earlier not in (None, self._name(table)) and not any(
            relative in self._ledger for _, relative in table.files()
        ):
            return f"{output.name} was made from another table, {earlier}: use another output folder, or --force"
        return None

    def _name(self, table: DeltaInput) -> str:
        return self._folder.root.name_of(table.place)

    def admit(self) -> Iterator[FileResult]:
        """Yields the tables that must not be written where they belong, whose files then leave the listing."""
        owners = self._ledger.tables
        for table in sorted(self._tables, key=lambda each: owners.get(each.relative) != self._name(each)):
            try:
                if refusal := self._refusal(table):
                    raise FileError(f"{table.place.name}: {refusal}")
            except Exception as error:  # each filesystem has its own
                self._listing.drop(table)
                yield FileResult.failed(table.place, error)
                continue
            self._admitted[table.relative], owners[table.relative] = table, self._name(table)

    def _schema(self, table: DeltaInput, stored: dict[str, pa.StructType], log: Log) -> pa.Schema:
        """The input's columns in their order, with the types that the files have, and then the `_raw` columns."""
        from datenorm.tables.delta.files import plain

        given, written = table.snapshot.schema, set(stored.values())
        if len(written) > 1:
            differing = set.union(*map(set, written)) - set.intersection(*map(set, written))
            fault = f"column {min(each.name for each in differing)!r} would differ between its files"
            raise FileError(f"{table.place.name}: {fault}: state `type`, `raw` and `date` for the whole table")
        if not written and log.schema and set(given.names) <= set(log.schema.names):
            return log.schema  # a table that is emptied keeps its date columns
        types = {each.name: plain(each.type) for each in given} | {f.name: f.type for each in written for f in each}
        comments = {each.name: {"comment": text} for each in given if (text := (each.metadata or {}).get(b"comment"))}
        return pa.schema(pa.field(name, each, metadata=comments.get(name)) for name, each in types.items())

    def _commit(self, table: DeltaInput) -> bool:
        """Commit the table's cleaned files. Returns whether there was anything to commit."""
        from datenorm.tables.delta.log import Log

        output, wanted = self._output(table.relative), {}
        for place, relative in table.files():
            published = self._ledger[relative].publication
            assert published  # or else the table is held
            assert published.name
            wanted[published.name[len(table.relative) :].lstrip("/")] = place.live.partition
        with local_log(output) as folder:
            log = Log(folder, output.name)
            if wanted and log.files == wanted.keys():
                return False
            # The files that stay share a schema, so only one of them is opened.
            looked_at = [*(wanted.keys() - log.files), *sorted(wanted.keys() & log.files)[:1]]
            described = {path: _described(output / path, wanted[path]) for path in looked_at}
            schema = self._schema(table, {path: stored for path, (_, stored) in described.items()}, log)
            if not (wanted or log.files) and log.has(schema, table.snapshot.partition_by):
                return False
            new = {path: file for path, (file, _) in sorted(described.items()) if path not in log.files}
            self._folder.check_lock()
            log.commit(new, log.files - wanted.keys(), schema, table.snapshot.partition_by)
        for path in log.files - wanted.keys():
            if is_versioned(path):
                self._folder.drop_sidecars(self._folder.target(posixpath.join(table.relative, path)))
        return True

    def commit(self, results: list[FileResult]) -> Iterator[FileResult]:
        """Commit each table. Yields a result for a table only if its files' results do not show its outcome."""
        by_input = {result.input: result for result in results}
        for table in self._admitted.values():
            name, output = table.place.name, self._output(table.relative).name
            files = [by_input[place.name] for place, _ in table.files()]
            if held := [file for file in files if file.outcome in _HOLDING]:
                outcome = min((file.outcome for file in held), key=_HOLDING.index)
                error = f"{name}: nothing is committed to {output}, as it would lack {counted(len(held), 'file')}"
                fresh, passing = any(file.fresh for file in files), any(file.passing for file in held)
                error += f": see {held[0].input}"
                yield FileResult(name, outcome, fresh=fresh, error=error, passing=passing, sums_up=True)
                continue
            try:
                committed = self._commit(table)
            except Exception as error:  # each filesystem has its own
                yield FileResult.failed(table.place, error)
                continue
            self.current.add(self._name(table))
            if not files or (committed and not any(file.fresh for file in files)):
                yield FileResult(name, "cleaned" if committed else "unchanged", output, fresh=committed)

    def retire(self, *, mirror: bool) -> Iterator[Retired]:
        """With `mirror`, take out the tables that are gone from an input folder."""
        listed = {self._name(table) for table in self._tables}
        for relative, source in sorted(self._ledger.tables.items()):
            homes = [
                given.place
                for given in self._listing.folders
                if given.complete and relative and self._folder.root.name_of(given.place / relative) == source
            ]
            if source in listed or not homes:
                continue
            output = self._output(relative)
            # A folder that is skipped, such as a link, hides a table that is still there.
            if mirror and self._listing.holds_input(homes[0]) and not (homes[0] / relative / LOG).folder_exists():
                # The log goes first, from its oldest entry on: what a kill leaves must not read as an earlier version.
                names = [name for name, _ in files_under(output) if name.startswith(f"{LOG}/") or is_versioned(name)]
                moved = self._folder.retire_table(relative, sorted(names, key=is_versioned))
                self._ledger.forget_table(relative)
                yield Retired(output.name, moved.name, "its input is gone")
            elif (output / LOG).folder_exists():
                self._kept.append(output.name)

    def orphans(self) -> list[str]:
        """The tables that `retire` has kept though their inputs are gone."""
        return self._kept
