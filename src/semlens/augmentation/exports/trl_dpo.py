"""TRL's preference pairs: the label, and an answer that is surely wrong."""

from collections.abc import Sequence

from semlens.augmentation.examples import Example
from semlens.augmentation.exports.imagefolder import SplitFolders
from semlens.augmentation.exports.rows import Row, row_of
from semlens.augmentation.exports.trl_sft import assistant_turn, user_turn


class TrlDpo(SplitFolders):
    def _held(self, examples: Sequence[Example]) -> Sequence[Example]:
        kept = [example for example in examples if example.rejected and example.rejected != example.answer]
        if dropped := len(examples) - len(kept):
            self.left_out["no answer is known to be wrong"] += dropped
        return kept

    def _row(self, example: Example) -> Row:
        row = row_of(example)
        row["prompt"], row["chosen"] = user_turn(example), assistant_turn(example, example.answer)
        row["rejected"] = assistant_turn(example, row["rejected"])
        return row
