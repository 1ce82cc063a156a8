#pragma once

#include <atomic>

namespace slabio::detail {

/// Lists a file among those that this process has open for writing with other ranks.
class OpenFileNote {
public:
    OpenFileNote();
    ~OpenFileNote();
    OpenFileNote(const OpenFileNote&) = delete;
    OpenFileNote& operator=(const OpenFileNote&) = delete;

    /// Whether the file's writer has collective stops ahead.
    void set_will_wait(bool will_wait) { will_wait_ = will_wait; }
    /// Whether a put to another file may wait for other ranks. If puts to this one did too, two ranks could
    /// wait for each other in different files.
    [[nodiscard]] bool another_will_wait() const;

private:
    std::atomic<bool> will_wait_ = false;
};

}  // namespace slabio::detail
