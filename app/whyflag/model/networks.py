"""The classifiers, written plainly. Each maps embeddings [B, T, p] and a mask [B, T] to logits [B, C]."""

import numpy as np
import torch
from torch import Tensor, nn

from whyflag.model.classifier import TIE, Classifier
from whyflag.model.convolution import ConvolutionWeights
from whyflag.model.manifest import Convolution, Lstm, Trainable


class Network(Classifier, nn.Module):
    def arrays(self) -> dict[str, np.ndarray]:
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}

    def margin(self, logits: Tensor, target: Tensor) -> Tensor:
        return (
            logits.gather(1, target[:, None].long())[:, 0] if self.is_multi_label else margin(logits, target)
        )


class ConvolutionNetwork(Network):
    def __init__(self, shape: Convolution, embedding_size: int, classes: int) -> None:
        super().__init__()
        self.shape = shape
        self.convolution = nn.Conv1d(embedding_size, shape.filters, shape.width, padding=shape.width // 2)
        self.head = nn.Linear(shape.filters, classes)

    def forward(self, embeddings: Tensor, mask: Tensor) -> Tensor:
        activations = self.convolution((embeddings * mask[..., None]).transpose(1, 2))  # [B, F, T]
        activations = activations.masked_fill(~mask[:, None], -torch.inf)
        tied = activations >= activations.amax(2, keepdim=True) - TIE
        peaks = activations.gather(2, tied.byte().argmax(2, keepdim=True))[..., 0]
        logits: Tensor = self.head(peaks.relu())
        return logits


class LstmNetwork(Network):
    """The paper's classifier, which reads its answer from the state after the last token."""

    def __init__(self, shape: Lstm, embedding_size: int, classes: int) -> None:
        super().__init__()
        self.shape, self.max_tokens = shape, shape.max_tokens
        self.lstm = nn.LSTM(embedding_size, shape.hidden, shape.layers, batch_first=True)
        self.head = nn.Linear(shape.hidden, classes)
        with torch.no_grad():  # an open forget gate lets a long review's gradient reach its start
            for name, bias in self.lstm.named_parameters():
                if name.startswith("bias_ih"):
                    bias[shape.hidden : 2 * shape.hidden] = 2.0

    def forward(self, embeddings: Tensor, mask: Tensor) -> Tensor:
        # cuDNN refuses an LSTM's backward pass in eval mode. With no dropout, the modes are the same.
        self.lstm.train()
        states, _ = self.lstm(embeddings)
        logits: Tensor = self.head(states[torch.arange(len(mask), device=mask.device), mask.sum(1) - 1])
        return logits


def build_network(shape: Trainable, embedding_size: int, classes: int) -> Network:
    if isinstance(shape, Lstm):
        return LstmNetwork(shape, embedding_size, classes)
    assert isinstance(shape, Convolution), "a bag is built on its table of terms"
    return ConvolutionNetwork(shape, embedding_size, classes)


def as_module(classifier: Classifier) -> Network:
    """Plain weights are copied into a new module, on the CPU."""
    if isinstance(classifier, Network):
        return classifier
    assert isinstance(classifier, ConvolutionWeights)
    weights = {name: torch.tensor(array) for name, array in classifier.arrays().items()}
    with torch.device("meta"):  # no random weights are drawn
        network = ConvolutionNetwork(
            classifier.shape, weights["convolution.weight"].shape[1], len(weights["head.bias"])
        )
    network.load_state_dict(weights, assign=True)
    return network.eval().requires_grad_(False)


def margin(logits: Tensor, target: Tensor) -> Tensor:
    """The target's logit less the mean of the others: the log-odds, for two classes. [B, C], [B] -> [B]."""
    return (logits * margin_direction(target, logits.shape[-1])).sum(-1)


def margin_direction(target: Tensor, classes: int) -> Tensor:
    chosen = (target[:, None] == torch.arange(classes, device=target.device)).float()
    return chosen - (1 - chosen) / (classes - 1)
