import pytest

from fairens.spelling import as_flag, spelled_by


@pytest.fixture
def command_words():
    """Messages name options as the command line does."""
    with spelled_by(as_flag):
        yield
