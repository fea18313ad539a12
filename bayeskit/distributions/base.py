"""The contract of every distribution."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping
from functools import lru_cache
from typing import Any, ClassVar, NoReturn, Self

import numpy as np

from bayeskit.arrays import Array, Floats, Ints, quietly, read_only
from bayeskit.checks import floats, frozen, in_order
from bayeskit.distributions.expectation import USE_MONTE_CARLO
from bayeskit.errors import BayeskitError
from bayeskit.functions import Function, UserFunction
from bayeskit.resources import in_threads, slices
from bayeskit.sampling.streams import DRAW_BLOCK, Seed, Size, allocate, as_shape, draw_blocks


class Distribution(ABC):
    """An immutable probability law, or a batch of laws of one family.

    The parameters are attributes, and broadcast against each other to `batch_shape`. One outcome has `event_shape`.
    Square brackets pick laws from the batch. A moment that does not exist is ``nan``, and an infinite one is ``inf``.
    """

    _ranks: ClassVar[dict[str, int]]  # each stored array, with its number of axes beyond the batch

    dtype: Any = np.float64  # of the draws
    is_proper: ClassVar[bool] = True  # whether its probabilities add up to 1
    batch_shape: tuple[int, ...]
    event_shape: tuple[int, ...] = ()
    labels: tuple[Hashable, ...] | None = None  # the names of a vector's components

    @abstractmethod
    def mean(self) -> Any:
        """The expected value."""

    @abstractmethod
    def var(self) -> Any:
        """The variance of each component."""

    def std(self) -> Any:
        """The standard deviation of each component."""
        return np.sqrt(self.var())

    def expect(self, g: Function) -> Floats:
        """The expected value of ``g(X)``, for a vectorised function ``g``, by quadrature or by summing.

        Examples
        --------
        >>> from bayeskit.distributions import Normal
        >>> print(f"{Normal(0, 1).expect(lambda x: x**4):.9f}")
        3.000000000
        """
        return self._expect(UserFunction("g", g))

    def _expect(self, g: UserFunction) -> Floats:
        raise BayeskitError(f"{type(self).__name__} has no rule for an expected value. {USE_MONTE_CARLO}")

    def _each_law(self, value: Callable[[Self], Floats]) -> Floats:
        """Work out something for one law of the batch at a time."""
        values = np.array([value(self[index]) for index in np.ndindex(self.batch_shape)])
        return values.reshape(self.batch_shape + values.shape[1:])[()]

    @abstractmethod
    def _log_density(self, x: Floats) -> Floats:
        """The log density or log probability, broadcast against the batch."""

    @abstractmethod
    def _draw(self, generator: np.random.Generator, out: Array) -> None:
        """Write a draw to each entry of ``out``. This is one law, or a law for each entry."""

    def sample(self, size: Size = None, rng: Seed = None) -> Any:
        """Draw independently from each law of the batch.

        Parameters
        ----------
        size
            How many draws to make of each law. The result has the shape ``size + batch_shape + event_shape``.
        rng
            A seed, a `numpy.random.Generator`, or None for fresh entropy.
        """
        return self._present(self._sample(as_shape(size), rng))

    def sample_at(self, positions: Ints, rng: Seed = None) -> Array:
        """Draw once from the law at each position of the flattened batch, without copying the laws out."""
        draws = allocate(positions.shape + self.event_shape, self.dtype)
        out, laws, wanted = draws.reshape(-1, *self.event_shape), self._flatten(), positions.reshape(-1)
        draw_blocks(
            lambda generator, block: laws._draw_at(generator, out[block], wanted[block]),
            slices(len(out), self._block_size()),
            rng,
        )
        return draws

    def log_density_at(self, positions: Ints, x: Floats) -> Floats:
        """The log density of each outcome in ``x``, under the law at the same entry of ``positions``."""
        laws, result = self._flatten(), np.empty(len(positions))

        @quietly
        def evaluate(block: slice) -> None:
            result[block] = laws._log_density_at(positions[block], x[block].astype(float, copy=False))

        in_threads(evaluate, slices(len(result), self._block_size()))
        return result

    def _sample(self, shape: tuple[int, ...], rng: Seed) -> Array:
        # Each law's draws lie together, so a long run of them is made with scalar parameters.
        n_draws, n_laws, step = math.prod(shape), math.prod(self.batch_shape), self._block_size()
        draws = allocate(self.batch_shape + shape + self.event_shape, self.dtype)
        out, laws = draws.reshape(-1, *self.event_shape), self._flatten()
        law_at = lru_cache(maxsize=16)(laws.__getitem__) if n_draws > step else laws.__getitem__  # keeps a guide table

        def draw(generator: np.random.Generator, block: slice) -> None:
            first, last = block.start // n_draws, (block.stop - 1) // n_draws
            if first == last:
                law_at(first)._draw(generator, out[block])
            else:
                laws._draw_at(generator, out[block], np.arange(first, last + 1).repeat(n_draws))

        if 16 * n_draws >= step:
            blocks = [block for law in slices(len(out), n_draws) for block in slices(law.stop, step, law.start)]
        else:
            blocks = slices(n_laws * n_draws, step - step % max(n_draws, 1))
        draw_blocks(draw, blocks, rng)
        start, stop = len(self.batch_shape), len(self.batch_shape + shape)
        return draws.transpose(*range(start, stop), *range(start), *range(stop, draws.ndim))

    def _present(self, draws: Array) -> Any:
        return draws[()]

    def _draw_at(self, generator: np.random.Generator, out: Array, positions: Ints) -> None:
        self._pick(positions)._draw(generator, out)

    def _log_density_at(self, positions: Ints, x: Floats) -> Floats:
        return self._pick(positions)._log_density(x)

    def _pick(self, positions: Ints) -> Self:
        return self[0] if self.batch_shape == (1,) else self[positions]

    def _block_size(self) -> int:
        return max(DRAW_BLOCK // math.prod(self.event_shape), 1)

    @quietly
    def _checked_log_density(self, x: Any) -> Floats:
        return self._log_density(self._checked_outcomes(x))[()]

    def _checked_outcomes(self, x: Any) -> Floats:
        x = floats("x", in_order("x", x, [self.labels] * len(self.event_shape)) if self.labels else x)
        n_axes = x.ndim - len(self.event_shape)
        if self.event_shape and x.shape[n_axes:] != self.event_shape:
            raise BayeskitError(f"An outcome has the shape {self.event_shape}, but x has the shape {x.shape}.")
        self._require_broadcast(x.shape[:n_axes])
        return x

    def _require_broadcast(self, shape: tuple[int, ...]) -> None:
        if shape and self.batch_shape:
            common_shape({"the batch of distributions": self.batch_shape, "the argument": shape})

    def _store(self, **arrays: Floats) -> None:
        """Keep the parameters, broadcast to one batch shape."""
        batch: tuple[int, ...] = ()
        if np.ndarray in map(type, arrays.values()):
            shapes = {name: x.shape[: x.ndim - self._ranks[name]] for name, x in arrays.items()}
            batch = common_shape(shapes)
            for name, array in arrays.items():
                shape = batch + array.shape[len(shapes[name]) :]
                if shape:
                    arrays[name] = read_only(array) if shape == array.shape else np.broadcast_to(array, shape)
        vars(self).update(arrays, batch_shape=batch)

    def _map(self, change: Callable[[Floats, int], Floats]) -> Self:
        """A copy whose batch axes are rearranged by ``change(array, rank)``."""
        arrays = {name: frozen(change(getattr(self, name), rank)) for name, rank in self._ranks.items()}
        name, rank = next(iter(self._ranks.items()))
        batch = arrays[name].shape[: arrays[name].ndim - rank]
        copy = object.__new__(type(self))
        vars(copy).update(arrays, batch_shape=batch, event_shape=self.event_shape, labels=self.labels)
        return copy

    def _broadcast(self, batch: tuple[int, ...]) -> Self:
        if batch == self.batch_shape:
            return self
        return self._map(lambda array, rank: np.broadcast_to(array, batch + array.shape[array.ndim - rank :]))

    def _flatten(self) -> Self:
        return self._map(lambda array, rank: array.reshape(-1, *array.shape[array.ndim - rank :]))

    @property
    def n_components(self) -> int:
        """How many components `labels` can name."""
        return self.event_shape[-1]

    def with_labels(self, labels: tuple[Hashable, ...] | None) -> Self:
        """The same laws, with these names for their components."""
        copy = self._map(lambda array, _: array)
        vars(copy)["labels"] = labels
        return copy

    def __getitem__(self, index: Any) -> Self:
        index = index if isinstance(index, tuple) else (index,)
        return self._map(lambda array, rank: array[index + (slice(None),) * rank][()])

    def parameters(self) -> dict[str, Any]:
        """The arguments that make this distribution again, by name."""
        return {name: getattr(self, name) for name in self._ranks if name != "factor" and name[0] != "_"}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Distribution) or type(other) is not type(self):
            return NotImplemented
        return all(map(np.array_equal, self.parameters().values(), other.parameters().values()))

    def __hash__(self) -> int:
        return hash((type(self), self.batch_shape, self.event_shape))

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable: make a new one with another {name}.")

    def __repr__(self) -> str:
        shown = [f"{name}={_brief(value)}" for name, value in self.parameters().items()]
        if self.labels is not None:
            shown.append(f"labels={_brief(self.labels)}")
        return f"{type(self).__name__}({', '.join(shown)})"


class Density(Distribution):
    """A law with a density."""

    def logpdf(self, x: Any) -> Floats:
        """The log density at ``x``."""
        return self._checked_log_density(x)

    def pdf(self, x: Any) -> Floats:
        """The density at ``x``."""
        return np.exp(self.logpdf(x))


class Mass(Distribution):
    """A law that gives each outcome a probability."""

    dtype: Any = np.int64

    def logpmf(self, x: Any) -> Floats:
        """The log probability of ``x``."""
        return self._checked_log_density(x)

    def pmf(self, x: Any) -> Floats:
        """The probability of ``x``."""
        return np.exp(self.logpmf(x))


class DensityOrMass(Distribution):
    """A law made of others. Like them, it has either `pdf` and `logpdf`, or `pmf` and `logpmf`."""

    @property
    def logpdf(self) -> Callable[..., Floats]:
        """The log density at ``x``, if the law is continuous."""
        if self.dtype is np.int64:
            raise AttributeError(f"This {type(self).__name__} is of counts, so it has no density. Use pmf or logpmf.")
        return self._checked_log_density

    @property
    def logpmf(self) -> Callable[..., Floats]:
        """The log probability of ``x``, if the law is discrete."""
        if not self._is_discrete():
            raise AttributeError(f"This {type(self).__name__} is continuous, so it has no pmf. Use pdf or logpdf.")
        return self._checked_log_density

    @property
    def pdf(self) -> Callable[..., Floats]:
        """The density at ``x``, if the law is continuous."""
        logpdf = self.logpdf
        return lambda x, *rest: np.exp(logpdf(x, *rest))

    @property
    def pmf(self) -> Callable[..., Floats]:
        """The probability of ``x``, if the law is discrete."""
        logpmf = self.logpmf
        return lambda x: np.exp(logpmf(x))

    def _is_discrete(self) -> bool:
        return self.dtype is np.int64


def common_shape(shapes: Mapping[str, tuple[int, ...]]) -> tuple[int, ...]:
    """The shape that some named shapes broadcast to."""
    if len(different := set(shapes.values()) - {()}) < 2:
        return max(different, default=())
    try:
        return np.broadcast_shapes(*different)
    except ValueError:
        described = ", ".join(f"{name} has {shape}" for name, shape in shapes.items())
        raise BayeskitError(f"The shapes do not broadcast together: {described}.") from None


def _brief(value: Any) -> str:
    """A number or nested sequence, with long sequences cut in the middle."""
    value = value[()] if isinstance(value, np.ndarray) else value
    if isinstance(value, np.ndarray | tuple):
        ends = [value] if len(value) <= 6 else [value[:3], value[-2:]]
        return "[" + ", ..., ".join(", ".join(map(_brief, end)) for end in ends) + "]"
    return f"{value:.6g}" if isinstance(value, float) else repr(value)
