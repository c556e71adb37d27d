"""A report loses no GPU."""

import gzip
import io
import json
import tarfile
import zipfile

import pytest
from harness import KHR
from reports import gpuinfo, load, text
from spirv import extensions, glsl

import pyvk8bit as vk8
from pyvk8bit._vulkan.info import judge
from pyvk8bit._vulkan.requirements import requirements_of

A, B = gpuinfo(name="A"), gpuinfo(name="B")
SECOND = text("B").replace("GPU0", "GPU1")
LAYERS = "Layers: count = 1\n\tDevices: count = 2\n\t\tGPU id = 0 (A)\n\t\tGPU id = 1 (B)\n"


@pytest.mark.parametrize(
    "content",
    [
        f"{A}\n{B}",
        A + B,
        f"[{A},\n{B}]",
        f"\ufeff{A}\r\n\ufeff{B}",
        f"{text('A')}\n{B}",
        f"{A}\n{text('B')}",
        f'{{"level": "warning"}}\n{{"cut\n{text("A")}{text("B")}',
        f"```json\n{A}\n```\nAnd the other:\n```\n{B}\n```",
        LAYERS + text("A") + SECOND,
        LAYERS + text("A") + SECOND.replace("GPU1:\n", ""),
        LAYERS + text("A").replace("GPU0:\n", "") + SECOND,
    ],
    ids=range(11),
)
def test_all_are_read(content):
    assert [info.name for info in load(content)] == ["A", "B"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (LAYERS + text("A"), r"section for GPU1 \(B\) is missing"),
        (SECOND, "section for GPU0 is missing"),
        (f"{A}\n{B[:-20]}", "cut short"),
        (f"{text('A')}\n{B[:90]}", "cut short"),
        (f"{A}\n{B[9:]}", "lost its start"),
        (f"[{A}, {gpuinfo(name=None)}]", "no deviceName"),
        (
            "".join(f"12:00:01 I/vk: {line}\n" for line in text().splitlines()),
            "prefix on each line",
        ),
        ("".join(f"12:00:01 I/vk: {line}\n" for line in A.splitlines()), "prefix"),
        (text("A") + "".join(f"[ci] {line}\n" for line in SECOND.splitlines()), "prefix"),
        (gzip.compress(A.encode()), "compressed archive. Unpack it"),
    ],
    ids=range(10),
)
def test_or_the_loss_is_named(content, cause):
    with pytest.raises(vk8.FormatError, match=cause):
        load(content)


def test_archives_are_named():
    zipped, tarred = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("report.txt", text())
    with tarfile.open(fileobj=tarred, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("report.txt"))
    for data, kind in ((zipped, "zip"), (tarred, "tar")):
        with pytest.raises(vk8.FormatError, match=f"{kind} archive"):
            load(data.getvalue())


def test_gpus_that_answer_differently_are_not_equal():
    variants = [
        gpuinfo(),
        gpuinfo(extensions=["VK_KHR_spirv_1_4"]),
        gpuinfo(limits={"maxPushConstantsSize": 256}),
    ]
    infos = [load(content)[0] for content in [*variants, variants[0]]]
    assert len(set(infos)) == 3
    assert infos[0] == infos[3]


def test_a_folder(tmp_path):
    (tmp_path / "phones").mkdir()
    for name, content in {
        "a.json": A,
        "phones/b": text("B"),
        "README.md": "Ours",
        ".DS_Store": "",
    }.items():
        (tmp_path / name).write_text(content)
    assert [info.name for info in vk8.load_report(tmp_path)] == ["A", "B"]


def test_androids_layout():
    def device(name, minor, **more):
        limits = {
            "maxComputeWorkGroupSize": [256.0, 256.0, 64.0],
            "maxComputeWorkGroupInvocations": 256.0,
        }
        properties = {
            "deviceName": name,
            "apiVersion": float(1 << 22 | minor << 12),
            "deviceType": 1.0,
            "limits": limits,
        }
        return {
            "properties": properties,
            "extensions": [{"extensionName": each} for each in KHR],
            **more,
        }

    old = device(
        "Old",
        1,
        VK_KHR_8bit_storage={
            "bit8StorageFeaturesKHR": {"storageBuffer8BitAccess": 1.0, "storagePushConstant8": 0.0}
        },
        VK_KHR_shader_float16_int8={"shaderFloat16Int8FeaturesKHR": {"shaderInt8": 1.0}},
        VK_KHR_driver_properties={"driverPropertiesKHR": {"driverName": "Vendor"}},
        subgroupProperties={"supportedOperations": 3.0, "supportedStages": 32.0},
        **{"16bitStorageFeatures": {"storageBuffer16BitAccess": 1.0}},
    )
    new = device("New", 3, core12={"features": {"storageBuffer8BitAccess": 0.0, "shaderInt8": 1.0}})
    first, second = load(json.dumps({"apiVersion": 4206592.0, "devices": [old, new]}, indent="\t"))
    assert (first.name, first.driver, first.kind, first.supported.value, first.unknown.value) == (
        "Old",
        "Vendor",
        "integrated",
        9,
        2,
    )
    assert (second.supported.value, second.unknown.value) == (8, 6)
    shader = glsl(f"""{extensions("KHR_shader_subgroup_vote", "EXT_shader_16bit_storage")}
        layout(local_size_x = 257) in;
        layout(binding = 0) buffer B {{ uint16_t a; }};
        void main() {{ a = uint16_t(subgroupAll(true) ? 1 : 0); }}""")
    assert first.missing(shader) == ("maxComputeWorkGroupSize[0]", "maxComputeWorkGroupInvocations")


@pytest.mark.parametrize(
    "spelling",
    [
        "maxComputeWorkGroupSize: count = 3\n\t\t300\n\t\t200\n\t\t64\n",
        "maxComputeWorkGroupSize[0] = 300\n\tmaxComputeWorkGroupSize[1] = 0xc8\n",
    ],
)
def test_limits_in_text(spelling):
    (info,) = load(
        text().replace(
            "Device Ext",
            f"VkPhysicalDeviceLimits:\n\t{spelling}\tmaxComputeWorkGroupInvocations = "
            "999\nDevice Ext",
        )
    )
    fits = [
        not info.missing(glsl(f"layout(local_size_{axis} = 201) in; void main() {{}}"))
        for axis in "xy"
    ]
    assert fits == [True, False]


def test_subgroup_properties_that_were_never_filled_in_are_unknown(tmp_path):
    document = json.loads(gpuinfo())
    document["properties"]["subgroupProperties"] = {"supportedOperations": 0, "supportedStages": 0}
    (tmp_path / "r.json").write_text(json.dumps(document))
    shader = glsl(f"""{extensions("KHR_shader_subgroup_vote")}
        layout(binding = 0) buffer B {{ bool a; }}; void main() {{ a = subgroupAll(a); }}""")
    verdict = judge(vk8.load_report(tmp_path / "r.json")[0], requirements_of(shader))
    assert not verdict.lacks and "VK_SUBGROUP_FEATURE_VOTE_BIT" in verdict.unknown


def test_lines_that_grep_picked_out(tmp_path):
    def picked(name, answer):
        head = f"\tapiVersion = 1.3.1 (4206593)\n\tdeviceName = {name}\n"
        return f"{head}\tstorageBuffer8BitAccess = true\n\tshaderInt8 = {answer}\n"

    (tmp_path / "r").write_text(
        "$ vulkaninfo | grep -i 8\n" + picked("A", "true") + picked("B", "false")
    )
    found = [(info.name, info.supported.value) for info in vk8.load_report(tmp_path / "r")]
    assert found == [("A", 9), ("B", 1)]


def test_grep_may_keep_the_headings_of_features(tmp_path):
    lines = "apiVersion = 1.3.1\ndeviceName = {}\nVkPhysicalDevice8BitStorageFeatures:\n"
    (tmp_path / "r").write_text(lines.format("A") + lines.format("B"))
    assert [info.name for info in vk8.load_report(tmp_path / "r")] == ["A", "B"]
