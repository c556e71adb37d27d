// A host that embeds CPython, and lets a script choose the features of the host's own device.
// Usage: scripted decide.py
#include <Python.h>

#include "host.hpp"

// The generated header expects uint32_t to be declared.
#include "halve.comp.h"

static PyObject* checked(PyObject* result) {
  if (result) return result;
  PyErr_Print();
  fail("The script failed.");
}

template <class Pointer>
static unsigned long long number(Pointer pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

static void start_python() {
  PyConfig config;
  PyConfig_InitPythonConfig(&config);
  // This selects the environment that has pyvk8bit.
  PyConfig_SetBytesString(&config, &config.executable, PYTHON_EXECUTABLE);
  if (PyStatus_Exception(Py_InitializeFromConfig(&config))) fail("Python did not start.");
  PyConfig_Clear(&config);
}

static void create_device(Host& host, const char* path) {
  PyObject* runpy = checked(PyImport_ImportModule("runpy"));
  PyObject* script = checked(PyObject_CallMethod(runpy, "run_path", "s", path));
  PyObject* decide = checked(PyMapping_GetItemString(script, "features"));
  PyObject* merged =
      checked(PyObject_CallFunction(decide, "KKKK", number(host.instance), number(host.gpu),
                                    number(vkGetInstanceProcAddr), number(&host.device_info)));
  PyObject* address = checked(PyObject_CallMethod(merged, "__enter__", nullptr));
  const auto* info = static_cast<const VkDeviceCreateInfo*>(PyLong_AsVoidPtr(address));
  CHECK(vkCreateDevice(host.gpu, info, nullptr, &host.device));
  PyObject* left =
      checked(PyObject_CallMethod(merged, "__exit__", "sss", nullptr, nullptr, nullptr));
  for (PyObject* object : {left, address, merged, decide, script, runpy}) Py_DECREF(object);
}

int main(int argc, char** argv) {
  if (argc != 2) fail("Usage: scripted SCRIPT.py");
  Host host(VK_API_VERSION_1_2);
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  v12.timelineSemaphore = VK_TRUE;
  host.device_info.pNext = &v12;

  start_python();
  create_device(host, argv[1]);
  Py_FinalizeEx();  // The instance and the device are the host's, and outlive Python.

  // Under the validation layer, this shows whether the script enabled what the shader requires.
  const Layout layout(host.device, VK_SHADER_STAGE_COMPUTE_BIT);
  const VkComputePipelineCreateInfo info{
      VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, nullptr, 0,
      host.stage(VK_SHADER_STAGE_COMPUTE_BIT, halve_comp, sizeof halve_comp), layout.pipeline};
  VkPipeline pipeline;
  CHECK(vkCreateComputePipelines(host.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
  std::puts("built an 8-bit pipeline");
  vkDestroyPipeline(host.device, pipeline, nullptr);
  vkDestroyShaderModule(host.device, info.stage.module, nullptr);
}
