#include "cli/tune/candidates.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>

#include "formats/backend.hpp"
#include "formats/filters.hpp"
#include "geometry/boxes.hpp"
#include "settings/keys.hpp"
#include "settings/values.hpp"
#include "support/arithmetic.hpp"
#include "transport/transport.hpp"

namespace slabio::cli::tuning {
namespace {

using detail::mebibyte;

constexpr std::string_view hint_section = "mpi_hints.";

std::string unquoted(std::string text) {
    std::erase(text, '"');
    return text;
}

/// One key's candidates, of which those that come to the same as the base or an earlier one are left out.
class Offers {
public:
    /// Says what settings come to, or throws why they cannot be tried.
    using Effect = std::function<std::string(const Settings&)>;

    Offers(std::vector<Candidate>& all, std::string key, const Settings& base, Effect effect)
        : all_(all), key_(std::move(key)), base_(base), effect_(std::move(effect)) {
        seen_.emplace(effect_(base), value_in(base, key_));
    }

    void add(const std::string& value, const std::string& origin = {}, const std::string& obstacle = {}) {
        Candidate candidate{key_, value, origin, obstacle};
        const auto is_it = [&](const Candidate& other) { return other.key == key_ && other.value == value; };
        if (origin.empty() && (value == value_in(base_, key_) || std::ranges::any_of(all_, is_it))) {
            return;
        }
        try {
            if (obstacle.empty()) {
                const auto [first, is_new] = seen_.emplace(effect_(changed(base_, candidate)), value);
                candidate.left_out = is_new ? "" : "it comes to the same as " + first->second;
            }
        } catch (const Error& error) {
            candidate.left_out = error.what();
        }
        all_.push_back(candidate);
    }

private:
    std::vector<Candidate>& all_;
    std::string key_;
    const Settings& base_;
    Effect effect_;
    std::map<std::string, std::string> seen_;  ///< the first value with each effect
};

/// A sample with shorter rows than a chunk would show it in runs and tiles that the array does not have.
std::string obstacle_to(const Shape& chunks, const Array& array, const Array& sample) {
    const Shape wanted = detail::clipped_to(array.shape, chunks);
    for (std::size_t d = 1; d < wanted.size(); ++d) {
        if (wanted[d] > sample.shape[d]) {
            return "the sample is too small to show it";
        }
    }
    return "";
}

/// Each is offered as a shape, which needs no hints from the program, and leaves arrays with another number
/// of dimensions alone.
void offer_chunks(Offers& offers, const Array& array, const Array& sample, const Shape& known) {
    const auto offer = [&](const Shape& chunks, const std::string& origin) {
        offers.add(detail::print_chunk_size(chunks), origin, obstacle_to(chunks, array, sample));
    };
    offers.add("auto");
    const bool has_rules = !array.hints.transitions.k_grid.empty();
    if (has_rules && array.step_shape().size() != 2) {
        offers.add("the named rules", "", "they are for matrices");
    } else if (has_rules) {
        for (const ChunkRule rule :
             {ChunkRule::bands_sqrt_k, ChunkRule::bands_max_k, ChunkRule::matrix_over_k}) {
            const std::string name(chunk_rule_names.at(static_cast<std::size_t>(rule)));
            ChunkHints hints = array.hints;
            hints.size = rule;
            try {
                offer(choose_chunks(array.shape, array.type, hints).chunks, name);
            } catch (const Error& error) {
                offers.add(name, "", error.what());
            }
        }
    }
    if (!known.empty()) {
        offer(known, "as in the file");
    }
    if (!array.hints.block.empty()) {
        offer(array.block, "one block");
    }
    for (const std::size_t edge : {1024U, 256U, 512U, 2048U, 128U}) {
        offer(array.in_one_step(corner_of(array.step_shape(), edge * edge)), "");
    }
    if (!array.hints.stepped) {
        offers.add("contiguous", "", obstacle_to(array.shape, array, sample));
    }
}

void add_chunks(std::vector<Candidate>& all, const Workload& workload, const Workload& sample,
                const Settings& base, const Shape& known) {
    Offers offers(all, "chunking.size", base, [&](const Settings& settings) {
        const std::vector<Shape> chunks = workload.chunks(settings);
        std::string effect;
        for (std::size_t i = 0; i < chunks.size(); ++i) {
            effect += to_string(detail::clipped_to(sample.arrays[i].shape, chunks[i])) + ";";
        }
        return effect;
    });
    if (detail::family_of(workload.format) == Format::cdf5) {
        offers.add("any", "", "CDF-5 has no chunks");
    } else {
        offer_chunks(offers, workload.arrays[0], sample.arrays[0], known);
    }
}

void add_aggregators(std::vector<Candidate>& all, const Settings& base, const Site& site) {
    Offers offers(all, "write.aggregators", base, [&](const Settings& settings) {
        return fmt::to_string(std::min(settings.write.aggregators.value_or(site.ranks), site.ranks));
    });
    offers.add("auto");
    for (const std::size_t count : {site.nodes, site.ranks / 2, site.ranks / 4, 2 * site.nodes}) {
        if (count > 0 && (count < site.ranks || count == 1)) {
            offers.add(fmt::to_string(count));
        }
    }
}

void add_buffers(std::vector<Candidate>& all, const Workload& sample, const Settings& base,
                 const Site& site) {
    Offers offers(all, "write.buffer", base,
                  [](const Settings& settings) { return fmt::to_string(settings.write.buffer); });
    const std::size_t usual = WriteSettings().buffer;
    const bool is_filled =
        sample.bytes() > static_cast<double>(site.ranks * std::max(base.write.buffer, usual));
    for (const std::size_t bytes : {usual, usual / 4, 4 * usual, usual / 16}) {
        const bool is_idle = bytes > std::max(base.write.buffer, usual) && !is_filled;
        offers.add(unquoted(detail::print_bytes(bytes)), "",
                   is_idle ? "a smaller one holds all of a rank's part" : "");
    }
}

void add_transports(std::vector<Candidate>& all, const Settings& base, const Site& site) {
    Offers offers(all, "write.transport", base, [&](const Settings& settings) {
        const Transport chosen = detail::choose_transport(settings.write, site.file_system, false);
        // Left to itself, slabio mixes O_DIRECT with the page cache.
        return fmt::format("{} {}", static_cast<int>(chosen),
                           chosen == Transport::direct && settings.write.transport == Transport::automatic);
    });
    offers.add("auto");
    offers.add("posix");
    offers.add("direct", "", site.has_direct ? "" : "the file system has no O_DIRECT");
    offers.add("mpiio");
}

void add_routes(std::vector<Candidate>& all, const Settings& base) {
    Offers offers(all, "write.route", base,
                  [](const Settings& settings) { return value_in(settings, "write.route"); });
    for (const char* route : {"auto", "collective"}) {
        offers.add(route);
    }
}

/// Only for those who compress or round.
void add_compression(std::vector<Candidate>& all, const Workload& workload, const Settings& base,
                     const Site& site) {
    const CompressionSettings& own = base.compression;
    if (own.codec == Codec::none && own.significant_bits == 0) {
        return;
    }
    const std::size_t first = all.size();
    const auto offer = [&](const std::string& key, std::initializer_list<const char*> values) {
        Offers offers(all, key, base, [&](const Settings& settings) {
            static_cast<void>(workload.chunks(settings));
            const CompressionSettings& each = settings.compression;
            return fmt::format("{} {} {}", detail::filters_for(each),
                               each.codec == Codec::none ? 0 : detail::level_of(each), each.significant_bits);
        });
        for (const char* value : values) {
            offers.add(value, "", site.has_real_values ? "" : "it takes the values of --like");
        }
    };
    offer("compression.codec", {"deflate", "zstd", "none"});
    offer("compression.level", {"1", "3", "6"});
    offer("compression.shuffle", {"true", "false"});
    offer("compression.significant_bits", {"12", "16", "8", "0"});
    for (Candidate& candidate : std::span(all).subspan(first)) {
        candidate.is_only_shown = true;
    }
}

/// The hints for MPI-IO's own exchange are not among these: a write that fails in it hangs the job.
void add_hints(std::vector<Candidate>& all, const Settings& base, const Site& site) {
    const auto offers_for = [&](const std::string& key) {
        return Offers(all, key, base, [key](const Settings& settings) { return value_in(settings, key); });
    };
    Offers units = offers_for("mpi_hints.striping_unit");
    for (const std::size_t bytes : {mebibyte, 4 * mebibyte}) {
        units.add(fmt::to_string(bytes));
    }
    Offers factors = offers_for("mpi_hints.striping_factor");
    if (!site.has_stripes) {
        factors.add("any", "", "the file system is neither Lustre nor BeeGFS");
        return;
    }
    for (const char* servers : {"16", "4", "64"}) {
        factors.add(servers);
    }
}

}  // namespace

std::vector<Candidate> candidates_for(const Workload& workload, const Workload& sample, const Settings& base,
                                      const Site& site, const Shape& known_chunks) {
    std::vector<Candidate> all;
    add_chunks(all, workload, sample, base, known_chunks);
    add_aggregators(all, base, site);
    add_buffers(all, sample, base, site);
    add_transports(all, base, site);
    add_routes(all, base);
    add_hints(all, base, site);
    add_compression(all, workload, base, site);
    return all;
}

Settings changed(Settings settings, const Candidate& candidate) {
    if (candidate.key.starts_with(hint_section)) {
        settings.mpi_hints[candidate.key.substr(hint_section.size())] = candidate.value;
    } else {
        detail::assign(detail::find_key(candidate.key), settings, candidate.value);
    }
    return settings;
}

std::string value_in(const Settings& settings, const std::string& key) {
    if (!key.starts_with(hint_section)) {
        return unquoted(detail::find_key(key).print(settings));
    }
    const auto hint = settings.mpi_hints.find(key.substr(hint_section.size()));
    return hint == settings.mpi_hints.end() ? "unset" : hint->second;
}

}  // namespace slabio::cli::tuning
