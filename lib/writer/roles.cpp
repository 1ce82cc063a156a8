#include "writer/roles.hpp"

namespace slabio::detail {

Post Roles::post_of(int rank) const {
    Post post{static_cast<std::size_t>(rank), ranks_, {ranks_}};
    if (has_few_writers) {
        post.committers = {aggregators.count(), [this](std::size_t number) {
                               return static_cast<std::size_t>(aggregators.rank_of(number));
                           }};
        post.is_committer = aggregators.number_of(rank).has_value();
    }
    return post;
}

std::optional<std::size_t> Roles::group_of(int rank) const {
    if (!has_few_writers) {
        return std::nullopt;
    }
    return aggregators.number_of(rank).value_or(static_cast<std::size_t>(rank) % aggregators.count());
}

}  // namespace slabio::detail
