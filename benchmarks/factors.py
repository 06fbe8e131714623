"""Inputs for a pretrained network that vary in exactly m continuous ways.

Each function takes the factors, of shape (rows, m) and of about unit size, and returns a batch of
RGB images with values near 0 to 1, or a batch of token embeddings.
"""

import math

import numpy as np
import torch
from skimage import data, transform
from sklearn.datasets import load_digits
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample

Rng = np.random.Generator

_PHOTOGRAPHS = ("astronaut", "chelsea", "coffee", "immunohistochemistry", "rocket", "retina")


def _tensor(array: np.ndarray) -> Tensor:
    return torch.as_tensor(array, dtype=torch.float32)


def _photograph(rng: Rng, side: int) -> Tensor:
    """A random square from one of scikit-image's photographs, with shape (3, side, side)."""
    image = getattr(data, rng.choice(_PHOTOGRAPHS))()
    size = int(min(image.shape[:2]) * rng.uniform(0.4, 1))
    top, left = (rng.integers(length - size + 1) for length in image.shape[:2])
    square = transform.resize(image[top : top + size, left : left + size], (side, side))
    return _tensor(square).permute(2, 0, 1)


def _pixels(side: int) -> Tensor:
    """The x and y of each pixel, from -1 to 1, with shape (2, side, side)."""
    line = torch.linspace(-1, 1, side)
    return torch.stack(torch.meshgrid(line, line, indexing="xy"))


def _smooth_fields(rng: Rng, factors: Tensor, channels: int, side: int) -> Tensor:
    """For each row, a mixture of m fixed waves, with shape (rows, channels, side, side)."""
    m = factors.shape[1]
    waves = _tensor(rng.normal(0, rng.uniform(0.7, 1.5) * (2 + m**0.5 / 2), (m, channels, 2)))
    phases = _tensor(rng.uniform(0, 2 * np.pi, (m, channels, 1, 1)))
    fields = torch.cos(torch.tensordot(waves, _pixels(side), 1) + phases)
    return torch.tensordot(factors, fields, 1) / math.sqrt(m)


def _sample(image: Tensor, positions: Tensor) -> Tensor:
    """The image's colours at each row's positions, which have shape (rows, 2, side, side)."""
    images = image.expand(len(positions), *image.shape)
    return grid_sample(images, positions.permute(0, 2, 3, 1), "bilinear", "reflection", True)


def warps(rng: Rng, factors: Tensor, side: int) -> Tensor:
    """A photograph under a smooth displacement."""
    moves = 0.2 * _smooth_fields(rng, factors, 2, side)
    return _sample(_photograph(rng, 2 * side), 0.85 * _pixels(side) + moves)


def colours(rng: Rng, factors: Tensor, side: int) -> Tensor:
    """A photograph plus smooth patterns of colour."""
    return _photograph(rng, side) + 0.3 * _smooth_fields(rng, factors, 3, side)


def poses(rng: Rng, factors: Tensor, side: int) -> Tensor:
    """Translucent cut-outs on a photograph, each with up to four of: x, y, angle and size."""
    n, m = factors.shape
    each = max(int(rng.integers(2, 5)), math.ceil(m / 12))
    starts = range(0, m, each)
    images, radius = _photograph(rng, side).expand(n, -1, -1, -1), 0.7 / len(starts) ** 0.4
    for start in starts:
        pose = torch.zeros(4, n, 1, 1)
        own = factors[:, start : start + each].T
        pose[: len(own)] = own[..., None, None]
        centre = _tensor(rng.uniform(-0.8, 0.8, (2, 1, 1, 1))) * (1 - radius) + 0.25 * pose[:2]
        x, y = (_pixels(side)[:, None] - centre) / (radius * torch.exp(0.3 * pose[3]))
        cos, sin = torch.cos(0.7 * pose[2]), torch.sin(0.7 * pose[2])
        texture = _sample(
            _photograph(rng, 16), torch.stack([x * cos - y * sin, x * sin + y * cos], 1)
        )
        cover = 0.85 * torch.sigmoid(8 * (1 - torch.hypot(x, y)))[:, None]
        images = images + cover * (texture - images)
    return images


def spots(rng: Rng, factors: Tensor, side: int) -> Tensor:
    """Coloured Gaussian spots in fixed places on a plain ground, each with a width."""
    n, m = factors.shape
    images = _tensor(rng.random((3, 1, 1))).expand(n, -1, side, side)
    for width in 0.35 / m**0.3 * torch.exp(0.5 * factors.T[..., None, None, None]):
        squared = ((_pixels(side) - _tensor(rng.uniform(-0.8, 0.8, (2, 1, 1)))) ** 2).sum(0)
        images = images + _tensor(rng.normal(0, 0.4, (3, 1, 1))) * torch.exp(-squared / width**2)
    return images


def lighting(rng: Rng, factors: Tensor, side: int) -> Tensor:
    """A photograph whose gamma varies smoothly from place to place."""
    return _photograph(rng, side).clamp(0.02) ** torch.exp(_smooth_fields(rng, factors, 1, side))


def exposures(rng: Rng, factors: Tensor, side: int) -> Tensor:
    """A multiple exposure of m + 1 photographs, in varying shares."""
    m = factors.shape[1]
    photographs = torch.stack([_photograph(rng, side) for _ in range(m + 1)])
    shares = torch.softmax(1.2 * torch.nn.functional.pad(factors, (1, 0)), 1)
    return 0.5 + m**0.3 * (torch.tensordot(shares, photographs, 1) - photographs.mean(0))


def outlines(rng: Rng, factors: Tensor, side: int) -> Tensor:
    """One photograph seen through a hole in another, whose radius is a Fourier series."""
    m, (x, y) = factors.shape[1], _pixels(side)
    terms = torch.arange(1, m + 1)[:, None, None]
    waves = torch.cos(terms // 2 * torch.atan2(y, x) + terms % 2 * (terms > 1) * math.pi / 2)
    radius = 0.6 + 0.25 * torch.tensordot(factors, waves, 1) / math.sqrt(m)
    cover = torch.sigmoid(14 * (radius - torch.hypot(x, y)))[:, None]
    return torch.lerp(_photograph(rng, side), _photograph(rng, side), cover)


def directions(rng: Rng, factors: Tensor, prompt: Tensor, vocabulary: Tensor) -> Tensor:
    """A prompt plus m random directions, in the embeddings of all its tokens or of one."""
    m, (length, width) = factors.shape[1], prompt.shape
    axes = _tensor(rng.standard_normal((m, length, width))) * vocabulary.std()
    if rng.random() < 0.3:
        axes *= 2 * (torch.arange(length) == rng.integers(1, length - 1))[:, None]
    return prompt + 1.5 * torch.tensordot(factors, axes, 1) / math.sqrt(m)


def synonyms(rng: Rng, factors: Tensor, prompt: Tensor, vocabulary: Tensor) -> Tensor:
    """A prompt in which each factor fades one token towards another word."""
    m, length = factors.shape[1], len(prompt)
    places = 1 + rng.permutation(max(m, length - 2))[:m] % (length - 2)
    axes = torch.zeros(m, *prompt.shape)
    axes[np.arange(m), places] = vocabulary[rng.choice(np.arange(2000, 12000), m)] - prompt[places]
    fades = 0.3 + 0.6 * factors
    return prompt + torch.tensordot(fades, axes, 1) / max(m / (length - 2), 1) ** 0.75


def crops(rng: Rng, n_rows: int, side: int) -> Tensor:
    """Random squares from several photographs. Like the digits, they have no known dimension."""
    sources = [_photograph(rng, 256) for _ in range(rng.integers(4, 40))]
    counts = np.diff(np.linspace(0, n_rows, len(sources) + 1).astype(int))

    def cut(image: Tensor, n: int) -> Tensor:
        size, angle = _tensor(rng.uniform([0.1, -0.5], [0.5, 0.5], (n, 2)).T[..., None, None])
        x, y = _pixels(side)
        cos, sin = size * torch.cos(angle), size * torch.sin(angle)
        turned = torch.stack([x * cos - y * sin, x * sin + y * cos], 1)
        return _sample(image, turned + _tensor(rng.uniform(-0.8, 0.8, (n, 2, 1, 1))))

    return torch.cat([cut(*pair) for pair in zip(sources, counts, strict=True)])


def digits(rng: Rng, n_rows: int, side: int) -> Tensor:
    """scikit-learn's handwritten digits (Alpaydin and Kaynak 1998), enlarged and slanted."""
    known = load_digits().images
    images = _tensor(known[np.resize(rng.permutation(len(known)), n_rows), None] / 16)
    slants = rng.normal(np.eye(2, 3) * rng.uniform(1, 1.4), rng.uniform(0.03, 0.12), (n_rows, 2, 3))
    grid = affine_grid(_tensor(slants), [n_rows, 1, side, side], align_corners=False)
    return grid_sample(images, grid, align_corners=False).expand(-1, 3, -1, -1)
