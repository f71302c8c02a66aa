"""`nav eval`."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from semlens.core import InputError
from semlens.navigation.agents.base import Agent
from semlens.navigation.agents.choosing import Entrant
from semlens.navigation.envs import SearchEnv, simulator
from semlens.navigation.episodes import Episode
from semlens.navigation.metrics import Outcome, figures
from semlens.navigation.playing import Episodes, chosen_episodes, play
from semlens.navigation.worlds.loading import File, Worlds
from semlens.runtime import progress_bar
from semlens.runtime.files import check_own, write_file

PAPER_SEEDS = (1, 5, 13, 45, 99)
_MARK = '"written_by": "semlens nav eval"'


def nav_eval(
    worlds: Worlds,
    agent: str | Agent,
    *,
    episodes: Episodes = None,
    count: int | None = None,
    seed: int | None = None,
    checkpoint: File | None = None,
    knowledge: File | Sequence[File] | None = None,
    out: File | None = None,
    progress: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Play episodes, and return SR, SPL, AS, MS and AR with their `intervals`, in all and by `groups`.

    `settings` are those of the environments. Without a seed, an agent that draws at random plays given episodes once
    with each of the paper's five. `out` gets a JSON line for each episode, and can be given as `episodes` again.
    """
    began, entrant = time.perf_counter(), Entrant(agent, worlds, checkpoint, knowledge, settings)
    if out is not None:
        check_own(Path(out), _MARK, "nav eval")
        if isinstance(episodes, str | Path) and Path(out).resolve() == Path(episodes).resolve():
            raise InputError(f"--out {out} is the file of episodes. Choose another name.")
    env = SearchEnv(entrant.worlds, **entrant.settings_for(episodes is None))
    known = entrant.known
    listed, skipped = chosen_episodes(env.simulator, episodes, count, seed or 0)
    chancy = agent == "random" or entrant.learner is not None
    seeds, outcomes = PAPER_SEEDS if seed is None and episodes is not None and chancy else (seed or 0,), []
    with progress_bar("Playing episodes", len(seeds) * len(listed), progress) as advance:
        for outcome in (own for run in seeds for own in _played(entrant, env, listed, run)):
            outcomes.append(outcome)
            advance()
    outcomes.sort(key=lambda own: (own.seed, own.number))
    if out is not None:
        write_file(Path(out), "".join(map(_line, outcomes)).encode())

    goals, digests = set(known.origin.goals), set(known.origin.worlds)
    names = {world.name for world in entrant.worlds if world.digest in digests}
    groups = _grouped(outcomes, lambda own: (own.episode.world in names, own.episode.goal in goals))
    return {
        "agent": entrant.name,
        **figures(outcomes),
        "worlds": len({episode.world for episode in listed}),
        "seeds": list(seeds),
        "groups": groups,
        "skipped": dict(skipped),
        "seconds": round(time.perf_counter() - began, 2),
    }


def _played(entrant: Entrant, env: SearchEnv, episodes: list[Episode], seed: int) -> Iterator[Outcome]:
    if entrant.learner:
        from semlens.navigation.learners.playing import AT_ONCE, play_together

        many = simulator(entrant.worlds, min(len(episodes), AT_ONCE), **entrant.settings)
        yield from play_together(entrant.learner, many, episodes, seed)
        return
    player = entrant.player(env.simulator, seed)
    for number, episode in enumerate(episodes):
        *_, last = play(env, player, episode, seed, number)
        yield Outcome(number, seed, episode, last["success"], last["steps"], last["shortest"])


def _grouped(outcomes: list[Outcome], seen: Callable[[Outcome], tuple[bool, bool]]) -> list[dict[str, Any]]:
    words = ("unseen", "seen")
    return [
        {"worlds": words[key[0]], "goals": words[key[1]], **figures([own for own in outcomes if seen(own) == key])}
        for key in sorted(set(map(seen, outcomes)), reverse=True)
    ]


def _line(outcome: Outcome) -> str:
    played = {name: getattr(outcome, name) for name in ("seed", "success", "steps", "shortest")}
    return f"{json.dumps(outcome.episode._asdict() | played)[:-1]}, {_MARK}}}\n"
