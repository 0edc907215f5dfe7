"""Users' text, made safe to show."""


def printable(text: str) -> str:
    """With its control characters spelt out."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
