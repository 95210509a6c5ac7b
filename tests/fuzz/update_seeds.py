"""First inputs and constants for the harnesses of the boot loader and of the download."""

import aiocoap

from motekey.wire.motekey_pb2 import Downlink, FirmwareOffer
from motekey_fw import updatable
from motekey_fw.update_image import CODE_OFFSET
from tests.fuzz.scripts import script, step
from tests.fuzz.seeds import plaintext
from tests.node.model_gateway import GATEWAY, NODE
from tests.update.chip import FACTORY, KEY, OTHER_KEY, State, Tear, image

# The actions and flags of c/loader.c, and the flags of c/update.c.
DOWNLOAD, BOOT, CONFIRM, CUT, AGE = range(5)
RIGHT_HASH, SIGNED = 1, 2
NEW_SESSION, READING, FLASH_FAILS = 1, 2, 0x80


def loader_constants():
    return {
        "policy": updatable.policy(KEY.public_key(), "cc2538", FACTORY.digest),
        "factory_image": FACTORY.content,
        "private_key": KEY.private_numbers().private_value.to_bytes(32),
    }


def loader():
    def fetched(version, flags=SIGNED, **options):
        # A stranger's signature, so that only the harness can make one that counts.
        content = image(version, size=12, key=OTHER_KEY, **options).content
        if flags == RIGHT_HASH:
            content = content.replace(
                image(version, key=OTHER_KEY).key_hash, image(version).key_hash
            )
        return step(DOWNLOAD, content[:32] + content[CODE_OFFSET:], flags)

    def cut(after, tear):
        return step(CUT, after.to_bytes(2), tear)

    boot, confirm = step(BOOT), step(CONFIRM)
    return [
        fetched("1.1.0", flags=0),
        fetched("1.1.0", flags=RIGHT_HASH),
        fetched("0.9.0"),
        fetched("1.1.0", board="nrf52840"),
        script(fetched("1.1.0"), *[boot] * 4),
        script(fetched("1.1.0"), boot, confirm, fetched("1.2.0"), cut(500, Tear.SOME_BITS), boot),
        script(fetched("1.1.0"), boot, cut(11, Tear.FADES), confirm, step(AGE), boot, boot),
    ]


def update_constants():
    identity = NODE.identity(GATEWAY, 0)
    return {"identity": identity.encode(), "first_record": identity.first_record(bytes(32))}


def update():
    def changed(message=None, flags=0):
        payload = message.SerializeToString() if message else b""
        return step(0, plaintext(aiocoap.CHANGED, payload), flags)

    def offer(new, stored=0, flags=0, size=None):
        size = size or len(new.content)
        return changed(FirmwareOffer(digest=new.digest, size=size, stored=stored), flags)

    def blocks(new, first=0):
        for start in range(first, len(new.content), 128):
            block2 = (start // 128, start + 128 < len(new.content), 3)
            yield step(0, plaintext(aiocoap.CONTENT, new.content[start:][:128], block2=block2))

    new, old = image("1.1.0", size=12), image("0.9.0", size=12)
    settled, waits = bytes([State.NONE]), changed(Downlink(update_waits=True), READING)
    return [
        settled + script(offer(new), *blocks(new), changed(), changed(flags=READING)),
        settled + script(offer(new, stored=1100), *blocks(new, 1024), *blocks(new)),
        settled + script(changed(), waits, offer(old), next(blocks(old)), changed()),
        settled + script(offer(new), step(0, plaintext(aiocoap.NOT_FOUND)), offer(new, size=5000)),
        settled + script(offer(new), offer(old, flags=NEW_SESSION), changed(flags=FLASH_FAILS)),
        bytes([State.ON_TRIAL])
        + script(offer(new), changed(flags=FLASH_FAILS), changed(), offer(new)),
        bytes([State.ROLLED_BACK]) + script(offer(new), changed(flags=NEW_SESSION)),
    ]
