# Builds the extension and the C++ hosts with MinGW, and runs them under Wine, with CPython for
# Windows. Wine passes Vulkan calls on to this machine's loader, and wants a display for that.
need g++-mingw-w64-x86-64-posix wine wine64 xauth xvfb
python=$work/python
once "$python" micromamba create -qy -p "$python" --platform win-64 -c conda-forge python=3.13

mkdir include built
cp -r /usr/include/{vulkan,vk_video} include  # Vulkan's headers, without glibc's.
loader=/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/vulkan-1.dll
compile=(x86_64-w64-mingw32-g++-posix -std=c++17 -O1 -static -Wall -Wextra -Werror
  -Wno-missing-field-initializers -Ipyvk8bit/include -Iexamples -isystem built -isystem include
  -isystem "$python/include" -isystem "$pybind11")

"${compile[@]}" -shared csrc/*.cpp "$loader" "$python/python313.dll" -o pyvk8bit/_core.pyd

"${compile[@]}" -DSECOND_UNIT -c tests/support/native/guest.cpp -o built/second.o
"${compile[@]}" tests/support/native/guest.cpp built/second.o -o built/guest.exe

glslang=(glslangValidator --quiet --target-env vulkan1.1)
for stage in vert frag; do
  "${glslang[@]}" "examples/triangle/triangle.$stage" -o "built/triangle.$stage.spv"
done
"${glslang[@]}" examples/scripted/halve.comp --vn halve_comp -o built/halve.comp.h

export WINEPREFIX=$work/wine WINEDEBUG=-all WINEPATH=Z:$python PYTHONPATH=Z:$PWD
export WINEDLLOVERRIDES='mscoree,mshtml='  # Otherwise Wine offers to download these two.
export VK_ICD_FILENAMES=$lavapipe
# Under Wine, Python starts only if its standard streams are pipes.
run() {
  : | xvfb-run -a sh -c 'wine "$@"; status=$?; wineserver -k; exit $status' sh "$@" 2>&1 | cat
}
run winecfg -v win10

run "$python/python.exe" -m pyvk8bit bundle built/triangle.{vert,frag}.spv -o built/shaders.hpp \
  --report examples/triangle/minimum_spec.json
"${compile[@]}" examples/triangle/main.cpp "$loader" -o built/triangle.exe
"${compile[@]}" -DPYTHON_EXECUTABLE="\"Z:$python/python.exe\"" examples/scripted/main.cpp \
  "$loader" "$python/python313.dll" -o built/scripted.exe

# The layer must see through Wine, or its silence below would mean nothing.
export VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation XDG_CACHE_HOME=$PWD/built
sed s/STORAGE_BUFFER_8BIT_ACCESS/SHADER_INT8/ examples/scripted/decide.py >built/too_little.py
[[ $(run built/scripted.exe built/too_little.py) == *VUID-*storageBuffer8BitAccess* ]] ||
  { echo "Failed: the validation layer did not notice a missing feature." >&2 && exit 1; }

expect "The instance cannot be asked about shaderInt8" run built/guest.exe
expect "8-bit shaders: inside 255 128 7" run built/triangle.exe
expect "built an 8-bit pipeline" run built/scripted.exe examples/scripted/decide.py
expect llvmpipe run "$python/python.exe" tests/wheel_smoke.py
expect llvmpipe run "$python/python.exe" -m pyvk8bit verify
expect "threads agree" run "$python/python.exe" tests/support/many_threads.py
