"""Text in any encoding."""

import codecs
import unicodedata

_WIDE = ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]


def narrow(data: bytes) -> bytes:
    """Bytes in which ASCII stands for itself.

    Only keywords and numbers matter, so only UTF-16 and UTF-32 need decoding.
    """
    if b"\0" in data[:4] or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        import chardet

        if codec := chardet.detect(data, include_encodings=_WIDE, no_match_encoding=None)[
            "encoding"
        ]:
            data = data.decode(codec, "replace").encode()
    return data.removeprefix(codecs.BOM_UTF8)


def decoded(names: list[bytes]) -> list[str]:
    """Decode names that share an encoding which their file does not declare."""
    if all(map(bytes.isascii, names)):  # which spares most files the import
        return [name.decode() for name in names]
    import chardet

    codec = chardet.detect(b"\n".join(names))["encoding"] or "utf-8"
    return [name.decode(codec, "replace") for name in names]


def folded(name: str) -> str:
    """Equal for names that differ in case, or in whether accents are apart, as on a Mac."""
    return unicodedata.normalize("NFD", name).casefold()
