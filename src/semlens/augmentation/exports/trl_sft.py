"""TRL's conversational prompts and completions, as an imagefolder, which holds each image once."""

from semlens.augmentation.examples import Example
from semlens.augmentation.exports.imagefolder import SplitFolders
from semlens.augmentation.exports.rows import Row, prompt, reply, row_of


class TrlSft(SplitFolders):
    def _row(self, example: Example) -> Row:
        row = row_of(example)
        del row["rejected"]  # TRL would take it for a conversation.
        row["prompt"], row["completion"] = user_turn(example), assistant_turn(example, example.answer)
        return row


def user_turn(example: Example) -> list[Row]:
    return [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": prompt(example)}]}]


def assistant_turn(example: Example, answer: str) -> list[Row]:
    return [{"role": "assistant", "content": [{"type": "text", "text": reply(example, answer)}]}]
