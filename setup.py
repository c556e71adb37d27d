"""Builds the extension. The metadata is in pyproject.toml."""

import os
import sys
from pathlib import Path

from pybind11.setup_helpers import ParallelCompile, Pybind11Extension, build_ext
from setuptools import setup

WINDOWS, MACOS = sys.platform == "win32", sys.platform == "darwin"
SYSTEM = [Path("/usr"), Path("/usr/local")]
REMEDY = {
    "win32": "install the Vulkan SDK and set VULKAN_SDK",
    "darwin": "install the Vulkan SDK and set VULKAN_SDK, or run `brew install vulkan-headers`",
}.get(sys.platform, "install libvulkan-dev (Debian, Ubuntu) or vulkan-loader-devel (Fedora)")


def vulkan_prefix() -> Path:
    """The first place with Vulkan's headers: the SDK, a conda prefix, then the system."""
    named = [Path(p) for name in ("VULKAN_SDK", "CONDA_PREFIX") if (p := os.environ.get(name))]
    own = [*named, Path(sys.base_prefix)]
    for prefix in [*own, *(p / "Library" for p in own), *SYSTEM, Path("/opt/homebrew")]:
        if (prefix / "include" / "vulkan" / "vulkan_core.h").is_file():
            return prefix
    raise SystemExit(f"error: pyvk8bit needs the Vulkan headers to build: {REMEDY}.")


class BuildExtension(build_ext):
    """Looks for Vulkan only when compiling, so that an sdist can be made anywhere."""

    def build_extensions(self) -> None:
        prefix = vulkan_prefix()
        extension = self.extensions[0]
        if MACOS:  # csrc/loader.cpp finds the loader at run time.
            extension.include_dirs.append(str(prefix / "include"))
            extension.define_macros.append(("OPENED_LOADER", '"libvulkan.1.dylib"'))
        else:
            extension.libraries.append("vulkan-1" if WINDOWS else "vulkan")
            if prefix not in SYSTEM:
                extension.include_dirs.append(str(prefix / "include"))
                extension.library_dirs.append(str(prefix / "lib"))
                if not WINDOWS:
                    extension.extra_link_args.append(f"-Wl,-rpath,{prefix / 'lib'}")
        super().build_extensions()


def files(*patterns: str) -> list[str]:
    return sorted(path.as_posix() for pattern in patterns for path in Path().glob(pattern))


if __name__ == "__main__":
    ParallelCompile().install()
    core = Pybind11Extension(
        "pyvk8bit._core",
        files("csrc/*.cpp"),
        depends=files("csrc/*.hpp", "pyvk8bit/include/**/*.*"),
        include_dirs=["pyvk8bit/include"],
        # Otherwise std::mutex crashes with the older msvcp140.dll that a host may have loaded.
        define_macros=[("_DISABLE_CONSTEXPR_MUTEX_CONSTRUCTOR", None)],
        cxx_std=17,
    )
    setup(ext_modules=[core], cmdclass={"build_ext": BuildExtension})
