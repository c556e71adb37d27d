"""Runs programs under the validation layer, on lavapipe or on one of the tests' own drivers."""

import atexit
import functools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pyvk8bit as vk8

SUPPORT = Path(__file__).resolve().parent
TESTS = SUPPORT.parent
ROOT = TESTS.parent
SCRATCH = Path(tempfile.mkdtemp(prefix="pyvk8bit-tests-"))
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)

S8, FLOAT16_INT8, VULKAN12 = 1000177000, 1000082000, 51
KHR = ["VK_KHR_8bit_storage", "VK_KHR_shader_float16_int8", "VK_KHR_storage_buffer_storage_class"]
NAMES = [
    "storageBuffer8BitAccess",
    "uniformAndStorageBuffer8BitAccess",
    "storagePushConstant8",
    "shaderInt8",
]


def scratch():
    return Path(tempfile.mkdtemp(dir=SCRATCH))


def lavapipe_manifest():
    """Set LAVAPIPE_MANIFEST to test another build than the system's."""
    found = [os.environ["LAVAPIPE_MANIFEST"]] if "LAVAPIPE_MANIFEST" in os.environ else []
    found += sorted(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"), reverse=True)
    assert found, "lavapipe is not installed: run scripts/setup"
    return Path(found[0])


def swiftshader_manifest():
    """It has no 8-bit or 16-bit feature, so it cannot hide one that lowering left."""
    folders = [Path("/usr/lib/chromium"), Path("/opt/google/chrome")]
    found = (
        [Path(os.environ["SWIFTSHADER_MANIFEST"])] if "SWIFTSHADER_MANIFEST" in os.environ else []
    )
    found += [path for folder in folders for path in folder.glob("vk_swiftshader_icd.json")]
    assert found, "SwiftShader is not installed: run scripts/setup --dev"
    return found[0]


def driver(*manifests):
    return dict.fromkeys(["VK_DRIVER_FILES", "VK_ICD_FILENAMES"], ":".join(map(str, manifests)))


def gpu_named(name):
    (gpu,) = (gpu for gpu in vk8.gpus() if name in gpu.name)
    return gpu


class Validation:
    """An environment in which the validation layer writes its errors and warnings to a file."""

    def __init__(self):
        folder = scratch()
        self.log = folder / "validation.log"
        self.seen = 0
        settings = folder / "vk_layer_settings.txt"
        settings.write_text(
            "khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG\n"
            "khronos_validation.report_flags = error,warn\n"
            "khronos_validation.enable_message_limit = false\n"
            "khronos_validation.check_shaders_caching = false\n"
            f"khronos_validation.log_filename = {self.log}\n"
        )
        self.env = {
            "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
            "VK_LAYER_SETTINGS_PATH": str(settings),
            "XDG_CACHE_HOME": str(folder),  # The layer skips shaders that it has cached as valid.
            "XDG_RUNTIME_DIR": str(folder),
            "NODEVICE_SELECT": "1",
        }

    def take(self):
        """The messages since the last call."""
        text = self.log.read_text(errors="replace") if self.log.exists() else ""
        new, self.seen = text[self.seen :], len(text)
        return new


def run(*command, env=None, status=0, cwd=None, timeout=300, **options):
    """Run a command. It must exit with `status`, and the validation layer must stay silent."""
    validation = Validation()
    done = subprocess.run(
        [str(part) for part in command],
        env={**os.environ, **validation.env, **(env or {})},
        cwd=cwd or scratch(),
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        **options,
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert validation.take() == ""
    done.stdout = re.sub(r"Validation Layer Info - Logging .*\n", "", done.stdout)  # Newer layers.
    return done


def python(code, env=None, **options):
    """What `code` prints in a new process. A process keeps its first instance and driver."""
    prelude = "import pyvk8bit as vk8\nfrom pyvk8bit import Feature\n"
    done = run(sys.executable, "-c", prelude + textwrap.dedent(code), env=env, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done.stdout.strip()


def cli(*arguments, **options):
    done = run(sys.executable, "-m", "pyvk8bit", *arguments, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


@functools.cache
def build_driver(name, portability=False):
    folder = scratch()
    library = folder / f"lib{name}.so"
    source = SUPPORT / "drivers" / f"{name}.cpp"
    run("c++", "-std=c++17", "-shared", "-fPIC", source, "-o", library, "-ldl")
    icd = {"library_path": str(library), "api_version": "1.3.0"}
    icd["is_portability_driver"] = portability
    manifest = folder / f"{name}.json"
    manifest.write_text(json.dumps({"file_format_version": "1.0.1", "ICD": icd}))
    return manifest


def wrapped(**lies):
    """The environment for lavapipe behind drivers/wrapper.cpp."""
    manifest = lavapipe_manifest()
    library = json.loads(manifest.read_text())["ICD"]["library_path"]
    lies["library"] = manifest.parent / library if "/" in library else library
    return driver(build_driver("wrapper")) | {f"WRAP_{k.upper()}": str(v) for k, v in lies.items()}


def gpu(name="Fake", *, kind=2, minor=3, features=15, extensions=(), queues=(3,), driver="fake"):
    """One GPU for Fake.

    Beyond the four, `features` has 16 robustBufferAccess, 32 update-after-bind of storage buffers,
    64 tessellationPointMode, and 128 robustBufferAccessUpdateAfterBind.
    """
    lists = [",".join(map(str, items)) for items in (extensions, queues)]
    return "|".join(map(str, [name, kind, 1 << 22 | minor << 12 | 7, features, *lists, driver]))


class Fake:
    """The environment for drivers/fake.cpp, and what that driver was asked."""

    def __init__(self, *gpus, portability=False, **faults):
        self.log = scratch() / "calls.jsonl"
        self.log.touch()
        self.env = driver(build_driver("fake", portability)) | {
            "VK_INSTANCE_LAYERS": "",
            "VK_LOADER_DISABLE_SELECT": "1",
            "FAKE_GPUS": "\n".join(gpus),
            "FAKE_LOG": str(self.log),
            **{f"FAKE_{name.upper()}": str(value) for name, value in faults.items()},
        }

    def calls(self, name):
        calls = map(json.loads, self.log.read_text().splitlines())
        return [call for call in calls if call["call"] == name]


def without_loader():
    """An environment in which libvulkan cannot be loaded."""
    folder = scratch()
    (folder / "libvulkan.so.1").write_text("not a library")
    return {"LD_LIBRARY_PATH": str(folder)}
