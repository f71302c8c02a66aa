"""`nav eval`."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache, partial
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any

from semlens.core import InputError
from semlens.navigation.agents.base import Agent
from semlens.navigation.agents.choosing import Entrant
from semlens.navigation.envs import SearchEnv, simulator
from semlens.navigation.episodes import Episode
from semlens.navigation.metrics import Outcome, figures
from semlens.navigation.playing import STREAM, Episodes, Stint, chosen_episodes, play
from semlens.navigation.worlds.loading import File, World, Worlds
from semlens.runtime import Crew, progress_bar
from semlens.runtime.files import check_own, write_file

PAPER_SEEDS = (1, 5, 13, 45, 99)
# So many episodes travel to a worker together.
_BATCH = 8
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
    workers: int = 1,
    progress: bool = True,
    **settings: Any,
) -> dict[str, Any]:
    """Play episodes, and return SR, SPL, AS, MS and AR with their `intervals`, in all and by `groups`.

    `settings` are those of the environments. Without a seed, an agent that draws at random plays given episodes once
    with each of the paper's five. `out` gets a JSON line for each episode, and can be given as `episodes` again.
    The results are the same for any number of `workers`.
    """
    began, crew = time.perf_counter(), Crew(workers)
    entrant = Entrant(agent, worlds, checkpoint, knowledge, settings)
    if out is not None:
        check_own(Path(out), _MARK, "nav eval")
        if isinstance(episodes, str | Path) and Path(out).resolve() == Path(episodes).resolve():
            raise InputError(f"--out {out} is the file of episodes. Choose another name.")
    env = SearchEnv(entrant.worlds, **entrant.settings_for(episodes is None))
    if episodes is None and not crew.alone and (count is None or count >= len(entrant.worlds)):
        _survey(entrant.worlds, workers)
    listed, skipped = chosen_episodes(env.simulator, episodes, count, seed or 0)
    seeds = PAPER_SEEDS if seed is None and episodes is not None and entrant.chancy else (seed or 0,)
    outcomes = []
    with progress_bar("Playing episodes", len(seeds) * len(listed), progress) as advance:
        for outcome in _played(entrant, env, listed, seeds, crew):
            outcomes.append(outcome)
            advance()
    outcomes.sort(key=lambda own: (own.seed, own.number))
    if out is not None:
        write_file(Path(out), "".join(map(_line, outcomes)).encode())

    goals, digests = set(entrant.known.origin.goals), set(entrant.known.origin.worlds)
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


def _survey(worlds: Sequence[World], threads: int) -> None:
    """Drawing episodes needs each world's goals. The ray caster that finds them does not hold the GIL."""
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(attrgetter("goals"), worlds, buffersize=2 * threads))


def _played(
    entrant: Entrant, env: SearchEnv, episodes: list[Episode], seeds: Sequence[int], crew: Crew
) -> Iterator[Outcome]:
    length, batch = (STREAM, 1) if entrant.chancy else (1, _BATCH)
    stints = (Stint(seed, at, episodes[at : at + length]) for seed in seeds for at in range(0, len(episodes), length))
    if crew.alone:  # Then each outcome shows as progress as soon as it is known.
        yield from chain.from_iterable(map(_player(entrant, env), stints))
        return

    def start() -> Callable[[Stint], list[Outcome]]:
        player = _player(entrant, env)
        return lambda stint: list(player(stint))

    with closing(crew.map(start, stints, batch)) as results:
        yield from chain.from_iterable(results)


def _player(entrant: Entrant, env: SearchEnv) -> Callable[[Stint], Iterator[Outcome]]:
    if learner := entrant.learner:
        from semlens.navigation.learners.playing import AT_ONCE, play_together

        many = cache(partial(simulator, entrant.worlds, **entrant.settings))
        return lambda stint: play_together(learner, many(min(len(stint.episodes), AT_ONCE)), stint)
    agents = cache(partial(entrant.player, env.simulator))

    def one_by_one(stint: Stint) -> Iterator[Outcome]:
        for number, episode in enumerate(stint.episodes, stint.first):
            *_, last = play(env, agents(stint.draws), episode, stint.seed, number)
            yield Outcome(number, stint.seed, episode, last["success"], last["steps"], last["shortest"])

    return one_by_one


def _grouped(outcomes: list[Outcome], seen: Callable[[Outcome], tuple[bool, bool]]) -> list[dict[str, Any]]:
    words = ("unseen", "seen")
    return [
        {"worlds": words[key[0]], "goals": words[key[1]], **figures([own for own in outcomes if seen(own) == key])}
        for key in sorted(set(map(seen, outcomes)), reverse=True)
    ]


def _line(outcome: Outcome) -> str:
    played = {name: getattr(outcome, name) for name in ("seed", "success", "steps", "shortest")}
    return f"{json.dumps(outcome.episode._asdict() | played)[:-1]}, {_MARK}}}\n"
