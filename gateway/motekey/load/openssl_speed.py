"""How many handshakes a CPU-second would allow if they cost only their operations on P-256."""

import shutil
import subprocess
from dataclasses import dataclass

from motekey.errors import GatewayError

_COMMAND = ("openssl", "speed", "-mr", "-seconds", "1", "ecdsap256", "ecdhp256")


def is_installed() -> bool:
    return shutil.which(_COMMAND[0]) is not None


@dataclass
class Speed:
    """CPU-seconds for one of each operation, summed over the samples."""

    samples: int = 0
    sign_s: float = 0
    verify_s: float = 0
    agree_s: float = 0

    def sample(self) -> None:
        done = subprocess.run(_COMMAND, capture_output=True, text=True, check=False)
        # Each result is a tag, an index, the curve's bits, and operations a CPU-second.
        results = {tag: rest[2:] for tag, *rest in (r.split(":") for r in done.stdout.split())}
        try:
            signs, verifications = map(float, results["+F4"])
            self.agree_s += 1 / float(results["+F5"][0])
        except (KeyError, IndexError, ValueError):
            raise GatewayError(f"`{' '.join(_COMMAND)}` gave no result") from None
        self.sign_s += 1 / signs
        self.verify_s += 1 / verifications
        self.samples += 1

    def bounds(self) -> dict[str, float] | None:
        """By load. OpenSSL does not time making a key, so that counts as a signature."""
        if not self.samples:
            return None
        ephemeral_s = self.sign_s + self.agree_s
        return {
            "handshakes": self.samples / (ephemeral_s + 2 * self.agree_s),
            "handshakes_method_0": self.samples / (ephemeral_s + self.sign_s + self.verify_s),
        }
