import pytest

from tests.library.kit import engine, library, open_library, share_engine  # noqa: F401

_shared_engine = pytest.fixture(share_engine, scope="session", name="_shared_engine")
