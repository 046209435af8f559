"""File sizes and dates, written as the user's locale writes them."""

from PySide6.QtCore import QDateTime, QLocale


def file_size(size: int) -> str:
    """Write a number of bytes, such as "1.2 MB"."""
    return QLocale().formattedDataSize(size, 1, QLocale.DataSizeFormat.DataSizeSIFormat)


def date(seconds: float) -> str:
    """Write a time given in seconds since the epoch."""
    return QLocale().toString(QDateTime.fromSecsSinceEpoch(int(seconds)), "d MMM yyyy, HH:mm")
