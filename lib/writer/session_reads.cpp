// What a session tells of the cells that are written, and how it reads them back.
#include "geometry/gaps.hpp"
#include "writer/session.hpp"

namespace slabio::detail {

std::vector<Box> Session::missing(const AnyVariable& variable, const std::optional<Box>& box) const {
    check_open();
    const std::size_t number = number_of(variable);
    return gaps_in(box ? checked_box(extent_of(number), *box) : whole(variables_[number].shape),
                   store_->recorder().known(number), store_->targets()[number].triangle);
}

std::size_t Session::checked_size(const AnyVariable& variable, const Selection& selection) const {
    check_open();
    return detail::checked_size(extent_of(number_of(variable)), selection);
}

void Session::get(const AnyVariable& variable, const Selection& selection, const AnyView& values) {
    check_open();
    const std::size_t number = number_of(variable);
    const auto piece = checked_piece(number, extent_of(number), selection, values, Direction::read);
    if (!piece) {
        return;
    }
    if (const auto gap =
            a_gap_in(piece->region, store_->recorder().known(number), store_->targets()[number].triangle)) {
        fail(ErrorCode::missing_data, "cells of \"{}\" are missing: {} was not written", variable.name,
             to_string(*gap));
    }
    const bool waits = store_->router().has_waiting_near(*piece);
    if (waits && store_->targets()[number].compressed) {
        fail(ErrorCode::usage,
             "cannot read back \"{}\" yet: it is compressed, and puts to these chunks wait for a collective "
             "call such as checkpoint()",
             variable.name);
    }
    if (waits) {
        attempt([&] { store_->flush(); });
    }
    if (failure_) {
        throw Error(*failure_);
    }
    store_->get(*piece);
}

}  // namespace slabio::detail
