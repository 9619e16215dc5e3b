"""Installs conda-forge packages without a conda client: rattler_install.py PREFIX NAME[=VERSION]..."""

import asyncio
import sys

import rattler


async def install(prefix: str, packages: list[str]) -> None:
    host = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=host)
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1], sys.argv[2:]))
