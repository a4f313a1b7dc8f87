"""The headers in the package draw the package's values."""

import subprocess
from pathlib import Path

import isorand

PROGRAM = """
#include <isorand/draw.h>
#include <stdio.h>

int main(void) {
    for (int n = 0; n < 4; n++) printf("%a ", isorand_normal_f64((isorand_key){42, 0}, n, 0, 1));
}
"""


def test_a_program_on_the_headers_prints_the_same_normals(tmp_path: Path) -> None:
    (tmp_path / "main.c").write_text(PROGRAM)
    subprocess.run(["cc", "-I", isorand.get_include(), "main.c", "-lm"], cwd=tmp_path, check=True)
    printed = subprocess.check_output([tmp_path / "a.out"], text=True).split()
    assert list(map(float.fromhex, printed)) == isorand.Rng(42).normal(size=4).tolist()
