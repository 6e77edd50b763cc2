import pytest


@pytest.fixture(autouse=True)
def _in_an_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def packages(tmp_path_factory, monkeypatch):
    """A folder for `install_package`."""
    folder = tmp_path_factory.mktemp("packages")
    monkeypatch.setenv("PYTHONPATH", str(folder))
    return folder
