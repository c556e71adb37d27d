"""The grammar of the command line."""

import argparse
from typing import NoReturn

from .. import __version__, get_cmake_dir, get_include
from .._text import suggestion
from .common import Options


class PrintAndExit(argparse.Action):
    """Unlike argparse's version action, it does not wrap the text."""

    def __call__(self, parser: argparse.ArgumentParser, *ignored: object, **more: object) -> None:
        print(self.const)
        parser.exit()


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        hint = ". Name it before the options that take a list." * message.endswith(": SHADER")
        super().error(message + hint)


def parse(argv: list[str], options: Options) -> None:
    parser = Parser(
        prog="pyvk8bit",
        description="8-bit storage in Vulkan. With no command, it lists the GPUs.",
        epilog="Exit status: 0 met, 1 not met, 2 could not tell.",
    )
    parser.add_argument("--version", action="version", version=f"pyvk8bit {__version__}")
    for flag, folder, summary in (
        ("--include-dir", get_include(), "print the folder that holds vk8bit.hpp"),
        ("--cmake-dir", get_cmake_dir(), "print the folder to give CMake as vk8bit_DIR"),
    ):
        parser.add_argument(flag, action=PrintAndExit, nargs=0, const=folder, help=summary)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str, *, reports: bool = True) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.add_argument("--gpu", help="only this GPU: an index, or part of a name")
        sub.add_argument("--json", action="store_true", help="print JSON")
        if reports:
            sub.add_argument(
                "--report",
                metavar="FILE",
                nargs="+",
                action="extend",
                default=[],
                help="take the GPUs from vulkaninfo or gpuinfo.org reports, not from this machine",
            )
        return sub

    sub = command("list", "list the GPUs and their 8-bit features")
    sub.add_argument(
        "--require",
        metavar="NAME",
        nargs="+",
        action="extend",
        default=[],
        help="exit with 1 unless one GPU has all of these Vulkan features or extensions",
    )

    sub = command("check", "tell whether every shader works on every GPU")
    sub.add_argument("shaders", metavar="SHADER", nargs="+", help="a SPIR-V file, or a folder")

    command("verify", "run 8-bit shaders on each GPU and compare every byte", reports=False)

    sub = command("lower", "rewrite a shader so that it needs fewer 8-bit features")
    sub.add_argument("shaders", metavar="SHADER", nargs=1, help="a SPIR-V file")
    sub.add_argument("-o", "--output", metavar="OUT", required=True, help="the file to write")
    sub.add_argument(
        "--features",
        metavar="NAME",
        nargs="*",
        action="extend",
        help="the 8-bit features that the target has; with no NAME, it has none",
    )

    if argv[0].startswith("-"):
        if not any(action.option_strings.count(argv[0]) for action in parser._actions):
            at = next((at for at, word in enumerate(argv) if word in commands.choices), None)
            argv = ["list", *argv] if at is None else [argv[at], *argv[:at], *argv[at + 1 :]]
    elif argv[0] not in commands.choices:
        hint = suggestion(argv[0], commands.choices) or f" Use: {', '.join(commands.choices)}."
        parser.error(f"there is no command {argv[0]!r}.{hint}")
    parser.parse_args(argv, options)
