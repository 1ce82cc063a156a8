#include "combine/operands.hpp"

#include <algorithm>

#include "support/fail.hpp"

namespace slabio::detail {

Input Input::of(const AnyView& view, std::string_view title) {
    return at(title, [&] { return Input{view.memory(), whereabouts(view)}; });
}

void Input::pack(std::byte* to, Gpus& gpus) const {
    if (!device) {
        gather(memory, to);
        return;
    }
    try {
        gpus.run(*device, memory, {.arrive = [&](const std::byte* bytes, std::size_t size) {
            to = std::copy_n(bytes, size, to);
        }});
    } catch (const stats::DeviceError& error) {
        fail(ErrorCode::device, "cannot take values from GPU {}: {}", device->device, error.what());
    }
}

const Memory& output_of(const AnyView& view, std::string_view title) {
    return at(title, [&]() -> const Memory& {
        if (whereabouts(view)) {
            fail(ErrorCode::unsupported, "it is device memory, and slabio writes only to host memory");
        }
        if (!view.writable() && view.size() > 0) {
            fail(ErrorCode::invalid_argument, "it is const, so nothing can be written to it");
        }
        return view.memory();
    });
}

}  // namespace slabio::detail
