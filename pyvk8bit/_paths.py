"""Where build systems find the C++ header."""

import os

PACKAGE = os.path.dirname(os.path.abspath(__file__))


def get_include() -> str:
    """The folder that holds vk8bit.hpp."""
    return os.path.join(PACKAGE, "include")


def get_cmake_dir() -> str:
    """The folder to give CMake as vk8bit_DIR."""
    return os.path.join(PACKAGE, "cmake")
