"""What long jobs need: a store that survives a kill, atomic files, prefetching, workers and progress."""

from semlens.runtime.crew import Crew
from semlens.runtime.files import replacing
from semlens.runtime.prefetch import prefetched
from semlens.runtime.progress import progress_bar
from semlens.runtime.store import RunStore
from semlens.runtime.workers import mapped

__all__ = ["Crew", "RunStore", "mapped", "prefetched", "progress_bar", "replacing"]
