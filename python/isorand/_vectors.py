"""The distributions of vectors."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

from isorand._foreign import not_a_column
from isorand._generator import Generator
from isorand._native import Handle, State, completed, describe
from isorand._types import Array, Options, Parameter, Size, Values

if TYPE_CHECKING:
    from typing_extensions import Unpack

DIRICHLET = Handle("dirichlet", "alpha")
MULTINOMIAL = Handle("multinomial", "n", "pvals")
MULTIVARIATE_HYPERGEOMETRIC = Handle("multivariate_hypergeometric", "colors", "nsample")
SPHERE = Handle("sphere", "dimensions")
MULTIVARIATE_NORMAL = Handle("multivariate_normal", "mean", "cov", "tol")
SOBOL = Handle("sobol", "dimensions", "scramble")
SOBOL_NORMAL = Handle("sobol_normal", "dimensions", "scramble")


class Vectors(Generator):
    """The methods of `Rng` that draw a vector, along a last axis, for each element of `size`."""

    __slots__ = ()

    def dirichlet(self, alpha: Parameter, size: Size = None, **options: Unpack[Options]) -> Array:
        """Shares that add up to 1.

        Parameters
        ----------
        alpha : array
            The shape of each component. It lies along the last axis, and any axes before that are
            broadcast.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).dirichlet([1, 2, 3])
        array([0.00874795, 0.29269555, 0.69855651])
        """
        return self._source.draw(DIRICHLET, (not_a_column("alpha", alpha),), size, options)

    def multinomial(
        self, n: Parameter, pvals: Parameter, size: Size = None, **options: Unpack[Options]
    ) -> Array:
        """The number of trials that fall in each category.

        Parameters
        ----------
        n : int or array
            The number of trials.
        pvals : array
            The chance of each category, of which the last takes whatever the others leave. It lies
            along the last axis, and any axes before that are broadcast.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).multinomial(100, [0.2, 0.3, 0.5], 2)
        array([[20, 34, 46],
               [18, 32, 50]])
        """
        pvals = self._map(completed, pvals, 1)
        return self._source.draw(MULTINOMIAL, (n, pvals), size, options)

    def multivariate_hypergeometric(
        self,
        colors: Parameter,
        nsample: Parameter,
        size: Size = None,
        method: str = "marginals",
        **options: Unpack[Options],
    ) -> Array:
        """The number of items of each color in a sample without replacement.

        Parameters
        ----------
        colors : array
            The number of items of each color, up to 4e15 in all. It lies along the last axis, and
            any axes before that are broadcast.
        nsample : int or array
            The number of items in the sample.
        method : str
            NumPy's choice of algorithm, "marginals" or "count", which changes nothing here.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).multivariate_hypergeometric([16, 8, 4], 6, 2)
        array([[3, 3, 0],
               [4, 2, 0]])
        """
        if method not in ("marginals", "count"):
            raise ValueError(f"method must be marginals or count, got {method!r}")
        values = (not_a_column("colors", colors), nsample)
        return self._source.draw(MULTIVARIATE_HYPERGEOMETRIC, values, size, options)

    def multivariate_normal(
        self,
        mean: Parameter,
        cov: Parameter,
        size: Size = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
        **options: Unpack[Options],
    ) -> Array:
        """Correlated normals.

        Parameters
        ----------
        mean : array
            The mean of each component. It lies along the last axis, and any axes before that are
            broadcast.
        cov : array
            The covariance, along the last two axes. It may be singular.
        check_valid : str
            What to do with a matrix that is no covariance: "warn", "raise" or "ignore". Unless
            it raises, the matrix's lower triangle is made one by an addition to its diagonal.
        tol : float
            How far below 0 an eigenvalue of a covariance may be. It is scaled for a matrix whose
            entries are all below 2e-7, or that has any above 1e5.
        method : str
            NumPy's choice of algorithm, which changes no value here. The factor is always isorand's
            own Cholesky. As in NumPy, "cholesky" refuses a matrix that is not positive definite.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).multivariate_normal([0, 10], [[1, 0.9], [0.9, 1]], 2)
        array([[ 0.5949994 , 10.71422146],
               [ 1.14846692, 12.15826934]])
        """
        if check_valid not in ("warn", "raise", "ignore"):
            raise ValueError(f"check_valid must be warn, raise or ignore, got {check_valid!r}")
        if method == "cholesky" and isinstance(cov, list | tuple | np.ndarray):
            np.linalg.cholesky(np.asarray(cov, np.result_type(np.asarray(cov), float)))
        values = (mean, cov, math.inf if check_valid == "ignore" else tol)
        draw = draw_or_warn if check_valid == "warn" else State.draw
        return self._draw_by(draw, MULTIVARIATE_NORMAL, values, size, options)

    def sphere(
        self, dimensions: SupportsIndex = 3, size: Size = None, **options: Unpack[Options]
    ) -> Array:
        """Points on the unit sphere.

        Parameters
        ----------
        dimensions : int
            The number of coordinates.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).sphere(2)
        array([-0.7703802 ,  0.63758478])
        """
        return self._source.draw(SPHERE, (dimensions,), size, options)

    def sobol(
        self,
        size: Size = None,
        dimensions: SupportsIndex | None = None,
        *,
        scramble: bool = True,
        **options: Unpack[Options],
    ) -> Array:
        """Sobol points in the unit cube.

        Each call takes one position, which selects a nested scramble, and starts at point 0. Take a
        power of two of points.

        Parameters
        ----------
        size : int or tuple
            The number of points and then of dimensions, unless those are given apart.
        dimensions : int
            The number of coordinates of a point, up to 21201.
        scramble : bool
            Whether the points are scrambled. Plain points do not depend on the seed.
        **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).sobol((4, 2))
        array([[0.61707886, 0.37597465],
               [0.15333237, 0.74792856],
               [0.2817976 , 0.13902777],
               [0.76780428, 0.90286867]])
        """
        return self._points(SOBOL, size, dimensions, scramble, options)

    def sobol_normal(
        self,
        size: Size = None,
        dimensions: SupportsIndex | None = None,
        *,
        scramble: bool = True,
        **options: Unpack[Options],
    ) -> Array:
        """Sobol points whose coordinates are standard normals.

        Parameters
        ----------
        size : int or tuple
            The number of points and then of dimensions, unless those are given apart.
        dimensions : int
            The number of coordinates of a point, up to 21201.
        scramble : bool
            Whether the points are scrambled. Plain points do not depend on the seed.
        **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).sobol_normal((4, 2))
        array([[-1.09966849,  0.93508588],
               [ 0.70778101, -0.44189567],
               [ 0.30042059,  0.53472094],
               [-0.20845852, -0.87210761]])
        """
        return self._points(SOBOL_NORMAL, size, dimensions, scramble, options)

    def _points(
        self,
        handle: Handle,
        size: Size,
        dimensions: SupportsIndex | None,
        scramble: bool,
        options: Options,
    ) -> Array:
        if dimensions is None:
            shape = describe(options)[1] if size is None else np.array(size, object).tolist()
            if not isinstance(shape, list) or len(shape) < 2:
                raise ValueError(f"size must be (points, dimensions), got {size!r}")
            *size, dimensions = shape
        return self._source.draw(handle, (dimensions, bool(scramble)), size, options)


def draw_or_warn(
    state: State, handle: Handle, values: Values, size: Size, options: Mapping[str, Any]
) -> Array:
    """`State.draw`, which only warns of a matrix that is no covariance."""
    try:
        return state.draw(handle, values, size, options)
    except np.linalg.LinAlgError as error:
        message = f"covariance is not symmetric positive-semidefinite: {error}"
        warnings.warn(message, RuntimeWarning, stacklevel=4)
    return state.draw(handle, (*values[:-1], math.inf), size, options)
