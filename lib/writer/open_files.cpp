#include "writer/open_files.hpp"

#include <algorithm>
#include <mutex>
#include <set>

namespace slabio::detail {
namespace {

struct Registry {
    std::mutex mutex;
    std::set<const OpenFileNote*> notes;
};

/// Never destroyed, since writers with static storage may outlive any static of ours.
Registry& registry() {
    static auto* const instance = new Registry;
    return *instance;
}

}  // namespace

OpenFileNote::OpenFileNote() {
    const std::lock_guard lock(registry().mutex);
    registry().notes.insert(this);
}

OpenFileNote::~OpenFileNote() {
    const std::lock_guard lock(registry().mutex);
    registry().notes.erase(this);
}

bool OpenFileNote::another_will_wait() const {
    const std::lock_guard lock(registry().mutex);
    return std::any_of(registry().notes.begin(), registry().notes.end(),
                       [this](const OpenFileNote* note) { return note != this && note->will_wait_; });
}

}  // namespace slabio::detail
