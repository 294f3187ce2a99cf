"""What a config may hold. See docs/configs.md."""

from collections.abc import Mapping
from dataclasses import MISSING, fields
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, create_model, model_validator

from fairens.errors import unknown
from fairens.tables.options import TableSource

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
    folds: int | None = Field(None, ge=2, le=MAX_SPLITS)

    @property
    def overlap(self) -> float:
        """Test rows over training rows, which corrects tests for the overlap between splits."""
        test = 1 / self.folds if self.folds else self.test
        return test / (1 - test - self.validation)


def _table_keys() -> dict[str, Any]:
    """The reading options as keys, each in the form that YAML gives."""
    forms = {str: Text, str | None: Text | None, tuple[str, ...]: Texts}
    keys: dict[str, Any] = {"test": (Text | None, None)}
    for each in fields(TableSource):
        kind = get_args(each.type)[0]
        if get_origin(kind) is Mapping:
            kind = dict[str, str] if get_args(kind)[1] is str else dict[str, list[float]]
        required = each.default is MISSING and each.default_factory is MISSING
        keys[each.name] = forms.get(kind, kind), ... if required else None
    return keys | {"path": (Any, ...)}  # from Python, it may be a DataFrame


TableKeys = create_model("TableKeys", __base__=Section, **_table_keys())


class Leaderboard(Section):
    """The gap at which methods' accuracies are compared."""

    criterion: Literal["sd", "eo"] = "sd"
    max_gap: float = Field(0.02, ge=0, le=1)


class Config(Section):
    description: str = ""
    dataset: dict[str, Any] | None = None
    datasets: Annotated[list[Any] | dict[str, Any], Field(min_length=1)] | None = None
    splits: Splits = Splits.model_construct()
    encoding: Literal["ordinal", "onehot"] | None = None
    standardise: bool = True
    seed: int = Field(0, ge=0)
    methods: Annotated[list[Entry], Field(min_length=1)]
    metrics: list[str] = []
    leaderboard: Leaderboard | None = None
    keep_predictions: bool = False
    pdf: bool = False
    explains: dict[str, Any] = {}  # a note for the reader, which nothing here interprets
