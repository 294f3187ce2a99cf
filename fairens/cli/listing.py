"""What is installed."""

from inspect import Parameter, getdoc

from fairens.document.blocks import Block, Grid, Heading
from fairens.errors import InputError
from fairens.experiment.config.schema import FOLDER, bundled_configs
from fairens.parameters import parameters_of
from fairens.plugins import DATASETS, METHODS, METRICS, Registry

SET_BY_THE_RUNNER = ("pos_label", "random_state", "favourable", "score_column")


def catalogue() -> list[Block]:
    folders: dict[str, list[str]] = {}
    for name, path in bundled_configs().items():
        kind = "experiments" if path.parent == FOLDER else path.parent.name
        folders.setdefault(kind, []).append(name)
    metrics: list[Block] = [Heading("Metrics of plugins"), _plugins(METRICS)]
    return [
        Heading("Datasets"),
        _plugins(DATASETS),
        Heading("Methods"),
        _plugins(METHODS),
        *(metrics if METRICS.entries else []),
        Heading("Configs"),
        Grid(["kind", "names"], [[kind, ", ".join(names)] for kind, names in folders.items()]),
    ]


def _plugins(registry: Registry) -> Grid:
    lines = []
    for name in registry.entries:
        try:
            plugin = registry.load(name)
        except InputError as error:
            lines.append([name, str(error), ""])
            continue
        parameters = [
            parameter.name
            if parameter.default is Parameter.empty
            else f"{parameter.name}={parameter.default}"
            for parameter in parameters_of(plugin).values()
            if parameter.name not in SET_BY_THE_RUNNER
        ]
        lines.append([name, (getdoc(plugin) or "").partition("\n")[0], ", ".join(parameters)])
    return Grid(["name", "what it is", "parameters"], lines)
