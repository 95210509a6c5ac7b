#include "agent/format.h"

#include <float.h>
#include <string.h>

#include "motekey/base.h"

/* The MSP430's toolchain has neither floating point nor 64-bit division. */
#ifdef __MSP430__
typedef unsigned long widest;
#else
typedef unsigned long long widest;
#endif

#define DECIMALS_MAX 9
#define DIGITS_MAX (20 + 1 + DECIMALS_MAX)
#define WIDTH_MAX 999

typedef struct {
    char *next;
    char *last; /* kept for the NUL */
    va_list arguments;
} printer;

typedef struct {
    bool left;
    bool zeros;
    char sign; /* what precedes the digits, or NUL */
    uint8_t longs;
    int width;
    int precision; /* negative if there is none */
} style;

static void put(printer *out, char character)
{
    if (out->next < out->last) {
        *out->next++ = character;
    }
}

static void repeat(printer *out, char character, int count)
{
    while (count-- > 0) {
        put(out, character);
    }
}

static void put_field(printer *out, const style *how, const char *text, int length, int zeros)
{
    const int padding = how->width - length - zeros - (how->sign != '\0');

    repeat(out, ' ', how->left || how->zeros ? 0 : padding);
    repeat(out, how->sign, how->sign != '\0');
    repeat(out, '0', zeros + (how->zeros && !how->left && padding > 0 ? padding : 0));
    while (length-- > 0) {
        put(out, *text++);
    }
    repeat(out, ' ', how->left ? padding : 0);
}

static void put_text(printer *out, style *how, const char *text)
{
    int length = 0;

    while (length != how->precision && length < WIDTH_MAX && text[length] != '\0') {
        length++;
    }
    how->zeros = false;
    put_field(out, how, text, length, 0);
}

/* Writes backwards from `end`, and gives the first digit. Zero has none. */
static char *digits_of(widest number, uint8_t base, char ten, char *end)
{
    for (; number != 0; number /= base) {
        const uint8_t digit = (uint8_t)(number % base);
        *--end = (char)(digit < 10 ? '0' + digit : ten + (digit - 10));
    }
    return end;
}

static void put_integer(printer *out, style *how, char conversion)
{
    const bool is_signed = conversion == 'd' || conversion == 'i';
    char digits[DIGITS_MAX];
    char *const end = digits + sizeof digits;
    long long wide = 0;
    widest mask = ~(widest)0;

    if (how->longs == 0) {
        wide = va_arg(out->arguments, int);
        mask = ~0U;
    } else if (how->longs == 1) {
        wide = va_arg(out->arguments, long);
        mask = ~0UL;
    } else {
        wide = va_arg(out->arguments, long long);
    }
    widest number = (widest)wide & mask;
    if (!is_signed) {
        how->sign = '\0';
    } else if (wide < 0) {
        how->sign = '-';
        number = 0 - (widest)wide;
    }
    const uint8_t base = is_signed || conversion == 'u' ? 10 : 16;
    const char *first = digits_of(number, base, conversion == 'X' ? 'A' : 'a', end);
    const int length = (int)(end - first);
    const int least = how->precision < 0 ? 1 : how->precision;
    how->zeros &= how->precision < 0;
    put_field(out, how, first, length, least > length ? least - length : 0);
}

#ifndef __MSP430__

#define FRACTION_BITS 60
#define ONE (UINT64_C(1) << FRACTION_BITS)
#define MANTISSA_BITS (DBL_MANT_DIG - 1)

/* Works on the number's bits, so that printing links no floating-point arithmetic. */
static void put_fixed(printer *out, style *how)
{
    const double value = va_arg(out->arguments, double);
    const int decimals = how->precision < 0 ? 6 : how->precision;
    char digits[DIGITS_MAX];
    char *first = digits + sizeof digits;
    uint64_t bits = 0;
    uint32_t narrow = 0;

    memcpy(sizeof value == sizeof bits ? (void *)&bits : &narrow, &value, sizeof value);
    bits |= narrow;
    if (bits >> (8 * sizeof value - 1) != 0) {
        how->sign = '-';
    }
    const int biased = (int)(bits >> MANTISSA_BITS) & (2 * DBL_MAX_EXP - 1);
    const uint64_t stored = bits & ((UINT64_C(1) << MANTISSA_BITS) - 1);
    const uint64_t mantissa = stored | (uint64_t)(biased != 0) << MANTISSA_BITS;
    const int point = DBL_MAX_EXP - 1 + MANTISSA_BITS - biased; /* bits after it */

    if (point < DBL_MANT_DIG - 64 || decimals > DECIMALS_MAX) {
        const bool finite = biased != 2 * DBL_MAX_EXP - 1;
        how->precision = -1;
        put_text(out, how, finite ? "?" : stored != 0 ? "nan" : "inf");
        return;
    }
    uint64_t whole = 0;
    uint64_t fraction = 0;
    uint64_t finer = 0; /* the fraction's next bits, which decide what looks like a tie */
    if (point <= 0) {
        whole = mantissa << -point;
    } else if (point <= FRACTION_BITS) {
        whole = mantissa >> point;
        fraction = mantissa << (FRACTION_BITS - point) & (ONE - 1);
    } else if (point < FRACTION_BITS + DBL_MANT_DIG) {
        fraction = mantissa >> (point - FRACTION_BITS);
        finer = mantissa << (2 * FRACTION_BITS - point) & (ONE - 1);
    }
    uint32_t part = 0;
    uint32_t scale = 1;
    for (int i = 0; i < decimals; i++) {
        finer *= 10;
        fraction = 10 * fraction + (finer >> FRACTION_BITS);
        finer &= ONE - 1;
        part = 10 * part + (uint32_t)(fraction >> FRACTION_BITS);
        fraction &= ONE - 1;
        scale *= 10;
    }
    const bool odd = ((decimals > 0 ? part : whole) & 1) != 0;
    if (fraction + (odd || finer != 0) > ONE / 2 && ++part == scale) {
        part = 0;
        whole++;
    }
    if (decimals > 0) {
        digits_of(scale + part, 10, 'a', first);
        first -= decimals + 1;
        *first = '.';
    }
    first = digits_of(whole, 10, 'a', first);
    put_field(out, how, first, (int)(digits + sizeof digits - first), whole == 0);
}

#endif

static int read_number(printer *out, const char **format)
{
    int number = 0;

    if (**format == '*') {
        ++*format;
        number = va_arg(out->arguments, int);
    }
    for (; **format >= '0' && **format <= '9'; ++*format) {
        number = number < WIDTH_MAX ? 10 * number + (**format - '0') : number;
    }
    return number > WIDTH_MAX ? WIDTH_MAX : number < -WIDTH_MAX ? -WIDTH_MAX : number;
}

static const char *read_style(printer *out, const char *format, style *how)
{
    memset(how, 0, sizeof *how);
    for (; *format == '-' || *format == '0' || *format == '+' || *format == ' '; format++) {
        how->left |= *format == '-';
        how->zeros |= *format == '0';
        if (*format == '+' || (*format == ' ' && how->sign == '\0')) {
            how->sign = *format;
        }
    }
    how->width = read_number(out, &format);
    if (how->width < 0) {
        how->left = true;
        how->width = -how->width;
    }
    how->precision = -1;
    if (*format == '.') {
        format++;
        how->precision = read_number(out, &format);
    }
    for (; *format == 'l' || *format == 'h' || *format == 'z'; format++) {
        how->longs += *format == 'l' || (*format == 'z' && sizeof(size_t) > sizeof(int));
    }
    return format;
}

static bool convert(printer *out, style *how, char conversion)
{
    char character = '%';

    switch (conversion) {
    case 'd':
    case 'i':
    case 'u':
    case 'x':
    case 'X':
        if (how->longs > 1 && sizeof(widest) < sizeof(long long)) {
            return false;
        }
        put_integer(out, how, conversion);
        return true;
#ifndef __MSP430__
    case 'f':
        put_fixed(out, how);
        return true;
#endif
    case 's':
        put_text(out, how, va_arg(out->arguments, const char *));
        return true;
    case 'c':
        character = (char)va_arg(out->arguments, int);
        break;
    case '%':
        break;
    default:
        return false;
    }
    put_field(out, how, &character, 1, 0);
    return true;
}

void mk_format(char *out, size_t capacity, const char *format, va_list arguments)
{
    bool understood = true;
    printer text;
    style how;

    text.next = out;
    text.last = out + capacity - 1;
    va_copy(text.arguments, arguments);
    while (*format != '\0') {
        /* After an unknown conversion the arguments cannot be found, so the rest stays as it is. */
        if (*format == '%' && understood) {
            const char *conversion = read_style(&text, format + 1, &how);
            understood = convert(&text, &how, *conversion);
            format = understood ? conversion + 1 : format;
        } else {
            put(&text, *format++);
        }
    }
    va_end(text.arguments);
    *text.next = '\0';
}
