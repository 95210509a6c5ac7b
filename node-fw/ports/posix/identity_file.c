/* Zephyr compiles this file with no path to its folder. */
#include "libc.h"

#include "identity_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define VARIABLE "MOTEKEY_IDENTITY"
#define ENROL "`motekey device add NAME --board native`"
#define IDENTITY_BYTES 16384
#define IDENTITY_START ((size_t)2 * MOTEKEY_BANK_BYTES)
#define FILE_BYTES_MAX 65536

/* A line of Intel HEX: a colon, then length, address, type, data and checksum in hex digits. */
#define HEADER_BYTES 4
#define DATA_BYTES 16
#define LINE_BYTES (HEADER_BYTES + DATA_BYTES + 1)
#define BANK_LINES (MOTEKEY_BANK_BYTES / DATA_BYTES)

static char full_path[PATH_MAX];
static int file = -1;
static off_t bank_lines[2][BANK_LINES]; /* where each line's digits start */
static uint32_t identity[IDENTITY_BYTES / sizeof(uint32_t)];

/* The digits are secret, so they decide no branch. Damage is left to the contents' checksums. */
static uint8_t nibble_of(uint8_t digit)
{
    return (uint8_t)((digit + 9 * (digit >> 6)) & 15);
}

static uint8_t digit_of(unsigned nibble)
{
    return (uint8_t)('0' + nibble + ((9 - nibble) >> 8 & 7));
}

/* The last line of a file is short, and reads as if zeros followed it. */
static bool read_line(off_t offset, uint8_t line[LINE_BYTES])
{
    uint8_t digits[2 * LINE_BYTES] = {0};
    const bool found = pread(file, digits, sizeof digits, offset) > 0;
    for (size_t i = 0; i < LINE_BYTES; i++) {
        line[i] = (uint8_t)(nibble_of(digits[2 * i]) << 4 | nibble_of(digits[2 * i + 1]));
    }
    explicit_bzero(digits, sizeof digits);
    return found;
}

static bool write_line(off_t offset, size_t address, const uint8_t data[DATA_BYTES])
{
    uint8_t line[LINE_BYTES] = {DATA_BYTES, (uint8_t)(address >> 8), (uint8_t)address};
    uint8_t digits[2 * LINE_BYTES];
    memcpy(line + HEADER_BYTES, data, DATA_BYTES);
    for (size_t i = 0; i < LINE_BYTES - 1; i++) {
        line[LINE_BYTES - 1] -= line[i];
    }
    for (size_t i = 0; i < LINE_BYTES; i++) {
        digits[2 * i] = digit_of(line[i] >> 4);
        digits[2 * i + 1] = digit_of(line[i] & 15U);
    }
    /* A line keeps its length and place, so a torn write can spoil only its own bank. */
    const bool written = pwrite(file, digits, sizeof digits, offset) == (ssize_t)sizeof digits;
    explicit_bzero(line, sizeof line);
    explicit_bzero(digits, sizeof digits);
    return written;
}

/* Copies the identity, and notes where the banks are. False if this is another kind of file. */
static bool load(void)
{
    uint8_t line[LINE_BYTES];
    size_t bank_lines_found = 0;
    char character = 0;

    for (off_t offset = 0; offset < FILE_BYTES_MAX && pread(file, &character, 1, offset) == 1;) {
        offset++;
        if (character != ':' || !read_line(offset, line) || line[0] > DATA_BYTES || line[3] != 0) {
            continue;
        }
        const size_t address = (size_t)line[1] << 8 | line[2];
        if (address >= IDENTITY_START && address + line[0] <= IDENTITY_START + IDENTITY_BYTES) {
            memcpy((uint8_t *)identity + address - IDENTITY_START, line + HEADER_BYTES, line[0]);
        } else if (address < IDENTITY_START && address == bank_lines_found * DATA_BYTES &&
                   line[0] == DATA_BYTES) {
            bank_lines[bank_lines_found / BANK_LINES][bank_lines_found % BANK_LINES] = offset;
            bank_lines_found++;
        }
        /* Past its checksum: a line that is cut short would be rewritten over the next one. */
        offset += 2 * (off_t)(HEADER_BYTES + line[0] + 1);
    }
    explicit_bzero(line, sizeof line);
    return bank_lines_found == 2 * (size_t)BANK_LINES && memcmp(identity, "MKID", 4) == 0;
}

static bool entropy(void *context, uint8_t out[32])
{
    (void)context;
    return getentropy(out, 32) == 0;
}

static bool read_bank(void *context, uint8_t bank, uint8_t out[MOTEKEY_BANK_BYTES])
{
    uint8_t line[LINE_BYTES];
    bool whole = true;

    (void)context;
    for (size_t i = 0; i < BANK_LINES; i++) {
        whole &= read_line(bank_lines[bank][i], line);
        memcpy(out + i * DATA_BYTES, line + HEADER_BYTES, DATA_BYTES);
    }
    explicit_bzero(line, sizeof line);
    return whole;
}

static bool write_bank(void *context, uint8_t bank, const uint8_t record[MOTEKEY_BANK_BYTES])
{
    bool whole = true;

    (void)context;
    for (size_t i = 0; i < BANK_LINES; i++) {
        const size_t address = (size_t)bank * MOTEKEY_BANK_BYTES + i * DATA_BYTES;
        whole &= write_line(bank_lines[bank][i], address, record + i * DATA_BYTES);
    }
    return whole && fdatasync(file) == 0;
}

static bool erase_bank(void *context, uint8_t bank)
{
    uint8_t erased[MOTEKEY_BANK_BYTES];
    memset(erased, 0xff, sizeof erased);
    return write_bank(context, bank, erased);
}

static motekey_status refuse(const char *subject, const char *problem, const char *remedy)
{
    (void)fprintf(stderr, "%s: %s; %s\n", subject, problem, remedy);
    return MOTEKEY_ERR_IDENTITY;
}

static void warn_if_shared(const char *path)
{
    struct stat status;

    if (fstat(file, &status) == 0 && (status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
        (void)fprintf(stderr, "%s: warning: other users can get at its key; chmod 600 it\n", path);
    }
}

/*
 * A new descriptor takes the lowest free number. In the place of a closed standard stream, the
 * identity file would be printed over, and the socket would send what is printed in the clear.
 */
static bool fill_standard_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) {
            return false;
        }
    }
    return true;
}

motekey_status mk_identity_file_configure(motekey_config *config)
{
    const char *path = getenv(VARIABLE);
    if (path == NULL || *path == '\0') {
        return refuse(VARIABLE, "set it to the node's identity file", "make one with " ENROL);
    }
    if (!fill_standard_streams()) {
        return refuse("/dev/null", strerror(errno), "leave the node's standard streams open");
    }
    if (file >= 0) {
        close(file);
    }
    file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0 || realpath(path, full_path) == NULL) {
        const bool forbidden = errno == EACCES || errno == EPERM || errno == EROFS;
        return refuse(path, strerror(errno),
                      forbidden ? "the node must read and write it, as each start renews its seed"
                                : VARIABLE " must name a file from " ENROL);
    }
    if (flock(file, LOCK_EX | LOCK_NB) != 0) {
        return errno == EWOULDBLOCK
                   ? refuse(path, "another process is using this identity", "enrol one for each")
                   : refuse(path, strerror(errno), "keep it on a file system that has locks");
    }
    if (!load()) {
        return refuse(path, "not a file from " ENROL ", or a damaged one", "make another");
    }
    warn_if_shared(path);
    /* A run that was killed may have left the newer bank unsynced, and the older is about to go. */
    if (fdatasync(file) != 0) {
        return refuse(path, strerror(errno), "check the disk");
    }
    config->identity = (const uint8_t *)identity;
    config->identity_capacity = sizeof identity;
    config->port = (motekey_port){NULL, entropy, read_bank, write_bank, erase_bank};
    return MOTEKEY_OK;
}

const char *mk_identity_file_path(void)
{
    return full_path;
}
