# Runs the tests of lowering on conda-forge's lavapipe, validation layer, glslang and SPIR-V tools.
# They find faults that Debian's miss.
stack=$work/stack
once "$stack" micromamba create -qy -p "$stack" -c conda-forge 'mesa-lavapipe>=26' \
  libvulkan-loader vulkan-validation-layers glslang spirv-tools

python setup.py --quiet build_ext --inplace
export PATH=$checkout/.venv/bin:$stack/bin:$PATH PYTHONPATH=$PWD LD_LIBRARY_PATH=$stack/lib
export LAVAPIPE_MANIFEST=$stack/share/vulkan/icd.d/lvp_icd.x86_64.json
export VK_LAYER_PATH=$stack/share/vulkan/explicit_layer.d

spirv-val --version | sed -n 1p
VK_DRIVER_FILES=$LAVAPIPE_MANIFEST python -c 'import pyvk8bit; print(pyvk8bit.gpus()[0].driver)'
python -m pytest -q tests/lower tests/runtime/test_verify.py
