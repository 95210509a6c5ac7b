#include "wire/buffer.h"

MK_OUT_OF_LINE void mk_writer_init(mk_writer *writer, uint8_t *data, size_t capacity)
{
    writer->data = data;
    writer->capacity = capacity;
    writer->length = 0;
    writer->failed = false;
}

MK_OUT_OF_LINE uint8_t *mk_reserve(mk_writer *writer, size_t length)
{
    if (writer->failed || length > writer->capacity - writer->length) {
        writer->failed = true;
        return NULL;
    }
    writer->length += length;
    return writer->data + writer->length - length;
}

void mk_write(mk_writer *writer, mk_span bytes)
{
    uint8_t *room = mk_reserve(writer, bytes.length);
    if (room != NULL && bytes.length > 0) {
        mk_move(room, bytes.data, bytes.length);
    }
}

MK_OUT_OF_LINE void mk_write_byte(mk_writer *writer, uint8_t byte)
{
    uint8_t *room = mk_reserve(writer, 1);
    if (room != NULL) {
        *room = byte;
    }
}

void mk_write_rom(mk_writer *writer, const MOTEKEY_ROM uint8_t *bytes, size_t length)
{
    uint8_t *room = mk_reserve(writer, length);
    if (room != NULL) {
        mk_copy_rom(room, bytes, length);
    }
}

MK_OUT_OF_LINE void mk_reader_init(mk_reader *reader, mk_span bytes)
{
    reader->next = bytes.data;
    reader->left = bytes.length;
    reader->failed = false;
}

void mk_reader_fail(mk_reader *reader)
{
    reader->left = 0;
    reader->failed = true;
}

MK_OUT_OF_LINE mk_span mk_read(mk_reader *reader, size_t length)
{
    const uint8_t *start = reader->next;

    if (length > reader->left) {
        mk_reader_fail(reader);
        length = 0;
    }
    if (length > 0) {
        reader->next += length;
        reader->left -= length;
    }
    return mk_span_of(start, length);
}

MK_OUT_OF_LINE uint8_t mk_read_byte(mk_reader *reader)
{
    if (reader->left == 0) {
        reader->failed = true;
        return 0;
    }
    reader->left--;
    return *reader->next++;
}
