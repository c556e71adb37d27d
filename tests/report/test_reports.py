import contextlib
import json
import pickle

import pytest
from harness import KHR, NAMES, run, scratch
from hypothesis import given, settings
from hypothesis import strategies as st
from reports import gpuinfo, load, text

import pyvk8bit as vk8
from pyvk8bit._tables.vulkan import SUBGROUP_BITS
from pyvk8bit._vulkan.facts import HOMES
from pyvk8bit._vulkan.info import FIELDS, facts_of, has
from pyvk8bit._vulkan.limits import LIMITS

S8 = "VkPhysicalDevice8BitStorageFeatures"


def devsim(minor, **more):
    properties = {"deviceName": "Card", "apiVersion": 1 << 22 | minor << 12}
    return json.dumps({"VkPhysicalDeviceProperties": properties, **more})


@pytest.fixture(scope="module")
def of_lavapipe():
    quiet, folder = {"VK_INSTANCE_LAYERS": ""}, scratch()
    run("vulkaninfo", "--json", env=quiet, cwd=folder)
    run("vulkaninfo", "--html", env=quiet, cwd=folder)
    return {
        "html": (folder / "vulkaninfo.html").read_text(),
        "text": run("vulkaninfo", env=quiet).stdout,
        "json": next(folder.glob("*.json")).read_text(),
        "summary": run("vulkaninfo", "--summary", env=quiet).stdout,
    }


@pytest.mark.parametrize("kind", ["text", "json", "html"])
def test_a_report_of_lavapipe_agrees_with_the_live_query(kind, of_lavapipe, lavapipe):
    (info,) = load(of_lavapipe[kind])
    for name in (*FIELDS, "supported", "unknown"):
        assert getattr(info, name) == getattr(lavapipe, name)
    for name in LIMITS:
        assert facts_of(info).limit(name) in (
            facts_of(lavapipe).limit(name),
            *[None] * (name in HOMES),
        ), name
    told = [
        name
        for name in [*HOMES, *SUBGROUP_BITS]
        if name not in LIMITS and has(info, name) is not None
    ]
    assert len(told) > 300
    assert not {name for name in told if has(info, name) != has(lavapipe, name)}
    assert pickle.loads(pickle.dumps(info)) == info


def test_a_summary_tells_nothing(of_lavapipe, lavapipe):
    (info,) = load(of_lavapipe["summary"])
    assert (info.name, info.supported.value, info.unknown.value) == (lavapipe.name, 0, 15)


@pytest.mark.parametrize("kind", ["text", "json"])
@pytest.mark.parametrize(
    "save",
    [
        lambda s: s.replace("\n", "\r\n"),
        lambda s: s.replace("\n", "\r"),
        lambda s: s.encode("utf-8-sig"),
        lambda s: s.replace("\n", "\r\n").encode("utf-16"),
        lambda s: s.encode("utf-16-be"),
        lambda s: b"WARNING: [Loader Message] {caf\xe9}\nGPU0\nPS C:\\> vulkaninfo\n" + s.encode(),
        lambda s: f"My GPU:\n\n```text\n{s.expandtabs(4)}\n```\nThanks!",
        lambda s: "".join(f"\x1b[1;32m{line}\x1b[0m\n" for line in s.splitlines()),
        lambda s: "\n".join("    " + line.strip() for line in s.splitlines()),
    ],
    ids=["CRLF", "CR", "BOM", "PowerShell", "UTF-16 BE", "noise", "fenced", "colours", "indented"],
)
def test_as_users_save_it(kind, save, of_lavapipe):
    assert load(save(of_lavapipe[kind])) == load(of_lavapipe[kind])


def extended(*values, extension=KHR[0]):
    return [(extension, name, value) for name, value in zip(NAMES, values, strict=False)]


@pytest.mark.parametrize(
    ("content", "supported", "unknown"),
    [
        (text(), 0b1011, 0),
        ("> " + text().replace("\n", "\n> "), 0b1011, 0),
        (
            text(version="4198519 (1.1.119)", struct=S8 + "KHR", flags="1 1 1", extensions=KHR[:1]),
            7,
            0,
        ),
        (text(version="0x401046", struct=S8, flags="1 0 0").replace("GPU0:", "GPU0"), 1, 0),
        (
            text(
                version="1.1.0",
                struct="VkPhysicalDeviceFloat16Int8Features",
                flags="0 0 0 1",
                extensions=KHR[1:],
            ),
            8,
            0,
        ),
        (text(version="1.1.0", flags=""), 0, 0),
        (text(version="1.1.0", flags="", extensions=KHR[:1]), 0, 7),
        (text(version="1.1.0", flags="").replace("count = 0", "count = 9"), 0, 15),
        (text(flags=""), 0, 15),
        (text() + f"{S8}:\n\tstorageBuffer8BitAccess = false\n", 0b1010, 1),
        (gpuinfo(4, core=[0, 0, 0, 1]), 8, 0),
        (gpuinfo(2, extended=extended(False, False, False), extensions=KHR), 0, 8),
        (gpuinfo(1, extended=extended(1, 1, 0), extensions=KHR[:1]), 3, 0),
        (gpuinfo(3, core=[1, 1, 1, 1], extended=[(KHR[1], "shaderInt8", False)]), 7, 8),
        (gpuinfo(0, extensions=KHR), 0, 15),
        (devsim(0), 0, 15),
        (devsim(0, ArrayOfVkExtensionProperties=[]), 0, 0),
        (devsim(1, **{S8 + "KHR": dict.fromkeys(NAMES[:3], 1)}), 7, 8),
    ],
    ids=range(18),
)
def test_what_a_file_does_not_tell_is_unknown(content, supported, unknown):
    (info,) = load(content)
    assert (info.name, info.supported.value, info.unknown.value) == ("Card", supported, unknown)


def test_several_gpus():
    first, second = load(text("A = 1") + text("B", flags="0 0 0 0").replace("GPU0", "GPU1"))
    assert (first.name, first.kind, first.vendor_id) == ("A = 1", "discrete", 0x1002)
    assert (first.supported.value, second.name, second.supported.value) == (0b1011, "B", 0)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "neither"),
        (b"\x89PNG\r\n", "neither"),
        (gpuinfo()[:90], "cut short or damaged: .* line"),
        ('{"a": ' + "[" * 100_000, "damaged"),
        ('{"name": "package"}', "no deviceName"),
        (text(version="soon"), "GPU0 has no"),
    ],
    ids=range(6),
)
def test_refusals(content, cause):
    with pytest.raises(vk8.FormatError, match=f"report: .*{cause}.*vulkaninfo > report.txt"):
        load(content)


def test_size_limit():
    with pytest.raises(vk8.FormatError, match="32 MiB"):
        load(bytes((32 << 20) + 1))


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
VALUES = st.recursive(SCALARS, lambda v: st.lists(v) | st.dictionaries(st.text(), v), max_leaves=4)


@settings(max_examples=300)
@given(st.data())
def test_json_of_any_shape_gives_an_answer_or_a_format_error(data):
    document = inner = json.loads(gpuinfo(core=[1] * 4, extended=extended(1), extensions=KHR))
    document["properties"] |= {"deviceUUID": [1] * 16, "supportedOperations": 1, "driverName": ""}
    while True:
        key = data.draw(st.sampled_from(list(inner) if type(inner) is dict else range(len(inner))))
        if type(inner[key]) not in (dict, list) or not inner[key] or data.draw(st.booleans()):
            break
        inner = inner[key]
    inner[key] = data.draw(VALUES)
    with contextlib.suppress(vk8.FormatError):
        (info,) = load(json.dumps(document))
        assert not info.supported & info.unknown
        assert isinstance(info.name, str)


@given(st.integers(0, len(text())))
def test_a_report_that_is_cut_short_never_gives_a_wrong_answer(size):
    whole = text(version="1.1.100", extensions=KHR)
    with contextlib.suppress(vk8.FormatError):
        (info,) = load(whole[:size])
        assert (info.supported | info.unknown).value & 0b1011 == 0b1011
        assert not info.supported.value & 0b0100
