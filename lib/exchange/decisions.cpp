#include "exchange/decisions.hpp"

#include <algorithm>
#include <map>

namespace slabio::detail {
namespace {

/// From this length on, reading runs together saves less than the copies cost.
constexpr std::size_t long_run_bytes = 256 * kibibyte;
/// Smaller stripes than this make too many writes, so several then go to a tile.
constexpr std::size_t least_tile_bytes = 256 * kibibyte;
/// Chunks that lie end to end are written this much at a time.
constexpr std::size_t write_domain_bytes = 2 * mebibyte;
/// A short write or read takes about as long as reading and writing this much.
constexpr std::size_t call_cost_bytes = 16 * kibibyte;

}  // namespace

Layout layout_of(const Shape& shape, Type type, const Storage& storage) {
    Shape chunks = storage.chunks;
    std::size_t bytes = tile_bytes_limit;
    if (chunks.empty() && storage.stripe_bytes > 0) {
        bytes = std::min(round_up(least_tile_bytes, storage.stripe_bytes), bytes);
    }
    if (chunks.empty() && storage.has_steps) {
        chunks = steps_of(shape, 0, 1).count;
    }
    return {Tiling(shape, chunks, storage.compressed ? chunks.cells() : bytes / size_of(type)), type,
            storage.has_steps, storage.compressed, storage.stripe_bytes};
}

Layout writing_layout_of(Shape shape, Type type, const Storage& storage, std::size_t ranks) {
    const bool grows = storage.has_steps || storage.is_growing;
    const std::size_t bytes = (grows ? without_first(shape) : shape).cells() * size_of(type);
    if (grows) {
        shape[0] = INT64_MAX / std::max<std::size_t>(bytes, 1);
    }
    Layout layout = layout_of(shape, type, storage);
    if (layout.domain_bytes == 0 && bytes / ranks >= 4 * write_domain_bytes) {
        layout.domain_bytes = write_domain_bytes;
    }
    return layout;
}

void join_small_variables(std::span<Layout> layouts, std::size_t first_turn) {
    std::size_t turn = first_turn;
    std::size_t joined_bytes = 0;
    for (Layout& layout : layouts) {
        const Shape& shape = layout.tiling.shape();
        const std::size_t bytes =
            (layout.has_steps ? without_first(shape) : shape).cells() * layout.cell_bytes();
        const std::size_t share =
            layout.compressed ? write_domain_bytes : std::min(bytes, write_domain_bytes);
        if (joined_bytes > 0 && joined_bytes + share > write_domain_bytes / 2) {
            ++turn;
            joined_bytes = 0;
        }
        joined_bytes += share;
        layout.turn = turn;
    }
}

std::size_t compressed_chunk_limit(std::size_t buffer_bytes) {
    // Outside the buffers a chunk is held to be sent, received, padded and shuffled, or by HDF5's filters.
    return std::min(tile_bytes_limit + buffer_bytes / 8, gibibyte);
}

bool is_read_alone(const Layout& layout, const Box& tile, const Region& fragment) {
    return fragment.is_box() &&
           (fragment.box == tile ||
            layout.tiling.run_length(fragment.box) * layout.cell_bytes() >= long_run_bytes);
}

bool is_read_in_place(const Layout& layout, const Box& box) {
    const std::size_t run = layout.tiling.run_length(box);
    return run == box.cells() || run * layout.cell_bytes() >= call_cost_bytes;
}

std::size_t read_domain_bytes(std::size_t variable_bytes, std::size_t ranks) {
    const std::size_t bytes = std::min(variable_bytes / ranks / 8, 32 * mebibyte);
    return bytes > tile_bytes_limit ? bytes : 0;
}

std::size_t aggregator_count(const Nodes& nodes, const Settings& settings) {
    constexpr std::size_t few = 4;
    const bool needs_all = nodes.count == 1 || settings.sync.background == Background::on;
    return std::min(nodes.ranks,
                    settings.write.aggregators.value_or(needs_all ? nodes.ranks : few * nodes.count));
}

Aggregators::Aggregators(const Nodes& nodes, std::optional<std::size_t> wanted)
    : count_(std::min(wanted.value_or(nodes.ranks), nodes.ranks)), ranks_a_node_(nodes.ranks_a_node) {
    if (ranks_a_node_ > 0) {
        nodes_ = divide_up(nodes.ranks, ranks_a_node_);
        on_last_node_ = nodes.ranks - (nodes_ - 1) * ranks_a_node_;
        return;
    }
    // Each node's first rank, then each node's second, and so on.
    std::vector<std::pair<int, int>> places;
    std::map<int, int> seen;
    for (const int leader : nodes.leaders) {
        places.emplace_back(seen[leader]++, static_cast<int>(places.size()));
    }
    std::sort(places.begin(), places.end());
    for (std::size_t i = 0; i < std::min(count_, places.size()); ++i) {
        listed_.push_back(places[i].second);
    }
}

std::optional<std::size_t> Aggregators::number_of(int rank) const {
    for (std::size_t number = 0; number < count_; ++number) {
        if (rank_of(number) == rank) {
            return number;
        }
    }
    return std::nullopt;
}

int Aggregators::rank_of(std::size_t number) const {
    if (ranks_a_node_ == 0) {
        return listed_.empty() ? static_cast<int>(number) : listed_[number];
    }
    if (on_last_node_ < ranks_a_node_) {
        // Each node's first rank, then each node's second, and so on, until the last node has no more.
        if (number < on_last_node_ * nodes_) {
            return static_cast<int>(number % nodes_ * ranks_a_node_ + number / nodes_);
        }
        const std::size_t rest = number - on_last_node_ * nodes_;
        return static_cast<int>(rest % (nodes_ - 1) * ranks_a_node_ + on_last_node_ + rest / (nodes_ - 1));
    }
    const std::size_t used_nodes = std::min(count_, nodes_);
    const std::size_t node = number % used_nodes * nodes_ / used_nodes;
    return static_cast<int>(node * ranks_a_node_ +
                            number / nodes_ * ranks_a_node_ / divide_up(count_, nodes_));
}

Seat seat_of(int rank, const Nodes& nodes, const Aggregators& aggregators, bool is_coherent) {
    const auto own = static_cast<std::size_t>(rank);
    if (aggregators.count() == nodes.ranks || (nodes.count == 1 && is_coherent)) {
        return {own, nodes.ranks, nodes.ranks, own};
    }
    return {own, nodes.ranks, aggregators.count(),
            aggregators.number_of(rank).value_or(aggregators.count() + own)};
}

std::vector<std::size_t> round_ends(std::span<const Slice> slices, const RoundLimit& limit) {
    std::vector<std::size_t> ends;
    for (std::size_t begin = 0; begin < slices.size(); begin = ends.back()) {
        std::size_t end = begin + 1;
        std::size_t tile_begin = begin;
        for (std::size_t bytes = slices[begin].fragment.bytes; end < slices.size(); ++end) {
            const Fragment& next = slices[end].fragment;
            tile_begin = next.in_tile_of(slices[end - 1].fragment) ? tile_begin : end;
            bytes += next.bytes;
            if (bytes > limit.bytes || end - begin >= limit.fragments) {
                end = tile_begin > begin ? tile_begin : end;
                break;
            }
        }
        ends.push_back(end);
    }
    return ends;
}

}  // namespace slabio::detail
