#pragma once

#include <exception>

namespace slabio::detail {

/// Keeps a rank's first failure while it stays in a collective call that others cannot finish without it.
class FirstFailure {
public:
    /// Runs `work`, also after a failure.
    template <class Work>
    void keep(Work&& work) {
        try {
            work();
        } catch (const std::exception&) {
            failure_ = failure_ ? failure_ : std::current_exception();
        }
    }

    template <class Work>
    void unless_failed(Work&& work) {
        if (!failure_) {
            keep(work);
        }
    }

    [[nodiscard]] bool happened() const { return static_cast<bool>(failure_); }

    void rethrow() const {
        if (failure_) {
            std::rethrow_exception(failure_);
        }
    }

private:
    std::exception_ptr failure_;
};

}  // namespace slabio::detail
