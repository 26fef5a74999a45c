"""From a path or standard input to decompressed bytes."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zlib
from pathlib import Path
from typing import BinaryIO

from svmsym.data.limits import MAX_BYTES
from svmsym.errors import InputError

_COMPRESSED = {
    rb"\x1f\x8b": gzip.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
}


def read_bytes(source: str | Path) -> bytes:
    """The content of a file, or of standard input for "-", decompressed if it is compressed."""
    try:
        if str(source) == "-":
            content = _within_limit(sys.stdin.buffer)
        else:
            with open(source, "rb") as stream:
                content = _within_limit(stream)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error
    for signature, opener in _COMPRESSED.items():
        if re.match(signature, content):
            try:
                return _within_limit(opener(io.BytesIO(content)))  # type: ignore[operator]
            except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
                raise InputError(f"the compressed data are damaged: {error}") from error
    return content


def check_size(size: int) -> None:
    """Refuse content of more bytes than the limit."""
    if size > MAX_BYTES:
        raise InputError(f"the data take more than the limit of {MAX_BYTES >> 20} MiB")


def _within_limit(stream: BinaryIO) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(2**22):
        content.write(chunk)
        check_size(content.tell())
    return content.getvalue()
