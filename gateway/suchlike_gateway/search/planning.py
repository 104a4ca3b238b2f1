"""Decides which categories score a term in each medium, and who describes it."""

import logging
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache

from suchlike import api
from suchlike.errors import BadRequest
from suchlike.messages import Manifest, Versions
from suchlike_gateway.registry import Offer
from suchlike_gateway.search.fusion import Mix

OPTIONS = {"hum": "--hum FILE", "sketch": "--sketch FILE", "text": "--text", "class": "--class"}
"""How the command gives the types of term that are not told from a file's content."""

_warn_once = cache(logging.getLogger(__name__).warning)


def answering(manifest: Manifest, kind: str) -> dict[str, dict[str, float]]:
    """A service's categories that answer a type of term, each with its features that do."""
    categories = {
        name: {
            feature: weight
            for feature, weight in category.features.items()
            if kind in manifest.features[feature].terms
        }
        for name, category in manifest.categories.items()
    }
    return {name: features for name, features in categories.items() if features}


def mixes_for(
    kind: str,
    asked: Mapping[str, float],
    offer: Offer,
    media_types: Collection[str],
    preferred: Mapping[str, float],
) -> dict[str, Mix]:
    """By medium, out of what the library holds. `preferred` is the `weights` setting."""
    mixes = {}
    for media_type in media_types:
        manifest = offer.manifests[media_type]
        weights, features = {}, {}
        for name, members in answering(manifest, kind).items():
            default = preferred.get(f"{kind}.{name}", manifest.categories[name].mix.get(kind, 0))
            weight = asked.get(name, 0) if asked else default
            if held := {f: share for f, share in members.items() if offer.holds(media_type, f)}:
                weights[name], features[name] = weight, held
        if not asked and not any(weights.values()):
            # The library was indexed with other categories than the default ones.
            weights = {name: preferred.get(f"{kind}.{name}", 1.0) for name in weights}
        if weights := {name: weight for name, weight in weights.items() if weight > 0}:
            mixes[media_type] = Mix(
                weights,
                {name: features[name] for name in weights},
                adders=frozenset(f for f, info in manifest.features.items() if info.only_adds),
                verifiers=frozenset(f for f, i in manifest.features.items() if i.verifies_only),
            )
    return mixes


def warn_of_idle_weights(preferred: Collection[str], offer: Offer) -> None:
    """Not an error: the setting may be shared with a library that has other services."""
    for key in preferred:
        kind, _, name = key.partition(".")
        if not any(name in answering(manifest, kind) for manifest in offer.manifests.values()):
            _warn_once("The weight %s is not used, since no TERM.CATEGORY has that name.", key)


def check_media_types(asked: Collection[str], names: Collection[str]) -> None:
    if unknown := [name for name in asked if name not in names]:
        raise BadRequest(f"No media type is named {unknown[0]}. There are: {', '.join(names)}.")


def check_categories(asked: Mapping[str, float], kind: str, offer: Offer) -> None:
    """Checks that each category that a term names exists and suits it."""
    takes = _terms_by_category(offer)
    for name in asked:
        if kind not in takes.get(name, ()):
            choice = ", ".join(sorted(one for one in takes if kind in takes[one])) or "none"
            fault = _redirection(takes[name]) if name in takes else "does not exist"
            raise BadRequest(f"The category {name} {fault}. Terms of type {kind} take: {choice}.")
    if asked and not any(asked.values()):
        raise BadRequest("Give at least one category a weight above 0.")


def _terms_by_category(offer: Offer) -> dict[str, set[str]]:
    takes = defaultdict(set)
    for manifest in offer.manifests.values():
        for name, category in manifest.categories.items():
            for feature in category.features:
                takes[name].update(manifest.features[feature].terms)
    return dict(takes)


def _redirection(kinds: Collection[str]) -> str:
    ways = (f"{kind} ({OPTIONS[kind]})" if kind in OPTIONS else kind for kind in sorted(kinds))
    return f"needs a term of type {' or '.join(ways)}"


def require_extracted(
    kind: str,
    asked: Mapping[str, float],
    offer: Offer,
    mixes: Mapping[str, Mix],
    present: Collection[str],
) -> None:
    """Says how to get a category that the library's objects could have, but lack."""
    possible = {name for medium in present for name in answering(offer.manifests[medium], kind)}
    in_use = {name for mix in mixes.values() for name in mix.categories}
    wanted = {name for name, weight in asked.items() if weight} or (set() if mixes else possible)
    if lacking := sorted(wanted & possible - in_use):
        options = " ".join(f"--category {name}" for name in lacking)
        raise BadRequest(
            f"The library has no {' or '.join(lacking)} features yet. If `suchlike status` shows "
            f"no work pending or postponed, add them with `suchlike index FOLDER {options}`."
        )


def features_of(media_type: str, mix: Mix, offer: Offer) -> Versions:
    """Those of a mix's features that the medium's service has."""
    offered = offer.manifests[media_type].features
    return {name: offered[name].version for name in sorted(mix.feature_names) if name in offered}


def neural_features(offer: Offer) -> set[str]:
    features = (one for manifest in offer.manifests.values() for one in manifest.features.items())
    return {name for name, info in features if info.neural}


def describers(
    kind: str, features: Versions, offer: Offer, down: Collection[str]
) -> dict[str, Versions]:
    """Gives each feature to one service. A file is always read, to report a bad one."""
    readers = [
        name
        for name, manifest in offer.manifests.items()
        if kind in manifest.terms and name not in down
    ]
    shares: dict[str, Versions] = defaultdict(dict)
    for feature, version in features.items():
        for reader in readers:
            if (info := offer.manifests[reader].features.get(feature)) and info.version == version:
                shares[reader][feature] = version
                break
    return shares or {reader: {} for reader in readers[:1] if kind != "text"}


def catalogue_of_categories(offer: Offer, preferred: Mapping[str, float]) -> list[api.CategoryInfo]:
    found: dict[str, api.CategoryInfo] = {}
    for media_type, manifest in offer.manifests.items():
        for name, category in manifest.categories.items():
            blank = api.CategoryInfo(name, category.summary, category.profile, [], [], False, {})
            info = found.setdefault(name, blank)
            terms = {
                kind for feature in category.features for kind in manifest.features[feature].terms
            }
            info.terms = sorted({*info.terms, *terms})
            info.mix = {
                kind: preferred.get(f"{kind}.{name}", category.mix.get(kind, 0)) for kind in terms
            } | info.mix
            info.media_types.append(media_type)
            info.extracted |= any(offer.holds(media_type, feature) for feature in category.features)
    return list(found.values())
