#include <algorithm>

#include <slabio/view.hpp>

#include "pieces/conversion.hpp"
#include "pieces/datatype.hpp"
#include "pieces/device_memory.hpp"
#include "support/fail.hpp"

namespace slabio {
namespace {

using detail::fail;
using detail::Memory;

void check_not_null(const void* data, const Memory& memory) {
    if (data == nullptr && memory.bytes > 0) {
        fail(ErrorCode::invalid_argument, "it is null");
    }
}

}  // namespace

template <class Build>
AnyView AnyView::built(Type type, bool writable, Build build) {
    AnyView view(type, nullptr, 0, writable);
    try {
        view.memory_ = build();
        view.size_ = view.memory_.bytes / size_of(type);
    } catch (const Error& error) {
        view.fault_ = std::make_shared<const Error>(error);
    }
    return view;
}

AnyView::AnyView(Type type, const void* data, std::size_t size, bool writable)
    : type_(type), writable_(writable), size_(size), memory_(detail::memory_at(data, size * size_of(type))) {
    if (data == nullptr && size > 0) {
        fault_ = std::make_shared<const Error>(ErrorCode::invalid_argument, "it is null");
    }
}

AnyView AnyView::strided(Type type, const void* data, const Shape& shape, const Strides& strides,
                         std::size_t stride_bytes, bool writable) {
    return strided_items(type, 1, data, shape, strides, stride_bytes, writable);
}

AnyView AnyView::strided_items(Type type, std::size_t item_size, const void* data, const Shape& shape,
                               const Strides& strides, std::size_t stride_bytes, bool writable) {
    return built(type, writable, [&] {
        if (shape.size() != strides.size()) {
            fail(ErrorCode::invalid_argument, "it has {} lengths and {} strides", shape.size(),
                 strides.size());
        }
        Memory memory = detail::memory_at(data, shape.cells() > 0 ? item_size * size_of(type) : 0);
        check_not_null(data, memory);
        for (std::size_t d = shape.size(); d-- > 0;) {
            std::ptrdiff_t stride = 0;
            if (__builtin_mul_overflow(strides[d], stride_bytes, &stride)) {
                fail(ErrorCode::invalid_argument, "its stride of {} overflows 63 bits", strides[d]);
            }
            memory = detail::repeated(memory, shape[d], stride);
        }
        return memory;
    });
}

AnyView AnyView::joined(Type type, std::span<const AnyView> views) {
    const bool writable = std::all_of(views.begin(), views.end(),
                                      [](auto& view) { return view.writable() || view.size() == 0; });
    std::optional<void*> stream;
    AnyView result = built(type, writable, [&] {
        detail::ChainBuilder chain;
        for (std::size_t i = 0; i < views.size(); ++i) {
            if (views[i].type() != type) {
                fail(ErrorCode::invalid_argument, "its segment {} has the type {}, not {}", i,
                     to_string(views[i].type()), to_string(type));
            }
            if (views[i].fault_) {
                fail(views[i].fault_->code(), "segment {}: {}", i, views[i].fault_->what());
            }
            if (stream && views[i].stream_ && stream != views[i].stream_) {
                fail(ErrorCode::invalid_argument, "its segment {} is on another stream than those before it",
                     i);
            }
            stream = stream ? stream : views[i].stream_;
            chain.add(views[i].memory_);
        }
        return chain.finish();
    });
    result.stream_ = stream;
    return result;
}

AnyView AnyView::of_datatype(Type type, const void* data, std::size_t count, MPI_Datatype datatype,
                             bool writable) {
    return built(type, writable, [&] {
        Memory memory = detail::memory_of(datatype, count, type);
        // A null pointer is MPI_BOTTOM, and right only for a datatype of absolute addresses.
        constexpr MPI_Count lowest_address = 4096;
        MPI_Count lower = 0;
        MPI_Count extent = 0;
        MPI_Type_get_true_extent_x(datatype, &lower, &extent);
        if (lower < lowest_address) {
            check_not_null(data, memory);
        }
        return detail::shifted(std::move(memory), reinterpret_cast<std::intptr_t>(data));
    });
}

AnyView AnyView::of_truths(const AnyView& integers) {
    return built(Type::int8, integers.writable(), [&] {
        if (integers.type() > Type::uint64 || detail::whereabouts(integers)) {
            fail(ErrorCode::invalid_argument, "truth values must be integers in host memory");
        }
        return detail::converted(integers.memory(),
                                 {.from = integers.type(), .to = Type::int8, .takes_truths = true});
    });
}

const Memory& AnyView::memory() const {
    if (fault_) {
        throw Error(*fault_);
    }
    return memory_;
}

}  // namespace slabio
