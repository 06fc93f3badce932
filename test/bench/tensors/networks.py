"""The networks of the tensor benchmarks, with random weights, and their export."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional


class EncoderLayer(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.out = (nn.Linear(width, width) for _ in range(4))
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = (
            part(x).unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for part in (self.query, self.key, self.value)
        )
        weights = torch.softmax(query @ key.transpose(-1, -2) / query.shape[-1] ** 0.5, -1)
        x = self.first_norm(x + self.out((weights @ value).transpose(1, 2).flatten(2)))
        return self.second_norm(x + self.down(functional.gelu(self.up(x))))


class Encoder(nn.Module):
    def __init__(self, layers: int = 4, width: int = 256, length: int = 128) -> None:
        super().__init__()
        self.words = nn.Embedding(8192, width)
        self.places = nn.Parameter(torch.randn(length, width))
        self.layers = nn.Sequential(*(EncoderLayer(width, 4) for _ in range(layers)))

    def forward(self, tokens: Tensor) -> Tensor:
        return self.layers(self.words(tokens) + self.places)


class Branches(nn.Module):
    def __init__(self, inputs: int, each: int) -> None:
        super().__init__()
        self.ways = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(inputs, each, 1),
                nn.ReLU(),
                nn.Conv2d(each, each, size, padding=size // 2),
                nn.ReLU(),
            )
            for size in (1, 3, 5)
        )

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([way(x) for way in self.ways], 1)


def chain(*layers: nn.Module) -> nn.Module:
    """With a ReLU after each layer that has weights, but the last."""
    parts: list[nn.Module] = []
    for layer in layers:
        parts += [layer, nn.ReLU()] if isinstance(layer, nn.Conv2d | nn.Linear) else [layer]
    return nn.Sequential(*parts[:-1])


def lenet() -> nn.Module:
    return chain(
        *(nn.Conv2d(1, 6, 5, padding=2), nn.MaxPool2d(2), nn.Conv2d(6, 16, 5), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(400, 120), nn.Linear(120, 84), nn.Linear(84, 10)),
    )


def branching() -> nn.Module:
    return chain(
        *(nn.Conv2d(3, 32, 3, padding=1), nn.MaxPool2d(2), Branches(32, 32), nn.MaxPool2d(2)),
        *(Branches(96, 48), nn.AvgPool2d(8), nn.Flatten(), nn.Linear(144, 10)),
    )


class Loss(nn.Module):
    """Takes the weights as arguments, so that they get gradients."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.networks = [network]  # In a list, so that its own weights are not exported.

    def forward(self, x: Tensor, wanted: Tensor, *weights: Tensor) -> Tensor:
        names = [name for name, _ in self.networks[0].named_parameters()]
        y = torch.func.functional_call(self.networks[0], dict(zip(names, weights, strict=True)), x)
        if wanted.is_floating_point():
            return (y - wanted).square().mean()
        return functional.cross_entropy(y, wanted)


@dataclass
class Case:
    module: nn.Module
    inputs: Sequence[Tensor]
    gradients: Sequence[int] = ()

    def export(self, path: Path, dialect: str = "linalg-on-tensors") -> None:
        from torch_mlir import fx

        path.write_text(str(fx.export_and_import(self.module, *self.inputs, output_type=dialect)))


def vision(name: str, **options: bool) -> Case:
    import torchvision

    network = torchvision.models.get_model(name, **options)
    # Statistics from a batch keep the values of an untrained network in range.
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1
    with torch.no_grad():
        network.train()(torch.randn(4, 3, 224, 224))
    return Case(network.eval(), [torch.randn(1, 3, 224, 224)])


def step(network: nn.Module, x: Tensor, wanted: Tensor | None = None) -> Case:
    weights = [each.detach() for each in network.parameters()]
    wanted = torch.randint(10, (len(x),)) if wanted is None else wanted
    return Case(Loss(network), [x, wanted, *weights], range(2, 2 + len(weights)))


INFERENCE: dict[str, Callable[[], Case]] = {
    "resnet18": lambda: vision("resnet18"),
    "squeezenet": lambda: vision("squeezenet1_1"),
    "mobilenet": lambda: vision("mobilenet_v2"),
    "googlenet": lambda: vision("googlenet", aux_logits=False, init_weights=False),
    "encoder": lambda: Case(Encoder().eval(), [torch.randint(8192, (1, 128))]),
}
TRAINING: dict[str, Callable[[], Case]] = {
    "lenet-step": lambda: step(lenet(), torch.randn(64, 1, 28, 28)),
    "mlp-step": lambda: step(
        chain(nn.Linear(784, 512), nn.Linear(512, 512), nn.Linear(512, 10)), torch.randn(128, 784)
    ),
    "branches-step": lambda: step(branching(), torch.randn(32, 3, 32, 32)),
    "block-step": lambda: step(
        EncoderLayer(256, 4), torch.randn(8, 128, 256), torch.randn(8, 128, 256)
    ),
}


def repeated(layer: Callable[[], nn.Module], *shape: int) -> Case:
    return Case(nn.Sequential(*(layer() for _ in range(8))).eval(), [torch.randn(shape)])


KERNELS: dict[str, Callable[[], Case]] = {
    "conv-wide": lambda: repeated(lambda: nn.Conv2d(64, 64, 3, padding=1), 1, 64, 56, 56),
    "conv-deep": lambda: repeated(lambda: nn.Conv2d(512, 512, 3, padding=1), 1, 512, 7, 7),
    "pointwise": lambda: repeated(lambda: nn.Conv2d(256, 256, 1), 1, 256, 28, 28),
    "depthwise": lambda: repeated(lambda: nn.Conv2d(96, 96, 3, 1, 1, groups=96), 1, 96, 56, 56),
    "product": lambda: repeated(lambda: nn.Linear(768, 768), 128, 768),
}


OTHERS: dict[str, Callable[[], Case]] = {
    "branches": lambda: Case(branching().eval(), [torch.randn(1, 3, 32, 32)])
}


def shrunk(x: Tensor) -> Tensor:
    """At most 4 samples, and 64 rows and columns."""
    return (x[:4, :, :64, :64] if x.dim() == 4 else x[:4]).contiguous()


def make(name: str) -> Case:
    """One of those above, or any of torchvision's.

    A name may end in -small, for smaller inputs. Then -small-step adds a loss and gradients.
    """
    torch.manual_seed(0)
    known = {**INFERENCE, **TRAINING, **KERNELS, **OTHERS}
    base = name.removesuffix("-step") if name.endswith("-small-step") else name
    whole = base.removesuffix("-small")
    case = known.get(whole, lambda: vision(whole))()
    if whole != base:
        case.inputs = [x if at in case.gradients else shrunk(x) for at, x in enumerate(case.inputs)]
    if base != name:
        return step(case.module, case.inputs[0], torch.randn_like(case.module(*case.inputs)))
    return case
