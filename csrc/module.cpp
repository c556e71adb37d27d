// The bindings of pyvk8bit._core. They convert values and decide nothing.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "device.hpp"
#include "error.hpp"
#include "gil.hpp"
#include "loader.hpp"

namespace py = pybind11;
using namespace core;

namespace {

template <class Pointer>
uintptr_t address(Pointer pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

template <class Pointer>
Pointer pointer_at(uintptr_t address) {
  return reinterpret_cast<Pointer>(address);
}

void translate(std::exception_ptr thrown) {
  const auto raise = [](const char* factory, auto... arguments) {
    const py::object error = py::module_::import("pyvk8bit._errors").attr(factory)(arguments...);
    PyErr_SetObject(py::type::of(error).ptr(), error.ptr());
  };
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const CallFailed& failure) {
    raise("call_failed", failure.call, static_cast<int>(failure.result));
  } catch (const Unusable& unusable) {
    raise("Error", unusable.message);
  } catch (const TooLarge& large) {
    raise("too_large", large.limit, large.size, large.most);
  } catch (const BadArgument& bad) {
    raise("ArgumentError", bad.message);
  }
}

// Drivers' strings need not be UTF-8, so they cross as bytes.
py::dict describe(const Gpu& gpu) {
  using namespace py::literals;
  const VkPhysicalDeviceProperties& properties = gpu.properties;
  return py::dict("name"_a = py::bytes(properties.deviceName), "driver"_a = py::bytes(gpu.driver),
                  "uuid"_a = py::bytes(gpu.uuid), "type"_a = int{properties.deviceType},
                  "api_version"_a = properties.apiVersion, "vendor_id"_a = properties.vendorID,
                  "device_id"_a = properties.deviceID, "supported"_a = gpu.support.supported,
                  "unknown"_a = gpu.support.unknown);
}

std::map<std::string, int64_t> limits(const Gpu& gpu) {
#define LIMIT(name)                   \
  {                                   \
    #name, gpu.properties.limits.name \
  }
  return {
      LIMIT(maxBoundDescriptorSets),
      LIMIT(maxComputeSharedMemorySize),
      LIMIT(maxComputeWorkGroupCount[0]),
      LIMIT(maxComputeWorkGroupCount[1]),
      LIMIT(maxComputeWorkGroupCount[2]),
      LIMIT(maxComputeWorkGroupInvocations),
      LIMIT(maxComputeWorkGroupSize[0]),
      LIMIT(maxComputeWorkGroupSize[1]),
      LIMIT(maxComputeWorkGroupSize[2]),
      LIMIT(maxFragmentCombinedOutputResources),
      LIMIT(maxFragmentInputComponents),
      LIMIT(maxFragmentOutputAttachments),
      LIMIT(maxGeometryInputComponents),
      LIMIT(maxGeometryOutputComponents),
      LIMIT(maxGeometryOutputVertices),
      LIMIT(maxGeometryShaderInvocations),
      LIMIT(maxPerStageDescriptorInputAttachments),
      LIMIT(maxPerStageDescriptorSampledImages),
      LIMIT(maxPerStageDescriptorSamplers),
      LIMIT(maxPerStageDescriptorStorageBuffers),
      LIMIT(maxPerStageDescriptorStorageImages),
      LIMIT(maxPerStageDescriptorUniformBuffers),
      LIMIT(maxPerStageResources),
      LIMIT(maxPushConstantsSize),
      LIMIT(maxStorageBufferRange),
      LIMIT(maxTessellationControlPerVertexInputComponents),
      LIMIT(maxTessellationControlPerVertexOutputComponents),
      LIMIT(maxTessellationEvaluationInputComponents),
      LIMIT(maxTessellationEvaluationOutputComponents),
      LIMIT(maxTessellationPatchSize),
      LIMIT(maxTexelGatherOffset),
      LIMIT(maxTexelOffset),
      LIMIT(maxUniformBufferRange),
      LIMIT(maxVertexInputAttributes),
      LIMIT(maxVertexOutputComponents),
      LIMIT(minTexelGatherOffset),
      LIMIT(minTexelOffset),
  };
#undef LIMIT
}

// With protocols 0 and 1, pickle would otherwise make pybind11 abort the process.
template <class... Types>
py::class_<Types...> new_class(py::module_& module, const char* name) {
  return py::class_<Types...>(module, name).def("__reduce__", [](const py::object&) -> py::object {
    throw py::type_error("A Vulkan object belongs to its process, and cannot be pickled.");
  });
}

// The driver's state belongs to the process, and is tied to the main interpreter's exit.
bool is_main_interpreter() { return PyInterpreterState_Get() == PyInterpreterState_Main(); }
constexpr char main_only[] = "pyvk8bit._core does not load in a sub-interpreter";

// The memoryviews are the caller's own, and pin the memory for the length of the call.
void run(Device& device, std::shared_ptr<Program> program,
         const std::vector<std::tuple<py::memoryview, VkDeviceSize, bool>>& buffers,
         std::array<uint32_t, 3> groups, std::string push) {
  Dispatch dispatch{std::move(program), {}, groups, std::move(push)};
  for (const auto& [view, range, written] : buffers) {
    const Py_buffer& memory = *PyMemoryView_GET_BUFFER(view.ptr());
    dispatch.buffers.push_back(
        {static_cast<char*>(memory.buf), static_cast<size_t>(memory.len), range, written});
  }
  without_gil([&] { device.run(dispatch); });
}

void bind_gpu(py::module_& module) {
  new_class<Gpu>(module, "Gpu")
      .def("describe", describe)
      .def("limits", limits)
      .def_readonly("can_compute", &Gpu::can_compute)
      .def_property_readonly("effective_version",
                             [](const Gpu& gpu) { return gpu.support.api_version; })
      .def_property_readonly("instance_extensions",
                             [](const Gpu& gpu) { return gpu.instance.extensions; })
      .def_property_readonly("extensions",
                             [](const Gpu& gpu) {
                               py::list names;
                               for (const auto& name : gpu.extensions)
                                 names.append(py::bytes(name));
                               return names;
                             })
      .def("handles",
           [](const Gpu& gpu) {
             gpu.instance.owner.require();
             return std::pair(address(gpu.instance.handle), address(gpu.handle));
           })
      .def("features",
           [](const Gpu& gpu, const Structs& wanted) {
             return without_gil([&] { return gpu.features(wanted); });
           })
      .def("properties", [](const Gpu& gpu, const Structs& wanted) {
        return without_gil([&] { return gpu.more_properties(wanted); });
      });

  module.def("gpus", [] {
    return without_gil([] {
      const Instance instance = shared_instance();
      std::vector<Gpu> gpus;
      for (VkPhysicalDevice gpu : instance.physical_devices()) gpus.emplace_back(instance, gpu);
      return gpus;
    });
  });
}

void bind_embedding(py::module_& module) {
  module.def("borrow", [](uintptr_t instance, uintptr_t gpu, uint32_t api_version,
                          const std::vector<std::string>& extensions, uintptr_t get_proc) {
    const Instance theirs{get_proc ? pointer_at<PFN_vkGetInstanceProcAddr>(get_proc) : loader(),
                          pointer_at<VkInstance>(instance), api_version, extensions};
    return without_gil([&] { return Gpu(theirs, pointer_at<VkPhysicalDevice>(gpu)); });
  });

  new_class<vk8::Enable>(module, "Enable")
      .def(py::init([](const Gpu& gpu, vk8::Features wanted, uintptr_t info) {
        return vk8::Enable(gpu.support, wanted, *pointer_at<const VkDeviceCreateInfo*>(info));
      }))
      .def_property_readonly(
          "address", [](const vk8::Enable& enable) { return address(enable.create_info()); })
      .def_property_readonly("missing", &vk8::Enable::missing)
      .def_property_readonly("message", &vk8::Enable::message)
      .def_property_readonly("invalid", [](const vk8::Enable& enable) {
        return enable.refusal() == vk8::Refusal::invalid_chain;
      });
}

void bind_device(py::module_& module) {
  new_class<Program, std::shared_ptr<Program>>(module, "Program")
      .def(py::init<std::string, std::string, std::vector<Program::Binding>, uint32_t,
                    std::map<uint32_t, std::string>>());

  new_class<Device>(module, "Device")
      .def(py::init([](const Gpu& gpu, vk8::Features features, const Structs& structs,
                       const std::vector<std::string>& extensions) {
             return without_gil(
                 [&] { return std::make_unique<Device>(gpu, features, structs, extensions); });
           }),
           py::keep_alive<1, 2>())
      .def_property_readonly("closed", &Device::closed)
      .def("handles",
           [](Device& device) {
             const vk8::Created& made = device.lend_handles();
             return std::tuple(address(made.device), address(made.queue), made.queue_family);
           })
      .def("require_open", &Device::require_open)
      .def("run", run)
      .def("close", [](Device& device) { without_gil([&] { device.close(); }); });
}

}  // namespace

#define PyInit__core pybind11_init_core
PYBIND11_MODULE(_core, module, py::mod_gil_not_used()) {
  if (!is_main_interpreter()) throw py::import_error(main_only);  // Since 3.13, only this can tell.
  const py::object prefix = py::module_::import("sys").attr("base_prefix");
  open_loader(py::module_::import("os").attr("fsencode")(prefix).cast<std::string>());
  py::register_local_exception_translator(translate);
  Py_AtExit(wait_for_driver_calls);
#ifdef __GLIBC__
  py::module_::import("os").attr("register_at_fork")(py::arg("after_in_child") =
                                                         py::cpp_function(retire_lost_threads));
#endif
  bind_gpu(module);
  bind_embedding(module);
  bind_device(module);
}
#undef PyInit__core

// On Python 3.11, pybind11's own start deadlocks in a sub-interpreter, so the check comes first.
PyMODINIT_FUNC PyInit__core() {
  return is_main_interpreter() ? pybind11_init_core() : PyErr_Format(PyExc_ImportError, main_only);
}
