"""Calls of `draw.h`, from Numba's code for a GPU. NVRTC compiles a source for each function."""

import functools
from pathlib import Path
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from isorand._include import get_include
from isorand.numba._draws import Draw

C_TYPES = {"float64": "double", "float32": "float", "bool": "bool"}


def c_type(dtype: str) -> str:
    return C_TYPES.get(dtype, f"{dtype}_t")


def c_name(draw: Draw) -> str:
    """The function of the header. An `Rng`'s exponential takes a scale."""
    return (
        f"isorand_{draw.handle.name.replace('exponential', 'exponential_by_scale')}_{draw.suffix}"
    )


@functools.cache
def source(name: str, parameters: str, body: str) -> Any:
    """A function of `parameters` after a key. It is made once, so a kernel links it once."""
    from numba.cuda import CUSource

    header = Path(get_include(), "isorand", "draw.h").as_posix()
    if '"' in header or "\n" in header:
        raise OSError(f"C cannot include a file whose path has a quote or a line break: {header!r}")
    head = f'extern "C" __device__ void {name}(uint64_t seed, uint64_t stream, {parameters})'
    text = (
        f'#include "{header}"\n{head} {{\n const isorand_key key = {{seed, stream}};\n {body}\n}}\n'
    )
    return CUSource(text, name=f"{name}.cu")


def call(
    context: Any, builder: Any, made: Any, arguments: list[Any], result: Any, count: int
) -> list[Any]:
    """The `count` values that the function of the source `made` stores in its `out`."""
    context.active_code_library.add_linking_file(made)
    out = cgutils.alloca_once(builder, context.get_data_type(result), count)
    kind = ir.FunctionType(ir.VoidType(), [own.type for own in (*arguments, out)])
    name = made.name.removesuffix(".cu")
    builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [*arguments, out])
    return [
        context.unpack_value(builder, result, cgutils.gep(builder, out, k)) for k in range(count)
    ]


def derive(context: Any, builder: Any, key: list[Any], index: Any) -> list[Any]:
    body = "const auto own = isorand_derive(key, index); out[0] = own.seed; out[1] = own.stream;"
    made = source("isorand_numba_derive", "uint64_t index, uint64_t *out", body)
    return call(context, builder, made, [*key, index[1]], types.uint64, 2)


def draw(of: Draw, context: Any, builder: Any, key: list[Any], at: Any, numbers: Any) -> list[Any]:
    names = [f"x{k}" for k in range(len(numbers))]
    drawn = f"{c_name(of)}({', '.join(['key', 'at', *names])})"
    if of.is_group:
        body = f"const auto all = {drawn}; for (int k = 0; k < {of.len}; k++) out[k] = all.v[k];"
    else:
        body = f"*out = {drawn};"
    own = [f"{c_type(kind.name)} {name}" for (kind, _), name in zip(numbers, names, strict=True)]
    parameters = ", ".join(["uint64_t at", *own, f"{c_type(of.dtype)} *out"])
    kinds = "".join(kind.name[0] for kind, _ in numbers)
    made = source(f"isorand_numba_{of.name}_{kinds}", parameters, body)
    arguments = [*key, at[1], *(value for _, value in numbers)]
    return call(context, builder, made, arguments, of.value, of.len)
