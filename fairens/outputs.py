"""Writing files whole or not at all."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from uuid import uuid4

from fairens.errors import InputError


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """Write every file aside first, so that a full disk leaves all earlier ones as they were."""
    drafts = {path: path.with_name(f".{uuid4().hex}.part") for path in contents}
    try:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts[path].write_bytes(content.encode() if isinstance(content, str) else content)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        for draft in filter(Path.exists, drafts.values()):
            draft.unlink()


def table_name(path: Path) -> str:
    """A data file's name without its suffixes, for naming what is made from it."""
    return (path.with_suffix("") if path.suffix.lower() == ".gz" else path).stem


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Raise where an output is one of the inputs, under whatever name."""
    sources = [source for source in inputs if source.exists()]
    for output in filter(Path.exists, outputs):
        if any(output.samefile(source) for source in sources):
            raise InputError(f"{output} is an input of this command; choose another --out")
