"""The commands `nav eval`, `nav watch`, `nav train` and `nav views`."""

import json
import shlex
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import semlens
from semlens.cli.options import Changes, Device, Json, Knowledge, changes
from semlens.cli.printing import console, counted, print_reasons, printable, table

nav = Typer(rich_markup_mode=None, no_args_is_help=True)

Worlds = Annotated[
    list[str],
    Argument(
        metavar="WORLDS...",
        help="ProcTHOR houses, iTHOR rooms, a ROS map or grid maps; or generated ones: houses, grid. "
        "NAME:N takes the first N, and NAME:A-B a range.",
    ),
]
_TRAINED = "lens, hrl-grg, hiem, gaple, perceiver, dqn, h-dqn, a2c, option-critic, scene-priors, or an ablation"
Agent = Annotated[str, Option(metavar="A", help=f"random, oracle, frontier, {_TRAINED}.")]
Starts = Annotated[str | None, Option(metavar="hidden|showing|any", help="Whether drawn starts have the goal in view.")]
Episodes = Annotated[Path | None, Option(metavar="FILE", help="The episodes to play. Without it they are drawn.")]
Assets = Annotated[Path | None, Option(metavar="FILE", help="ProcTHOR's asset database, if not beside the houses.")]
Checkpoint = Annotated[Path | None, Option(metavar="DIR", help="What `nav train` wrote, in place of the shipped one.")]
Goals = Annotated[str | None, Option(metavar="A,B", help="Only these goals.")]
MaxSteps = Annotated[int | None, Option(metavar="N", help="The step limit: 100 on a grid and 1,000 indoors.")]
SegmentationNoise = Annotated[float, Option(metavar="P", help="The chance that a thing is misnamed in a frame.")]
OdometryNoise = Annotated[float, Option(metavar="S", help="The error of each measured move, as a share of a step.")]
NavSeed = Annotated[int, Option(metavar="N", help="Seeds all that is drawn at random.")]


@nav.callback()
def _group() -> None:
    """Search for objects in simulated houses and grid worlds.

    \b
    Example:
      semlens nav eval houses --agent lens
    """


@nav.command("eval")
def evaluate(
    worlds: Worlds,
    agent: Agent,
    episodes: Episodes = None,
    assets: Assets = None,
    count: Annotated[int | None, Option(metavar="N", help="How many to play. Drawn: 5 a world, at least 100.")] = None,
    goals: Goals = None,
    checkpoint: Checkpoint = None,
    knowledge: Knowledge = None,
    starts: Starts = None,
    max_steps: MaxSteps = None,
    segmentation_noise: SegmentationNoise = 0,
    odometry_noise: OdometryNoise = 0,
    seed: Annotated[int | None, Option(metavar="N", help="Seeds the episodes, the noise and the agent.")] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write each episode and its outcome as JSON Lines.")
    ] = None,
    workers: Annotated[int, Option(metavar="N", help="The number of processes that share the episodes.")] = 1,
    as_json: Json = False,
) -> None:
    """Play episodes, and give SR, SPL, AS / MS and AR with 95% intervals.

    \b
    Example:
      semlens nav eval houses.jsonl.gz --assets asset-database.json --agent lens
    """
    result = semlens.nav_eval(
        worlds, agent, episodes=episodes, count=count, seed=seed, checkpoint=checkpoint, knowledge=knowledge, out=out,
        workers=workers,
        **_settings(assets, goals, starts, max_steps, segmentation_noise, odometry_noise),
    )  # fmt: skip
    if as_json:
        print(json.dumps(result))
        return
    terminal, runs = console(), f", with each of {len(result['seeds'])} seeds" * (len(result["seeds"]) > 1)
    terminal.print(f"{agent}: {counted(result['episodes'], 'episode')} in {counted(result['worlds'], 'world')}{runs}")
    figures = table("worlds, goals", "episodes", "SR", "SPL", "AS / MS", "AR")
    for group in result["groups"]:
        figures.add_row(f"{group['worlds']}, {group['goals']}", *_cells(group))
    if len(result["groups"]) > 1:
        figures.add_row("all", *_cells(result))
    terminal.print(figures)
    print_reasons(terminal, "Episodes skipped", result["skipped"])


@nav.command()
def watch(
    worlds: Worlds,
    agent: Agent,
    out: Annotated[Path, Option(metavar="FILE", help="The GIF, MP4 or WebM file to write.")],
    episodes: Episodes = None,
    episode: Annotated[int, Option(metavar="N", help="Which of the episodes of `nav eval`, from 0.")] = 0,
    assets: Assets = None,
    goals: Goals = None,
    checkpoint: Checkpoint = None,
    knowledge: Knowledge = None,
    starts: Starts = None,
    max_steps: MaxSteps = None,
    segmentation_noise: SegmentationNoise = 0,
    odometry_noise: OdometryNoise = 0,
    seed: NavSeed = 0,
    as_json: Json = False,
) -> None:
    """Film an episode: the view, the map with the path, and the agent's belief.

    \b
    Example:
      semlens nav watch houses --agent lens --goals toaster --out search.gif
    """
    result = semlens.nav_watch(
        worlds, agent, out, episodes=episodes, episode=episode, seed=seed, checkpoint=checkpoint, knowledge=knowledge,
        **_settings(assets, goals, starts, max_steps, segmentation_noise, odometry_noise),
    )  # fmt: skip
    told = (
        f"{out}: {agent} {'found' if result['success'] else 'did not find'} the goal {result['goal']} in "
        f"{result['world']} in {counted(result['steps'], 'step')}. The shortest way takes {result['shortest']}."
    )
    print(json.dumps(result) if as_json else printable(told))


@nav.command()
def train(
    worlds: Worlds,
    agent: Annotated[str, Option(metavar="A", help=f"{_TRAINED}.")],
    out: Annotated[Path, Option(metavar="DIR", help="The run to make or continue, which --checkpoint then takes.")],
    assets: Assets = None,
    goals: Goals = None,
    hold_out: Annotated[str | None, Option(metavar="A,B", help="Goals not to train on. On a grid: 2,5,10,13.")] = None,
    steps: Annotated[int | None, Option(metavar="N", help="A learner's steps. By default a million.")] = None,
    settings: Changes = None,
    seed: NavSeed = 0,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Train an agent in these worlds. Run it again to continue.

    \b
    Example:
      semlens nav train grid:100 --agent hrl-grg --out run/
    """
    result = semlens.nav_train(
        worlds, agent, out, goals=goals, hold_out=hold_out, steps=steps, settings=changes(settings), seed=seed,
        assets=assets, device=device,
    )  # fmt: skip
    trained = f"{counted(len(result['goals']), 'goal')} in {counted(result['worlds'], 'world')}"
    curves = f" Its learning curves are in {out / 'curves.png'}." * bool(result["log"])
    print(json.dumps(result) if as_json else printable(f"{out} holds {agent}, trained on {trained}.{curves}"))


@nav.command()
def views(
    worlds: Worlds,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to make.")],
    assets: Assets = None,
    count: Annotated[int, Option(metavar="N", help="How many views.")] = 100,
    size: Annotated[int, Option(metavar="N", help="Their width and height in pixels.")] = 512,
    seed: NavSeed = 0,
    as_json: Json = False,
) -> None:
    """Write views of indoor worlds with exact labels and depth, for `audit` and `augment`.

    \b
    Example:
      semlens nav views houses --out rooms/
    """
    result = semlens.nav_views(worlds, out, count=count, size=size, seed=seed, assets=assets)
    given = shlex.join([str(out / "instances.json"), "--depth", str(out / "depth")])
    told = f"{counted(count, 'view')} of {counted(result['things'], 'thing')}. Give `audit` or `augment`: {given}"
    print(json.dumps(result) if as_json else printable(told))


def _settings(
    assets: Path | None, goals: str | None, starts: str | None, steps: int | None, *noises: float
) -> dict[str, Any]:
    named = zip(("segmentation_noise", "odometry_noise"), noises, strict=True)
    task = {"assets": assets, "goals": goals, "starts": starts, "max_steps": steps}
    return task | {name: own for name, own in named if own}


def _cells(group: dict[str, Any]) -> list[str]:
    """Each figure, with its interval below it."""
    sr, spl, ar = (
        "{:.2f}\n{:.2f}-{:.2f}".format(group[name], *group["intervals"][name]) for name in ("sr", "spl", "ar")
    )
    steps = "{:.2f} / {:.2f}\n{:.0f}-{:.0f} / {:.0f}-{:.0f}"
    found = group["sr"] and steps.format(group["as"], group["ms"], *group["intervals"]["as"], *group["intervals"]["ms"])
    return [f"{group['episodes']:,}", sr, spl, found or "none", ar]
