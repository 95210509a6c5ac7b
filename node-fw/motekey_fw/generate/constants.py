"""A curve's header, its constants, and the generator's comb in every shape that can be chosen."""

import textwrap

from motekey_fw.curves import SUITES, BinaryCurve, Curve, ExtensionCurve, PrimeCurve
from motekey_fw.curves.comb import (
    OFFERED_SHAPES,
    Comb,
    curve_tag,
    kernel_headers,
    large_shapes_for,
    plain_entries,
    shapes_for,
)
from motekey_fw.curves.group import Point
from motekey_fw.papers import COMPACT_CURVE, DE_ROOIJ_CURVES
from motekey_fw.tables import LARGE_CURVE

# Keeps one link of the square-root chain within one step of a slice.
_MAX_SQUARINGS = 32
_ROOT_POWERS = 6  # MK_FE_ROOT_POWERS

_PLAIN_TEETH = 5


def divsteps(bits: int) -> int:
    """Enough divsteps, starting from delta = 1/2, for any two numbers of this length.

    The bound is the one proved in HOL Light's Divstep library.
    """
    return -(-(9437 * bits + 1) // 4096)


def power_chain(exponent: int) -> list[tuple[int, str]]:
    """Links (squarings, factor) that raise to `exponent`. The leading ones come by doubling."""
    bits = f"{exponent:b}"
    leading = len(bits) - len(bits.lstrip("1"))
    links = []
    ones = 1
    while 2 * ones <= leading and ones <= _MAX_SQUARINGS:
        links.append((ones, "PREVIOUS"))
        ones *= 2
    squarings = 0
    for bit in bits[ones:]:
        squarings += 1
        if bit == "1" or squarings == _MAX_SQUARINGS:
            links.append((squarings, "BASE" if bit == "1" else "NOTHING"))
            squarings = 0
    return [*links, (squarings, "NOTHING")] if squarings else links


def run_chain(exponent: int) -> list[tuple[int, int]]:
    """Links (squarings, i) that raise to an `exponent` with many ones, at least 32 of them leading.

    Factor i is the power 2^(2^i) - 1, and the first links make those. The next i means no factor.
    """
    links = [(1 << i, i) for i in range(_ROOT_POWERS - 1)]
    bits = f"{exponent:b}".removeprefix("1" * _MAX_SQUARINGS)
    assert len(bits) < exponent.bit_length(), "it has too few leading ones"
    while bits:
        zeros = min(len(bits) - len(bits.lstrip("0")), _MAX_SQUARINGS)
        ones = len(bits[zeros:]) - len(bits[zeros:].lstrip("1"))
        i = min(ones, _MAX_SQUARINGS - zeros).bit_length() - 1
        links.append((zeros, _ROOT_POWERS) if i < 0 else (zeros + (1 << i), i))
        bits = bits[links[-1][0] :]
    return links


def _inverse_root_chain(curve: PrimeCurve) -> list[tuple[int, int]]:
    return run_chain((curve.p - 3) // 4) if curve.name == "p256" else []


def _limbs(stored: bytes, indent: int) -> str:
    words = [
        f"MK_WORD(0x{int.from_bytes(stored[i : i + 4], 'little'):08x}UL)"
        for i in range(0, len(stored), 4)
    ]
    rows = [", ".join(words[i : i + 4]) for i in range(0, len(words), 4)]
    return "{{" + f",\n{' ' * (indent + 2)}".join(rows) + "}}"


def _modulus(name: str, value: int, curve: Curve) -> str:
    numbers = (value, curve.radix % value, curve.radix**2 % value)
    fields = [_limbs(number.to_bytes(curve.stored_bytes, "little"), 4) for number in numbers]
    fields.append(f"0x{-pow(value, -1, 1 << 32) % (1 << 32):08x}UL")
    body = "".join(f"    {field},\n" for field in fields)
    return f"const MOTEKEY_ROM mk_modulus {name} = {{\n{body}}};\n"


def _element(name: str, value: int, curve: Curve) -> str:
    return f"const MOTEKEY_ROM mk_fe {name} =\n    {_limbs(curve.stored(value), 4)};\n"


def _field_settings(curve: Curve) -> str:
    if isinstance(curve, PrimeCurve):
        links = _inverse_root_chain(curve)
        inverse_root = f"#define MK_FE_INVERSE_ROOT_STEPS {len(links)}\n" if links else ""
        return inverse_root + textwrap.dedent(f"""\
            #define MK_FIELD_PRIME
            #define MK_GROUP_JACOBIAN
            #define MK_FE_SQRT_STEPS {len(power_chain((curve.p + 1) // 4))}
            #define MK_FE_SQRT_STEP_COST {_MAX_SQUARINGS + 1}
            """)
    if isinstance(curve, ExtensionCurve):
        return textwrap.dedent(f"""\
            #define MK_GROUP_JACOBIAN
            #define MK_FIELD_CHARACTERISTIC {curve.p}
            #define MK_FIELD_DEGREE {curve.degree}
            """)
    return textwrap.dedent(f"""\
        #define MK_FIELD_BINARY
        #define MK_GROUP_LOPEZ_DAHAB
        #define MK_FIELD_DEGREE {curve.degree}

        /* The exponents of the polynomial's other terms. */
        #define MK_FIELD_TERMS(each) {" ".join(f"each({term})" for term in curve.poly[1:])}
        """)


def _header(curve: Curve) -> str:
    suite = SUITES.get(curve.name)
    largest_modulus = max(curve.p, curve.n) if isinstance(curve, PrimeCurve) else curve.n
    shared = textwrap.dedent(f"""\
        #define MK_CURVE_{curve.name.upper()}
        {"/* It has no cipher suite. */" if suite is None else f"#define MK_CURVE_SUITE ({suite})"}
        #define MK_CURVE_BYTES {curve.element_bytes}
        #define MK_CURVE_ORDER_BITS {curve.n.bit_length()}

        /* Names the curve in a pinned table. */
        #define MK_CURVE_TAG 0x{curve_tag(curve):02x}

        /* How many times n can fit into an x coordinate. */
        #define MK_CURVE_X_WRAPS {(curve.field_size - 1) // curve.n}

        #define MK_CURVE_DIVSTEPS {divsteps(largest_modulus.bit_length())}
        """)
    guard = "#ifndef MK_CURVE_H\n#define MK_CURVE_H\n"
    return "\n".join([guard, shared, _field_settings(curve), "#endif\n"])


def _prime_constants(curve: PrimeCurve) -> list[str]:
    chain = power_chain((curve.p + 1) // 4)
    links = "".join(f"    {{{squarings}, MK_CHAIN_{factor}}},\n" for squarings, factor in chain)
    runs = "".join(f"    {{{count}, {i}}},\n" for count, i in _inverse_root_chain(curve))
    inverse_root = f"const MOTEKEY_ROM mk_chain_link mk_inverse_root_chain[] = {{\n{runs}}};\n"
    return [
        _modulus("mk_prime", curve.p, curve),
        f"const MOTEKEY_ROM mk_chain_link mk_sqrt_chain[] = {{\n{links}}};\n",
        *([inverse_root] if runs else []),
    ]


def _binary_constants(curve: BinaryCurve) -> list[str]:
    x, y = (_limbs(curve.stored(coordinate), 4) for coordinate in curve.generator)
    return [
        _element("mk_curve_root_b", curve.field_sqr(curve.b, curve.degree - 1), curve),
        _element("mk_basis_traces", curve.basis_traces, curve),
        f"const MOTEKEY_ROM mk_affine mk_curve_generator = {{\n    {x},\n    {y},\n}};\n",
    ]


def _extension_constants(curve: ExtensionCurve) -> list[str]:
    factors = ", ".join(map(str, curve.frobenius_factors))
    return [f"const MOTEKEY_ROM uint8_t mk_frobenius_factors[] = {{\n    {factors},\n}};\n"]


def _constants(curve: Curve) -> str:
    if isinstance(curve, PrimeCurve):
        own = _prime_constants(curve)
    elif isinstance(curve, BinaryCurve):
        own = _binary_constants(curve)
    else:
        own = _extension_constants(curve)
    shared = [_modulus("mk_order", curve.n, curve), _element("mk_curve_b", curve.b, curve)]
    return "\n".join(['#include "ec/comb.h"\n', *shared, *own])


def _points(stored: bytes, size: int) -> str:
    elements = [_limbs(stored[i : i + size], 5) for i in range(0, len(stored), size)]
    return "".join(
        f"    {{{x},\n     {y}}},\n" for x, y in zip(elements[::2], elements[1::2], strict=True)
    )


def _de_rooij_points(curve: Curve, count: int) -> str:
    radix, stored = 1 << -(-curve.n.bit_length() // count), b""
    point: Point = curve.generator
    for _ in range(count):
        assert point is not None, "the order is an odd prime"
        stored += curve.stored(point[0]) + curve.stored(point[1])
        point = curve.multiply(radix, point)
    entries = _points(stored, curve.stored_bytes)
    return f"\nconst MOTEKEY_ROM mk_affine mk_de_rooij_{count}[] = {{\n{entries}}};\n"


def base_comb_source(comb: Comb) -> str:
    entries = _points(comb.entries(comb.curve.generator), comb.curve.stored_bytes)
    teeth, tables = comb.shape.teeth, comb.shape.tables
    shape = f"{teeth}, {tables}, {comb.spacing}, {comb.guarded()}"
    return (
        '#include "ec/comb.h"\n\n'
        f"#if MK_BASE_TEETH == {teeth} && MK_BASE_TABLES == {tables}\n\n"
        f"static const MOTEKEY_ROM mk_affine base_entries[] = {{\n{entries}}};\n\n"
        f"const MOTEKEY_ROM mk_comb mk_base_comb = {{base_entries, {{{shape}}}}};\n\n"
        "#endif\n"
    )


def files(curve: Curve) -> dict[str, str]:
    shapes = {shape for arch in kernel_headers() for shape in shapes_for(arch, "BASE")}
    if SUITES[curve.name] is not None:
        shapes.update(OFFERED_SHAPES.values())
    if curve.name == LARGE_CURVE:
        shapes.update(
            shape for arch in kernel_headers() for shape in large_shapes_for(arch, "BASE")
        )
    combs = {
        f"comb_{s.teeth}x{s.tables}.c": base_comb_source(Comb(curve, s)) for s in sorted(shapes)
    }
    return {"curve.h": _header(curve), "constants.c": _constants(curve), **combs}


def de_rooij_files(curve: Curve) -> dict[str, str]:
    if curve.name not in DE_ROOIJ_CURVES:
        return {}
    tables = "".join(_de_rooij_points(curve, count) for count in (9, 18))
    return {"de_rooij_points.c": '#include "affine/de_rooij_var.h"\n' + tables}


def plain_comb_files(curve: Curve) -> dict[str, str]:
    if curve.name != COMPACT_CURVE:
        return {}
    entries = _points(plain_entries(curve, _PLAIN_TEETH), curve.stored_bytes)
    table = f"const MOTEKEY_ROM mk_affine mk_plain_comb[] = {{\n{entries}}};\n"
    return {"comb_plain.c": f'#include "ec/group.h"\n\n{table}'}
