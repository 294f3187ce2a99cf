"""What a config may hold. See docs/configs.md."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from fairens.datasets.user_table import TableSource
from fairens.errors import unknown

MAX_SPLITS = 10_000

# `positive: 1` and `positive: true` name a value in the table, which is compared as text.
Text = Annotated[str, BeforeValidator(lambda x: str(x) if isinstance(x, int | float) else x)]
Texts = Annotated[list[Text], BeforeValidator(lambda x: x if isinstance(x, list) else [x])]
Choices = dict[str, Annotated[list[Any], Field(min_length=1)]]


class UnknownKeyError(ValueError):
    def __init__(self, key: str, valid: list[str]) -> None:
        super().__init__(unknown("key", key, valid))
        self.key = key


class Section(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            raise ValueError(f"it should be a mapping with keys from {', '.join(cls.model_fields)}")
        for key in data:
            if key not in cls.model_fields:
                raise UnknownKeyError(key, list(cls.model_fields))
        return data


class Entry(Section):
    """One item under `methods`."""

    method: str
    label: Annotated[Text, Field(min_length=1)] | None = None
    params: dict[str, Any] = {}
    grid: Choices = {}
    tune: Choices = {}
    ours: bool = False


class Splits(Section):
    count: int = Field(50, ge=1, le=MAX_SPLITS)
    test: float = Field(0.2, gt=0, lt=1)
    validation: float = Field(0.0, ge=0, lt=1)
    stratify: bool | None = None

    @property
    def overlap(self) -> float:
        """Test rows over training rows, which corrects tests for the overlap between splits."""
        return self.test / (1 - self.test - self.validation)


class TableFile(Section):
    """A `dataset` with a path."""

    path: Text
    label: Text
    positive: Text
    group: Annotated[Texts, Field(min_length=1)]
    favourable: Text | None = None
    drop: Texts = []
    types: dict[str, str] = {}
    bands: dict[str, list[float]] = {}
    keep_group: bool = False
    min_group: int = Field(30, ge=0)
    sheet: Text | None = None
    decimal: Literal[".", ","] | None = None

    def source(self, folder: Path) -> TableSource:
        options = self.model_dump(exclude={"path"})
        return TableSource(folder / Path(self.path).expanduser(), **options)


class Explains(Section):
    """Marks a config as an attempt to account for one experiment's published cells."""

    experiment: str
    change: str
    guess: bool = False


class Config(Section):
    description: str = ""
    dataset: dict[str, Any]
    splits: Splits = Splits.model_construct()
    encoding: Literal["ordinal", "onehot"] | None = None
    standardise: bool = True
    seed: int = Field(0, ge=0)
    methods: Annotated[list[Entry], Field(min_length=1)]
    explains: Explains | None = None
