"""Writes `shared/src/like/numpy/ziggurat.bin`, from the constants in NumPy's source.

usage: python scripts/ziggurat.py PATH/TO/ziggurat_constants.h > shared/src/like/numpy/ziggurat.bin

The file has four ziggurats of 256 layers. A layer is the bits of three numbers, each in a
little-endian word of 8 bytes.
"""

import re
import sys
from pathlib import Path

import numpy as np


def patterns(header: str, name: str, size: int) -> list[int]:
    [body] = re.findall(rf"{name}\[\] = {{(.*?)}}", header, re.DOTALL)
    numbers = body.replace(",", " ").split()
    if name.startswith("k"):
        return [int(number.rstrip("UL"), 16) for number in numbers]
    floats = np.array([float(number.rstrip("fF")) for number in numbers], f"f{size}")
    return list(floats.view(f"u{size}").tolist())


def main(header: str) -> None:
    for kind in "ie":
        for precision, size in (("float", 4), ("double", 8)):
            columns = [patterns(header, f"{column}{kind}_{precision}", size) for column in "kwf"]
            sys.stdout.buffer.write(np.array(columns, "<u8").T.tobytes())


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).read_text())
