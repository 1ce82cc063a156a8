#include "reader/steady_file.hpp"

#include "support/status.hpp"

namespace slabio::detail {

void SteadyFile::read(const AnyVariable& variable, const Box& box, std::byte* values) {
    steadily([&] { backend_->read(variable, box, values); });
}

std::vector<std::string> SteadyFile::read_strings(const StringVariable& variable) {
    std::vector<std::string> strings;
    steadily([&] { strings = backend_->read_strings(variable); });
    return strings;
}

std::size_t SteadyFile::stored_bytes(const AnyVariable& variable) {
    std::size_t bytes = 0;
    steadily([&] { bytes = backend_->stored_bytes(variable); });
    return bytes;
}

StoredForm SteadyFile::form(const AnyVariable& variable) {
    StoredForm form;
    steadily([&] { form = backend_->form(variable); });
    return form;
}

std::optional<StoredChunks> SteadyFile::locate(const AnyVariable& variable, const Box& box) {
    std::optional<StoredChunks> chunks;
    if (!is_stale_) {
        try_to([&] { chunks = backend_->locate(variable, box); });
    }
    if (chunks) {
        chunks->opening = openings_;
    }
    return chunks;
}

bool SteadyFile::is_as_located(const StoredChunks& chunks) const {
    return chunks.opening == openings_ && !(watch_ && watch_->has_metadata_changed());
}

void SteadyFile::steadily(const std::function<void()>& work) {
    for (int looks = 1;; ++looks) {
        Status status;
        status.insist([&] {
            if (is_stale_) {
                watch_->ask_for_pause(true);
                ++openings_;
                backend_->reopen(watch_->look().image);
            }
            work();
        });
        const bool was_stale = std::exchange(is_stale_, watch_ && watch_->has_metadata_changed());
        if (is_stale_ && looks < most_looks) {
            continue;
        }
        if (was_stale) {
            watch_->ask_for_pause(false);
            is_stale_ = is_stale_ || status.failure();
        }
        status.throw_if_failed();
        return;
    }
}

}  // namespace slabio::detail
