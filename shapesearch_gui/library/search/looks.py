"""Words or a picture as part of a query, and whether any model resembles them."""

from dataclasses import dataclass

import numpy as np

from shapesearch_gui.descriptors.siglip.names import in_words, lead

_JUDGED = 100  # of the best matches
_LEAST_LEAD = 0.012  # of words over a view's best names
_LEAD_OF_PICTURE, _LEAST_OF_PICTURE = 6.0, 0.7  # the lead's weight beside the cosine; their sum
_LEAST_UNNAMED = {"words": 0.083, "picture": 0.55}  # cosines, for a network without names


@dataclass(frozen=True, eq=False)
class Look:
    """SigLIP's embedding of words or of a picture. `names` are its `name_vectors`."""

    kind: str  # "words" or "picture"
    vector: np.ndarray
    names: np.ndarray | None
    perfect: float  # about the highest cosine that it can have with a view
    expansion: float  # the weight of likeness to the best matches, beside 1 for the match itself
    quality: np.ndarray | None = None  # words less the name nearest to them: "snowy" of a pine
    named: np.ndarray | None = None  # what a picture shows, as words would say it

    @classmethod
    def of_words(cls, vector: np.ndarray, names: np.ndarray | None = None) -> "Look":
        quality = None if names is None else vector - in_words(vector, names)
        return cls("words", vector, names, perfect=0.16, expansion=1.0, quality=quality)

    @classmethod
    def of_picture(cls, vector: np.ndarray, names: np.ndarray | None = None) -> "Look":
        named = None if names is None else in_words(vector, names)
        return cls("picture", vector, names, perfect=1.0, expansion=2.0, named=named)

    def resembles_any(self, views: np.ndarray) -> bool:
        """`views` are the models' unit embeddings, (n, size)."""
        cosines = views @ self.vector
        if self.names is None:
            return bool(cosines.max() >= _LEAST_UNNAMED[self.kind])
        best = np.argsort(-cosines)[:_JUDGED]
        if self.named is None:
            return bool(lead(views[best], self.vector, self.names).max() >= _LEAST_LEAD)
        sums = cosines[best] + _LEAD_OF_PICTURE * lead(views[best], self.named, self.names)
        return bool(sums.max() >= _LEAST_OF_PICTURE)
