"""The site of a false gateway, which knows all that is public and none of the private keys."""

from sqlalchemy import delete, insert, select

from motekey.fleet import credentials, enrolment
from motekey.fleet.suites import SUITES
from motekey.home import Home
from motekey.store import schema
from motekey.store.vault import gateway_key_place


def imitate(true: Home, false: Home) -> None:
    """It presents the true gateway's credentials, and would welcome every device."""
    with true.open() as store, store.read() as connection:
        gateway_keys = connection.execute(select(schema.gateway_keys)).all()
        enrolled = connection.execute(select(schema.devices)).all()
    false.create(true.settings())
    with false.open() as store:
        vault = store.vault
        with store.write() as connection:
            connection.execute(delete(schema.gateway_keys))
            for key in gateway_keys:
                guess, _ = SUITES[key.suite].curve.generate()
                sealed = vault.seal(guess, gateway_key_place(key.credential))
                row = key._asdict() | {"private_key": sealed}
                connection.execute(insert(schema.gateway_keys), row)
        for device in enrolled:
            credential = credentials.parse(device.credential)
            enrolment.enrol_credential(
                store, device.name, credential, device.method, allow_weak=True
            )


def deceived(false: Home, device: str) -> bool:
    """Whether the device went through with a handshake there."""
    made = select(schema.devices.c.handshakes).where(schema.devices.c.name == device)
    with false.open() as store, store.read() as connection:
        return bool(connection.scalar(made))  # a device that was enrolled later has no row
