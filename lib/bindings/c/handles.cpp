#include "bindings/c/handles.hpp"

#include <atomic>
#include <mutex>
#include <unordered_map>

namespace slabio::detail {
namespace {

struct HandleTable {
    struct Entry {
        const std::type_info* type;
        std::shared_ptr<void> object;
    };

    std::mutex mutex;
    std::unordered_map<const void*, Entry> entries;
};

/// Never destroyed: a rank that exits alone would wait for ever in a writer's collective close.
HandleTable& handle_table() {
    static auto* const table = new HandleTable;
    return *table;
}

}  // namespace

const void* new_handle() {
    static std::atomic<std::uintptr_t> next{1};               // Odd numbers are not the address of any list.
    return reinterpret_cast<const void*>(next.fetch_add(2));  // NOLINT(performance-no-int-to-ptr)
}

void keep_for_c(const void* key, const std::type_info& type, std::shared_ptr<void> object) {
    HandleTable& table = handle_table();
    const std::lock_guard lock(table.mutex);
    table.entries[key] = {&type, std::move(object)};
}

void* kept_for_c(const void* key, const std::type_info& type) {
    HandleTable& table = handle_table();
    const std::lock_guard lock(table.mutex);
    const auto found = table.entries.find(key);
    return found != table.entries.end() && *found->second.type == type ? found->second.object.get() : nullptr;
}

void drop_for_c(const void* key, const std::type_info& type) {
    HandleTable& table = handle_table();
    std::shared_ptr<void> object;  // It goes after the lock, since its end may take long.
    const std::lock_guard lock(table.mutex);
    if (const auto found = table.entries.find(key);
        found != table.entries.end() && *found->second.type == type) {
        object = std::move(found->second.object);
        table.entries.erase(found);
    }
}

}  // namespace slabio::detail

void slabio_free(const void* list) {
    slabio::detail::drop_for_c(list, typeid(slabio::detail::ListStore));
}
