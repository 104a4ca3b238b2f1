"""What the user wants extracted: profiles and category names, as one canonical text."""

import json
from collections.abc import Sequence

from suchlike.api import Profile
from suchlike.messages import Manifest, Versions
from suchlike_gateway.catalogue.schema import Stage


def wanting(profile: Profile = "standard", categories: Sequence[str] = ()) -> str:
    return union(*categories or [f"@{profile}"])


def union(*wanted: str) -> str:
    return ",".join(sorted({entry for text in wanted for entry in text.split(",") if entry}))


def canonical(versions: Versions) -> str:
    """Equal for equal versions, so that objects can be planned in groups."""
    return json.dumps(versions, sort_keys=True, separators=(",", ":"))


def next_step(
    manifest: Manifest, version: int, wanted: str, extracted: Versions
) -> tuple[Stage, Versions]:
    """An object's next stage, and the features that it extracts."""
    entries = wanted.split(",")
    fresh = version != manifest.version
    missing = {
        feature: manifest.features[feature].version
        for name, category in manifest.categories.items()
        if name in entries or "@full" in entries or f"@{category.profile}" in entries
        for feature in category.features
        if fresh or extracted.get(feature) != manifest.features[feature].version
    }
    cheap = {
        name: version for name, version in missing.items() if not manifest.features[name].neural
    }
    if cheap or fresh:
        return Stage.READ, cheap
    return Stage.RECOGNISE if missing else Stage.DONE, missing
