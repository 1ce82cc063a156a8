#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <typeinfo>
#include <vector>

#include "bindings/c/boundary.hpp"

namespace slabio::detail {

// What C holds is kept in one table. A handle is a number that is never given twice, so a stale one is an
// error and no crash. Fortran copies its objects freely, and so makes many.

const void* new_handle();
void keep_for_c(const void* key, const std::type_info& type, std::shared_ptr<void> object);
/// Null unless the key stands for such an object.
void* kept_for_c(const void* key, const std::type_info& type);
void drop_for_c(const void* key, const std::type_info& type);

/// The object behind a C handle. Each kind has a `name`, for messages.
template <class Handle>
struct Behind;

template <class Handle>
Handle* handle_for(Behind<Handle> object) {
    const void* handle = new_handle();
    keep_for_c(handle, typeid(Behind<Handle>), std::make_shared<Behind<Handle>>(std::move(object)));
    return static_cast<Handle*>(const_cast<void*>(handle));
}

/// Sets `*result` to a handle for what `make` gives, or to null if that throws.
template <class Handle, class Make>
slabio_status created(Handle** result, Make make) noexcept {
    return guarded([&] {
        required(result, Behind<Handle>::name) = nullptr;
        *result = handle_for<Handle>(make());
    });
}

template <class Handle>
Behind<Handle>& behind(const Handle* handle) {
    void* object = kept_for_c(handle, typeid(Behind<Handle>));
    if (object == nullptr) {
        fail(ErrorCode::usage, "the {} was never made or opened, or has been freed or closed",
             Behind<Handle>::name);
    }
    return *static_cast<Behind<Handle>*>(object);
}

template <class Handle>
void free_handle(const Handle* handle) noexcept {
    drop_for_c(handle, typeid(Behind<Handle>));
}

/// The body of a C function on an object that counts in an order.
template <class Handle, class Work>
slabio_status with(const Handle* handle, Work&& work) noexcept {
    return guarded([&] {
        Behind<Handle>& object = behind(handle);
        const Speaking speaking(object.notation);
        work(object);
    });
}

/// Owns what the items of a list point to.
class ListStore {
public:
    template <class T>
    const T* keep(std::vector<T> items) {
        auto kept = std::make_shared<const std::vector<T>>(std::move(items));
        kept_.push_back(kept);
        return kept->data();
    }
    const char* keep(const std::string& text) {
        return keep(std::vector(text.c_str(), text.c_str() + text.size() + 1));
    }

    /// Has `slabio_free(first)` free all of it.
    template <class T>
    T* hand_over(const T* first) && {
        keep_for_c(first, typeid(ListStore), std::make_shared<ListStore>(std::move(*this)));
        return const_cast<T*>(first);
    }

private:
    std::vector<std::shared_ptr<const void>> kept_;
};

/// Gives C a list of `convert(thing, store)` for each of `things`.
template <class Item, class Things, class Convert>
void give_list(Item** list, std::size_t* count, const Things& things, Convert convert) {
    required(list, "list") = nullptr;
    required(count, "count") = 0;
    ListStore store;
    std::vector<Item> items;
    items.reserve(things.size());
    for (const auto& thing : things) {
        items.push_back(convert(thing, store));
    }
    if (!items.empty()) {
        const Item* first = store.keep(std::move(items));
        *list = std::move(store).hand_over(first);
        *count = things.size();
    }
}

inline const char* given_text(const std::string& text) {
    ListStore store;
    const char* first = store.keep(text);
    return std::move(store).hand_over(first);
}

}  // namespace slabio::detail
