"""Take out of an output folder the rows that are no longer live, and count those that may not be."""

import functools
import posixpath
from collections.abc import Collection, Iterator

from datenorm.lake.datasets.ledger import Ledger
from datenorm.lake.datasets.succession import overwritten, recompressed, renamed, succeeds
from datenorm.lake.outputs.folder import OutputFolder
from datenorm.lake.outputs.layout import CELLS
from datenorm.lake.run.inputs import Listing
from datenorm.lake.run.jobs import File
from datenorm.lake.run.results import Retired

_MIRROR = "mirror"  # as `replaced_by`: nothing need be published first


class Retirer:
    """It looks only at outputs of the input folders that this run was given as a whole."""

    def __init__(self, folder: OutputFolder, ledger: Ledger, listing: Listing, files: Collection[File]) -> None:
        self._folder, self._ledger, self._before = folder, ledger, dict(ledger)
        self._files = {file.relative: file for file in files}
        self._listing = listing
        self._gone: set[str] = set()  # the outputs whose inputs were not seen
        self._sure: set[str] = set()  # those of them that may be retired
        self._converted: set[str] = set()  # their inputs are there, and now go to another format
        self._mirrored: Collection[str] = ()
        absent = {relative: record for relative, record in ledger.items() if relative not in self._files}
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
                elif place.url not in listing.files and given.complete:
                    self._gone.add(relative)
                    # A folder that is skipped, such as a link, hides files that are still there.
                    hidden = place.local and place.exists() and not place.is_folder()
                    self._sure.update([relative] * (sure and not hidden))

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

    def retire(self) -> Iterator[Retired]:
        """An output leaves only once its successor is in the table."""
        ledger = self._ledger
        marked = [each for each in sorted(self._sure | self._converted) if each in ledger and ledger[each].replaced_by]
        live = {
            relative: record
            for relative in (self._files if marked else ())
            if (record := ledger.get(relative)) and record.publication and not record.publication.quarantined
        }
        arrived = {each for record in live.values() for each in succeeds(record)} | {_MIRROR}
        copies = {record.fingerprint: relative for relative, record in live.items()}
        for relative in marked:
            if relative in self._mirrored or ledger[relative].replaced_by in arrived:
                yield from self._take_out(relative, copies)

    def orphans(self) -> list[str]:
        """The outputs that stay in the table though their inputs are gone."""
        outputs = (self._folder.target(relative).output for relative in sorted(self._gone) if relative in self._ledger)
        return [output.name for output in outputs if self._folder.stamp(output)]
