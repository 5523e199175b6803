import tomllib

from support import ROOT


def test_an_install_has_every_folder_of_source():
    """The tests run on an editable install, which finds a folder whether or not it is listed."""
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {file.parent.relative_to(ROOT / "harness") for file in (ROOT / "harness").rglob("*.py")}
    assert {".".join(("ort_parity", *folder.parts)) for folder in folders} <= set(listed)
