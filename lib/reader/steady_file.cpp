#include "reader/steady_file.hpp"

#include "support/first_failure.hpp"

namespace slabio::detail {

void SteadyFile::read(const AnyVariable& variable, const Box& box, std::byte* values) {
    for (int looks = 1;; ++looks) {
        FirstFailure failure;
        failure.keep([&] {
            if (is_stale_) {
                watch_->ask_for_pause(true);
                backend_->reopen(watch_->look().image);
            }
            backend_->read(variable, box, values);
        });
        const bool was_stale = std::exchange(is_stale_, watch_ && watch_->has_metadata_changed());
        if (is_stale_ && looks < most_looks) {
            continue;
        }
        if (was_stale) {
            watch_->ask_for_pause(false);
            is_stale_ = is_stale_ || failure.happened();
        }
        failure.rethrow();
        return;
    }
}

}  // namespace slabio::detail
