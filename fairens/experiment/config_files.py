"""Finding a config by path or by bundled name."""

from pathlib import Path

from fairens.errors import InputError, unknown
from fairens.experiment.located_yaml import MAX_CHARACTERS, Located, read_yaml
from fairens.text import decode

_PACKAGE = Path(__file__).parents[1]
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
