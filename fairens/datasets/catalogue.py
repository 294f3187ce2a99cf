"""Loading a dataset by its name."""

from collections.abc import Callable, Mapping
from typing import Any

from fairens.datasets.dataset import Dataset
from fairens.errors import InputError
from fairens.plugins import DATASETS


def load_dataset(name: str, **options: Any) -> Dataset:
    """Load a bundled dataset, or one that an installed plugin adds.

    Parameters
    ----------
    name : str
        One of the names that `fairens list` shows.
    **options
        The loader's own options, which `fairens list` also shows.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> load_dataset("compas").all_groups.names
    ('Female', 'Male')
    """
    return call_loader(DATASETS.load(name), name, options)


def call_loader(loader: Callable[..., Any], name: str, options: Mapping[str, Any]) -> Dataset:
    try:
        dataset = loader(**options)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"the dataset {name!r} failed to load: {error!r}") from error
    if not isinstance(dataset, Dataset):
        raise InputError(f"the dataset plugin {name!r} must return a fairens.Dataset")
    return dataset
