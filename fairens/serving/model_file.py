"""Saving a model, and opening one of any format."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from fairens.errors import InputError
from fairens.files import write_files
from fairens.serving import format_1, format_2, format_3
from fairens.serving.archive import MANIFEST, Archive
from fairens.serving.model import Model

READERS: dict[int, Callable[..., Model]] = {
    1: format_1.read_model,
    2: format_2.read_model,
    3: format_3.read_model,
}


def save(model: Model, path: Path) -> None:
    """Write the current format. Only its owner can read a model that holds training rows."""
    write_files({path: format_3.model_bytes(model)}, private=model.predictor.holds_rows)


def load(path: str | PathLike[str]) -> Model:
    """Open a model that `fairens fit` or `fairens.save` wrote. Nothing in the file is run.

    Parameters
    ----------
    path : str or path
        The model file, from this release or any earlier one.

    Returns
    -------
    Model
        Ready to predict, from any number of threads.

    Raises
    ------
    InputError
        If the file is missing, damaged, altered, or from a later release.

    Examples
    --------
    >>> load("loans.fairens")
    <Model: parity on ['income', 'savings', 'trade']>
    """
    try:
        with Path(path).open("rb") as file:
            return _read_model(file, path)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error


def _read_model(file: BinaryIO, path: str | PathLike[str]) -> Model:
    try:
        archive = Archive(file)
        manifest = archive.json(MANIFEST)
        if manifest["format"] <= format_3.FORMAT:
            return READERS[manifest["format"]](archive, manifest)
    except MemoryError as error:
        raise InputError(f"{path} is too large to open: {error}") from error
    except Exception as error:  # a damaged archive can fail in any way
        raise InputError(f"{path} is damaged or altered, or is not a fairens model") from error
    raise InputError(f"{path} has a newer format; install fairens {manifest.get('fairens')!r}")
