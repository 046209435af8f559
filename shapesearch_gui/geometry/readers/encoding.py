"""Text in any encoding, as bytes in which ASCII stands for itself."""

import codecs

_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]


def narrow(data: bytes) -> bytes:
    """Only keywords and numbers matter, so only UTF-16 and UTF-32 need decoding."""
    if b"\0" in data[:4]:
        import charset_normalizer

        if match := charset_normalizer.from_bytes(data, cp_isolation=_WIDE, threshold=1).best():
            data = str(match).encode(errors="replace")
    return data.removeprefix(codecs.BOM_UTF8)
