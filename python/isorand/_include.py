"""The C headers that ship with the package."""

from pathlib import Path


def get_include() -> str:
    """The folder that holds `isorand/draw.h`, for a compiler's `-I`.

    That header draws this package's values inside a kernel of your own, such as CuPy's
    `RawKernel`, or inside an extension. It needs no library.

    Examples
    --------
    >>> from pathlib import Path
    >>> Path(isorand.get_include(), "isorand", "draw.h").is_file()
    True
    """
    return str(Path(__file__).absolute().parent / "include")
