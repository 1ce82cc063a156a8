#include <slabio/window.hpp>

#include "combine/window_state.hpp"
#include "support/fail.hpp"

namespace slabio {
namespace {

using detail::WindowState;

void let_go(std::unique_ptr<WindowState> state) noexcept {
    if (state && !state->end()) {
        [[maybe_unused]] const WindowState* kept = state.release();
    }
}

/// Runs a call that is not collective, and starts the message of any failure with the rank.
template <class Work>
decltype(auto) on_rank(WindowState& state, Work work) {
    try {
        return work(state);
    } catch (const std::exception&) {
        throw detail::current_error(fmt::format("window: rank {}", state.rank()));
    }
}

}  // namespace

AnyWindow::AnyWindow(const Neighbourhood& neighbourhood, Type type, const Shape& shape,
                     const std::optional<AnyView>& memory, std::size_t cell_size)
    : AnyWindow(neighbourhood, type, shape, memory, cell_size, nullptr) {}

AnyWindow::AnyWindow(const Neighbourhood& neighbourhood, Type type, const Shape& shape,
                     const std::optional<AnyView>& memory, std::size_t cell_size, const Error* fault)
    : state_(detail::at("window", [&] {
          return std::make_unique<WindowState>(neighbourhood.shared(), type, shape, memory, cell_size, fault);
      })) {}

AnyWindow::~AnyWindow() {
    let_go(std::move(state_));
}

AnyWindow::AnyWindow(AnyWindow&& other) noexcept = default;

AnyWindow& AnyWindow::operator=(AnyWindow&& other) noexcept {
    let_go(std::exchange(state_, std::move(other.state_)));
    return *this;
}

WindowState& AnyWindow::state() const {
    if (!state_) {
        detail::fail(ErrorCode::usage, "the window was moved from");
    }
    return *state_;
}

void* AnyWindow::data() const {
    return on_rank(state(), [](auto& own) { return own.data(); });
}

const Shape& AnyWindow::shape() const {
    return state().shape();
}

const Shape& AnyWindow::shape(const Neighbour& neighbour) const {
    return on_rank(state(), [&](auto& own) -> const Shape& { return own.shape(neighbour); });
}

void AnyWindow::put(const Neighbour& neighbour, const Place& place, const AnyView& values) {
    on_rank(state(), [&](auto& own) { own.send(neighbour, place, values, std::nullopt, false); });
}

void AnyWindow::accumulate(const Neighbour& neighbour, const Place& place, const AnyView& values,
                           Builtin op) {
    on_rank(state(), [&](auto& own) { own.send(neighbour, place, values, op, false); });
}

void AnyWindow::put_deferred(const Neighbour& neighbour, const Place& place, const AnyView& values) {
    on_rank(state(), [&](auto& own) { own.send(neighbour, place, values, std::nullopt, true); });
}

void AnyWindow::accumulate_deferred(const Neighbour& neighbour, const Place& place, const AnyView& values,
                                    Builtin op) {
    on_rank(state(), [&](auto& own) { own.send(neighbour, place, values, op, true); });
}

void AnyWindow::get(const Neighbour& neighbour, const Place& place, const AnyView& values) {
    on_rank(state(), [&](auto& own) { own.get(neighbour, place, values); });
}

void AnyWindow::fence() {
    on_rank(state(), [](auto& own) { own.fence(); });
}

void AnyWindow::close() {
    on_rank(state(), [](auto& own) { own.close(); });
}

}  // namespace slabio
