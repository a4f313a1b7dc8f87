"""The distributions of statistics that are made of chi-squares."""

from __future__ import annotations

from typing import TYPE_CHECKING

from isorand._generator import Generator
from isorand._native import Handle
from isorand._types import Array, Options, Parameter, Size

if TYPE_CHECKING:
    from typing_extensions import Unpack

CHI_SQUARE = Handle("chi_square", "df")
STUDENT_T = Handle("student_t", "df")
NONCENTRAL_CHI_SQUARE = Handle("noncentral_chi_square", "df", "nonc")
FISHER_F = Handle("fisher_f", "dfnum", "dfden")
NONCENTRAL_F = Handle("noncentral_f", "dfnum", "dfden", "nonc")


class ChiSquares(Generator):
    """The methods of `Rng` that take degrees of freedom."""

    __slots__ = ()

    def chisquare(self, df: Parameter, size: Size = None, **options: Unpack[Options]) -> Array:
        """Chi-square.

        Parameters
        ----------
        df : float or array
            The degrees of freedom, above 0.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).chisquare(4, 3)
        array([1.58926064, 1.45366679, 4.85515598])
        """
        return self._source.draw(CHI_SQUARE, (df,), size, options)

    def standard_t(self, df: Parameter, size: Size = None, **options: Unpack[Options]) -> Array:
        """Student's t.

        Parameters
        ----------
        df : float or array
            The degrees of freedom, above 0.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).standard_t(4, 3)
        array([-0.43842105, -0.67874105,  0.49494667])
        """
        return self._source.draw(STUDENT_T, (df,), size, options)

    def noncentral_chisquare(
        self, df: Parameter, nonc: Parameter, size: Size = None, **options: Unpack[Options]
    ) -> Array:
        """Noncentral chi-square.

        Parameters
        ----------
        df : float or array
            The degrees of freedom, above 0.
        nonc : float or array
            The noncentrality, at least 0.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).noncentral_chisquare(3, 20, 3)
        array([24.45963158, 22.21661421, 19.49312831])
        """
        return self._source.draw(NONCENTRAL_CHI_SQUARE, (df, nonc), size, options)

    def f(
        self, dfnum: Parameter, dfden: Parameter, size: Size = None, **options: Unpack[Options]
    ) -> Array:
        """Fisher and Snedecor's F.

        Parameters
        ----------
        dfnum : float or array
            The degrees of freedom of the numerator, above 0.
        dfden : float or array
            Those of the denominator. They must be at least about 0.14, or 0.7 in float32.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).f(5, 20, 3)
        array([0.89163352, 0.160078  , 0.26574811])
        """
        return self._source.draw(FISHER_F, (dfnum, dfden), size, options)

    def noncentral_f(
        self,
        dfnum: Parameter,
        dfden: Parameter,
        nonc: Parameter,
        size: Size = None,
        **options: Unpack[Options],
    ) -> Array:
        """Noncentral F.

        Parameters
        ----------
        dfnum : float or array
            The degrees of freedom of the numerator, above 0.
        dfden : float or array
            Those of the denominator. They must be at least about 0.14, or 0.7 in float32.
        nonc : float or array
            The noncentrality, at least 0.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).noncentral_f(3, 20, 3, 3)
        array([2.00489947, 0.34619566, 1.62985981])
        """
        return self._source.draw(NONCENTRAL_F, (dfnum, dfden, nonc), size, options)
