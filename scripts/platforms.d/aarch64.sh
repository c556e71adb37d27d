# Cross-compiles the extension, and runs tests with Debian's arm64 Python and drivers under qemu.
need debian-archive-keyring g++-aarch64-linux-gnu mmdebstrap qemu-user
root=$work/root

make_root() {
  local packages=python3,libpython3-dev,libvulkan-dev,mesa-vulkan-drivers,vulkan-tools
  packages+=,vulkan-validationlayers,chromium-common
  mmdebstrap --quiet --variant=extract --architectures=arm64 --include="$packages" bookworm "$root"
  pip install --quiet --target "$root/usr/lib/python3/dist-packages" --python-version 3.11 \
    --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 --only-binary :all: \
    hypothesis numpy pybind11 pytest setuptools vulkan
}
once "$root" make_root

# The tests start Python and the compiler by name. With these, that needs no binfmt_misc entry.
python=$root/usr/bin/emulated-python
mkdir -p "$work/bin"
wrap "$python" qemu-aarch64 -L "$root" -0 "$python" "$root/usr/bin/python3.11"
wrap "$work/bin/vulkaninfo" qemu-aarch64 -L "$root" "$root/usr/bin/vulkaninfo"
wrap "$work/bin/c++" aarch64-linux-gnu-g++ --sysroot "$root"
export PATH=$work/bin:$PATH PYTHONPATH=$PWD
export LAVAPIPE_MANIFEST=$root/usr/share/vulkan/icd.d/lvp_icd.aarch64.json
export SWIFTSHADER_MANIFEST=$root/usr/lib/chromium/vk_swiftshader_icd.json

CC=c++ CXX=c++ "$python" setup.py --quiet build_ext --inplace
expect aarch64 "$python" -c 'import platform; print(platform.machine(), platform.python_version())'

# These run an original shader with 16-bit floats. On arm64 this lavapipe lacks shaderFloat16, and
# aborts in LLVM when it converts a half that was loaded from a buffer.
halves=(
  storage.py::test_records_that_mix_8_and_16_bits
  "arithmetic.py::test_programs[halves as bits"
  "arithmetic.py::test_programs[half matrix"
  arithmetic.py::test_bitcasts_between_kept_and_widened_types
  arithmetic.py::test_specialization_constants_keep_their_ids_names_and_types
)
"$python" -m pytest -q tests/runtime/test_{query,create,run,verify}.py \
  tests/lower/test_{storage,arithmetic}.py "${halves[@]/#/--deselect=tests/lower/test_}"
