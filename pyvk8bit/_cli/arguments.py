"""The grammar of the command line."""

import argparse
import sys
from typing import NoReturn

from .. import __version__
from .._paths import get_cmake_dir, get_include
from .._text import printable, suggestion
from .options import Options
from .output import CANNOT_TELL, remark

_OWN_OPTIONS = ("-h", "--help", "--version", "--include-dir", "--cmake-dir")
_SHADERS = "a SPIR-V file, or a folder of them"


class PrintAndExit(argparse.Action):
    """Unlike argparse's version action, it does not wrap the text."""

    def __call__(self, parser: argparse.ArgumentParser, *ignored: object, **more: object) -> None:
        print(self.const)
        parser.exit()


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        hint = ". Name it before the options that take a list." if ": SHADER" in message else ""
        remark(f"{self.format_usage()}{self.prog}: error: {printable(message)}{hint}")
        sys.exit(CANNOT_TELL)


def _constant(text: str) -> tuple[int | str, float]:
    key, _, value = text.partition("=")
    for convert in ({"true": True, "false": False}.__getitem__, lambda word: int(word, 0), float):
        try:
            return int(key) if key.isdecimal() else key, convert(value.lower())
        except (KeyError, ValueError):
            continue
    raise argparse.ArgumentTypeError(
        f"{text!r} is not an id or a name, then =, then a number or true or false"
    )


def _output(text: str) -> str:
    if not text:
        raise argparse.ArgumentTypeError("it is empty. Name a file or a folder")
    return text


def _percent(text: str) -> float:
    try:
        if 0 <= (value := float(text.removesuffix("%"))) <= 100:
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a percentage from 0 to 100")


def parse(argv: list[str], options: Options) -> None:
    parser = Parser(
        prog="pyvk8bit",
        description="8-bit storage in Vulkan. With no command, it lists the GPUs.",
        epilog="Exit status: 0 met, 1 not met, 2 could not tell.",
    )
    for flag, text, summary in (
        ("--version", f"pyvk8bit {__version__}", "print the version"),
        ("--include-dir", get_include(), "print the folder that holds vk8bit.hpp"),
        ("--cmake-dir", get_cmake_dir(), "print the folder to give CMake as vk8bit_DIR"),
    ):
        parser.add_argument(flag, action=PrintAndExit, nargs=0, const=text, help=summary)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str, *, reports: bool = True) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.add_argument("--gpu", help="only this GPU: an index, or part of a name")
        sub.add_argument("--json", action="store_true", help="print JSON")
        if reports:
            summary = (
                "take the GPUs from reports or profiles: files, folders, or - for standard input"
            )
            sub.add_argument(
                "--report", metavar="PATH", nargs="+", action="extend", default=[], help=summary
            )
        return sub

    sub = command("list", "list the GPUs and their 8-bit features")
    summary = "exit with 1 unless one GPU has all of these Vulkan features or extensions"
    sub.add_argument(
        "--require", metavar="NAME", nargs="+", action="extend", default=[], help=summary
    )

    check = command("check", "tell whether every shader works on every GPU")
    check.add_argument("shaders", metavar="SHADER", nargs="+", help=_SHADERS)
    summary = "judge sizes with this value for a specialization constant, by id or by name"
    check.add_argument(
        "--constant", metavar="ID=VALUE", type=_constant, action="append", default=[], help=summary
    )

    command("verify", "run 8-bit shaders on each GPU and compare every byte", reports=False)

    sub = command("lower", "rewrite shaders so that they need fewer narrow features")
    sub.add_argument("shaders", metavar="SHADER", nargs="+", help=_SHADERS)
    summary = "the file to write, a folder for several shaders, or - for standard output"
    sub.add_argument("-o", "--output", metavar="OUT", type=_output, required=True, help=summary)
    summary = "the target's narrow features, version and subgroup operations; may be none"
    sub.add_argument("--features", metavar="NAME", nargs="*", action="extend", help=summary)
    summary = "rewrite each access alone, with no load shared and no store merged"
    sub.add_argument("--no-optimize", dest="optimize", action="store_false", help=summary)

    bundle = command("bundle", "write a C++ header with each shader's variants")
    bundle.add_argument("shaders", metavar="SHADER", nargs="+", help=_SHADERS)
    bundle.add_argument(
        "-o",
        "--output",
        metavar="NAME.hpp",
        type=_output,
        required=True,
        help="the header to write",
    )

    for sub, how in ((check, "as compiled"), (bundle, "in some variant")):
        summary = f"pass if this share of the GPUs runs every shader {how} (default: 100)"
        sub.add_argument("--min-coverage", metavar="PERCENT", type=_percent, help=summary)

    if not argv[0].startswith("-") and argv[0] not in commands.choices:
        hint = suggestion(argv[0], commands.choices) or f" Use: {', '.join(commands.choices)}."
        parser.error(f"there is no command {argv[0]!r}.{hint}")
    is_list = argv[0].startswith("-") and argv[0] not in _OWN_OPTIONS
    parser.parse_args(["list", *argv] if is_list else argv, options)
