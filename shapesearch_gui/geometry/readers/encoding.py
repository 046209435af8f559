"""Text in any encoding."""

import codecs
import unicodedata

_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
_WESTERN = ["utf_8", "cp437"]
_EASTERN = ["cp866", "cp932", "gb18030", "cp949", "cp950"]
_TELLING = 12  # bytes beyond ASCII. With fewer, a German name is as likely to pass for Korean.


def narrow(data: bytes) -> bytes:
    """Bytes in which ASCII stands for itself.

    Only keywords and numbers matter, so only UTF-16 and UTF-32 need decoding.
    """
    if b"\0" in data[:4] or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        import charset_normalizer

        if match := charset_normalizer.from_bytes(data, cp_isolation=_WIDE, threshold=1).best():
            data = str(match).encode(errors="replace")
    return data.removeprefix(codecs.BOM_UTF8)


def of_names(names: list[bytes]) -> str:
    """The encoding of a ZIP's names. Many systems write their own, and do not say which."""
    import charset_normalizer

    text = b"\n".join(names)
    candidates = _WESTERN + _EASTERN * (sum(byte > 127 for byte in text) >= _TELLING)
    match = charset_normalizer.from_bytes(text, cp_isolation=candidates).best()
    return match.encoding if match else "cp437"


def folded(name: str) -> str:
    """Equal for names that differ in case, or in whether accents are apart, as on a Mac."""
    return unicodedata.normalize("NFD", name).casefold()
