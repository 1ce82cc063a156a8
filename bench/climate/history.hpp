#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "bench/harness.hpp"
#include "examples/e3sm_maps.hpp"

namespace slabio::bench {

/// One rank's part of a climate model's history, computed before any timing: 320 float variables on a file's
/// map D2, and 64 on D3.
class History {
public:
    struct Field {
        std::string name;
        std::size_t map;
        std::size_t offset;  ///< of its values among a step's
        std::size_t size;
    };

    /// Collective. With no path, it makes up maps like those of E3SM's atmosphere on 16 ranks.
    History(const std::string& maps_path, std::size_t steps);

    [[nodiscard]] std::size_t steps() const { return steps_; }
    [[nodiscard]] const std::vector<e3sm::Map>& maps() const { return maps_; }
    [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }
    [[nodiscard]] std::span<const float> values() const { return values_; }
    [[nodiscard]] std::span<const float> values(const Field& field, std::size_t step) const {
        return values().subspan(step * step_size_ + field.offset, field.size);
    }

    /// Reads any of the three formats back with NetCDF-C, and throws unless it holds this rank's values.
    void check(const std::filesystem::path& path) const;

private:
    std::size_t steps_;
    std::vector<e3sm::Map> maps_;
    std::vector<Field> fields_;
    std::size_t step_size_ = 0;
    std::vector<float> values_;
};

// The contenders keep a reference to the history.

/// CDF-5 with `iput_varn` for each variable, and a `wait_all` for each step.
Contender pnetcdf_varn(const std::string& name, const History& history, const Hints& hints = {});
enum class Rearranger { box, subset };
/// CDF-5 with `write_darray`, from one I/O task, which is faster than more on one node. Only in builds that
/// found ParallelIO.
Contender parallel_io(const std::string& name, const History& history, Rearranger rearranger);
/// Only in builds that found ADIOS2.
Contender adios2_unsorted(const std::string& name, const History& history, Tuning tuning);

}  // namespace slabio::bench
