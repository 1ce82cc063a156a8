#pragma once

// Reads decompositions that were recorded from the E3SM climate model, in the files of the E3SM-IO benchmark
// by Northwestern University and Argonne National Laboratory.

#include <mpi.h>

#include <stdexcept>
#include <string>
#include <vector>

#include <slabio/slabio.hpp>

namespace e3sm {

struct Map {
    std::string name;
    slabio::Shape shape;
    std::vector<slabio::Run> runs;  ///< this rank's, in the order of its memory

    /// The flat index of each of this rank's elements.
    [[nodiscard]] std::vector<std::size_t> cells() const {
        std::vector<std::size_t> all;
        for (const slabio::Run& run : runs) {
            for (std::size_t i = 0; i < run.length; ++i) {
                all.push_back(run.start + i);
            }
        }
        return all;
    }
};

/// Which of `ranks` takes a recorded rank's runs: they are dealt in contiguous groups.
inline std::size_t rank_for(std::size_t recorded, std::size_t recorded_ranks, std::size_t ranks) {
    return recorded * ranks / recorded_ranks;
}

/// Collective. The file's maps D1, D2, and so on.
inline std::vector<Map> read_maps(MPI_Comm comm, const std::string& path) {
    int rank = 0;
    int ranks = 1;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    const slabio::Reader reader(comm, path);
    std::vector<Map> maps;
    for (;;) {
        const std::string name = std::to_string(maps.size() + 1).insert(0, 1, 'D');
        const auto* shape = slabio::find_attribute(reader.schema().groups()[0].attributes, name + ".dims");
        if (shape == nullptr) {
            break;
        }
        const auto numbers = [&](const char* part) {
            return reader.read(reader.variable_as<std::int64_t>(name + part));
        };
        const auto counts = numbers(".nreqs");
        const auto offsets = numbers(".offsets");
        const auto lengths = numbers(".lengths");
        Map& map = maps.emplace_back(Map{name, shape->values<int>(), {}});
        std::size_t next = 0;
        for (std::size_t recorded = 0; recorded < counts.size(); ++recorded) {
            const bool mine = rank_for(recorded, counts.size(), static_cast<std::size_t>(ranks)) ==
                              static_cast<std::size_t>(rank);
            for (std::int64_t left = counts[recorded]; left > 0; --left, ++next) {
                if (next >= offsets.size() || next >= lengths.size() || offsets[next] < 0 ||
                    lengths[next] < 0) {
                    throw std::runtime_error(path +
                                             ": the runs of a map are negative, or fewer than it says");
                }
                if (mine) {
                    map.runs.push_back(
                        {static_cast<std::size_t>(offsets[next]), static_cast<std::size_t>(lengths[next])});
                }
            }
        }
    }
    if (maps.empty()) {
        throw std::runtime_error(path + ": it holds no E3SM maps: there is no attribute \"D1.dims\"");
    }
    return maps;
}

}  // namespace e3sm
