import pytest

from fairens.cli.spelling import spell
from fairens.options import spelled_by


@pytest.fixture
def command_words():
    """Messages name options as the command line does."""
    with spelled_by(spell):
        yield
