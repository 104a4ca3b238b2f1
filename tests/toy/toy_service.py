"""A fifth modality, installed as any other would be, that is quick and misbehaves on request.

A file is the word TOY and then one number per segment of a second. Variables that start with
TOY_ stand for later releases of the service. Each extraction is logged to the file TOY_LOG.
"""

import copy
import os
import signal
import time
from dataclasses import dataclass, replace

import numpy as np

from suchlike.errors import Unavailable, Unreadable
from suchlike.feature import Calibration, Category, Feature, TrainableFeature
from suchlike.service import Excerpt, Preview, Service, Summary
from suchlike.store import Space
from suchlike.vectors import Vectors

SLOW_TO_RECOGNISE = 40.03125


@dataclass
class Number:
    value: float
    time: float


class Value(Feature):
    name, reads, terms = "value", Number, ("toy", "twin", "text")
    version = int(os.environ.get("TOY_VALUE_VERSION", 1))
    space, calibration = Space(1, "euclid", "float32"), Calibration(near=1, far=10)

    def measure(self, value):
        return value

    def extract(self, decoded):
        with open(os.environ.get("TOY_LOG", os.devnull), "a") as log:
            print(self.name, file=log)
        return self.describe(decoded, "toy")

    def describe(self, decoded, term):
        return Vectors.at(decoded.time, [[self.measure(decoded.value)]])


class LastDigit(Value):
    name, version = "last_digit", 1

    def measure(self, value):
        return value % 10


class Added(Value):
    name, version = "added", 1


class Neural(Value):
    name, version, neural = "neural", 1, True

    def prepare(self):
        if os.environ.get("TOY_NO_MODEL"):
            raise Unavailable("The toy model is missing.")

    def describe(self, decoded, term):
        if decoded.value == SLOW_TO_RECOGNISE:
            wait_for_go()
        return super().describe(decoded, term)


class Centred(Value, TrainableFeature):
    name, version, mean = "centred", 1, 0.0

    def measure(self, value):
        return value - self.mean

    def train(self, examples):
        return {"mean": np.array([np.mean([example.value for example in examples])])}

    def using(self, trained):
        fitted = copy.copy(self)
        fitted.mean = float(trained["mean"][0])
        return fitted


def wait_for_go():
    while not os.path.exists(os.environ["TOY_GO"]):
        time.sleep(0.02)


def numbers(words):
    for position, word in enumerate(words):
        if word == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        while word == "hang":
            time.sleep(0.02)
        if word == "wait":
            wait_for_go()
        yield Number(0.0 if word == "wait" else float(word), float(position))


def words_of(source):
    mark, *words = source.path.read_text().split() or [""]
    if mark not in ("TOY", "TWIN") or not words:
        raise Unreadable("It holds no numbers.")
    return words


def decode(source, wanted):
    words = words_of(source)
    for number in numbers(words[:: int(os.environ.get("TOY_VERSION", 1))]):
        yield number
        yield Preview(number.time, str(number.value).encode())
    segments = [(second, second + 1) for second in range(int(number.time) + 1)]
    yield Summary(segments, {"duration": len(segments), "title": f"Number {words[0]}"})


def read_term(term):
    return numbers(words_of(term.source) if term.source else term.text.split())


CATEGORIES = [
    Category("value", "The number", {Value(): 1}, {"toy": 1, "twin": 1, "text": 1}),
    Category("neural", "The number again", {Neural(): 1}, {"toy": 1}),
    Category("digit", "Its last digit", {LastDigit(): 1}, profile="full"),
    Category("centred", "The number less the mean", {Centred(): 1}, profile="full"),
]
if os.environ.get("TOY_ADDED"):
    CATEGORIES.append(Category("added", "A later feature", {Added(): 1}))

SERVICE = Service(
    name="toy",
    version=int(os.environ.get("TOY_VERSION", 1)),
    suffixes=(".toy",),
    categories=CATEGORIES,
    recognises=lambda source: source.path.read_bytes().startswith(b"TOY"),
    decode=decode,
    terms={"toy": read_term, "text": read_term},
    samples=lambda folder: (folder / "one.toy").write_text("TOY 1"),
    revive=lambda preview: Number(float(preview.jpeg), preview.time),
    companions=lambda source: sorted(source.path.parent.glob(f"{source.path.stem}*.note")),
    sidecar_suffixes=(".note",),
    excerpt=lambda source, start, end: Excerpt(f"{start} to {end}".encode(), "audio/wav"),
)

TWIN = replace(
    SERVICE,
    name="twin",
    suffixes=(".twin",),
    categories=CATEGORIES[:1],
    recognises=lambda source: source.path.read_bytes().startswith(b"TWIN"),
    terms={"twin": read_term, "text": read_term},
)
