#include "exchange/decisions.hpp"

#include <algorithm>
#include <map>

namespace slabio::detail {
namespace {

/// From this length on, merging runs saves less than the copies cost. Below it, the exchange also wins by
/// evening out the ranks' shares of the writing.
constexpr std::size_t long_run_bytes = 256 * kibibyte;
/// With no disk, a short write costs only its call.
constexpr std::size_t long_run_bytes_in_memory = 32 * kibibyte;

/// Smaller stripes than this make too many writes, so several then go to a tile.
constexpr std::size_t least_tile_bytes = 256 * kibibyte;
/// Chunks that lie end to end are written this much at a time.
constexpr std::size_t write_domain_bytes = 2 * mebibyte;
/// A short write or read takes about as long as reading and writing this much.
constexpr std::size_t call_cost_bytes = 16 * kibibyte;
/// The same, for a request to a server.
constexpr std::size_t request_cost_bytes = 96 * kibibyte;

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
    const bool collective = storage.compressed || storage.route == Route::collective;
    return {Tiling(shape, chunks, storage.compressed ? chunks.cells() : bytes / size_of(type)),
            type,
            storage.has_steps,
            collective,
            storage.compressed,
            storage.stripe_bytes,
            storage.is_in_memory,
            storage.has_few_writers,
            storage.is_incoherent,
            storage.starts_blank};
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

bool goes_direct(Route route, const Layout& layout, const Box& tile, const Region& fragment) {
    if (route != Route::automatic || layout.compressed) {
        return route == Route::direct && !layout.compressed;
    }
    return fragment.is_box() && !layout.has_few_writers &&
           (fragment.box == tile || (layout.has_cheap_steps && fragment.box.count[0] == 1) ||
            layout.tiling.run_length(fragment.box) * layout.cell_bytes() >=
                (layout.is_in_memory ? long_run_bytes_in_memory : long_run_bytes));
}

std::size_t buffered_bytes(Route route, const Layout& layout, const Box& box) {
    std::size_t bytes = 0;
    layout.tiling.for_each_fragment(box, [&](std::size_t /*tile*/, const Box& tile_box, const Box& part) {
        // Compressed ones count for nothing: more exchanges would only compress their chunks more often.
        if (!layout.compressed && !goes_direct(route, layout, tile_box, {part})) {
            bytes += part.cells() * layout.cell_bytes() + fragment_overhead;
        }
    });
    return bytes;
}

bool is_read_in_place(const Layout& layout, const Box& box) {
    const std::size_t run = layout.tiling.run_length(box);
    return run == box.cells() || run * layout.cell_bytes() >= call_cost_bytes;
}

std::size_t read_domain_bytes(std::size_t variable_bytes, std::size_t ranks) {
    const std::size_t bytes = std::min(variable_bytes / ranks / 8, 32 * mebibyte);
    return bytes > tile_bytes_limit ? bytes : 0;
}

bool fills_holes(const Layout& layout, std::size_t runs, std::size_t bytes) {
    return runs > 4 + bytes / (layout.is_incoherent ? request_cost_bytes : call_cost_bytes);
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

RoundLimit round_limit_for(std::span<const Layout> layouts) {
    RoundLimit limit{.bytes = mebibyte};
    for (const Layout& layout : layouts) {
        limit.bytes = std::max({limit.bytes, layout.collective ? tile_bytes_limit : 0,
                                layout.tiling.tile_shape().cells() * layout.cell_bytes()});
    }
    return limit;
}

bool travels_alone(const Fragment& fragment) {
    return fragment.bytes >= 16 * kibibyte;
}

std::vector<std::size_t> round_ends(std::span<const Parcel> parcels, const RoundLimit& limit) {
    std::vector<std::size_t> ends;
    for (std::size_t begin = 0; begin < parcels.size(); begin = ends.back()) {
        std::size_t end = begin + 1;
        std::size_t tile_begin = begin;
        for (std::size_t bytes = parcels[begin].fragment.bytes; end < parcels.size(); ++end) {
            const Fragment& next = parcels[end].fragment;
            tile_begin = next.in_tile_of(parcels[end - 1].fragment) ? tile_begin : end;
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
