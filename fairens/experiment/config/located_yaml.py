"""YAML as plain data that remembers its lines. Nothing in a file can build an object."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import yaml

from fairens.errors import InputError

MAX_CHARACTERS = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 50_000

Place = tuple[Any, ...]


@dataclass
class Located:
    """Data, and the line of each place in it, such as ("methods", 0, "params")."""

    source: str
    data: Any = None
    lines: dict[Place, int] = field(default_factory=dict)

    def mistake(self, place: Sequence[Any], message: str) -> InputError:
        """An error at this place, or at the nearest one around it that the file has."""
        around = (tuple(place[:depth]) for depth in range(len(place), -1, -1))
        return self.mistake_on(next(filter(None, map(self.lines.get, around)), None), message)

    def mistake_on(self, line: int | None, message: str) -> InputError:
        return InputError(f"{self.source}{f', line {line}' if line else ''}: {message}")


def read_yaml(text: str, source: str) -> Located:
    located = Located(source)
    if len(text) > MAX_CHARACTERS:
        raise located.mistake((), f"a config may hold at most {MAX_CHARACTERS:,} characters")
    try:
        _check_depth(text, located)
        if root := yaml.compose(text, yaml.BaseLoader):
            located.data = _build(root, (), located)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise located.mistake_on(line, f"this is not valid YAML: {error.problem}") from None
    except yaml.YAMLError as error:
        raise located.mistake((), f"this is not valid YAML: {error}".splitlines()[0]) from None
    return located


def scalar(text: str) -> Any:
    """YAML 1.2's reading, in which 2e-2 is a number, and yes and no are words."""
    if re.fullmatch(r"[-+]?\d{1,18}", text):
        return int(text)
    if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text):
        return float(text)
    words = {"true": True, "false": False, "null": None, "~": None, "": None}
    return words.get(text.lower(), text)


def to_yaml(data: Any) -> str:
    """The data as text that `read_yaml` gives back unchanged."""

    class Dumper(yaml.SafeDumper):
        def represent_text(self, text: str) -> Any:
            style = None if scalar(text) == text else "'"
            return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    Dumper.add_representer(str, Dumper.represent_text)
    return yaml.dump(
        data, None, Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None
    )


def _check_depth(text: str, located: Located) -> None:
    """PyYAML composes by recursion, so the depth is checked on its flat stream of events."""
    depth = 0
    event: Any
    for event in yaml.parse(text, yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        line = event.start_mark.line + 1
        if depth > MAX_DEPTH:
            raise located.mistake_on(line, f"a config may nest at most {MAX_DEPTH} levels")
        if getattr(event, "tag", None):
            raise located.mistake_on(line, f"a config holds data only, not the tag {event.tag}")


def _build(node: yaml.Node, place: Place, located: Located) -> Any:
    located.lines.setdefault(place, node.start_mark.line + 1)
    if len(located.lines) > MAX_VALUES or len(place) > MAX_DEPTH:
        limits = f"{MAX_VALUES:,} values in {MAX_DEPTH} levels"
        raise located.mistake(place, f"with its aliases, a config may hold at most {limits}")
    if isinstance(node, yaml.ScalarNode):
        return node.value if node.style else scalar(node.value)
    if isinstance(node, yaml.SequenceNode):
        return [_build(item, (*place, at), located) for at, item in enumerate(node.value)]

    mapping: dict[str, Any] = {}
    for key, value in node.value:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise located.mistake_on(line, "a key must be a plain name")
        if key.value in mapping:
            first = located.lines[(*place, key.value)]
            raise located.mistake_on(line, f"{key.value!r} is repeated from line {first}")
        located.lines[(*place, key.value)] = line
        mapping[key.value] = _build(value, (*place, key.value), located)
    return _merged(mapping.pop("<<", []), (*place, "<<"), located) | mapping


def _merged(sources: Any, place: Place, located: Located) -> dict[str, Any]:
    """The keys that `<<` brings in. Of several mappings, the earlier one wins."""
    merged: dict[str, Any] = {}
    for source in sources if isinstance(sources, list) else [sources]:
        if not isinstance(source, dict):
            raise located.mistake(place, "<< takes a mapping, or a list of mappings")
        merged |= {key: value for key, value in source.items() if key not in merged}
    return merged
