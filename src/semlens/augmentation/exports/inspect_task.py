"""A task for `inspect eval`."""

from collections.abc import Sequence

from semlens.augmentation.exports.tasks import TaskWriter, template


class InspectTask(TaskWriter):
    def _finish(self, splits: Sequence[str]) -> None:
        super()._finish(splits)
        self._save("task.py", template("inspect_task.py"))
