import pytest
import toy_world
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def coco(tmp_path_factory):
    """A COCO file of 12 toy pictures, which are in `images` beside it."""
    return toy_world.write_coco(tmp_path_factory.mktemp("toy"), 12)


@pytest.fixture(scope="session")
def photos(coco):
    return coco.parent / "images"


@pytest.fixture(scope="module")
def cluster():
    """The address of a Ray cluster of two workers."""
    from semlens.runtime.cluster import connected

    with connected("local", 2):
        yield "local"


@pytest.fixture
def eyes(monkeypatch, tmp_path_factory):
    """The toy detector, which with toy encoders stands in for the real ones."""
    import toy_eyes

    return toy_eyes.install(monkeypatch, tmp_path_factory.getbasetemp() / "cache")


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `semlens` in this process, and returns its exit status, output and errors."""
    from semlens.cli import main

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["semlens", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run
