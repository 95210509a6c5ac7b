"""A short text from a command line, for the reader that the step names.

What a reader accepts, it reads back from the way in which it is shown.
"""

from datetime import datetime

from motekey import addresses, durations
from motekey.fleet import enrolment, key_reader, names, readings, stream_keys, suites
from motekey.mqtt import broker
from motekey.store.vault import MasterKey
from motekey_common.errors import MotekeyError
from motekey_fw.update_image import Version
from tests.fuzz.scripts import chosen, first_step, step


def _endpoint(text):
    try:
        return addresses.parse_endpoint(text)
    except ValueError as error:  # which its callers report
        raise MotekeyError from error


# A reader, how to show what it gives, and an example.
_READERS = (
    (_endpoint, str, "[fd00::1]:5683"),
    (durations.seconds, durations.text, "15m"),
    (readings.parse_time, datetime.isoformat, "2027-01-15T08:00+01:00"),
    (enrolment.parse_eui64, bytes.hex, "00:12:4b:00:01:02:03:04"),
    (key_reader.parse_kid, bytes.hex, "0x01:02"),
    (names.checked_name, str, "caf\xe9\xa01"),
    (suites.served_suite, lambda suite: suite.name, "P-256"),
    (Version.parse, str, "1.2.3+4"),
    (lambda text: MasterKey.parse(text, "the input").secret, bytes.hex, "A" * 43 + "="),
    (lambda text: broker.parse(text).endpoint, "mqtt://{}".format, "mqtts://a:b@localhost:1/c%20d"),
    (stream_keys.parse_streams, stream_keys.streams_text, "0-3"),
    (stream_keys.parse_session, bytes.hex, "0123456789abcdef"),
)


def fuzz(data):
    number, _, content = first_step(data)
    read, show, _ = chosen(_READERS, number)
    try:
        value = read(content.decode(errors="surrogateescape"))
    except MotekeyError:
        return
    assert read(show(value)) == value


def seeds():
    return [step(number, example.encode()) for number, (*_, example) in enumerate(_READERS)]
