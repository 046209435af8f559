"""Says which files hold SigLIP's pretrained towers and its tokeniser."""

from shapesearch_gui.descriptors.downloads.hub import HubFile

TENSORS, TOKENISER = "model.safetensors", "tokenizer.json"
# The revision, and each file's SHA-256 and bytes. Stored embeddings depend on these very bytes.
_PINNED = {
    "siglip-base-patch16-224": (
        "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
        {
            TENSORS: (
                "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
                812_672_320,
            ),
            TOKENISER: (
                "c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920",
                2_399_357,
            ),
        },
    ),
}


def siglip_file(network: str, name: str) -> HubFile:
    revision, files = _PINNED.get(network, ("main", {}))
    title = "SigLIP" if name == TENSORS else "SigLIP's tokeniser"
    return HubFile(title, f"google/{network}", name, revision, *files.get(name, ("", 0)))
