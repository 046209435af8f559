"""Says why a download from Hugging Face failed, and what to do about it."""

import errno
import ssl
from collections.abc import Iterator
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

_STATUSES = {
    401: "The server has no such model, or refuses the token in HF_TOKEN (HTTP 401).",
    403: "The server, or a firewall on the way, refuses access (HTTP 403).",
    404: "The server has no such file (HTTP 404). If HF_ENDPOINT names a mirror, try without it.",
    407: "The proxy wants a login (HTTP 407). Check HTTPS_PROXY.",
    429: "The server has had too many requests (HTTP 429). Try again later.",
}


def explain(error: BaseException) -> str:
    """One or two sentences. They never quote a proxy's address, which may hold a password."""
    from huggingface_hub import constants
    from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled

    # By name, since the hub client's HTTP library differs between its releases.
    kinds = {kind.__name__ for cause in _causes(error) for kind in type(cause).__mro__}
    address = urlsplit(constants.ENDPOINT)
    proxied = {address.scheme, "all"} & getproxies().keys() and not proxy_bypass(address.netloc)
    if isinstance(error, OfflineModeIsEnabled):
        return "Downloads are turned off: unset HF_HUB_OFFLINE to allow the network."
    if isinstance(error, HfHubHTTPError):
        status = error.response.status_code
        return _STATUSES.get(status, f"The server failed (HTTP {status}). Try again later.")
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in _causes(error)):
        return (
            "The server's certificate is not trusted. Behind a proxy that inspects traffic, "
            "set SSL_CERT_FILE to its certificate."
        )
    if "ProxyError" in kinds:
        return f"The proxy refused the connection ({error}). Check HTTPS_PROXY."
    if kinds & {"ConnectError", "ConnectTimeout"}:
        if proxied:
            return "The proxy cannot be reached. Connect to its network, or check HTTPS_PROXY."
        return "The server cannot be reached. Connect to the network."
    if "TransportError" in kinds:
        return "The connection broke or went silent. Try again, and the download will resume."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"The disk of {constants.HF_HUB_CACHE} is full. Make room, or move it with HF_HOME."
    if isinstance(error, OSError) and error.strerror:
        return (
            f"The cache {constants.HF_HUB_CACHE} cannot be written ({error.strerror}). "
            "Move it with HF_HOME."
        )
    return str(error) or f"{type(error).__name__}."


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
