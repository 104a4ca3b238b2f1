import pytest

from suchlike_model3d.features import CATEGORIES
from suchlike_model3d.service import SERVICE
from tests.model3d.shapes import Library


@pytest.fixture(scope="session")
def sample_models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    SERVICE.samples(folder)
    return {path.stem: path for path in sorted(folder.iterdir())}


@pytest.fixture(scope="session")
def model_library(tmp_path_factory, sample_models):
    """The samples, with every feature that needs no neural network."""
    features = [each for category in CATEGORIES for each in category.features if not each.neural]
    library = Library(tmp_path_factory.mktemp("library"), sample_models.values(), features)
    yield library
    library.runtime.store.close()
