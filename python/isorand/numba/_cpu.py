"""Calls of the compiled samplers, from Numba's code for the CPU."""

import functools
import sys
from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils
from numba.core.compiler import CompileResult
from numba.parfors import parfor_lowering

from isorand._native import numba_reason, numba_symbols
from isorand.numba._draws import DRAWS, Draw

WORD = ir.IntType(64)
PLACE_WORDS, SYMBOLS = numba_symbols()


class RefusedError(ValueError):
    """A draw's arguments were refused. Numba makes it with no arguments."""

    def __init__(self, reason: str | None = None) -> None:
        super().__init__(reason or numba_reason())


def symbol(draw: Draw) -> str:
    return f"isorand_v1_{draw._replace(is_group=False).name}"


@functools.cache
def add_symbols() -> None:
    for name, address in [*SYMBOLS, *((symbol(own), own.single.address) for own in DRAWS)]:
        binding.add_symbol(name, address)


def link(context: Any) -> None:
    """Makes the symbols known, now and whenever this code is loaded from Numba's cache."""
    add_symbols()
    context.active_code_library._reload_init.add(add_symbols)


def call(builder: Any, name: str, result: Any, arguments: list[Any]) -> Any:
    kind = ir.FunctionType(result, [own.type for own in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"isorand_v1_{name}")
    return builder.call(function, arguments)


def variable(builder: Any, name: str) -> Any:
    return builder.module.globals.get(name) or ir.GlobalVariable(builder.module, WORD, name)


def raise_if(context: Any, builder: Any, condition: Any, *note: Any) -> None:
    with builder.if_then(condition, likely=False):
        if note:
            call(builder, "stray", ir.VoidType(), list(note))
        context.call_conv.return_user_exc(builder, RefusedError, ())


def below(context: Any, builder: Any, given: Any, end: int) -> Any:
    """The value of an integer argument, which raises unless it is from 0 to below `end`."""
    kind, value = given
    last = min(end, 2**63 if kind.signed else 2**64) - 1
    is_outside = builder.icmp_unsigned(">", value, WORD(last))
    raise_if(context, builder, is_outside, value, WORD(int(kind.signed)))
    return value


def derive(context: Any, builder: Any, key: list[Any], index: Any) -> list[Any]:
    link(context)
    child = cgutils.alloca_once(builder, WORD, 2)
    call(builder, "derive", ir.VoidType(), [child, *key, below(context, builder, index, 2**64)])
    return [builder.load(cgutils.gep(builder, child, k)) for k in range(2)]


def draw(of: Draw, context: Any, builder: Any, key: list[Any], at: Any, numbers: Any) -> list[Any]:
    link(context)
    kinds = "".join(kind.name[0] for kind, _ in numbers).encode().ljust(8, b"u")
    # Each call in the source has room on the stack, where its sampler is set up only once.
    place = cgutils.alloca_once(builder, WORD, PLACE_WORDS)
    with builder.goto_entry_block():
        single = builder.ptrtoint(variable(builder, symbol(of)), WORD)
        for k, word in enumerate([single, WORD(int.from_bytes(kinds, sys.byteorder)), WORD(0)]):
            builder.store(word, cgutils.gep(builder, place, k))

    at, len_ = below(context, builder, at, (2**64 - 1) // of.len), WORD(of.single.group_len)
    words = [builder.bitcast(value, WORD) for _, value in numbers] + [WORD(0)] * (4 - len(numbers))
    group = at if of.is_group else builder.udiv(at, len_)
    values = call(builder, "draw", WORD.as_pointer(), [place, *key, group, *words])
    raise_if(context, builder, cgutils.is_null(builder, values))

    def value(k: Any) -> Any:
        kind = context.get_value_type(of.value)
        bits = ir.IntType(getattr(kind, "width", None) or 8 * context.get_abi_sizeof(kind))
        return builder.bitcast(builder.trunc(builder.load(builder.gep(values, [k])), bits), kind)

    return (
        [value(WORD(k)) for k in range(of.len)] if of.is_group else [value(builder.urem(at, len_))]
    )


def watching(run_loop: Any) -> Any:
    """Makes a `prange` loop raise if one of its draws was refused.

    Numba drops any exception inside the loop, and would return with part of its work undone.
    """

    @functools.wraps(run_loop)
    def watched(lowerer: Any, body: Any, *arguments: Any, **named: Any) -> Any:
        if add_symbols not in body.library._reload_init:
            return run_loop(lowerer, body, *arguments, **named)
        builder, refusals = lowerer.builder, variable(lowerer.builder, "isorand_v1_refusals")
        link(lowerer.context)
        before = builder.load_atomic(refusals, "seq_cst", 8)
        result = run_loop(lowerer, body, *arguments, **named)
        after = builder.load_atomic(refusals, "seq_cst", 8)
        raise_if(lowerer.context, builder, builder.icmp_unsigned("!=", before, after))
        return result

    return watched


def relinking(rebuild: Any) -> Any:
    """Keeps the mark of `link` on code from the cache, so that its callers inherit it.

    Numba leaves it off, and a cached caller would then be loaded without its symbols.
    """

    def rebuilt(cls: Any, *arguments: Any) -> Any:
        result = rebuild(cls, *arguments)
        result.library._reload_init |= {add_symbols} & set(result.reload_init or ())
        return result

    return classmethod(rebuilt)


CompileResult._rebuild = relinking(CompileResult._rebuild.__func__)
parfor_lowering.call_parallel_gufunc = watching(parfor_lowering.call_parallel_gufunc)
