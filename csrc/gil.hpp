// Runs driver calls with the GIL released.
#pragma once

#include <Python.h>

#include <chrono>
#include <thread>

#include "process.hpp"

namespace core {

// Before 3.14, CPython ends a daemon thread that asks for the GIL during shutdown by unwinding its
// stack. That would abort in a destructor, or release Python objects without the GIL. Park the
// thread instead, as later versions do.
inline void take_gil(PyThreadState* state) {
  struct Park {
    bool unwinding = true;
    ~Park() {
      while (unwinding) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  } park;
  PyEval_RestoreThread(state);
  park.unwinding = false;
}

template <class Call>
auto without_gil(Call call) {
  struct Released {
    PyThreadState* state = PyEval_SaveThread();
    ~Released() noexcept(false) { take_gil(state); }
  } released;
  const InDriver in_driver;
  return call();
}

}  // namespace core
