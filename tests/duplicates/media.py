"""Copies in each medium, and things that are merely alike.

Files are named `FAMILY KIND`. Those of one family are copies, and its `original` is the best.
"""

import io
import json
from zipfile import ZipFile

import av
import numpy as np
import trimesh
from PIL import Image, ImageDraw, ImageOps
from PIL.ExifTags import IFD, Base

from suchlike_audio.samples import RATE
from suchlike_model3d import samples
from tests.audio import media as audio
from tests.image.pictures import clutter
from tests.model3d.shapes import built, moved, recut
from tests.video import media as video


def write_pictures(folder):
    photo = clutter(1)
    photo.save(folder / "photo original.png")
    photo.save(folder / "photo recompressed.jpg", quality=50)
    ImageOps.scale(photo, 0.6).save(folder / "photo smaller.webp")
    photo.convert("L").save(folder / "photo grey.png")
    ImageOps.crop(photo, (50, 20, 10, 40)).save(folder / "photo cropped.png")

    collage = Image.new("RGB", (960, 320))
    for number in (0, 1):
        collage.paste(clutter(2 + number), (480 * number, 0))
        clutter(2 + number).save(folder / f"tile{number} alone.png")

        burst = clutter(4).copy()
        burst.paste(clutter(5).resize((40, 40)), (200 + 15 * number, 150))
        burst.save(folder / f"burst{number} alone.png")

        exif = Image.Exif()
        exif[Base.Model] = "Model 1"
        exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = "2020:01:01 10:00:00"
        exif.get_ifd(IFD.Exif)[Base.SubsecTimeOriginal] = str(20 + 25 * number)
        clutter(6).save(folder / f"tripod{number} alone.jpg", exif=exif)

        meme = clutter(7).copy()
        style = {"font_size": 40, "stroke_width": 2, "stroke_fill": "black"}
        ImageDraw.Draw(meme).text((60, 20), ("GOOD MORNING", "SEE YOU")[number], **style)
        meme.save(folder / f"meme{number} alone.png")

        _screen(f"Total {(1233, 1238)[number]}").save(folder / f"screen{number} alone.png")
        pages = {"save_all": True, "append_images": [clutter(9 + number)]}
        clutter(8).save(folder / f"pages{number} alone.tif", **pages)
    collage.save(folder / "collage alone.png")

    clutter(11).save(folder / "raw developed.jpg")
    exif = Image.Exif()
    exif[Base.DNGVersion] = b"\1\4\0\0"
    ImageOps.scale(clutter(11), 0.6).save(preview := io.BytesIO(), "JPEG", quality=90)
    (folder / "raw original.dng").write_bytes(exif.tobytes()[6:] + preview.getvalue())

    cutout, flat = clutter(12).convert("RGBA"), clutter(12).copy()
    cutout.paste((255, 255, 255, 0), (0, 0, 80, 80))
    flat.paste("white", (0, 0, 80, 80))
    cutout.save(folder / "cutout original.png")
    flat.save(folder / "cutout flattened.bmp")


def _screen(line):
    pen = ImageDraw.Draw(screen := Image.new("RGB", (3840, 1000), "#222"))
    screen.paste(clutter(13).resize((1200, 800)), (2500, 100))
    pen.multiline_text((80, 80), "\n".join(["The same as before"] * 9 + [line]), font_size=16)
    return screen


def write_recordings(folder):
    song = audio.cut(audio.music(1), 0, 12)
    audio.write(folder / "song original.flac", song, codec="flac")
    audio.write(folder / "song quieter.m4a", song / 3, codec="aac")
    audio.write(folder / "song filtered.wav", audio.resampled(song, 8000), 8000)
    audio.write(folder / "song trimmed.wav", song[RATE:])
    audio.write(folder / "excerpt alone.wav", audio.cut(song, 3, 6))
    audio.write(folder / "overdub alone.wav", song + np.pad(_piece(2, 2), (8 * RATE, 2 * RATE)))
    for number in (0, 1):
        episode = np.r_[_piece(3, 10), _piece(4 + number, 3)]
        audio.write(folder / f"episode{number} alone.wav", episode)


def _piece(seed, seconds):
    return audio.cut(audio.music(seed), 0, seconds)


def write_videos(folder):
    film, sound = [*video.shot(1, 50), *video.shot(2, 50)], video.tones(1, 4)
    video.write(folder / "film original.mp4", film, sound=sound)
    smaller = [np.asarray(Image.fromarray(frame).resize((128, 72))) for frame in film]
    video.write(folder / "film smaller.mkv", smaller, sound=sound)
    video.write(folder / "film silent.avi", film, codec="mpeg4")
    video.write(folder / "dub alone.mp4", film, sound=video.tones(2, 4))
    video.write(folder / "soundtrack alone.mp4", video.shot(3, 100), sound=sound)
    for number in (0, 1):
        episode = [*video.shot(4, 75), *video.shot(5 + number, 25)]
        video.write(folder / f"episode{number} alone.mp4", episode)

    plain = video.write(folder / "dual stripped.mp4", video.shot(7, 50), sound=video.tones(3, 2))
    with av.open(plain) as source, av.open(folder / "dual original.mkv", "w") as dual:
        kept = [*source.streams, source.streams.audio[0]]
        for stream, copy in [(each, dual.add_stream_from_template(each)) for each in kept]:
            source.seek(0)
            for packet in filter(lambda packet: packet.size, source.demux(stream)):
                packet.stream = copy
                dual.mux(packet)


def write_models(folder):
    chair = built(samples.chair())
    chair.export(folder / "chair original.obj")
    chair.export(folder / "chair converted.stl")
    moved(recut(chair), 1).export(folder / "chair rescaled.stl")
    built(samples.chair(slats=4)).export(folder / "slats alone.stl")

    vase = built(samples.vase())
    vase.export(folder / "vase original.stl")
    vase.vertices = (vase.vertices * 2000 / vase.scale).round() * vase.scale / 2000
    vase.export(folder / "vase rounded.obj")

    step = trimesh.creation.box([10, 10, 10]).apply_translation([5, 10, 10])
    block = built([trimesh.creation.box([20, 30, 10]), step])
    block.export(folder / "block original.stl")
    block.subdivide().subdivide().subdivide().export(folder / "block subdivided.obj")
    tilt = trimesh.transformations.euler_matrix(0.5, 0.4, 0)
    block.apply_transform(tilt).export(folder / "block tilted.obj")

    glass = built(samples.wine_glass())
    glass.export(folder / "glass original.stl")
    glass.vertices = (2000 * glass.vertices).round()[:, [1, 2, 0]]
    glass.export(folder / "glass rounded.obj")

    trimesh.creation.cylinder(8, 603).export(folder / "pole alone.stl")
    for number in (0, 1):
        head = trimesh.creation.cylinder(5, 4, sections=6)
        shaft = trimesh.creation.cylinder(3, 20 + number).apply_translation([0, 0, 12 + number / 2])
        built([head, shaft]).export(folder / f"bolt{number} alone.stl")
        trimesh.creation.cylinder(4, 300 + 5 * number).export(folder / f"rod{number} alone.stl")
        trimesh.creation.annulus(1.5 + number / 20, 5, 6).export(folder / f"bore{number} alone.stl")

        mug = built(samples.mug())
        mug.visual.vertex_colors = (200 * number, 30, 30, 255)
        mug.export(folder / f"mug{number} alone.ply")
        mug.apply_scale([1, 1, 2]).export(folder / f"tall{number} alone.obj")
        _write_3mf(
            mug.apply_scale([2, 1, 1]), folder / f"wide{number} alone.3mf", f"#{number}0FF00"
        )
        _write_animated(built(samples.car()), folder / f"car{number} alone.gltf", f"Drive {number}")

    table = built(samples.table())
    recut(table).export(folder / "table unpainted.stl")
    table.visual.vertex_colors = (120, 80, 30, 255)
    table.export(folder / "table original.glb")


def _write_3mf(mesh, path, colour):
    materials = f'<basematerials id="99"><base name="a" displaycolor="{colour}"/></basematerials>'
    with ZipFile(io.BytesIO(mesh.export(file_type="3mf"))) as plain, ZipFile(path, "w") as painted:
        for name in plain.namelist():
            text = plain.read(name).decode()
            painted.writestr(name, text.replace("<resources>", f"<resources>{materials}"))


def _write_animated(mesh, path, name):
    scene = json.loads(trimesh.exchange.gltf.export_gltf(mesh, embed_buffers=True)["model.gltf"])
    channel = {"sampler": 0, "target": {"node": 0, "path": "translation"}}
    sampler = {"input": 0, "output": 1}
    scene["animations"] = [{"name": name, "channels": [channel], "samplers": [sampler]}]
    path.write_text(json.dumps(scene))


WRITERS = {
    "image": write_pictures,
    "audio": write_recordings,
    "video": write_videos,
    "model3d": write_models,
}
