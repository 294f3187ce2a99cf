"""What a config may hold, and reading one: a checked `Config`, or one error with its line."""

from collections.abc import Mapping
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    create_model,
    model_validator,
)

from fairens.errors import InputError, unknown
from fairens.experiment.config.located_yaml import MAX_CHARACTERS, Located, Place, read_yaml
from fairens.experiment.selection import HIGHER_IS_BETTER, LOWER_IS_BETTER, Selection
from fairens.files import decode
from fairens.parameters import Share, reason
from fairens.tables.options import TableSource, as_pairs

MAX_SPLITS = 10_000

AS_LIST = BeforeValidator(lambda x: x if isinstance(x, list) else [x])
# `positive: 1` and `positive: true` name a value in the table, which is compared as text.
Text = Annotated[str, BeforeValidator(lambda x: str(x) if isinstance(x, int | float) else x)]
Texts = Annotated[list[Text], AS_LIST]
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


class Select(Section):
    """What `tune` optimises, and within which limits."""

    maximise: Literal[HIGHER_IS_BETTER] | None = None  # type: ignore[valid-type]
    minimise: Literal[LOWER_IS_BETTER] | None = None  # type: ignore[valid-type]
    subject_to: dict[str, Share] = {}

    @model_validator(mode="after")
    def _is_one_aim(self) -> Self:
        if self.maximise and self.minimise:
            raise ValueError("it takes `maximise` or `minimise`, not both")
        for name in self.subject_to:
            if name not in (limited := (*LOWER_IS_BETTER, *HIGHER_IS_BETTER)):
                raise ValueError(unknown("metric under subject_to", name, limited))
        return self

    @property
    def selection(self) -> Selection:
        return Selection(self.maximise or self.minimise or "accuracy", self.subject_to)


class Entry(Section):
    """One item under `methods`."""

    method: str
    label: Annotated[Text, Field(min_length=1)] | None = None
    params: dict[str, Any] = {}
    grid: Choices = {}
    tune: Choices = {}
    select: Select | None = None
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
    for field in fields(TableSource):
        kind = get_args(field.type)[0]
        if get_origin(kind) is Mapping:
            kind = dict[str, str] if get_args(kind)[1] is str else dict[str, list[float]]
        required = field.default is MISSING and field.default_factory is MISSING
        keys[field.name] = forms.get(kind, kind), ... if required else None
    keys["blank"] = Annotated[Texts, BeforeValidator(as_pairs)], None
    return keys | {"path": (Any, ...)}  # from Python, it may be a DataFrame


TableKeys = create_model("TableKeys", __base__=Section, **_table_keys())


class Leaderboard(Section):
    """The gap at which methods' accuracies are compared."""

    criterion: Annotated[
        list[Literal["sd", "eo", "equalized_odds"]],
        AS_LIST,
        AfterValidator(lambda x: list(dict.fromkeys(x))),
        Field(min_length=1),
    ] = ["sd"]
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
    reference: Text | None = None
    keep_predictions: bool = False
    pdf: bool = False
    explains: dict[str, Any] = {}  # a note for the reader, which nothing here interprets


def read_config(located: Located, more_methods: tuple[Any, ...] = ()) -> Config:
    """Validate the config, once its short forms are written out."""
    data = located.data
    if not isinstance(data, dict):
        raise located.mistake((), "a config is a mapping with `dataset` and `methods`")
    data = dict(data)
    if isinstance(data.get("dataset"), str):
        data["dataset"] = {"name": data["dataset"]}
    if hasattr(data.get("dataset"), "columns"):
        form = "{'path': frame, 'label': ..., 'positive': ..., 'group': ...}"
        raise located.mistake(["dataset"], f"a DataFrame needs its columns' roles: {form}")
    if isinstance(data.get("splits"), dict) and isinstance(data["splits"].get("test"), str):
        advice = "a test file goes under `dataset`, as `test` beside `path`"
        raise located.mistake(["splits", "test"], f"`test` is a share here; {advice}")
    if "methods" not in data:
        valid = [*Config.model_fields, *Entry.model_fields]
        if strays := sorted(data.keys() - set(valid)):
            raise located.mistake(strays[:1], unknown("key", strays[0], valid))
        if entry := {key: data.pop(key) for key in Entry.model_fields if key in data}:
            data["methods"] = [entry]
            located.lines |= {("methods", 0, *at): line for at, line in located.lines.items()}
    elif stray := next((key for key in Entry.model_fields if key in data), None):
        raise located.mistake([stray], f"{stray!r} belongs in an entry under `methods`")
    if isinstance(data.get("methods", []), list) and (more_methods or "methods" in data):
        entries = [*data.get("methods", []), *more_methods]
        data["methods"] = [{"method": item} if isinstance(item, str) else item for item in entries]

    config = validated(Config, data, located, ())
    if (config.dataset is None) == (config.datasets is None):
        problem = "'dataset' is missing" if config.dataset is None else "both are given"
        raise located.mistake(["datasets"], f"{problem}; a config takes `dataset` or `datasets`")
    if {"folds", "test"} <= config.splits.model_fields_set and config.splits.folds:
        raise located.mistake(["splits", "test"], "`folds` decides the test share; drop `test`")
    return config


def validated[Model: BaseModel](
    model: type[Model], data: Any, located: Located, within: Place
) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
    place, cause = (*within, *problem["loc"]), problem.get("ctx", {}).get("error")
    if isinstance(cause, UnknownKeyError):
        raise located.mistake((*place, cause.key), str(cause))
    names = (part for part in reversed(place) if str(part).isidentifier())
    key = next(name for name in names if name not in ("int", "str"))  # those name a union's arms
    if problem["type"] == "missing":
        raise located.mistake(place, f"{key!r} is missing")
    raise located.mistake(place, f"{key}: {reason(problem)}")


_PACKAGE = Path(__file__).parents[2]
# A wheel has the configs inside the package, and a checkout beside it.
FOLDER = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def bundled_configs() -> dict[str, Path]:
    paths = sorted(FOLDER.rglob("*.yaml"), key=lambda path: (path.parent, path.name))
    return {path.stem: path for path in paths}


def find_config(name: str | Path) -> Path:
    if Path(name).is_file():
        return Path(name)
    bundled = bundled_configs()
    if str(name) not in bundled:
        raise InputError(
            f"there is no file {name}, and it is an {unknown('config', name, bundled)}"
        )
    return bundled[str(name)]


def read_config_file(path: Path) -> Located:
    try:
        with path.open("rb") as file:
            content = file.read(4 * MAX_CHARACTERS + 4)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    return read_yaml(decode(content, path), str(path))
