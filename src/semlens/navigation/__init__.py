"""Object search: a headless simulator, its Gymnasium environments, and agents. Importing this registers those."""

from semlens.core.errors import needing

with needing("nav", "Object search"):
    import gymnasium
    import numba  # noqa: F401
    import yaml  # noqa: F401

from semlens.navigation.episodes import Episode
from semlens.navigation.worlds.loading import load_worlds

__all__ = ["Episode", "load_worlds"]

for _name, _worlds in (("GridSearch", "grid:100"), ("ObjectSearch", "houses:20")):
    gymnasium.register(
        f"semlens/{_name}-v0",
        entry_point="semlens.navigation.envs:SearchEnv",
        vector_entry_point="semlens.navigation.envs:SearchVectorEnv",
        kwargs={"worlds": _worlds},
    )
