"""Arguments for each kernel, by its name without `mk_`. A new kernel needs a function here."""

import random
from dataclasses import dataclass

from motekey_fw.curves import ExtensionCurve, PrimeCurve, curve_named
from motekey_meter.machine import Rom


@dataclass(frozen=True)
class Trial:
    """A bytearray is an output, and the same one twice is aliasing."""

    arguments: tuple
    result_bits: int = 0
    public: tuple = ()  # trials with the same value here must take the same path


class KernelInputs:
    def __init__(self, curve, macros, rounds):
        self.curve = curve_named(curve)
        self.size = self.curve.stored_bytes
        self.limb_bits = int(macros["MK_LIMB_BITS"])
        self.digit_bits = int(macros.get("MK_DIGIT_BITS", 0))  # the binary GCD has no digits
        self.rounds = range(rounds)
        self.rng = random.Random(curve)

    def carry_heavy(self, size):
        """Runs of all-ones and all-zeros words, of one width, with a few others among them."""
        width = self.rng.choice([8, 16, 32, 64, 128])
        top = 1 << width
        words = [0, 0, top - 1, top - 1, top - 1, 1, top - 2, top // 2, top // 2 - 1]
        words.append(self.rng.getrandbits(width))
        value = sum(self.rng.choice(words) << shift for shift in range(0, 8 * size, width))
        return value % (1 << 8 * size)

    def number(self, size):
        return self.carry_heavy(size) if self.rng.random() < 0.7 else self.rng.getrandbits(8 * size)

    def polynomial(self, coefficients):
        return int.from_bytes(bytes(coefficients), "little")

    def edges(self):
        if isinstance(self.curve, ExtensionCurve):
            rows = [[c] * self.curve.degree for c in (0, 1, 17, 119, 120, 222, 238)]
            return [self.polynomial(row) for row in (*rows, [1], [238], [0] * 16 + [238])]
        p, half = self.curve.field_size, 4 * self.size
        near = [0, 1, 2, -1, -2, p // 2, p // 2 + 1, self.curve.radix, -self.curve.radix]
        powers = [1 << 2 * half - 1, (1 << 2 * half - 1) - 1, 1 << half, (1 << half) - 1]
        return [value % p for value in near + powers]

    def element(self):
        if self.rng.random() < 0.1:
            return self.rng.choice(self.edges())
        if isinstance(self.curve, ExtensionCurve):
            least = self.rng.choice([0, 0, 230])
            return self.polynomial(self.rng.randrange(least, 239) for _ in range(self.curve.degree))
        return self.rng.choice([1, 1, -1]) * self.number(self.size) % self.curve.field_size

    def pack(self, *values):
        return b"".join(value.to_bytes(self.size, "little") for value in values)

    def elements(self, count):
        return self.pack(*(self.element() for _ in range(count)))

    def blank(self, count=1):
        return bytearray(b"\xee" * self.size * count)

    def binary(self):
        p, edges = self.curve.field_size, self.edges()
        pairs = [(a, b) for a in edges for b in edges]
        for _ in self.rounds:
            a, b, goal = self.element(), self.element(), self.element()
            pairs.append((a, b))
            if not isinstance(self.curve, PrimeCurve):
                continue
            # A result near an edge tests the last reduction.
            inverse = pow(a or 1, -1, p) * self.curve.radix
            pairs.append((a, self.rng.choice([goal - a, a - goal, goal * inverse]) % p))
        for index, (a, b) in enumerate(pairs):
            first, second = self.pack(a), self.pack(b)
            yield Trial((self.blank(), first, second))
            shared = bytearray(first)
            aliases = [(shared, shared, second), (shared, second, shared), (shared, shared, shared)]
            yield Trial(aliases[index % 3])

    def unary(self, *rest):
        for value in [*self.edges(), *(self.element() for _ in self.rounds)]:
            shared = bytearray(self.pack(value))
            yield Trial((self.blank(), bytes(shared), *rest), public=rest)
            yield Trial((shared, shared, *rest), public=(*rest, "in place"))

    fe_add = fe_sub = fe_mul = binary
    fe_half = fe_sqr = unary

    def fe_sqr_times(self):
        for times in (1, 2):
            yield from self.unary(times)
        yield Trial((self.blank(), self.elements(1), 255), public=(255,))

    def fe_frobenius(self):
        for times in (1, 2, 4, 8):
            yield from self.unary(times)

    def fe_scale(self):
        for coefficient in range(239):
            shared = bytearray(self.elements(1))
            yield Trial((self.blank(), bytes(shared), coefficient))
            yield Trial((shared, shared, coefficient), public=("in place",))

    def fe_constant_term(self):
        for trial in self.binary():
            yield Trial(tuple(map(bytes, trial.arguments[1:])), 8)

    def subfield_invert(self):
        return (Trial((coefficient,), 8) for coefficient in range(239))

    fe_to_int = unary

    def fe_from_int(self):
        size, count = self.curve.element_bytes, self.curve.field_size
        edges = [0, 238, 239, count - 1, count, count + 1, (1 << 8 * size) - 1]
        for value in [*edges, *(self.number(size) for _ in self.rounds)]:
            yield Trial((self.blank(), self.pack(value)), self.limb_bits)

    def limbs_are_zero(self):
        count = 8 * self.size // self.limb_bits
        for value in (0, *(1 << bit for bit in range(0, 8 * self.size, 7))):
            yield Trial((self.pack(value), count), self.limb_bits)

    def int_mul_add(self):
        ones, top = (1 << 8 * self.size) - 1, (1 << self.limb_bits) - 1
        cases = [(total, a, k) for total in (0, ones) for a in (0, 1, ones) for k in (0, 1, top)]
        cases += [
            (self.number(self.size), self.number(self.size), self.number(self.limb_bits // 8))
            for _ in self.rounds
        ]
        for total, a, factor in cases:
            yield Trial((bytearray(self.pack(total)), self.pack(a), factor), self.limb_bits)

    def digits(self, values):
        width = (self.digit_bits + 2) // 8
        return b"".join(value.to_bytes(width, "little", signed=True) for value in values)

    def signed(self, value):
        count = -(-(8 * self.curve.element_bytes + 2) // self.digit_bits)
        shifts = range(0, count * self.digit_bits, self.digit_bits)
        low = [(value >> shift) % (1 << self.digit_bits) for shift in shifts[:-1]]
        return self.digits([*low, value >> shifts[-1]])

    def divide_steps(self):
        top = 1 << self.digit_bits
        for _ in self.rounds:
            balance = self.rng.choice([-1, 0, self.rng.randint(-20, 20), -590, 589])
            f, g = self.number(4) % top | 1, self.number(4) % top
            yield Trial((bytearray(self.digits(range(6))), balance, f, g), self.digit_bits + 2)

    def divide_apply(self):
        rng, top = self.rng, 1 << self.digit_bits

        def row():
            of_x = rng.choice([0, top, top // 2, rng.randrange(top)])
            of_y = rng.choice([top - of_x, rng.randint(0, top - of_x)])
            of_modulus = rng.choice([0, 2 * top - 1, rng.randrange(2 * top)])
            return [value * rng.choice([1, -1]) for value in (of_x, of_y, of_modulus)]

        for _ in self.rounds:
            numbers = (self.element() % self.curve.field_size for _ in "xy")
            pair = b"".join(self.signed(number * rng.choice([1, -1, -2])) for number in numbers)
            modulus = self.signed(rng.choice([self.curve.field_size, self.curve.n]))
            yield Trial((bytearray(pair), self.digits(row() + row()), modulus), public=(modulus,))
            both, rows = bytearray(pair), [*row()[:2], 0, *row()[:2], 0]
            yield Trial((both, self.digits(rows), both), public=("no modulus",))

    def gcd_steps(self):
        for _ in self.rounds:
            modulus = self.rng.choice([self.curve.field_size, self.curve.n])
            odd = self.rng.choice([1, modulus, self.element() | 1])
            shrinking = self.rng.choice([0, odd, self.element(), self.element()])
            u, v = (self.element() % modulus for _ in "uv")
            yield Trial((bytearray(self.pack(shrinking, u, odd, v, 0, 0, modulus)),))

    def point_double(self):
        for _ in self.rounds[::4]:
            yield Trial((bytearray(self.elements(3)),))

    def point_add_co_z(self):
        for index in self.rounds[::4]:
            p, q = self.elements(3), self.elements(2)
            same = self.size * (0, 0, 1, 2)[index // 4 % 4]
            yield Trial((bytearray(p), bytearray(p[:same] + q[same:])))

    point_add_distinct = point_add_co_z

    def affine_scale(self):
        for _ in self.rounds[::4]:
            yield Trial((bytearray(self.elements(2)), self.elements(1)))

    def affine_negate_if(self):
        for y in [*self.edges(), *(self.element() for _ in self.rounds[::4])]:
            for mask in (0, (1 << self.limb_bits) - 1):
                # No point of the curve has y = 0.
                yield Trial((bytearray(self.pack(self.element(), y or 1)), mask))

    def affine_scan(self):
        for count in (2, 4, 8, 16, 32, 64):
            table = self.elements(2 * count)
            for index in range(count):
                yield Trial((self.blank(2), table, count, index), public=(count,))

    def crc32(self, place=bytes):
        for length in (0, 1, 255, 256, 1000):
            for data in (bytes(length), b"\xff" * length, self.rng.randbytes(length)):
                yield Trial((place(data), length), 32, public=(length,))
        for byte in range(256):
            yield Trial((place(bytes([byte])), 1), 32, public=(1,))

    def crc32_rom(self):
        return self.crc32(Rom)

    def sha1_compress(self):
        return self.sha256_compress(state_bytes=20)

    def sha256_compress(self, state_bytes=32):
        for _ in self.rounds[::8]:
            state, block = (self.number(size).to_bytes(size) for size in (state_bytes, 64))
            yield Trial((bytearray(state), block))

    def aes_encrypt(self):
        for rounds in (10, 12):
            for _ in self.rounds[::8]:
                schedule = self.rng.randbytes(13 * 16) + rounds.to_bytes(4, "little")
                yield Trial((schedule, bytearray(self.number(16).to_bytes(16))), public=(rounds,))
