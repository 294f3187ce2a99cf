"""The rows of a config's table: each method, at each point of its grid."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import Any

from fairens.experiment.config.located_yaml import Located, Place
from fairens.experiment.config.schema import Config, Entry
from fairens.experiment.method_spec import LEARNERS, MethodSpec, UserCode, combinations
from fairens.methods.traits import BASELINE

MAX_POINTS = 10_000


@dataclass(frozen=True, eq=False)
class SummaryRow:
    """One line of the summary: a method at one point of its grid."""

    label: str
    point: dict[str, Any]
    spec: MethodSpec
    ours: bool = False

    @property
    def name(self) -> str:
        point = ", ".join(f"{name}={as_text(value)}" for name, value in self.point.items())
        return f"{self.label} ({point})" if point else self.label

    @property
    def is_baseline(self) -> bool:
        return self.spec.method == BASELINE

    @property
    def is_reference(self) -> bool:
        """A reference for the others, not a method that one could choose."""
        return self.spec.traits.yardstick


def as_text(value: Any) -> str:
    """A parameter's value, as it appears in tables."""
    if isinstance(value, list):
        return "+".join(map(as_text, value)) or "none"
    if isinstance(value, dict):
        return " ".join(f"{key}={as_text(item)}" for key, item in value.items())
    return str(getattr(value, "__name__", value))


def rows_of(config: Config, located: Located, user_code: UserCode) -> Iterator[SummaryRow]:
    labels, fits = set(), 0
    if all(entry.method != BASELINE for entry in config.methods):
        labels.add(BASELINE.title())
        yield SummaryRow(BASELINE.title(), {}, MethodSpec(BASELINE))
    for at, entry in enumerate(config.methods):
        place = ("methods", at)
        fits += prod(map(len, [*entry.grid.values(), *entry.tune.values()]))
        if fits > MAX_POINTS:
            limit = f"a config may hold at most {MAX_POINTS:,} grid and tuning points"
            raise located.mistake((*place, "grid"), f"{limit}, and this one has {fits:,}")
        if entry.tune and not config.splits.validation:
            advice = "set `validation` under `splits`, for example to 0.1"
            raise located.mistake((*place, "tune"), f"tune needs validation rows; {advice}")
        if entry.select and not entry.tune:
            raise located.mistake((*place, "select"), "select chooses among the values of `tune`")
        rows = _checked_rows(entry, located, place, user_code)
        if rows[0].label in labels:
            raise located.mistake((*place, "label"), f"two rows have the label {rows[0].label!r}")
        labels.add(rows[0].label)
        yield from rows


def _checked_rows(
    entry: Entry, located: Located, place: Place, user_code: UserCode
) -> list[SummaryRow]:
    label = entry.label or (BASELINE.title() if entry.method == BASELINE else entry.method)
    here: Place = ("method",)
    try:
        _ = MethodSpec(entry.method, user_methods=user_code.methods).factory
        named = set()
        learners = {name: entry.params[name] for name in LEARNERS if name in entry.params}
        sections = {"params": {k: [v] for k, v in entry.params.items()}}
        for section, choices in (sections | {"grid": entry.grid, "tune": entry.tune}).items():
            for name, values in choices.items():
                here = (section, name)
                if name in named:
                    raise ValueError(f"{name!r} may stand in only one of params, grid and tune")
                named.add(name)
                for value in values:
                    params = learners | {name: value}
                    MethodSpec(entry.method, params, user_methods=user_code.methods).argument(name)
                if len(set(map(as_text, values))) < len(values):
                    raise ValueError(f"{name} lists a value twice")
        here, rows, selection = (), [], entry.select.selection if entry.select else None
        for point in combinations(entry.grid):
            spec = MethodSpec(
                entry.method, entry.params | point, entry.tune, user_code.methods, selection
            ).trimmed()
            _ = spec.traits  # a property may raise too
            for candidate in spec.candidates():
                if check := getattr(candidate.build(), "check_settings", None):
                    check()
            rows.append(SummaryRow(label, point, spec, entry.ours))
        return rows
    except Exception as error:  # a plugin's constructor may raise anything
        raise located.mistake((*place, *here), str(error)) from None
