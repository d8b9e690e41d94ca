"""The reference engine: plain autograd, one network at a time, for any architecture."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor

from whyflag.errors import TooLargeError
from whyflag.model.bag.network import BagNetwork
from whyflag.model.bag.terms import Terms
from whyflag.model.bag.torch_pass import BoundBag
from whyflag.model.classifier import Classifier
from whyflag.model.embedding import Embedded, Floats
from whyflag.model.engine import LIKELIEST, Engine, Gradients, Positions
from whyflag.model.held_attention import HeldAttention
from whyflag.model.memory import PassBudget
from whyflag.model.networks import Network, as_module
from whyflag.model.padding import padded, similar_lengths

INTEGRATION_STEPS = 50
_TOKENS_PER_PASS = 4096
_MOST_VALUES = 2**27  # in one text's embeddings: half a gigabyte, and its gradients several times that


class AutogradEngine(Engine):
    """A network with a fixed length reads overlapping windows.

    The text's logits are their mean, or with `alert_class` those of the window that most favours that
    class, so that harmless text around a threat cannot dilute it.
    """

    name = "autograd"

    def __init__(self, networks: Sequence[Classifier], device: str, alert_class: int | None = None) -> None:
        self.device, self._alert_class = device, alert_class
        self._networks = [
            each if isinstance(each, BagNetwork) else as_module(each).to(device) for each in networks
        ]
        self._budget = PassBudget(_TOKENS_PER_PASS)

    @torch.no_grad()
    def logits(self, texts: Sequence[Embedded], *, ensemble: bool) -> Floats:
        networks = self._networks if ensemble else self._networks[:1]
        rows = [
            torch.stack([self.read(bound(net, text, self.device), self._dense(text))[0] for net in networks])
            for text in texts
        ]
        return torch.stack(rows).cpu().numpy()

    def gradients(
        self, texts: Sequence[Embedded], targets: Sequence[int], *, ensemble: bool
    ) -> list[Gradients]:
        together = self._budget.run(lambda: self._padded_gradients(texts, targets))
        return [
            self._gradients(text, target, ensemble, together.pop(number, None))
            for number, (text, target) in enumerate(zip(texts, targets, strict=True))
        ]

    def relevance(self, texts: Sequence[Embedded], targets: Sequence[int]) -> list[Gradients]:
        with HeldAttention() if self._networks[0].has_attention else nullcontext():
            return self.gradients(texts, targets, ensemble=False)

    def integrated(self, texts: Sequence[Embedded], targets: Sequence[int]) -> list[tuple[Positions, Floats]]:
        nodes, weights = np.polynomial.legendre.leggauss(INTEGRATION_STEPS)
        results = []
        for text, target in zip(texts, targets, strict=True):
            embeddings, detector = self._dense(text), bound(self._networks[0], text, self.device)
            total = torch.zeros_like(embeddings)
            for node, weight in zip(nodes, weights, strict=True):
                total += weight / 2 * self.differentiate(detector, embeddings * (node + 1) / 2, target)[1]
            attribution = _dots(total, embeddings, self._owners(text)).float().cpu().numpy()
            positions = np.flatnonzero(attribution)
            results.append((positions, attribution[positions]))
        return results

    def _padded_gradients(
        self, texts: Sequence[Embedded], targets: Sequence[int]
    ) -> dict[int, tuple[Tensor, Tensor]]:
        """`differentiate` for the texts that can share the detector's passes, by their numbers."""
        detector, found = self._networks[0], {}
        if not (isinstance(detector, Network) and detector.takes_padding):
            return {}
        lengths = {number: len(text.rows()[0]) for number, text in enumerate(texts)}
        fitting = {number: each for number, each in lengths.items() if each <= (detector.max_tokens or each)}
        for batch in similar_lengths(fitting, self._budget.tokens):
            self._stop_if_cancelled()
            with torch.inference_mode(False), torch.enable_grad():
                inputs, mask = padded([self._dense(texts[number]) for number in batch])
                logits = detector(inputs.requires_grad_(), mask)
                wanted = torch.tensor([targets[number] for number in batch], device=logits.device)
                chosen = torch.where(wanted == LIKELIEST, logits.argmax(-1), wanted)
                (slopes,) = torch.autograd.grad(detector.margin(logits, chosen).sum(), inputs)
            for number, own, slope in zip(batch, logits.detach(), slopes, strict=True):
                found[number] = own, slope[: lengths[number]]
        return found

    def _gradients(
        self, text: Embedded, target: int, ensemble: bool, known: tuple[Tensor, Tensor] | None
    ) -> Gradients:
        embeddings, owners = self._dense(text), self._owners(text)
        logits, gradient = known or self.differentiate(
            bound(self._networks[0], text, self.device), embeddings, target
        )
        target = int(logits.argmax()) if target == LIKELIEST else target
        norm = _dots(gradient, gradient, owners).sqrt()
        all_logits, cosines = [logits], []
        for surrogate in self._networks[1:] if ensemble else []:
            logits, other = self.differentiate(bound(surrogate, text, self.device), embeddings, target)
            all_logits.append(logits)
            norms = (norm * _dots(other, other, owners).sqrt()).clamp(min=1e-300)
            cosines.append((_dots(gradient, other, owners).abs() / norms).clamp(max=1).float())
        positions = norm.float().nonzero()[:, 0]
        return Gradients(
            logits=torch.stack(all_logits).cpu().numpy(),
            positions=positions.cpu().numpy(),
            norm=norm[positions].float().cpu().numpy(),
            contribution=_dots(gradient, embeddings, owners)[positions].float().cpu().numpy(),
            agreement=torch.stack(cosines).mean(0)[positions].cpu().numpy() if cosines else None,
        )

    def differentiate(self, network: Network, embeddings: Tensor, target: int) -> tuple[Tensor, Tensor]:
        """The logits [C], and the gradient [T, p] of the target's margin."""
        starts, length = _window_starts(network, len(embeddings))
        if len(starts) > 1 and (target == LIKELIEST or self._alert_class is not None):
            with torch.no_grad():
                logits, starts = self.read(network, embeddings)
            target = int(logits.argmax()) if target == LIKELIEST else target
        return self._budget.run(lambda: self._mean_gradient(network, embeddings, target, starts, length))

    def _mean_gradient(
        self, network: Network, embeddings: Tensor, target: int, starts: list[int], length: int
    ) -> tuple[Tensor, Tensor]:
        gradient, found = torch.zeros_like(embeddings), []
        with torch.inference_mode(False), torch.enable_grad():
            for batch, windows in self._windows(embeddings, starts, length):
                logits = network(windows.requires_grad_(), _all_real(windows))
                chosen = logits.argmax(-1) if target == LIKELIEST else torch.full_like(logits[:, 0], target)
                (slopes,) = torch.autograd.grad(network.margin(logits, chosen).sum(), windows)
                found.append(logits.detach())
                for start, slope in zip(batch, slopes, strict=True):
                    gradient[start : start + length] += slope / len(starts)
        return torch.cat(found).mean(0), gradient

    def read(self, network: Network, embeddings: Tensor) -> tuple[Tensor, list[int]]:
        """The logits [C], and the starts of the windows that they come from."""
        starts, length = _window_starts(network, len(embeddings))
        logits = self._budget.run(
            lambda: torch.cat(
                [network(each, _all_real(each)) for _, each in self._windows(embeddings, starts, length)]
            )
        )
        if self._alert_class is None:
            return logits.mean(0), starts
        worst = int(network.margin(logits, torch.full_like(logits[:, 0], self._alert_class)).argmax())
        return logits[worst], [starts[worst]]

    def _windows(
        self, embeddings: Tensor, starts: list[int], length: int
    ) -> Iterator[tuple[list[int], Tensor]]:
        step = max(1, self._budget.tokens // length)
        for first in range(0, len(starts), step):
            self._stop_if_cancelled()
            batch = starts[first : first + step]
            yield batch, torch.stack([embeddings[start : start + length] for start in batch])

    def _dense(self, text: Embedded) -> Tensor:
        rows, most = text.rows()[0], _MOST_VALUES // text.size
        if len(rows) > most:
            raise TooLargeError(f"this model reads at most {most:,} tokens")
        return torch.from_numpy(text.dense()).to(self.device)

    def _owners(self, text: Embedded) -> Tensor:
        return torch.from_numpy(text.rows()[1]).to(self.device)


def bound(classifier: Classifier, text: Embedded, device: str) -> Network:
    """The torch module that reads this text's embeddings. Only a bag needs to know the text."""
    if isinstance(classifier, Network):
        return classifier
    if not isinstance(classifier, BagNetwork):
        return as_module(classifier).to(device)
    assert isinstance(text, Terms)
    return BoundBag(classifier, text, device)


def _window_starts(network: Network, tokens: int) -> tuple[list[int], int]:
    length = min(network.max_tokens or tokens, tokens)
    stride = max(1, length * 3 // 4)
    return [*range(0, tokens - length, stride), tokens - length], length


def _all_real(windows: Tensor) -> Tensor:
    return torch.ones(windows.shape[:2], dtype=torch.bool, device=windows.device)


def _dots(first: Tensor, second: Tensor, owners: Tensor) -> Tensor:
    """A dot product for each token. A word's vector is those of its sub-words, end to end."""
    # Double precision, because an LSTM's gradients far from the end underflow when they are squared.
    products = (first.double() * second).sum(-1)
    return products.new_zeros(int(owners[-1]) + 1).index_add_(0, owners, products)
