"""python -m tests.bombs FOLDER [NAME]...

Small files that would cost far more than the limits allow. Each is extracted by its service in a
process whose memory and time are capped, and the outcome is printed.
"""

import importlib
import io
import json
import os
import resource
import struct
import sys
import time
import wave
import zipfile
import zlib
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from suchlike import messages
from suchlike.errors import SuchlikeError
from suchlike.runtime import Runtime
from suchlike.settings import Settings

MEMORY_BYTES, CPU_SECONDS = 1 << 30, 60
DOUBLINGS = 30


def png(side, *extra):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    chunks = [header, *extra, b"IDAT" + zlib.compress(bytes(1 << 16)), b"IEND"]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def gif(side, frames):
    """Each frame changes one pixel of the canvas."""
    frame = b",\0\0\0\0\1\0\1\0\0\2\2D\1\0"
    return (
        b"GIF89a"
        + struct.pack("<HH", side, side)
        + b"\x80\0\0\0\0\0\xff\xff\xff"
        + frame * frames
        + b";"
    )


def slow_wav(hours):
    """One sample a second."""
    with wave.open(content := io.BytesIO(), "wb") as file:
        file.setparams((1, 1, 1, 0, "NONE", ""))
        file.writeframes(np.random.default_rng(0).bytes(3600 * hours))
    return content.getvalue()


def long_midi():
    track = b"\0\x90\x3c\x40\xff\xff\xff\x7f\x80\x3c\x40\0\xff\x2f\0"
    return b"MThd\0\0\0\6\0\0\0\1\0\1MTrk" + struct.pack(">I", len(track)) + track


def slow_film(hours):
    """One frame an hour."""
    with av.open(content := io.BytesIO(), "w", format="matroska") as film:
        stream = film.add_stream("mjpeg", 1, width=32, height=32, pix_fmt="yuvj420p")
        for hour in range(hours):
            frame = av.VideoFrame.from_ndarray(np.full((32, 32, 3), hour, np.uint8))
            frame.pts, frame.time_base = 3600 * hour, Fraction(1)
            film.mux(stream.encode(frame))
    return content.getvalue()


def wide_film(side):
    """A small film whose headers claim large frames."""
    size = struct.pack(">BHH", 8, 32, 32)
    return slow_film(2).replace(size, struct.pack(">BHH", 8, side, side))


TRIANGLE_3MF = """<object id="0"><mesh><vertices><vertex x="0" y="0" z="0"/>
<vertex x="1" y="0" z="0"/><vertex x="0" y="1" z="0"/></vertices>
<triangles><triangle v1="0" v2="1" v3="2"/></triangles></mesh></object>"""


def packed_3mf(objects="", top=0):
    model = f"""<model xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02">
<resources>{TRIANGLE_3MF}{objects}</resources><build><item objectid="{top}"/></build></model>"""
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("3D/3dmodel.model", model)
    return content.getvalue()


def doubling_3mf(doublings=DOUBLINGS):
    """Each object holds the one before twice, side by side."""
    part = """<object id="{1}"><components><component objectid="{0}"/>
<component objectid="{0}" transform="1 0 0 0 1 0 0 0 1 {2} 0 0"/></components></object>"""
    return packed_3mf("".join(part.format(n, n + 1, 2**n) for n in range(doublings)), doublings)


def collada(nodes="", top="", prologue=""):
    return f"""{prologue}<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema">
<library_nodes><node id="n0"/>{nodes}</library_nodes>
<library_visual_scenes><visual_scene id="s">
<node>{top}</node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#s"/></scene></COLLADA>""".encode()


def doubling_collada():
    node = '<node id="n{1}"><instance_node url="#n{0}"/><instance_node url="#n{0}"/></node>'
    nodes = "".join(node.format(n, n + 1) for n in range(DOUBLINGS))
    return collada(nodes, f'<instance_node url="#n{DOUBLINGS}"/>')


def entities():
    doubled = "".join(f'<!ENTITY e{n + 1} "&e{n};&e{n};">' for n in range(DOUBLINGS))
    return collada(
        top=f"&e{DOUBLINGS};", prologue=f'<!DOCTYPE COLLADA [<!ENTITY e0 "lol">{doubled}]>'
    )


def gltf(vertices, nodes=({"mesh": 0},)):
    """An accessor without a buffer stands for zeros."""
    scene = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "data:application/octet-stream;base64,AAAA", "byteLength": 3}],
        "bufferViews": [{"buffer": 0, "byteLength": 3}],
        "accessors": [{"componentType": 5126, "type": "VEC3", "count": vertices}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "nodes": nodes,
        "scenes": [{"nodes": [len(nodes) - 1]}],
    }
    return json.dumps(scene).encode()


PLY_HEADER = b"""ply\nformat binary_little_endian 1.0\nelement vertex 2000000000
property float x\nproperty float y\nproperty float z\nend_header\n"""

BOMBS = {
    "image": {
        "gigapixels.png": lambda: png(60_000),
        "megapixels.png": lambda: png(20_000),
        "text.png": lambda: png(8, b"zTXtk\0\0" + zlib.compress(bytes(64 << 20), 1)),
        "frames.gif": lambda: gif(1, 30_000),
        "canvas.gif": lambda: gif(6000, 19_000),
    },
    "audio": {"hours.wav": lambda: slow_wav(101), "hours.mid": long_midi},
    "video": {"hours.mkv": lambda: slow_film(103), "pixels.mkv": lambda: wide_film(16_000)},
    "model3d": {
        "count.stl": lambda: bytes(80) + struct.pack("<I", 4 * 10**9) + bytes(50),
        "count.ply": lambda: PLY_HEADER + bytes(120),
        "count.off": lambda: b"OFF\n2000000000 2000000000 0\n0 0 0\n",
        "count.gltf": lambda: gltf(900_000_000),
        "doubling.gltf": lambda: gltf(
            3, [{"mesh": 0}, *({"children": [n, n]} for n in range(DOUBLINGS))]
        ),
        "packed.3mf": lambda: packed_3mf("<a/>" * (9 << 20)),
        "doubling.3mf": doubling_3mf,
        "doubling.dae": doubling_collada,
        "entities.dae": entities,
    },
}


def outcome(runtime, path):
    cheap = {name: str(one.version) for name, one in runtime.declared.items() if not one.neural}
    try:
        runtime.handle(messages.Extract(1, messages.MediaRef(os.fsencode(path)), cheap, fresh=True))
    except SuchlikeError as error:
        return str(error)
    return "Indexed."


def main(folder, *only):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    for service, bombs in BOMBS.items():
        for name in (name for name in bombs if name in only or not only):
            declaration = importlib.import_module(f"suchlike_{service}.service").SERVICE
            runtime = Runtime(declaration, Settings(library=Path(folder, "library")))
            (path := Path(folder, name)).write_bytes(bombs[name]())
            started = time.process_time()
            reason = outcome(runtime, path)
            print(json.dumps([name, reason, round(time.process_time() - started, 2)]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
