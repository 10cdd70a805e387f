"""Which eqscout this is, so that what one has cached or sent is never read by another."""

import zlib
from functools import cache
from pathlib import Path


@cache
def build() -> str:
    """The release alone would not do, since an install from git keeps its number while the code changes."""
    from importlib import metadata

    checksum = 0
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        checksum = zlib.crc32(
            source.read_bytes().replace(b"\r\n", b"\n"), checksum
        )  # git adds them on Windows
    return f"{metadata.version('eqscout')}-{checksum:08x}"
