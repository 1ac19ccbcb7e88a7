"""What Windows does differently, played here."""

import io
import ntpath
import os
import sys
from pathlib import Path

import pytest

from reportgen.system.console import tolerate_any_encoding
from reportgen.system.files import relative_path


@pytest.mark.parametrize(
    ("encoding", "expected"), [("cp1252", "lambda R² -1 \\u6771"), ("cp932", "λ R2 －1 東")]
)
def test_a_narrow_encoding_gets_plainer_spellings(monkeypatch, encoding, expected):
    stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    monkeypatch.setattr(sys, "stdout", stream)
    monkeypatch.setattr(sys, "stderr", stream)
    tolerate_any_encoding()
    print("λ R² −1 東", end="")
    assert stream.buffer.getvalue().decode(encoding) == expected


def test_a_path_on_another_drive_stays_whole(monkeypatch):
    monkeypatch.setattr(os.path, "relpath", ntpath.relpath)
    assert relative_path(Path("D:/data/a.csv"), Path("C:/specs")).endswith("D:/data/a.csv")
