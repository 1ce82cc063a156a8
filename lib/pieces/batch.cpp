#include <slabio/batch.hpp>

namespace slabio {

void Batch::add(const AnyVariable& variable, const Selection& selection, const AnyView& values) {
    items_.push_back({variable, selection, values});
}

void Batch::clear() noexcept {
    items_.clear();
}

}  // namespace slabio
