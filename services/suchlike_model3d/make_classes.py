"""Writes the built-in classes, their lookalikes and `class_priors`, from the generators alone.

Name features as arguments to redo only those. The stored vectors of `salientviews` depend on its
codebook, so raise its version if that changes.
"""

import sys
from collections.abc import Collection
from importlib import import_module

import cv2
import numpy as np
from safetensors.numpy import load_file, save_file

from suchlike.classes import THUMBNAIL
from suchlike.vectors import Array
from suchlike_model3d.classes.builtin import SOURCES
from suchlike_model3d.classes.lookalikes import LOOKALIKES
from suchlike_model3d.classes.membership import WEIGHTS
from suchlike_model3d.classes.trained import SHIPPED, SHIPPED_LOOKALIKES, read
from suchlike_model3d.features import CLASS_FEATURES, density, salient_views
from suchlike_model3d.features.class_features import EmbeddingDensity
from suchlike_model3d.features.model import Model
from suchlike_model3d.thumbnails import thumbnail

SAMPLES, LOOKALIKE_SAMPLES = 40, 10
CODEBOOK_SAMPLES, CODEBOOK_ROWS = 8, 30_000


def codebook(models: list[Model]) -> Array:
    """By k-means++, from as many features as in the paper."""
    rows = np.vstack([salient_views.descriptors(model.posed) for model in models])
    chosen = np.random.default_rng(0).permutation(rows)[:CODEBOOK_ROWS]
    cv2.setRNGSeed(0)
    labels, rounds = np.empty(len(chosen), np.int32), (cv2.TERM_CRITERIA_MAX_ITER, 10, 0.0)
    return cv2.kmeans(chosen, salient_views.WORDS, labels, rounds, 1, cv2.KMEANS_PP_CENTERS)[2]


def save_prior(feature: str, values: Array) -> None:
    others = load_file(density.PRIORS) if density.PRIORS.exists() else {}
    save_file(others | {feature: values.astype(np.float16)}, density.PRIORS)


def rows_of(feature: density.Density, models: list[Model]) -> Array:
    rows = np.vstack([one.values for one in map(feature.extract, models) if one])
    return feature.space.conform(rows)


def save_lookalikes() -> None:
    models = [one.build(drawn) for one in LOOKALIKES for drawn in one.draw(LOOKALIKE_SAMPLES, 0)]
    for feature in WEIGHTS:
        feature.prepare()
    save_file({one.collection: rows_of(one, models) for one in WEIGHTS}, SHIPPED_LOOKALIKES)


def main(names: Collection[str]) -> None:
    generators = {
        name: getattr(import_module(f"suchlike_model3d.classes.builtin.{name}"), name)
        for name in SOURCES
    }
    models = {
        name: [generator.build(parameters) for parameters in generator.draw(SAMPLES, seed=0)]
        for name, generator in generators.items()
    }
    arrays = {
        name: {THUMBNAIL: np.frombuffer(thumbnail(samples[0]).jpeg, np.uint8)}
        for name, samples in models.items()
    }
    for feature in CLASS_FEATURES:
        if names and feature.name not in names:
            for name, kept in arrays.items():
                kept[feature.collection] = read(name, None)[feature.collection]
            continue
        feature.prepare()
        if isinstance(feature, salient_views.SalientViews):
            few = [model for samples in models.values() for model in samples[:CODEBOOK_SAMPLES]]
            save_prior(feature.name, codebook(few))
        for name, samples in models.items():
            arrays[name][feature.collection] = rows_of(feature, samples)
        if isinstance(feature, EmbeddingDensity):
            rows = np.vstack([theirs[feature.collection] for theirs in arrays.values()])
            save_prior(feature.name, rows.mean(axis=0, dtype=float))
    for name, generator in generators.items():
        notes = {"description": generator.description}
        save_file(arrays[name], SHIPPED / f"{name}.safetensors", notes)
    save_lookalikes()


if __name__ == "__main__":
    main(sys.argv[1:])
