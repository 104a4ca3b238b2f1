"""Pretrained models: fetched once, converted once, and kept in the user's cache."""

import logging
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

from suchlike.errors import Unavailable
from suchlike.settings import Settings
from suchlike.vectors import Array

LONGEST_WAIT_SECONDS = 24 * 24 * 3600
"""With a longer timeout, set to mean none, the hub's client overflows on each new connection."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Model:
    repository: str
    """On the Hugging Face hub. Its last part names the subfolder of the `models` setting."""
    files: tuple[str, ...]
    version: int
    """Of the conversion. Raise it when earlier ones no longer serve."""
    convert: Callable[[Path, Path], None]
    """Reads `files` in the first folder and writes all that is needed later into the second."""

    @property
    def name(self) -> str:
        return self.repository.rpartition("/")[2]

    def folder(self, download: bool = True) -> Path:
        """The converted model. Queries pass `download=False`, so that none waits for a download."""
        cache = platformdirs.user_cache_path("suchlike", appauthor=False) / "models"
        folder = cache / f"{self.name}-v{self.version}"
        if not folder.exists():
            source = self._source(download)
            try:
                self._convert(source, folder)
            except Exception as error:
                raise Unavailable(f"Cannot convert the model in {source}: {error}") from error
        return folder

    def _convert(self, source: Path, folder: Path) -> None:
        import filelock

        folder.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(f"{folder}.lock"):
            if not folder.exists():
                unfinished = Path(f"{folder}.unfinished")
                shutil.rmtree(unfinished, ignore_errors=True)
                unfinished.mkdir()
                self.convert(source, unfinished)
                unfinished.rename(folder)

    def _source(self, download: bool) -> Path:
        if models := Settings.load().models:
            folder = models / self.name
            if lacking := [name for name in self.files if not (folder / name).is_file()]:
                raise Unavailable(f"{folder} lacks {' and '.join(lacking)} of {self.repository}.")
            return folder
        from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

        constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT_SECONDS)
        download &= not all(try_to_load_from_cache(self.repository, name) for name in self.files)
        if download:
            # The client draws its progress bar only on a terminal.
            log.warning("Downloading the model %s. This happens once.", self.repository)
        try:
            paths = [
                hf_hub_download(self.repository, name, local_files_only=not download)
                for name in self.files
            ]
        except Exception as error:
            # The hub's client passes on the errors of whichever HTTP library it uses.
            raise Unavailable(
                f"The model {self.repository} has not been downloaded ({type(error).__name__}). "
                "Index again when online, or set SUCHLIKE_MODELS to a folder that holds "
                f"{self.name}/ with {' and '.join(self.files)}."
            ) from error
        return Path(paths[0]).parent


class Weights(Mapping[str, Array]):
    """The tensors of a safetensors file, each read when it is asked for."""

    def __init__(self, path: Path) -> None:
        from safetensors import safe_open

        self._file: Any = safe_open(path, "np")

    def __getitem__(self, name: str) -> Array:
        tensor: Array = self._file.get_tensor(name)
        return tensor

    def __iter__(self) -> Iterator[str]:
        yield from self._file.keys()

    def __len__(self) -> int:
        return len(self._file.keys())


def open_session(path: Path) -> Any:
    # Its official builds report to Microsoft, with a device id, unless this is set first.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # 0 means all cores. Extraction workers set the variable, since they fill the cores themselves.
    options.intra_op_num_threads = 1 if os.environ.get("OMP_NUM_THREADS") == "1" else 0
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def patches(pixels: Array, side: int) -> Array:
    """Height x width x 3 to one row a patch, ordered as a patch embedding's weights are."""
    rows, columns = pixels.shape[0] // side, pixels.shape[1] // side
    cut = pixels.reshape(rows, side, columns, side, 3)
    return cut.transpose(0, 2, 4, 1, 3).reshape(rows * columns, -1)
