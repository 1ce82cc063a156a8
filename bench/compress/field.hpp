#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "bench/harness.hpp"

namespace slabio::bench {

/// One rank's planes of a field in steps, computed before any timing: smooth waves near 280, with noise of
/// 0.01.
class WavyField {
public:
    static constexpr const char* name = "field";
    static constexpr std::size_t steps = 4;
    static constexpr std::size_t side = 256;

    explicit WavyField(std::size_t own_planes);

    [[nodiscard]] std::span<const float> values() const { return values_; }
    [[nodiscard]] std::span<const float> values(std::size_t step) const {
        return values().subspan(step * box.cells(), box.cells());
    }
    /// Throws unless these are its values, to so many bits of mantissa; 0: all.
    void check(std::span<const float> found, std::size_t bits = 0) const;

    // In a step.
    Shape shape;
    Shape chunks;
    Box box;

private:
    std::vector<float> values_;
};

// The contenders keep a reference to the field.

/// Parallel NetCDF-4 with shuffle and deflate 1, and a collective put for each step.
Contender netcdf_deflate(const std::string& name, const WavyField& field, std::size_t bits = 0);
/// This rank's planes of all steps, through serial NetCDF-C.
void read_with_netcdf(const std::filesystem::path& path, const WavyField& field, std::span<float> values);
/// Only in builds that found ADIOS2 and Blosc2. `codec` is Blosc's name for it.
Contender adios2_blosc(const std::string& name, const WavyField& field, const std::string& codec);

}  // namespace slabio::bench
