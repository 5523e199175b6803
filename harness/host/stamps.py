"""Tells whether a file has changed, without reading it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class _State(NamedTuple):
    device: int
    inode: int
    size: int
    modified: int
    # No program can set this time back, and a rename moves it. So it shows a file that was replaced and put back.
    changed: int


@dataclass(frozen=True)
class Stamp:
    """A file as it was at one moment. Any write, replacement or rename gives it another stamp."""

    path: Path
    # None if there was no such file.
    state: _State | None
    hard_links: int
    # Each symbolic link on the way to the file.
    route: tuple[_State, ...]

    def is_current(self) -> bool:
        """Whether nothing has touched the file since."""
        return stamp_of(self.path) == self

    def changed_after(self, time_ns: int) -> bool:
        """Whether the file, or a link on the way to it, had been touched after this time when it was stamped."""
        return any(state.changed > time_ns for state in (self.state, *self.route) if state)

    def differs_only_in_links(self, later: "Stamp") -> bool:
        """Whether making and removing hard links could account for all that differs in a later stamp."""
        if not self.state or not later.state:
            return False
        return self.route == later.route and self.state == later.state._replace(changed=self.state.changed)

    def was_overwritten(self) -> bool:
        """Whether the file has since been written in place, which corrupts any process that has it loaded."""
        before, now = self.state, stamp_of(self.path).state
        if not before or not now or (before.device, before.inode) != (now.device, now.inode):
            return False
        # The time of change alone also moves with a new mode or hard link, which harms no process.
        return (before.size, before.modified) != (now.size, now.modified)


def stamp_of(path: Path) -> Stamp:
    """The file's stamp now. Take it before reading the file, so that a change in between is seen."""
    path = path.absolute()
    try:
        status = path.stat()
        return Stamp(path, _state_of(status), status.st_nlink, tuple(_links_on_the_way(path)))
    except OSError:
        return Stamp(path, None, 0, ())


def _links_on_the_way(path: Path) -> list[_State]:
    links = []
    for part in (path, *path.parents):
        if part.is_symlink():
            links.append(_state_of(part.lstat()))
            links += _links_on_the_way(part.parent.resolve() / part.readlink())
    return links


def _state_of(status: os.stat_result) -> _State:
    return _State(status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
