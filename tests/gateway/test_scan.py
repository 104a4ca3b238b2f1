"""What a scan concludes from files that it cannot see."""

import mimetypes
import os
import threading

import pytest

from suchlike_gateway.catalogue.scans import Inner, Known
from suchlike_gateway.catalogue.schema import FileState
from suchlike_gateway.ingest.scan import scan_source
from suchlike_gateway.ingest.survey import is_plainly_no_medium
from suchlike_gateway.ingest.walk import Walk


@pytest.fixture
def rescan(tmp_path):
    """Scans a folder with files of its own, on a drive and behind a link, and later again."""
    for name in ("root/here", "root/drive/file", "elsewhere/file"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "root/link").symlink_to(tmp_path / "elsewhere")

    def scan(known, *mounts):
        walk = Walk(bytes(tmp_path / "root"), b"/library", known, threading.Event())
        return scan_source(walk, list(map(bytes, mounts)), {})

    known = {one.path: Known(one.stamp, b"", FileState.SEEN) for one in scan({}).changed}
    assert len(known) == 3
    return lambda *mounts: scan(known, *mounts)


def test_an_empty_folder_is_offline_only_if_it_may_be_a_drive(rescan, tmp_path):
    drive = tmp_path / "root/drive"
    assert rescan(drive).inner == {bytes(drive): Inner(drive=False, online=True)}
    (drive / "file").unlink()
    assert rescan().gone == [bytes(drive / "file")]
    assert rescan(drive).gone == []
    assert rescan(drive).inner == {bytes(drive): Inner(drive=True, online=False)}


def test_a_drive_that_leaves_in_mid_scan_is_offline(rescan, tmp_path, monkeypatch):
    root, scandir = tmp_path / "root", os.scandir

    def unplug(folder):
        if folder != bytes(root):
            root.rename(tmp_path / "unplugged")
            root.mkdir()
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", unplug)
    scan = rescan()
    assert (scan.online, scan.gone) == (False, [])


def test_a_source_that_was_unreadable_and_is_now_empty_is_offline(tmp_path):
    root = bytes(tmp_path / "root")
    os.mkdir(root)
    known = {root: Known("", b"", FileState.SEEN), root + b"/a": Known("1", b"", FileState.SEEN)}
    scan = scan_source(Walk(root, b"/library", known, threading.Event()), [], {})
    assert (scan.online, scan.gone) == (False, [])


def test_a_hidden_source_inside_another_is_left_alone(tmp_path):
    hidden = tmp_path / ".hidden"
    hidden.mkdir()
    for file in (hidden / "a", tmp_path / "b"):
        file.touch()
    known = {bytes(hidden / "a"): Known("1", b"", FileState.SEEN)}
    scan = scan_source(
        Walk(bytes(tmp_path), b"/library", known, threading.Event()), [bytes(hidden)], {}
    )
    assert (scan.gone, scan.inner) == ([], {})


def test_files_behind_a_broken_link_are_kept_until_the_link_goes(rescan, tmp_path):
    (tmp_path / "elsewhere").rename(tmp_path / "unplugged")
    assert rescan().gone == []
    (tmp_path / "root/link").unlink()
    assert rescan().gone == [bytes(tmp_path / "root/link/file")]


def test_an_unreadable_folder_is_reported_and_its_siblings_are_scanned(
    rescan, tmp_path, monkeypatch
):
    locked, scandir = bytes(tmp_path / "root/drive"), os.scandir

    def refuse(folder):
        if folder == locked:  # Permissions would not stop a test that runs as root.
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", refuse)
    (tmp_path / "root/new").touch()
    scan = rescan()
    assert "Permission denied" in scan.unreadable[locked]
    assert (scan.gone, [one.path for one in scan.changed]) == ([], [bytes(tmp_path / "root/new")])


def test_an_edit_that_keeps_size_and_time_is_noticed(rescan, tmp_path):
    file = tmp_path / "root/here"
    before = file.stat()
    while file.stat().st_ctime_ns == before.st_ctime_ns:
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [one.path for one in rescan().changed] == [bytes(file)]


def test_the_systems_name_for_a_suffix_hides_no_medium(tmp_path, monkeypatch):
    (path := tmp_path / "broadcast.ts").write_bytes(b"G" + bytes(187))
    monkeypatch.setitem(mimetypes.types_map, ".ts", "text/vnd.trolltech.linguist")
    assert not is_plainly_no_medium(bytes(path))
    assert is_plainly_no_medium(bytes(path.rename(tmp_path / "notes.txt")))
