from pathlib import Path

import pytest

from tests.files.reading import read_links


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes under a name that gives no hint of the format."""

    def write(content: str | bytes) -> Path:
        path = tmp_path / "input"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    """The links in some content, as tuples."""

    def read(content: str | bytes, **flags) -> list[tuple]:
        return read_links(write(content), **{"format": "edges"} | flags)

    return read
