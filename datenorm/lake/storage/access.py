"""Who may read a local file, so that what is made from it is no more readable."""

import os
import stat
from contextlib import suppress
from typing import NamedTuple


class Access(NamedTuple):
    mode: int = 0o666
    group: int | None = None  # the group that the mode is meant for

    @classmethod
    def of(cls, found: os.stat_result) -> Access:
        """A file that all may read sets no limit. Only reading is limited: the umask says who may write."""
        group, others = found.st_mode & stat.S_IRGRP, found.st_mode & stat.S_IROTH
        if group and others:
            return cls()
        return cls(0o660, found.st_gid) if group else cls(0o600)

    def within(self, other: Access) -> Access:
        """The access that both allow."""
        if other in (self, Access()):
            return self
        return other if self == Access() else Access(0o600)

    def restrict(self, path: str) -> None:
        """Remove the permissions that this access does not allow. A file that needs no change is not touched."""
        if self == Access():
            return
        found = os.stat(path)  # noqa: PTH116
        mode = stat.S_IMODE(found.st_mode) & self.mode
        if mode & stat.S_IRWXG and self.group not in (None, found.st_gid):
            with suppress(PermissionError):  # only a member may give a file to a group
                os.chown(path, -1, self.group or 0)
            if os.stat(path).st_gid != self.group:  # noqa: PTH116
                mode &= stat.S_IRWXU
        if mode != stat.S_IMODE(found.st_mode):
            os.chmod(path, mode)  # noqa: PTH101
