"""Keeping the user's text, and a model's, text in a terminal."""


def printable(text: str) -> str:
    """Escape sequences are spelled out, since a terminal would obey them."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
