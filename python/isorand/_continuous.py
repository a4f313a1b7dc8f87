"""The distributions of floats."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from isorand._generator import Generator
from isorand._native import Handle
from isorand._types import Array, DType, Options, Parameter, Place, Size

if TYPE_CHECKING:
    from typing_extensions import Unpack

STANDARD_UNIFORM = Handle("uniform")
UNIFORM = Handle("uniform", "low", "high")
NORMAL = Handle("normal", "loc", "scale")
STANDARD_NORMAL = Handle("normal")
TRUNCATED_NORMAL = Handle("truncated_normal", "loc", "scale", "low", "high")
LOG_NORMAL = Handle("log_normal", "mean", "sigma")
EXPONENTIAL = Handle("exponential", "scale")
GAMMA = Handle("gamma", "shape", "scale")
BETA = Handle("beta", "a", "b")
CAUCHY = Handle("cauchy", "loc", "scale")
STANDARD_CAUCHY = Handle("cauchy")
GUMBEL = Handle("gumbel", "loc", "scale")
LAPLACE = Handle("laplace", "loc", "scale")
LOGISTIC = Handle("logistic", "loc", "scale")
WEIBULL = Handle("weibull", "a")
PARETO = Handle("pareto", "a")
TRIANGULAR = Handle("triangular", "left", "mode", "right")
RAYLEIGH = Handle("rayleigh", "scale")
POWER = Handle("power", "a")
WALD = Handle("wald", "mean", "scale")
VON_MISES = Handle("von_mises", "mu", "kappa")


class Continuous(Generator):
    """The methods of `Rng` that draw one float for each element."""

    __slots__ = ()

    def random(
        self, size: Size = None, dtype: DType = None, out: Array = None, **options: Unpack[Place]
    ) -> Array:
        """Uniform on [0, 1).

        Parameters
        ----------
        size, dtype, out, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).random(3)
        array([0.65893481, 0.84759857, 0.75453558])
        """
        return self._source.draw(STANDARD_UNIFORM, (), size, options, dtype, out)

    def uniform(
        self,
        low: Parameter = 0.0,
        high: Parameter = 1.0,
        size: Size = None,
        **options: Unpack[Options],
    ) -> Array:
        """Uniform on [low, high).

        Parameters
        ----------
        low : float or array
            The least value.
        high : float or array
            The bound, which is never drawn unless it equals `low`.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).uniform(-1, 1, 3)
        array([0.31786961, 0.69519714, 0.50907116])
        """
        return self._source.draw(UNIFORM, (low, high), size, options)

    def normal(
        self,
        loc: Parameter = 0.0,
        scale: Parameter = 1.0,
        size: Size = None,
        **options: Unpack[Options],
    ) -> Array:
        """Normal.

        Parameters
        ----------
        loc : float or array
            The mean.
        scale : float or array
            The standard deviation, at least 0.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).normal([0, 100], 2)
        array([ 2.34936167, 98.96140892])
        """
        return self._source.draw(NORMAL, (loc, scale), size, options)

    def standard_normal(
        self, size: Size = None, dtype: DType = None, out: Array = None, **options: Unpack[Place]
    ) -> Array:
        """Normal, with mean 0 and standard deviation 1.

        Parameters
        ----------
        size, dtype, out, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).standard_normal(3, "float32")
        array([ 1.0731134 , -0.93474424,  0.42652515], dtype=float32)
        """
        return self._source.draw(STANDARD_NORMAL, (), size, options, dtype, out)

    def truncated_normal(
        self,
        loc: Parameter = 0.0,
        scale: Parameter = 1.0,
        low: Parameter = -math.inf,
        high: Parameter = math.inf,
        size: Size = None,
        **options: Unpack[Options],
    ) -> Array:
        """Normal, within [low, high).

        Parameters
        ----------
        loc : float or array
            The mean before truncation.
        scale : float or array
            The standard deviation before truncation.
        low : float or array
            The least value, which is not a multiple of the deviation.
        high : float or array
            The bound, which is never drawn.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).truncated_normal(0, 0.02, -0.04, 0.04, 3)
        array([-0.00978135,  0.02273987,  0.00691796])
        """
        return self._source.draw(TRUNCATED_NORMAL, (loc, scale, low, high), size, options)

    def lognormal(
        self,
        mean: Parameter = 0.0,
        sigma: Parameter = 1.0,
        size: Size = None,
        **options: Unpack[Options],
    ) -> Array:
        """The exponential of a normal.

        Parameters
        ----------
        mean : float or array
            The mean of the logarithm.
        sigma : float or array
            Its standard deviation, at least 0.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).lognormal(size=3)
        array([0.76807458, 0.56385741, 0.20190052])
        """
        return self._source.draw(LOG_NORMAL, (mean, sigma), size, options)

    def exponential(
        self, scale: Parameter = 1.0, size: Size = None, **options: Unpack[Options]
    ) -> Array:
        """Exponential.

        Parameters
        ----------
        scale : float or array
            The mean, at least 0.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).exponential(2.0, 3)
        array([1.22210303, 4.04092031, 8.53101932])
        """
        return self._source.draw(EXPONENTIAL, (scale,), size, options)

    def standard_exponential(
        self,
        size: Size = None,
        dtype: DType = None,
        method: str = "zig",
        out: Array = None,
        **options: Unpack[Place],
    ) -> Array:
        """Exponential, with mean 1.

        Parameters
        ----------
        method : str
            NumPy's choice of algorithm, which changes nothing here.
        size, dtype, out, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).standard_exponential(3)
        array([0.61105151, 2.02046016, 4.26550966])
        """
        return self._source.draw(EXPONENTIAL, (1.0,), size, options, dtype, out)

    def gamma(
        self,
        shape: Parameter,
        scale: Parameter = 1.0,
        size: Size = None,
        **options: Unpack[Options],
    ) -> Array:
        """Gamma.

        Parameters
        ----------
        shape : float or array
            The shape, at least 0.
        scale : float or array
            The scale, at least 0.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).gamma(2.5, size=3)
        array([1.74987801, 2.76007695, 2.20877245])
        """
        return self._source.draw(GAMMA, (shape, scale), size, options)

    def standard_gamma(
        self,
        shape: Parameter,
        size: Size = None,
        dtype: DType = None,
        out: Array = None,
        **options: Unpack[Place],
    ) -> Array:
        """Gamma, with scale 1.

        Parameters
        ----------
        shape : float or array
            The shape, at least 0.
        size, dtype, out, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).standard_gamma([0, 2.5])
        array([0.        , 2.76007695])
        """
        return self._source.draw(GAMMA, (shape, 1.0), size, options, dtype, out)

    def beta(
        self, a: Parameter, b: Parameter, size: Size = None, **options: Unpack[Options]
    ) -> Array:
        """Beta.

        Parameters
        ----------
        a : float or array
            The shape that draws values towards 1, above 0.
        b : float or array
            The shape that draws values towards 0, above 0.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).beta(2, 5, 3)
        array([0.13981565, 0.14857568, 0.36867803])
        """
        return self._source.draw(BETA, (a, b), size, options)

    def cauchy(
        self,
        loc: Parameter = 0.0,
        scale: Parameter = 1.0,
        size: Size = None,
        **options: Unpack[Options],
    ) -> Array:
        """Cauchy.

        Parameters
        ----------
        loc : float or array
            The median.
        scale : float or array
            The scale, above 0.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).cauchy(10, 0.1, 3)
        array([ 9.92205875, 11.98313275,  9.83408123])
        """
        return self._source.draw(CAUCHY, (loc, scale), size, options)

    def standard_cauchy(self, size: Size = None, **options: Unpack[Options]) -> Array:
        """Cauchy, with median 0 and scale 1.

        Parameters
        ----------
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).standard_cauchy(3)
        array([-0.77941252, 19.83132752, -1.65918766])
        """
        return self._source.draw(STANDARD_CAUCHY, (), size, options)

    def gumbel(
        self,
        loc: Parameter = 0.0,
        scale: Parameter = 1.0,
        size: Size = None,
        **options: Unpack[Options],
    ) -> Array:
        """Gumbel, of maxima.

        Parameters
        ----------
        loc : float or array
            The mode.
        scale : float or array
            The scale, at least 0.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).gumbel(size=3)
        array([ 0.26416465,  2.15676652, -0.65870137])
        """
        return self._source.draw(GUMBEL, (loc, scale), size, options)

    def laplace(
        self,
        loc: Parameter = 0.0,
        scale: Parameter = 1.0,
        size: Size = None,
        **options: Unpack[Options],
    ) -> Array:
        """Laplace, or double exponential.

        Parameters
        ----------
        loc : float or array
            The mean.
        scale : float or array
            The scale, at least 0.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).laplace(size=3)
        array([ 0.28376381, -1.85573702, -2.95383179])
        """
        return self._source.draw(LAPLACE, (loc, scale), size, options)

    def logistic(
        self,
        loc: Parameter = 0.0,
        scale: Parameter = 1.0,
        size: Size = None,
        **options: Unpack[Options],
    ) -> Array:
        """Logistic.

        Parameters
        ----------
        loc : float or array
            The mean.
        scale : float or array
            The scale, at least 0.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).logistic(size=3)
        array([1.64314295, 0.25511314, 0.24902985])
        """
        return self._source.draw(LOGISTIC, (loc, scale), size, options)

    def weibull(self, a: Parameter, size: Size = None, **options: Unpack[Options]) -> Array:
        """Weibull, with scale 1.

        Parameters
        ----------
        a : float or array
            The shape, at least 0.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).weibull(1.5, 3)
        array([0.65435043, 1.51646499, 1.55895363])
        """
        return self._source.draw(WEIBULL, (a,), size, options)

    def pareto(self, a: Parameter, size: Size = None, **options: Unpack[Options]) -> Array:
        """Pareto from 0 up, which is also called Lomax's distribution.

        Parameters
        ----------
        a : float or array
            The shape, above 0.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).pareto(3, 3)
        array([0.02110843, 0.06829885, 0.69740895])
        """
        return self._source.draw(PARETO, (a,), size, options)

    def triangular(
        self,
        left: Parameter,
        mode: Parameter,
        right: Parameter,
        size: Size = None,
        **options: Unpack[Options],
    ) -> Array:
        """Triangular on [left, right].

        Parameters
        ----------
        left : float or array
            The least value.
        mode : float or array
            The likeliest value.
        right : float or array
            The greatest value, above `left`.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).triangular(0, 1, 4, 3)
        array([0.94547837, 1.5842689 , 0.97426013])
        """
        return self._source.draw(TRIANGULAR, (left, mode, right), size, options)

    def rayleigh(
        self, scale: Parameter = 1.0, size: Size = None, **options: Unpack[Options]
    ) -> Array:
        """Rayleigh.

        Parameters
        ----------
        scale : float or array
            The mode, at least 0.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).rayleigh(2, 3)
        array([4.50246449, 2.87845679, 2.77107135])
        """
        return self._source.draw(RAYLEIGH, (scale,), size, options)

    def power(self, a: Parameter, size: Size = None, **options: Unpack[Options]) -> Array:
        """The power distribution on [0, 1].

        Parameters
        ----------
        a : float or array
            The shape, above 0.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).power(5, 3)
        array([0.98638194, 0.87724306, 0.83720017])
        """
        return self._source.draw(POWER, (a,), size, options)

    def wald(
        self, mean: Parameter, scale: Parameter, size: Size = None, **options: Unpack[Options]
    ) -> Array:
        """Wald, or inverse Gaussian.

        Parameters
        ----------
        mean : float or array
            The mean, above 0.
        scale : float or array
            The scale, above 0. The variance is mean³ / scale.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).wald(3, 2, 3)
        array([0.72535901, 0.89768448, 3.1977272 ])
        """
        return self._source.draw(WALD, (mean, scale), size, options)

    def vonmises(
        self, mu: Parameter, kappa: Parameter, size: Size = None, **options: Unpack[Options]
    ) -> Array:
        """Von Mises, of angles in [-π, π].

        Parameters
        ----------
        mu : float or array
            The mean, in radians.
        kappa : float or array
            The concentration, at least 0.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).vonmises(0, 4, 3)
        array([-0.16249024,  0.1211028 , -0.9135406 ])
        """
        return self._source.draw(VON_MISES, (mu, kappa), size, options)
