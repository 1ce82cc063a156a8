// The native part of the Python package. Only the package calls it: see slabio/_native.pyi.
#include "indexing.hpp"
#include "support/spelling.hpp"

namespace slabio::python {
namespace {

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const Error& error) {
        const nb::object raised =
            nb::module_::import_("slabio._errors")
                .attr("error_for")(static_cast<int>(error.code()), std::string(error.what()),
                                   dynamic_cast<const BadIndex*>(&error) != nullptr);
        PyErr_SetObject(raised.type().ptr(), raised.ptr());
    }
}

}  // namespace
}  // namespace slabio::python

// NOLINTNEXTLINE(performance-unnecessary-value-param,readability-identifier-naming): nanobind's macro
NB_MODULE(_native, module) {
    using namespace slabio;
    using namespace slabio::python;
    nb::set_leak_warnings(false);  // A writer that was never closed stays for MPI_Finalize.
    nb::register_exception_translator(raise_in_python);
    module.attr("version") = SLABIO_VERSION;
    module.attr("type_names") = list_of(type_names, [](std::string_view name) { return std::string(name); });
    module.def("printable", [](const std::string& text) { return detail::printable(text); });
    module.def(
        "shape_of",
        [](const std::string& variable, const std::vector<std::size_t>& shape, nb::handle key) {
            return index_into(variable, shape, key).result_shape;
        },
        nb::arg(), nb::arg(), nb::arg().none());
    bind_arrays(module);
    bind_schema(module);
    bind_reader(module);
    bind_writer(module);
}
