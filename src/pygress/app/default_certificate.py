"""The self-signed certificate for names that have none."""

from datetime import UTC, datetime
from pathlib import Path

from msgspec import structs

from pygress.app.settings import Settings, StartupError
from pygress.frontends.resolve.certificates import self_signed

MIN_SEED_BYTES = 16
# Random for each boot, and known only on this machine.
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
_ERA_YEARS = 5


def with_certificate(settings: Settings, seed: bytes | None = None) -> Settings:
    """Its ten years start at a round date, so that replicas agree whenever each of them starts."""
    year = datetime.now(UTC).year
    certificate = self_signed(datetime(year - year % _ERA_YEARS, 1, 1, tzinfo=UTC), seed)
    return structs.replace(
        settings, options=structs.replace(settings.options, fallback_certificate=certificate)
    )


def shared_seed(secret_file: Path | None) -> bytes | None:
    """Without a file that replicas share, those on one machine still agree."""
    if secret_file is None:
        return _BOOT_ID.read_bytes() if _BOOT_ID.exists() else None
    try:
        seed = secret_file.read_bytes()
    except OSError as error:
        raise StartupError(f"cannot read {secret_file}: {error.strerror}") from None
    if len(seed) < MIN_SEED_BYTES:
        raise StartupError(
            f"{secret_file} is too short to be a secret: it needs {MIN_SEED_BYTES} bytes or more"
        )
    return seed
