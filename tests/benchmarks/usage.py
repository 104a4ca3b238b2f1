"""CPU time and memory of a command with all its descendants, or of a block of code. Linux only."""

import os
import re
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

SAMPLE_SECONDS = 0.01, 0.25
"""Often at first, for the sake of short commands."""
STOP_SECONDS = 30


@dataclass
class Usage:
    cpu: float = 0.0
    """Seconds, user and system."""
    wall: float = 0.0
    memory: float = 0.0
    """The most megabytes that were resident in all processes at once."""
    largest: float = 0.0
    """The peak resident megabytes of the largest single process."""

    def row(self):
        return {
            "CPU s": self.cpu,
            "Wall s": self.wall,
            "Peak MB, all processes": round(self.memory),
            "Peak MB, largest": round(self.largest),
        }


@contextmanager
def stopwatch():
    """Times a block in this process, with the commands that it runs. Memory is not measured."""

    def cpu():
        times = os.times()
        return time.process_time() + times.children_user + times.children_system

    usage, cpu_before, wall_before = Usage(), cpu(), time.perf_counter()
    yield usage
    usage.cpu, usage.wall = cpu() - cpu_before, time.perf_counter() - wall_before


class Watched:
    """A running command. Leaving its `with` block stops it."""

    def __init__(self, command, **options):
        self.usage = Usage()
        self._started = time.perf_counter()
        self._cpu = {}
        self._sampling = threading.Lock()
        self._ended = threading.Event()
        self.process = subprocess.Popen(list(map(str, command)), **options)
        self._root = psutil.Process(self.process.pid)
        threading.Thread(target=self._reap, daemon=True).start()
        threading.Thread(target=self._watch, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(psutil.NoSuchProcess):
            self._root.terminate()
            if not self._ended.wait(STOP_SECONDS):
                self._root.kill()
        self.wait()

    @property
    def running(self):
        return not self._ended.is_set()

    def wait(self):
        self._ended.wait()
        return self.process.returncode

    def sample(self):
        """Brings `usage` up to date, and returns it."""
        with self._sampling, suppress(psutil.NoSuchProcess):
            resident = 0
            for process in [self._root, *self._root.children(recursive=True)]:
                with suppress(psutil.Error, OSError):
                    self._cpu[process] = sum(process.cpu_times()[:2])
                    status = Path(f"/proc/{process.pid}/status").read_text()
                    for name, size in re.findall(r"(VmRSS|VmHWM):\s*(\d+)", status):
                        megabytes = int(size) * 1024 / 1e6
                        self.usage.largest = max(self.usage.largest, megabytes)
                        resident += megabytes if name == "VmRSS" else 0
            self.usage.memory = max(self.usage.memory, resident, self.usage.largest)
            self.usage.cpu = max(self.usage.cpu, sum(self._cpu.values()))
        return self.usage

    def _watch(self):
        pause, longest = SAMPLE_SECONDS
        while not self._ended.wait(pause):
            self.sample()
            pause = min(1.2 * pause, longest)

    def _reap(self):
        _, status, used = os.wait4(self.process.pid, 0)
        self.usage.wall = time.perf_counter() - self._started
        self.process.returncode = os.waitstatus_to_exitcode(status)
        # The kernel's sum is exact, but only samples have descendants that nobody waited for.
        with self._sampling:
            self.usage.cpu = max(self.usage.cpu, used.ru_utime + used.ru_stime)
        self._ended.set()


def run(*command, allowed=(0,), **options):
    """Runs a command to its end, and returns what it used. Its standard output is dropped."""
    with Watched(command, stdout=subprocess.DEVNULL, **options) as watched:
        if (status := watched.wait()) not in allowed:
            raise subprocess.CalledProcessError(status, command)
    return watched.usage
