#include "base/bytes.h"

#include <string.h>

/* These CPUs load and store a word at any address. */
#if defined(__GNUC__) && (defined(__ARM_FEATURE_UNALIGNED) || defined(__x86_64__))
#define UNALIGNED_WORDS
typedef uint32_t __attribute__((may_alias, aligned(1))) any_word;
#endif

void mk_wipe(void *memory, size_t length)
{
#if defined(__AVR__)
    /* avr-libc's memset takes six cycles a byte, and this under three. */
    volatile uint8_t *bytes = memory;
    for (uint8_t odd = (uint8_t)length % 16; odd > 0; odd--) {
        *bytes++ = 0;
    }
    for (length /= 16; length > 0; length--) {
        __asm__ volatile(".rept 16\n\tst %a0+, __zero_reg__\n\t.endr" : "+e"(bytes) : : "memory");
    }
#elif defined(UNALIGNED_WORDS) && defined(__thumb2__)
    /* Twice as quick as newlib's memset. As C, the loops come out slower and twice the size. */
    __asm__ volatile("b 2f\n"
                     "1: .irp at, 0, 4, 8, 12, 16, 20, 24, 28\n"
                     "str %2, [%0, #\\at]\n"
                     ".endr\n"
                     "adds %0, #32\n"
                     "2: subs %1, #32\n"
                     "bcs 1b\n"
                     "adds %1, #28\n"
                     "bcc 4f\n"
                     "3: str %2, [%0], #4\n"
                     "subs %1, #4\n"
                     "bcs 3b\n"
                     "4:"
                     : "+&l"(memory), "+&l"(length)
                     : "l"(0)
                     : "cc", "memory");
    for (length %= 4; length > 0; length--) {
        ((volatile uint8_t *)memory)[length - 1] = 0;
    }
#elif defined(__GNUC__)
    memset(memory, 0, length);
    __asm__ volatile("" : : "r"(memory) : "memory");
#elif defined(__SDCC_mcs51)
    memset(memory, 0, length); /* SDCC removes no call */
#else
    volatile uint8_t *bytes = memory;
    while (length--) {
        *bytes++ = 0;
    }
#endif
}

bool mk_equal(const uint8_t *a, const uint8_t *b, size_t length)
{
    /* Volatile, so that the loop cannot be turned into one that leaves early. */
    volatile uint8_t difference = 0;
    while (length--) {
        difference |= (uint8_t)(*a++ ^ *b++);
    }
    return difference == 0;
}

bool mk_span_equal_var(mk_span a, mk_span b)
{
    return MK_SPAN_LENGTH(a) == MK_SPAN_LENGTH(b) &&
           mk_equal(MK_SPAN_DATA(a), MK_SPAN_DATA(b), MK_SPAN_LENGTH(a));
}

void mk_xor(uint8_t *out, const uint8_t *in, size_t length)
{
#ifdef UNALIGNED_WORDS
    for (; length >= 4; length -= 4, out += 4, in += 4) {
        *(any_word *)out ^= *(const any_word *)in;
    }
#endif
    while (length--) {
        *out++ ^= *in++;
    }
}

void mk_move(uint8_t *out, const uint8_t *in, size_t length)
{
    if ((uintptr_t)out - (uintptr_t)in < length) {
        while (length--) {
            out[length] = in[length];
        }
        return;
    }
#ifdef UNALIGNED_WORDS
    for (; length >= 4; length -= 4, out += 4, in += 4) {
        *(any_word *)out = *(const any_word *)in;
    }
#endif
    while (length--) {
        *out++ = *in++;
    }
}

void mk_copy_rom(void *out, const MOTEKEY_ROM uint8_t *in, size_t length)
{
#ifdef MK_ONE_ADDRESS_SPACE
    memcpy(out, in, length);
#else
    uint8_t *bytes = out;
    while (length--) {
        *bytes++ = *in++;
    }
#endif
}

uint32_t mk_load_be32(const uint8_t in[4])
{
    return (uint32_t)mk_load_be16(in) << 16 | mk_load_be16(in + 2);
}

void mk_store_be32(uint8_t out[4], uint32_t value)
{
#if defined(UNALIGNED_WORDS) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    *(any_word *)out = __builtin_bswap32(value);
#else
    out[0] = (uint8_t)(value >> 24);
    out[1] = (uint8_t)(value >> 16);
    out[2] = (uint8_t)(value >> 8);
    out[3] = (uint8_t)value;
#endif
}
