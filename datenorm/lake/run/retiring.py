"""Retire outputs whose inputs were replaced, and list those that stay though their inputs are gone."""

import functools
import posixpath
from collections.abc import Collection, Iterator

from datenorm.lake.datasets.ledger import Ledger, Record
from datenorm.lake.datasets.succession import overwritten, recompressed, renamed, succeeds
from datenorm.lake.outputs.folder import OutputFolder
from datenorm.lake.outputs.layout import CELLS
from datenorm.lake.run.inputs import Listing, skip_stamp
from datenorm.lake.run.jobs import File
from datenorm.lake.run.results import Retired
from datenorm.tables.formats import is_workbook

_MIRROR = "mirror"  # the `replaced_by` of an output that `mirror` retires, with no successor to wait for


class Retirer:
    """Retires outputs of the folders, workbooks and Delta tables that this run was given as a whole."""

    def __init__(self, folder: OutputFolder, ledger: Ledger, listing: Listing, files: Collection[File]) -> None:
        self._folder, self._ledger, self._before = folder, ledger, dict(ledger)
        self._files = {file.relative: file for file in files}
        self._listing = listing
        self._gone: set[str] = set()  # the outputs whose inputs were not seen
        self._sure: set[str] = set()  # those of them that may be retired
        self._converted: set[str] = set()  # their inputs are there, and now go to another format
        self._emptied: set[str] = set()  # the sheets of workbooks that now hold no table
        self._mirrored: Collection[str] = ()
        self._dead: list[str] = []  # the data files that have left their Delta tables
        absent = {relative: record for relative, record in ledger.items() if relative not in self._files}
        self._forget_dead_files(absent)
        absent = {relative: record for relative, record in absent.items() if not record.member}
        sources = {file.name for file in files}
        for given in listing.folders if absent else ():
            # An empty folder may be a disk that is not mounted.
            sure = given.complete and any(file.source.place.path.startswith(f"{given.place.path}/") for file in files)
            for relative, record in absent.items():
                place = (given.place / relative).parent / posixpath.basename(record.source)
                if folder.root.name_of(place) != record.source:
                    continue
                if record.source in sources:
                    self._converted.update([relative] * sure)
                elif listing.files.keys().isdisjoint({place.url, place.parent.url}) and given.complete:
                    self._gone.add(relative)
                    # A folder that is skipped, such as a link, hides files that are still there.
                    hidden = place.local and place.exists() and not place.is_folder()
                    self._sure.update([relative] * (sure and not hidden))

    def _forget_dead_files(self, absent: dict[str, Record]) -> None:
        """Forget files that have left their Delta tables, so that they cause no drift. A commit removes them."""
        folders = [table.relative for table in self._listing.tables.values()]
        for relative, record in absent.items():
            if record.member and any(
                relative.startswith(posixpath.join(each, record.member.partition, "part-")) for each in folders
            ):
                self._ledger.bequeath(relative)
                self._dead.append(relative)

    def _mark_loose_files(self) -> None:
        """Mark as replaced the outputs of Parquet files that were cleaned singly and are now in a Delta table."""
        for table in self._listing.tables.values():
            name = self._folder.root.name_of(table.place)
            for relative, record in list(self._ledger.items()):
                is_loose = not record.member and record.source.endswith(".parquet")
                if is_loose and record.source.startswith(f"{name}/"):
                    self._sure.add(relative)
                    self._ledger.supersede(relative, name)

    def _mark_sheets(self) -> None:
        """Mark the outputs of sheets that were deleted, renamed or emptied, or that now go to another format."""
        ledger, books = self._ledger, {}
        for source in self._listing.files.values():
            if is_workbook(source.place.name):
                name = self._folder.root.name_of(source.place)
                contents = ledger.workbooks.get(name)
                if contents and contents.titles and contents.stamp == skip_stamp(source):
                    books[source.relative] = name
        for relative, record in list(ledger.items()) if books else ():
            book = books.get(posixpath.dirname(relative))
            if book == posixpath.dirname(record.source) and (
                relative not in self._files or record.source in ledger.skipped
            ):
                self._sure.add(relative)
                # With no table left in the workbook, there is none to wait for.
                sheets = (file.name for file in self._files.values() if posixpath.dirname(file.name) == book)
                self._emptied.update([relative] * all(name in ledger.skipped for name in sheets))
                ledger.supersede(relative, book)

    @functools.cached_property
    def _inputs(self) -> set[str]:
        return {source.place.real for source in self._listing.files.values()}

    def mark(self, *, mirror: bool) -> None:
        """Note in the ledger what is replaced, once the inputs are profiled. A killed run then loses no decision."""
        ledger, before = self._ledger, self._before
        for relative in self._files.keys() & ledger.keys():
            if ledger[relative].replaced_by:
                ledger.supersede(relative, None)
        gone = {relative: ledger[relative] for relative in sorted(self._sure) if relative in ledger}
        successors = {relative: ledger[relative].source for relative in self._converted if relative in ledger}
        if gone:
            present = {relative: ledger[relative] for relative in self._files if relative in ledger}
            arrived = {
                relative: record
                for relative, record in present.items()
                if relative not in before or before[relative].fingerprint != record.fingerprint
            }
            successors |= overwritten(gone, before, present)
            successors |= recompressed(gone, arrived)
            for old, new in renamed(gone, arrived):
                successors[old] = arrived[new].fingerprint
                ledger.inherit_year(new, old)
        for relative, successor in successors.items():
            ledger.supersede(relative, successor)
        self._mirrored = gone.keys() if mirror else ()
        for relative in self._mirrored:
            ledger.supersede(relative, ledger[relative].replaced_by or _MIRROR)
        self._mark_sheets()
        self._mark_loose_files()

    def _take_out(self, relative: str, copies: dict[str, str]) -> Iterator[Retired]:
        published = self._ledger[relative].publication
        for quarantined in (False, True):
            target = self._folder.target(relative, quarantined)
            ours = target[CELLS].exists() or (published and published.quarantined == quarantined)
            if not ours or target.output.real in self._inputs:
                continue
            there = target.output.exists()
            copy = copies.get(self._ledger[relative].replaced_by or "")
            if there and copy and target[CELLS].exists() and self._is_copy(target.output.fingerprint(), copy):
                self._folder.withdraw(target)
                yield Retired(target.output.name, self._folder.target(copy).output.name, "its input was renamed")
                continue
            moved = self._folder.retire(relative, target)
            if there:
                replaced = self._ledger[relative].replaced_by != _MIRROR
                yield Retired(target.output.name, moved.name, "it was replaced" if replaced else "its input is gone")
        self._ledger.forget(relative)

    def _is_copy(self, fingerprint: str, relative: str) -> bool:
        published = self._ledger[relative].publication
        return bool(published and published.output == fingerprint)

    def retire(self, committed: Collection[str]) -> Iterator[Retired]:
        """Retire each marked output once a successor is published. One new part, or one other sheet, is enough.

        `committed` names the Delta tables that are up to date. Mirrored outputs and emptied workbooks do not wait.
        """
        ledger = self._ledger
        for relative in self._dead:
            self._folder.withdraw(self._folder.target(relative, quarantined=True))
        marked = [each for each in sorted(self._sure | self._converted) if each in ledger and ledger[each].replaced_by]
        live = {
            relative: record
            for relative in (self._files if marked else ())
            if (record := ledger.get(relative)) and record.publication and not record.publication.quarantined
            if not record.replaced_by
        }
        arrived = {each for record in live.values() for each in succeeds(record)} | {_MIRROR, *committed}
        copies = {record.fingerprint: relative for relative, record in live.items()}
        for relative in marked:
            if relative in self._mirrored or relative in self._emptied or ledger[relative].replaced_by in arrived:
                yield from self._take_out(relative, copies)

    def orphans(self) -> list[str]:
        """The outputs that stay in the table though their inputs are gone."""
        outputs = (self._folder.target(relative).output for relative in sorted(self._gone) if relative in self._ledger)
        return [output.name for output in outputs if self._folder.stamp(output)]
