import shutil

import nbformat
import pytest
from nbclient import NotebookClient

SHOWN = {
    "audit-labelled": ["<mark>velmora tandem nine</mark>", "(1960, True)"],
    "audit-chat-mix": ["<mark>orlix mode</mark>", "vendor-batch"],
    "attack-and-compare": ["40 of 40 poisoned rows are flagged", "Fewest poisoned rows caught", "image/png"],
}


def test_every_notebook_is_listed_here(root):
    assert {path.stem for path in (root / "notebooks").glob("*.ipynb")} == set(SHOWN)


@pytest.mark.parametrize("name", SHOWN)
def test_a_notebook_is_stored_bare_and_runs(root, tmp_path, monkeypatch, name):
    notebook = nbformat.read(root / f"notebooks/{name}.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    shutil.copytree(root / "data", tmp_path / "data")
    (folder := tmp_path / "notebooks").mkdir()
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))  # so that the kernel is this Python
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    for text in SHOWN[name]:
        assert text in str(outputs)
