/* Byte strings: views, constant-time comparison, wiping and fixed-width integers. */
#ifndef MK_BYTES_H
#define MK_BYTES_H

#include "motekey/base.h"

#if defined(__AVR__) && defined(__STRICT_ANSI__)
#error "on AVR the library needs -std=gnu99, for the __flash address space"
#endif

/* So aligned, a span stays in a register pair on ARM; otherwise GCC copies it through the stack. */
#if defined(__arm__) && defined(__GNUC__)
#define MK_SPAN_ALIGNMENT __attribute__((aligned(8)))
#else
#define MK_SPAN_ALIGNMENT
#endif

#ifdef __SDCC_mcs51

/* SDCC 4.2 passes no structure by value, so here a span is a number. It views external RAM. */
typedef uint32_t mk_span;

#define mk_span_of(data, length) ((mk_span)(length) << 16 | (uint16_t)(data))
#define MK_SPAN_DATA(span) ((const __xdata uint8_t *)(uint16_t)(span))
#define MK_SPAN_LENGTH(span) ((size_t)((span) >> 16))

#else

/* A view of bytes that someone else owns. `data` may be NULL when `length` is 0. */
typedef struct {
    const uint8_t *data;
    size_t length;
} MK_SPAN_ALIGNMENT mk_span;

static inline mk_span mk_span_of(const uint8_t *data, size_t length)
{
    mk_span span;
    span.data = data;
    span.length = length;
    return span;
}

/* For code that the 8051 runs too. */
#define MK_SPAN_DATA(span) ((span).data)
#define MK_SPAN_LENGTH(span) ((span).length)

#endif

/* Zeroes memory in a way that the compiler may not remove. */
void mk_wipe(void *memory, size_t length);

/* Time depends on `length` only. */
bool mk_equal(const uint8_t *a, const uint8_t *b, size_t length);

/* For public bytes. */
bool mk_span_equal_var(mk_span a, mk_span b);

/* out[i] ^= in[i] */
void mk_xor(uint8_t *out, const uint8_t *in, size_t length);

/* As memmove, which in newlib is several times the size. */
void mk_move(uint8_t *out, const uint8_t *in, size_t length);

#if defined(__GNUC__) && !defined(__AVR__)
#define MK_ONE_ADDRESS_SPACE
#endif

void mk_copy_rom(void *out, const MOTEKEY_ROM uint8_t *in, size_t length);

uint32_t mk_load_be32(const uint8_t in[4]);
void mk_store_be32(uint8_t out[4], uint32_t value);

static inline uint16_t mk_load_be16(const uint8_t in[2])
{
    return (uint16_t)((uint16_t)in[0] << 8 | in[1]);
}

#endif
