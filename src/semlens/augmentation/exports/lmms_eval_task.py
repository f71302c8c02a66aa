"""Tasks for lmms-eval's `--include_path`."""

from collections.abc import Sequence

from semlens.augmentation.exports.tasks import TaskWriter, template


class LmmsEvalTask(TaskWriter):
    def _finish(self, splits: Sequence[str]) -> None:
        super()._finish(splits)
        self._save("utils.py", template("lmms_eval_utils.py"))
        for split in splits:
            task = "semlens" if split == splits[-1] else f"semlens_{split}"
            self._save(f"{task}.yaml", template("lmms_eval.yaml").decode().format(task=task, split=split).encode())
