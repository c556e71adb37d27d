# Runs many threads on free-threaded Python, with the extension's core under ThreadSanitizer.
python=$work/python/bin/python
once "$work/python" micromamba create -qy -p "$work/python" -c conda-forge python-freethreading=3.14

# Python and the driver are not instrumented, so the sanitizer cannot see their locks. It must
# therefore not watch what those locks guard: pybind11's tables, and accesses made inside libc.
compile=(g++ -std=c++17 -O1 -g -fPIC -fvisibility=hidden -Ipyvk8bit/include
  -I"$work/python/include/python3.14t" -I"$pybind11")
"${compile[@]}" -c csrc/module.cpp
rm csrc/module.cpp
"${compile[@]}" -fsanitize=thread -shared csrc/*.cpp module.o -lvulkan -o pyvk8bit/_core.so
export TSAN_OPTIONS="ignore_interceptors_accesses=1 halt_on_error=1"

export PYTHONPATH=$PWD VK_ICD_FILENAMES=$lavapipe
# The sanitizer's memory map does not fit every randomized layout.
sanitized=(setarch -R env LD_PRELOAD="$(g++ -print-file-name=libtsan.so)" "$python")
"$python" -VV
for _ in 1 2 3 4 5; do
  expect "without the GIL" "${sanitized[@]}" tests/support/many_threads.py
done
