"""Audio"""

import re
import subprocess
from collections import defaultdict
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from suchlike_gateway.evaluation.metrics import summarise
from tests.benchmarks.data import read_csv
from tests.benchmarks.usage import run

FFMPEG = ("ffmpeg", "-nostdin", "-v", "error", "-y")
RATE = 22_050
RAW = ("-f", "f32le", "-ac", "1", "-ar", str(RATE))
CONDITIONS = {
    "clean_3s": "3 s, clean",
    "noise_3s": "3 s, noise at 0 dB",
    "noise_5s": "5 s, noise at 0 dB",
    "phone_5s": "5 s, by phone in a room",
    "speed_10s": "10 s, 5% faster",
    "pitch_10s": "10 s, a semitone up",
    "absent_10s": "10 s of absent music",
}


def tracks_and_clips(bench):
    music = bench.music(half=True)
    clips = bench.generate("audio_queries.py", music, bench.seed, 50)
    return music, [music / name for name in (clips / "index.txt").read_text().splitlines()], clips


def recordings(bench):
    """The same recording

    50 clips for each condition from `audio_queries.py`, against 40 tracks of Debian's game music
    (2.4 hours). The place is right if `at` is within 0.25 s; a track that loops has several that
    are equally good. Two of the tracks hold the same recording, so either may come first for it.
    """
    music, tracks, clips = tracks_and_clips(bench)
    truth = bench.sample(read_csv(clips / "truth.csv"), quick=42)
    outcomes, latencies = defaultdict(lambda: defaultdict(list)), []
    with bench.library(tracks) as library:
        for name, categories in [("`audiofingerprint`", ["audiofingerprint"]), ("Default", [])]:
            for row in truth:
                hits = library.search(clips / row["query"], categories=categories, limit=10).results
                right = bool(hits) and library.source(hits[0]) == music / row["track"]
                outcome = outcomes[row["condition"]]
                outcome[f"{name}: top-1 %"].append(right)
                if categories:
                    error = abs(hits[0].segments[0].at - float(row["offset_s"])) if right else 1
                    others = [hit for hit in hits if library.source(hit) != music / row["track"]]
                    outcome["With the right place %"].append(error < 0.25)
                    outcome["Another track verified %"].append(bool(others))
            latencies.append({"Categories": name} | library.latency())
    bench.table(
        {"Clip": label}
        | {heading: round(100 * np.mean(said)) for heading, said in outcomes[condition].items()}
        for condition, label in CONDITIONS.items()
        if condition in outcomes
    )
    bench.table(latencies)


def indexing(bench):
    """Indexing

    The whole `suchlike index` command on those 40 tracks, start-up and hashing included, against
    `ffmpeg -f null` on each, before and after. Sizes are blocks on disk. Feature files hold the
    verification data and a copy of the vectors.
    """
    _, tracks, _ = tracks_and_clips(bench)
    tracks = bench.sample(tracks, quick=10)

    def bare_decode():
        return sum(run(*FFMPEG, "-i", track, "-f", "null", "-").cpu for track in tracks)

    rows, yardsticks = [], [bare_decode()]
    for name, categories in [("Fingerprint alone", ["audiofingerprint"]), ("Standard", [])]:
        with bench.library(tracks, categories=categories, fresh=True) as library:
            listed = library.client.objects(limit=500).results
            hours = sum(item.metadata["duration"] for item in listed) / 3600
        rows.append((name, library, hours, *points_and_evidence(library)))
    yardstick = np.mean([*yardsticks, bare_decode()])
    bench.table(
        {
            "Features": name,
            "CPU over ffmpeg's": library.indexing.cpu / yardstick,
            "Times real time": round(3600 * hours / library.indexing.cpu),
            "Qdrant MB an hour": megabytes(library.state / "collections") / hours,
            "Points an hour": round(points / hours),
            "Verification data MB an hour": evidence / 1e6 / hours,
            "Feature files MB an hour": megabytes(library.state / "blobs/features") / hours,
        }
        for name, library, hours, points, evidence in rows
    )


def long_recording(bench):
    """A long recording

    One track looped to 10 hours of Vorbis, indexed with all standard features.
    """
    hours = 1 if bench.quick else 10
    track = sorted(bench.music(half=True).rglob("*.ogg"))[0]

    def loop(folder):
        small = ("-ac", "1", "-ar", "16000")
        run(*FFMPEG, "-i", track, *small, once := folder / "once.ogg")
        looped = ("-stream_loop", "-1", "-i", once, "-t", 3600 * hours, "-c", "copy")
        run(*FFMPEG, *looped, folder / "long.mka")

    with bench.indexed([bench.made(f"audio-{hours}-hours", loop) / "long.mka"]) as library:
        bench.table([{"Hours": hours} | library.indexing.row()])


def versions(bench):
    """Other versions

    `version_queries.py` on 147 performances of 40 piano pieces (ASAP; Foscarin and others, 2020),
    each in another key on another instrument. A query is 20 s of one, whose own recording is left
    out. Hard queries are in turn 20% slower and faster, under pink and white noise at 5 dB. Real
    covers, which change the arrangement too, are harder than either. The last column counts the
    queries for which another recording was wrongly verified. Categories outside the default mix
    are scored on every third query.
    """
    made = bench.generate("version_queries.py", bench.data / "versions/midi", bench.seed)
    truth = read_csv(made / "truth.csv")
    pieces = defaultdict(list)
    for row in truth:
        pieces[row["piece"]].append(made / "index" / row["recording"])

    def harden(folder):
        random = np.random.default_rng(bench.seed)
        for number, row in enumerate(truth):
            tempo = ("-af", f"atempo={(0.8, 1.2)[number % 2]}")
            samples = decoded(made / "queries" / row["query"], *tempo)
            encode(under_noise(samples, 5, random), folder / row["query"])

    folders = {"Plain": made / "queries", "Hard": bench.made(f"{made.name}-hard", harden)}
    queries, rows, latency = bench.sample(truth, quick=18), [], {}
    with bench.library(made.glob("index/*"), profile="full") as library:
        for category in ["", "audiomatching", "hpcpaverage"]:
            asked = queries[::3] if category else queries
            figures, false = {}, []
            for kind, folder in folders.items():
                rankings = []
                for row in asked:
                    own = made / "index" / row["recording"]
                    reply = library.search(folder / row["query"], categories=category.split())
                    rankings.append(library.ranking(reply, pieces[row["piece"]], ignored=[own]))
                    false.append(
                        any(h.verified and library.source(h) != own for h in reply.results)
                    )
                figures[f"{kind} MAP"] = summarise(rankings)["map"]
            name = f"`{category}`" if category else "Default"
            rows.append({"Categories": name, "Queries": len(asked)} | figures)
            rows[-1]["Wrongly verified %"] = 100 * np.mean(false)
            latency[name] = library.latency()
    bench.table(rows)
    bench.table({"Categories": name} | row for name, row in latency.items())


def sounds(bench):
    """Similar sounds

    240 clips of 10 everyday sounds (ESC-10, folds 1 to 3; Piczak, 2015). Each file is a query, and
    clips from its own source recording are left out. Fold 1 served for tuning. Two of the sources
    hold the same recording of a fire, so four of the queries that verify another source are right.
    """
    folder = bench.data / "sounds"
    truth = [row for row in read_csv(folder / "truth.csv") if row["fold"] == "1" or not bench.quick]

    def alike(row, column):
        return [folder / other["file"] for other in truth if other[column] == row[column]]

    rows = []
    with bench.library([folder / row["file"] for row in truth]) as library:
        for name, categories in [("Default", []), ("`timbre`", ["timbre"])]:
            firsts, false = {}, []
            for row in truth:
                reply = library.search(folder / row["file"], categories=categories)
                same_source = alike(row, "source_id")
                firsts[row["file"]] = library.ranking(reply, alike(row, "label"), same_source)
                false.append(
                    any(h.verified and library.source(h) not in same_source for h in reply.results)
                )
            rows.append({"Categories": name})
            for heading, folds in [("Top-1", "123"), ("Top-1, queries of folds 2 and 3", "23")]:
                if judged := [firsts[row["file"]] for row in truth if row["fold"] in folds]:
                    rows[-1][heading] = summarise(judged)["success_at_1"]
            rows[-1]["Another source verified %"] = 100 * np.mean(false)
    bench.table(rows)


def points_and_evidence(library):
    """The rows that went into Qdrant, and the bytes kept beside them to verify and re-rank."""
    files = filter(Path.is_file, (library.state / "blobs/features").rglob("*"))
    arrays = [entry for path in files for entry in load_file(path).items()]
    return (
        sum(len(rows) for name, rows in arrays if re.fullmatch(r"\w+/times", name)),
        sum(rows.nbytes for name, rows in arrays if name.count("/") == 2),
    )


def megabytes(folder):
    return sum(path.stat().st_blocks for path in folder.rglob("*")) * 512 / 1e6


def decoded(path, *filters):
    raw = subprocess.check_output([*FFMPEG, "-i", path, *filters, *RAW, "-"])
    return np.frombuffer(raw, "<f4")


def encode(samples, path):
    raw = (0.8 * samples / np.abs(samples).max()).astype("<f4").tobytes()
    subprocess.run([*FFMPEG, *RAW, "-i", "-", "-sample_fmt", "s16", path], input=raw, check=True)


def under_noise(samples, decibels, random):
    """Pink and white noise in equal power."""
    white, other = random.standard_normal((2, len(samples)))
    hertz = np.fft.rfftfreq(len(samples), 1 / RATE)
    pink = np.fft.irfft(np.fft.rfft(other) * (hertz >= 20) / np.sqrt(hertz.clip(20)), len(samples))
    noise = white + pink / pink.std()
    return samples + noise / noise.std() * samples.std() * 10 ** (-decibels / 20)


PARTS = [recordings, indexing, long_recording, versions, sounds]
