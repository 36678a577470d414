"""Debian packages, unpacked in the cache so that nothing needs root."""

import subprocess
import sys
from pathlib import Path

from cache import PACKAGES, once


def package(name: str) -> Path:
    """The folder that holds the package's files."""

    def unpack(folder: Path) -> None:
        pattern = f"{name}_*.deb"
        if not any(PACKAGES.glob(pattern)):
            download = ["apt-get", "download", name]
            subprocess.run(download, cwd=PACKAGES, stdout=sys.stderr, check=True)
        subprocess.run(["dpkg-deb", "--extract", max(PACKAGES.glob(pattern)), folder], check=True)

    return once(PACKAGES / name, unpack)
