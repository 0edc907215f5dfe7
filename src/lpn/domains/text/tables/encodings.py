"""A table's bytes as text."""

import codecs
import contextlib
import re

import lpn

# What spreadsheets save. With rarer ones among them, short files are guessed wrongly more often.
_WESTERN = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252"
_OTHERS = "cp1250 cp1251 cp1253 cp1254 cp1255 cp1256 cp1257 cp874 cp932 cp949 gb18030 big5hkscs"
_SIGN_BY_A_DIGIT = re.compile(rb"[\x80\xa0-\xbf](?:(?<=\d.)|(?<=\d .)|(?= ?\d))")


def decode(source: str, data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, with any byte-order mark, and the encoding that makes the same `data` of it."""
    name = encoding or _guess(data) or "utf-8"
    try:
        codec = _keeping_the_mark(codecs.lookup(name).name, data)
        text = data.decode(codec)
    except LookupError:
        advice = "Give one such as utf-8 or windows-1250"
        raise lpn.InputError(f"no encoding of text is named '{name}'. {advice}") from None
    except UnicodeError as error:
        cause = f"is no text in {name} (at byte {getattr(error, 'start', 0) + 1:,})"
    else:
        if "\0" not in text:
            return text, codec
        cause = f"is no text in {name} (it has the character U+0000)"
    raise lpn.InputError(f"{source}: {cause}: save it as CSV or .xlsx, or give its --encoding")


def _guess(data: bytes) -> str | None:
    with contextlib.suppress(UnicodeError):
        if "\0" not in data.decode():
            return "utf-8"  # Loading chardet would take longer than filling a small table.

    import chardet

    # chardet knows words. With none to go by, it would take £5 for Ł5, and 25°C for Chinese.
    has_words = not _SIGN_BY_A_DIGIT.sub(b"", data).isascii()
    likely = f"{_WESTERN} {_OTHERS}" if has_words else _WESTERN
    return chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=likely.split(), compat_names=False
    )["encoding"]


def _keeping_the_mark(codec: str, data: bytes) -> str:
    """With the byte order named, the mark stays in the text, and is written back as it was."""
    if codec in ("utf-16", "utf-32"):
        return codec + ("-be" if data.startswith("\ufeff".encode(f"{codec}-be")) else "-le")
    return "utf-8" if codec in ("ascii", "utf-8-sig") else codec
