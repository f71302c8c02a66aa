"""`nav watch`."""

import io
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from semlens.core import InputError
from semlens.navigation.agents.base import Agent
from semlens.navigation.agents.choosing import Entrant
from semlens.navigation.drawing import Plan, frame
from semlens.navigation.envs import SearchEnv
from semlens.navigation.episodes import MAX_EPISODES
from semlens.navigation.playing import Episodes, chosen_episodes, play
from semlens.navigation.worlds.loading import File, Worlds
from semlens.runtime.files import check_own, write_file

_MARK = "Made by semlens nav watch"
_CODECS = {"mp4": "libx264", "webm": "libvpx-vp9"}
_RATE = 8


def nav_watch(
    worlds: Worlds,
    agent: str | Agent,
    out: File,
    *,
    episodes: Episodes = None,
    episode: int = 0,
    seed: int = 0,
    checkpoint: File | None = None,
    knowledge: File | Sequence[File] | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Film one of the episodes that `nav_eval` plays with these arguments, as a GIF, MP4 or WebM file."""
    if (kind := Path(out).suffix[1:].lower()) not in ("gif", *_CODECS):
        raise InputError(f"--out {out} must end in one of: gif, {', '.join(_CODECS)}.")
    check_own(Path(out), _MARK, "nav watch")
    entrant = Entrant(agent, worlds, checkpoint, knowledge, settings)
    simulator = (env := SearchEnv(entrant.worlds, **entrant.settings_for(episodes is None))).simulator
    listed, _ = chosen_episodes(simulator, episodes, episode + 1 if 0 <= episode < MAX_EPISODES else 1, seed)
    if not 0 <= episode < len(listed):
        raise InputError(f"There is no episode {episode}. They are numbered from 0.")
    own, player = listed[episode], entrant.player(simulator, seed)
    result = {"out": os.fspath(out), **own._asdict()}

    def frames() -> Iterator[Image.Image]:
        plan, path = Plan(simulator.worlds[simulator.indices[own.world]], own.goal), []
        for info in play(env, player, own, seed, episode):
            path.append(simulator.pose(0))
            result.update({name: info.get(name) for name in ("success", "steps", "shortest")})
            ending = {None: "", True: ": found", False: ": not found"}[info.get("success")]
            title = f"Goal: {own.goal}. {own.world}, step {info['steps']} (shortest way {info['shortest']}){ending}"
            picture = frame(simulator, plan, path, player.belief() if hasattr(player, "belief") else None, title)
            yield from [picture] * (2 * _RATE if ending else 1)

    write_file(Path(out), _encoded(frames(), kind))
    return result


def _encoded(frames: Iterator[Image.Image], kind: str) -> bytes:
    file, first = io.BytesIO(), next(frames)
    if kind == "gif":
        rest = (own.quantize(method=Image.Quantize.FASTOCTREE) for own in frames)
        first.save(file, "GIF", save_all=True, append_images=rest, duration=1000 // _RATE, loop=0, comment=_MARK)
        return file.getvalue()
    import av

    with av.open(file, "w", kind) as container:
        container.metadata["comment"] = _MARK
        stream: Any = container.add_stream(_CODECS[kind], _RATE, width=first.width, height=first.height)
        picture: Image.Image | None = first
        while picture:
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
            picture = next(frames, None)
        container.mux(stream.encode())
    return file.getvalue()
