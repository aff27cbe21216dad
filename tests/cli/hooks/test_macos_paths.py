"""macOS opens a file by any letter case or Unicode form of its path, so agents write them all."""

import unicodedata

import pytest

from server.checkout import files
from tests.support.repository import Repository
from tests.support.session import Session

NOTE = "Amounts are whole cents"


@pytest.mark.parametrize("on_disk", ["NFC", "NFD"])
@pytest.mark.parametrize("written", ["Café/Menü.py", "café/menü.PY", "Cafe\u0301/Menu\u0308.py"])
def test_a_files_notes_come_however_its_path_is_written(
    agent, store, tmp_path, monkeypatch, on_disk, written
):
    monkeypatch.setattr(files, "_IS_MACOS", True)
    shop = Repository(tmp_path / "Shop", {unicodedata.normalize(on_disk, "Café/Menü.py"): ""})
    agent.remember(NOTE, files=["Café/Menü.py"], workspace_path=shop.path)
    read = f"{shop.path.removesuffix('Shop')}shop/{written}"
    assert NOTE in Session(store, "one", shop.path).hook("tool", files=(read,))
    assert NOTE not in Session(store, "two", shop.path).hook("tool", files=(f"{read}c",))
