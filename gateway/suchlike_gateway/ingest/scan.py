"""Walks a source and compares it with the catalogue, by names and file times alone."""

import bisect
import os
import stat
from collections.abc import Collection, Iterator, Mapping, Sequence

from suchlike_gateway.catalogue.paths import Known, Scan, Sighting
from suchlike_gateway.catalogue.schema import FileState
from suchlike_gateway.catalogue.sql import folder_prefix

SYSTEM_NAMES = {b"@eaDir", b"#recycle", b"$RECYCLE.BIN", b"System Volume Information", b"__MACOSX"}
PARTIAL_DOWNLOADS = (b".part", b".crdownload", b".download")


def sight(path: bytes, companions: Collection[bytes]) -> Sighting:
    """The stamp changes whenever the file or one of its companions does."""
    status = os.stat(path)
    stamps = [_stamp(status)]
    for companion in (ordered := sorted(companions)):
        try:
            stamps.append(_stamp(os.stat(companion)))
        except OSError:
            stamps.append("")
    return Sighting(path, status.st_size, ",".join(stamps), b"\0".join(ordered))


def split_companions(joined: bytes) -> list[bytes]:
    return joined.split(b"\0") if joined else []


def _stamp(status: os.stat_result) -> str:
    # The change time catches an editor that puts the modification time back.
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def scan_source(
    root: bytes,
    known: Mapping[bytes, Known],
    sidecar_suffixes: Mapping[bytes, tuple[bytes, ...]],
    library: bytes,
) -> Scan:
    """`sidecar_suffixes` gives, for a medium's suffix, those of files that may accompany it."""
    scan, seen = Scan(root), set()
    hollow: list[bytes] = []
    for folder, names, siblings in _listings(root, library, scan.unreadable, hollow):
        prefix = folder_prefix(folder)
        for name in names:
            path = prefix + name
            before = known.get(path)
            companions = set(split_companions(before.companions)) if before else set()
            stem, suffix = os.path.splitext(name)
            if suffixes := sidecar_suffixes.get(suffix.lower()):
                companions.update(prefix + sidecar for sidecar in _beside(stem, siblings, suffixes))
            try:
                sighting = sight(path, companions)
            except FileNotFoundError:
                continue
            except OSError as error:
                scan.unreadable[path] = f"Cannot read the file: {error.strerror}."
                continue
            seen.add(path)
            if not before or (
                before.stamp != sighting.stamp and before.state != FileState.FORGOTTEN
            ):
                scan.changed.append(sighting)

    deleted_file = root in known and _lists_something(os.path.dirname(root))
    scan.online = bool(seen) or not known or deleted_file
    if scan.online:
        out_of_reach = tuple(folder_prefix(folder) for folder in [*scan.unreadable, *hollow])
        scan.gone = [
            path
            for path in known.keys() - seen - scan.unreadable.keys()
            if not path.startswith(out_of_reach) and known[path].state != FileState.FORGOTTEN
        ]
    return scan


def _beside(stem: bytes, siblings: Sequence[bytes], suffixes: tuple[bytes, ...]) -> list[bytes]:
    """Such as `film.srt` and `film.en.srt`. The siblings are sorted, and "/" follows "."."""
    first, stop = bisect.bisect(siblings, stem + b"."), bisect.bisect(siblings, stem + b"/")
    return [name for name in siblings[first:stop] if name.lower().endswith(suffixes)]


def _lists_something(folder: bytes) -> bool:
    try:
        return bool(os.listdir(folder))
    except OSError:
        return False


def _listings(
    root: bytes, library: bytes, unreadable: dict[bytes, str], hollow: list[bytes]
) -> Iterator[tuple[bytes, list[bytes], list[bytes]]]:
    """Each folder with the files to look at and all its files, in order of name.

    `hollow` collects what may be a drive that is not mounted: broken links and empty folders.
    """
    if os.path.isfile(root):
        folder, name = os.path.split(root)
        yield folder, [name], _siblings(folder)
        return
    folders, followed = [root], {root}
    while folders:
        if (folder := folders.pop()) == library:
            continue
        try:
            with os.scandir(folder) as listing:
                entries = list(listing)
        except OSError as error:
            if not isinstance(error, FileNotFoundError | NotADirectoryError):
                unreadable[folder] = f"Cannot read the folder: {error.strerror}."
            continue
        if not entries:
            hollow.append(folder)
        names = []
        for entry in entries:
            name = entry.name
            if name.startswith(b".") or name in SYSTEM_NAMES or name.endswith(PARTIAL_DOWNLOADS):
                continue
            if not entry.is_symlink():
                if entry.is_dir():
                    folders.append(entry.path)
                elif entry.is_file():
                    names.append(name)
            elif (mode := _mode(entry.path)) is None:
                hollow.append(entry.path)
            elif stat.S_ISREG(mode):
                names.append(name)
            elif stat.S_ISDIR(mode) and _leads_somewhere_new(entry.path, followed, library):
                folders.append(entry.path)
        names.sort()
        yield folder, names, names


def _siblings(folder: bytes) -> list[bytes]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _mode(path: bytes) -> int | None:
    try:
        return os.stat(path).st_mode
    except OSError:
        return None


def _leads_somewhere_new(link: bytes, followed: set[bytes], library: bytes) -> bool:
    """False for a link into or above a folder that is walked anyway, which ends all loops."""
    target = os.path.realpath(link)
    if any(
        os.path.commonpath([target, other]) in (target, other) for other in {*followed, library}
    ):
        return False
    followed.add(target)
    return True
