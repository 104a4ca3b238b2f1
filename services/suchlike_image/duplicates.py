"""Duplicate pictures: shared keypoint words propose them, and the originals' pixels decide."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import product, zip_longest

import numpy as np
from PIL.ExifTags import IFD, Base

from suchlike.duplicates import MOST_SUSPECTS, CopyCheck, Flaws, Suspect
from suchlike.feature_files import StoredFeature
from suchlike.index import Index
from suchlike.vectors import Array
from suchlike_image.features import keypoint_words
from suchlike_image.features.alignment import View, align, overlay
from suchlike_image.features.copies import INDEXED, Copy, stored_view
from suchlike_image.features.reading.frames import frames_of, upright
from suchlike_image.features.reading.opening import open_image, read_exif
from suchlike_image.features.same_picture import SIDE, Still, picture_differences

NEIGHBOURS = 4 * MOST_SUSPECTS
PLENTY_OF_WORDS = 14
LEAST_MATCHING = 0.55
SHOT = ("camera", "date", "exposure", "aperture", "iso", "focal_length")


class SuspectPicture(Suspect):
    @cached_property
    def view(self) -> View:
        return stored_view(self.stored, self.stored.rows().times[0])

    @cached_property
    def still(self) -> Still:
        length = max(self.number("width"), self.number("height"))
        return Still(length, lambda side: next(self.frames(side)))

    @cached_property
    def subsecond(self) -> str:
        with self.opened() as source, open_image(source.path) as image:
            digits = read_exif(image).get_ifd(IFD.Exif).get(Base.SubsecTimeOriginal, "")
        return str(digits).strip("\0 ").ljust(3, "0")[:3] if digits else ""

    @cached_property
    def has_depth(self) -> bool:
        """Whether it has layers, or is transparent somewhere."""
        with self.opened() as source, open_image(source.path) as image:
            if image.format == "PSD":
                return True
            return image.has_transparency_data and upright(image, 0).opacity is not None

    @property
    def is_raw(self) -> bool:
        return self.metadata["format"] == "raw"

    def frames(self, side: int) -> Iterator[Array]:
        with self.opened() as source, open_image(source.path) as image:
            # JPEG's own reduction, if taken further than this, marks the edges of small print.
            width, height = (math.ceil(length * side / max(image.size)) for length in image.size)
            image.draft(None, (width, height))
            for frame in frames_of(image):
                self.alive()
                yield upright(frame, 0, side).rgb


class PictureCopies(CopyCheck[SuspectPicture]):
    feature = Copy()
    suspect = SuspectPicture

    def suspects(self, number: int, stored: StoredFeature, index: Index) -> Iterable[int]:
        codes = stored_view(stored, stored.rows().times[0]).codes[:INDEXED]
        if not len(codes):
            return []
        # Words alone, without those next door that a search also asks for, are enough for a copy.
        rows = [
            keypoint_words.words(each) for each in (codes, keypoint_words.mirrored_codes(codes))
        ]
        leads: list[tuple[float, int]] = []
        for words in map(np.unique, rows):
            row = np.column_stack([words, np.ones_like(words)]).astype(np.float32)
            found = index.nearest(row[None], NEIGHBOURS)
            shared = 1 - found.distances
            # The larger the library, the more words its nearest pictures share by chance.
            chance = shared[-1] if len(shared) == NEIGHBOURS else 0
            likely = shared >= min(1.5 * chance + 3, PLENTY_OF_WORDS, len(words) / 4)
            leads += zip(shared[likely].tolist(), found.objects[likely].tolist(), strict=True)
        return [other for _, other in sorted(leads, reverse=True)]

    def compare(self, one: SuspectPicture, other: SuspectPicture) -> Flaws | None:
        if _are_two_shots(one, other) or not (rough := _correspondence(one.view, other.view)):
            return None
        if not (flaws := picture_differences(one.still, other.still, rough)):
            return None
        several = {"pages", "duration"} & {*one.metadata, *other.metadata}
        if several and not _same_frames(one, other, rough, flaws):
            return None
        for side, (ours, theirs) in enumerate([(one, other), (other, one)]):
            if ours.is_raw:  # Only its preview was seen.
                flaws[side].difference_update({"smaller", "tiny", "softer"})
            elif theirs.is_raw:
                flaws[side].add("developed")
            elif theirs.has_depth and not ours.has_depth:
                flaws[side].add("flattened")
        return flaws

    def quality(self, suspect: SuspectPicture) -> float:
        """By pixels, then by whether the camera's notes survive, then by the size of the file."""
        pixels = suspect.number("width") * suspect.number("height")
        from_camera = "camera" in suspect.metadata
        return math.log2(pixels) + 0.1 * from_camera + 0.01 * math.log2(suspect.number("size"))


def _are_two_shots(one: SuspectPicture, other: SuspectPicture) -> bool:
    """From a tripod, two shots can differ in nothing but the camera's notes."""
    noted = one.metadata.keys() & other.metadata.keys()
    if "camera" not in noted:
        return False
    if any(one.metadata[field] != other.metadata[field] for field in SHOT if field in noted):
        return True
    return len({one.subsecond, other.subsecond} - {""}) > 1


def _correspondence(one: View, other: View) -> tuple[Array, Array] | None:
    """Places in both pictures, as shares of their widths and heights, by their stored keypoints."""
    found = []
    for mirrored, lay in product((False, True), (align, overlay)):
        # Points on one line, say, fix no warp.
        with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
            if agreement := lay(one.mirrored() if mirrored else one, other):
                found.append((agreement.matching * agreement.fidelity, mirrored, agreement.warp))
                if found[-1][0] > 0.95:
                    break
    if not found or (best := max(found, key=lambda each: each[0]))[0] < LEAST_MATCHING:
        return None
    there = (np.indices((16, 16)).reshape(2, -1).T + 0.5) / 16 * other.extent
    landed = best[2](there @ (1, 1j))
    here = np.column_stack([one.extent[0] - landed.real if best[1] else landed.real, landed.imag])
    inside = ((here > 0) & (here < one.extent)).all(axis=1)
    return (here[inside] / one.extent, there[inside] / other.extent) if inside.sum() >= 32 else None


def _same_frames(
    one: SuspectPicture, other: SuspectPicture, rough: tuple[Array, Array], flaws: Flaws
) -> bool:
    """Whether every page or frame is a copy, with no caption that the first lacks."""
    for ours, theirs in zip_longest(one.frames(SIDE), other.frames(SIDE)):
        if ours is None or theirs is None:
            return False
        if np.array_equal(ours, theirs):
            continue
        found = picture_differences(Still.of(ours), Still.of(theirs), rough)
        if not found or "captioned" in (found[0] - flaws[0]) | (found[1] - flaws[1]):
            return False
    return True
