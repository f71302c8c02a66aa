"""What long jobs need: a store that survives a kill, atomic files, prefetching and progress."""

from semlens.runtime.files import replacing
from semlens.runtime.prefetch import prefetched
from semlens.runtime.progress import progress_bar
from semlens.runtime.store import RunStore

__all__ = ["RunStore", "prefetched", "progress_bar", "replacing"]
