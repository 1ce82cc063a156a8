#include "cli/progress_bar.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

namespace slabio::cli {

using namespace std::chrono_literals;

ProgressBar::ProgressBar(std::string label, std::size_t total, bool visible)
    : label_(std::move(label)), total_(total), visible_(visible && total > 0) {
    advance(0);
}

ProgressBar::~ProgressBar() {
    if (visible_) {
        static_cast<void>(std::fputc('\n', stderr));
    }
}

bool ProgressBar::suits(std::size_t bytes) {
    constexpr std::size_t long_work_bytes = 16U << 20U;
    return bytes >= long_work_bytes && isatty(STDERR_FILENO) != 0;
}

void ProgressBar::advance(std::size_t amount) {
    done_ += amount;
    if (visible_ && (done_ == 0 || done_ == total_ || std::chrono::steady_clock::now() - drawn_ > 100ms)) {
        draw();
    }
}

void ProgressBar::draw() {
    constexpr std::size_t width = 30;
    drawn_ = std::chrono::steady_clock::now();
    const double fraction = static_cast<double>(done_) / static_cast<double>(total_);
    const double seconds = std::chrono::duration<double>(drawn_ - start_).count();
    const bool can_tell = done_ > 0 && done_ < total_ && seconds > 1;
    const std::string left = can_tell ? fmt::format("{:.0f} s left", seconds / fraction - seconds) : "";
    fmt::print(stderr, "\r{} [{:<{}}] {:3}% {:<14}", label_,
               std::string(static_cast<std::size_t>(fraction * width), '#'), width,
               static_cast<int>(fraction * 100), left);
}

}  // namespace slabio::cli
