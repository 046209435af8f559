"""What DLAN and GVCNN have in common, as torch modules."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from shapesearch_gui.descriptors.classifier import Classifier


class Network(nn.Module):
    """The base of the trained networks. `forward` returns named tensors, batch axis first.

    Among them are always `pooled`, the aggregated feature; `shape`, the unit vector that the
    paper ranks by; `embedding`, which is `shape` followed by any class evidence, at unit length;
    and `logits` if there are classes.
    """

    classifier: Classifier | None
    evidence: float  # the weight of the class evidence

    def encode(self, features: Tensor) -> Tensor:
        """What the classifier's last layer reads."""
        return features if self.classifier is None else self.classifier.encode(features)

    def outputs(self, pooled: Tensor, compressed: Tensor, encoded: Tensor) -> dict[str, Tensor]:
        """Assemble the outputs that every network has."""
        shape = normalize(compressed.float(), dim=-1)
        found = {"pooled": pooled, "shape": shape, "embedding": shape}
        if self.classifier is not None:
            found["logits"] = self.classifier.output(encoded).float()
            if self.evidence:
                evidence = self.evidence * self.classifier.evidence(found["logits"], shape)
                found["embedding"] = normalize(torch.cat([shape, evidence], -1), dim=-1)
        return found

    def own_state(self) -> dict[str, Tensor]:
        """The tensors that a set of weights stores."""
        return self.state_dict()
