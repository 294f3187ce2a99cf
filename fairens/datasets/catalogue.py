"""Loading a dataset by its name."""

from typing import Any

from fairens.datasets.dataset import Dataset
from fairens.errors import InputError
from fairens.plugins import DATASETS


def load_dataset(name: str, **options: Any) -> Dataset:
    """Call the loader that is registered under `name`; `fairens list` shows the options."""
    loader = DATASETS.load(name)
    try:
        dataset = loader(**options)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"the dataset {name!r} failed to load: {error!r}") from error
    if not isinstance(dataset, Dataset):
        raise InputError(f"the dataset plugin {name!r} must return a fairens.Dataset")
    return dataset
