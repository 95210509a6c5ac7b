"""A site's settings file. What is read is written, and read again, unchanged."""

from motekey import settings
from motekey_common.errors import MotekeyError
from tests.fuzz.python.material import file_of


def fuzz(data):
    try:
        found = settings.load(file_of(data))
    except MotekeyError:
        return
    assert settings.load(file_of(settings.render(found).encode())) == found


def seeds():
    text = settings.render(settings.Settings(database="sqlite:///a.db", master_key_file="key"))
    lines = [line for line in text.splitlines() if " = " in line]
    lines += ["listen = 'a\"b'", "prefix = 'fd00::%\\/64'", 'database = "\\u007f"']
    return [text.encode("utf-16"), b"pan = 'x'\n[a]\nb = [1.5]", *(line.encode() for line in lines)]
