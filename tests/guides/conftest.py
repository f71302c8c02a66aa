import pytest
from examples import run_guide


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def guide(command, monkeypatch):
    """Runs a page's examples in order, and returns what each command printed and the names that its Python made.

    `swaps` replaces text in them, such as a model's name by a tiny model. An example that holds a text in `leave` is
    not run. With `exact`, a command must print what the page shows. Other keywords are names that the Python uses.
    """

    def run(page, swaps=(), leave=(), exact=False, **given):
        return run_guide(page, command, monkeypatch, swaps, leave, exact, given)

    return run
