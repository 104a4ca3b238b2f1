"""Lists the folders of a source, leaving out clutter and ending loops of links."""

import os
import stat
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from suchlike_gateway.catalogue.scans import Known
from suchlike_gateway.catalogue.schema import FileState

SYSTEM_NAMES = {b"@eaDir", b"#recycle", b"$RECYCLE.BIN", b"System Volume Information", b"__MACOSX"}
PARTIAL_DOWNLOADS = (b".part", b".crdownload", b".download")


def names_in(folder: bytes) -> list[bytes]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def is_clutter(name: bytes) -> bool:
    return name.startswith(b".") or name in SYSTEM_NAMES or name.endswith(PARTIAL_DOWNLOADS)


@dataclass
class Listing:
    folder: bytes
    names: list[bytes]
    """The files to look at."""
    siblings: list[bytes]
    """All the folder's files, sorted."""


@dataclass
class Walk:
    root: bytes
    library: bytes
    known: Mapping[bytes, Known]
    abandoned: threading.Event
    names_in: Callable[[bytes], list[bytes]] = names_in
    """Walks of many single files share a cached one."""
    unreadable: dict[bytes, str] = field(default_factory=dict)
    listed: set[bytes] = field(default_factory=set)
    mounts: list[bytes] = field(default_factory=list)
    links: list[bytes] = field(default_factory=list)
    """To folders or to nothing: what lies behind one may be a drive."""

    def __iter__(self) -> Iterator[Listing]:
        if os.path.isfile(self.root):
            folder, name = os.path.split(self.root)
            yield Listing(folder, [name], self.names_in(folder))
            return
        followed = {self.root}
        folders: list[tuple[bytes, int | None]] = [(self.root, None)]
        while folders and not self.abandoned.is_set():
            folder, outer_device = folders.pop()
            if folder == self.library:
                continue
            try:
                device = os.stat(folder).st_dev
                with os.scandir(folder) as listing:
                    entries = list(filter(self._matters, listing))
            except FileNotFoundError, NotADirectoryError:
                continue
            except OSError as error:
                self.unreadable[folder] = f"Cannot read the folder: {error.strerror}."
                continue
            if outer_device not in (None, device):
                self.mounts.append(folder)
            names = []
            for entry in entries:
                if not entry.is_symlink():
                    if entry.is_dir():
                        folders.append((entry.path, device))
                    elif entry.is_file():
                        names.append(entry.name)
                elif stat.S_ISREG(mode := _mode(entry.path)):
                    names.append(entry.name)
                elif not mode:
                    self.links.append(entry.path)
                elif stat.S_ISDIR(mode) and self._leads_somewhere_new(entry.path, followed):
                    self.links.append(entry.path)
                    folders.append((entry.path, None))
            names.sort()
            self.listed.add(folder)
            yield Listing(folder, names, names)

    def _matters(self, entry: os.DirEntry[bytes]) -> bool:
        before = self.known.get(entry.path)
        return not is_clutter(entry.name) and not (before and before.state == FileState.FORGOTTEN)

    def _leads_somewhere_new(self, link: bytes, followed: set[bytes]) -> bool:
        """False for a link into or above a folder that is walked anyway."""
        target = os.path.realpath(link)
        if any(os.path.commonpath([target, one]) in (target, one) for one in followed):
            return False
        if os.path.commonpath([target, self.library]) in (target, self.library):
            return False
        followed.add(target)
        return True


def _mode(path: bytes) -> int:
    try:
        return os.stat(path).st_mode
    except OSError:
        return 0
