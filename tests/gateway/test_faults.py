"""Kills, Ctrl-C and a full disk."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from tests import faults, full_disk
from tests.support import eventually, settled


def test_a_killed_library_ends_the_same_as_one_left_alone(toys, make_toys, tmp_path_factory):
    twin = make_toys(tmp_path_factory.mktemp("twin"), workers=1)
    tally = faults.Kills(toys, twin, toys.folder, faults.toy_file, 1, files_per_round=5).run(2)
    assert tally["kills"] == 2


def test_a_full_disk_loses_nothing_and_work_goes_on_when_there_is_room(tmp_path):
    assert full_disk.run(tmp_path, rounds=1)["kills"] == 1


def test_ctrl_c_leaves_no_process_even_with_a_decoder_stuck(toys):
    toys.write("a.toy", 1, "hang")
    with toys.started("index", toys.folder) as process:
        eventually(toys.log.exists)
        workers = faults.children(process.pid)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert workers
    eventually(lambda: not any(map(faults.is_running, workers)))


def test_a_second_command_forwards_to_the_first_and_takes_over_when_that_dies(toys):
    toys.write("a.toy", 1, "wait")
    other = toys.write("../other/b.toy", 2).parent.resolve()
    with toys.started("index", toys.folder) as first:
        eventually(toys.log.exists)
        with toys.started("index", other, "--json") as second:
            eventually(lambda: "Reading" in second.said())
            first.kill()
            first.wait()
            toys.go.touch()
            assert second.wait() == 0
    assert '"objects":{"toy":2}' in second.said()


def test_a_file_that_never_stops_growing_is_left_for_later(toys):
    path, copied = toys.write("growing.toy", 1), threading.Event()

    def append():
        while not copied.wait(0.001):
            with path.open("a") as file:
                file.write(" ")

    def given_up():
        client.upload(other)  # Each upload starts a pass, which spares the test the pauses.
        return client.status().failed

    other = toys.write("other.toy", 2)
    with ThreadPoolExecutor() as thread, ExitStack() as stack:
        thread.submit(append)
        stack.callback(copied.set)
        client = stack.enter_context(toys.serving(toys.folder))
        assert "still being written" in eventually(given_up)[0].reason
        assert settled(client).objects["toy"] >= 1
        copied.set()
        toys.write("growing.toy", 1, 2, 3)
        eventually(lambda: not client.status().failed)
        assert (settled(client).objects, len(client.object(path).segments)) == ({"toy": 2}, 3)
