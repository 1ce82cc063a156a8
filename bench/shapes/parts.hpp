#pragma once

#include <fmt/format.h>

#include "bench/harness.hpp"
#include "bench/shapes/cuts.hpp"
#include "formats/netcdf/model.hpp"
#include "geometry/boxes.hpp"

namespace slabio::bench {

/// A cut with this rank's values, which are computed before any timing.
class Parts {
public:
    struct Put {
        std::size_t step;
        std::size_t variable;
        const Box& box;
        std::span<const float> values;
    };

    explicit Parts(const Cut& cut) : cut_(cut) {
        for (std::size_t field = 0; field < cut.variables * std::max<std::size_t>(cut.steps, 1); ++field) {
            for (const Box& box : cut.parts) {
                detail::for_each_run(box, cut.shape, [&](const Box& run) {
                    const std::size_t first = field * 7919 + detail::offset_in(whole(cut.shape), run.start);
                    for (std::size_t i = 0; i < run.cells(); ++i) {
                        values_.push_back(static_cast<float>((first + i) % 1'000'003));
                    }
                });
            }
        }
    }

    [[nodiscard]] std::span<const float> values() const { return values_; }

    /// `begin(step)` comes before each step, and `end()` after each variable in it.
    template <class Visit>
    void for_each(const std::function<void()>& begin, Visit visit,
                  const std::function<void(const Put&)>& end = {}) const {
        std::span<const float> rest = values_;
        for (std::size_t step = 0; step < std::max<std::size_t>(cut_.steps, 1); ++step) {
            if (cut_.steps > 0 && begin) {
                begin();
            }
            for (std::size_t variable = 0; variable < cut_.variables; ++variable) {
                for (const Box& box : cut_.parts) {
                    visit(Put{step, variable, box, rest.first(box.cells())});
                    rest = rest.subspan(box.cells());
                }
                if (end) {
                    end(Put{step, variable, whole(cut_.shape), {}});
                }
            }
        }
    }

    /// As NetCDF takes it.
    template <class Index = std::size_t>
    [[nodiscard]] detail::NetcdfBox<Index> box_of(const Put& put) const {
        return detail::NetcdfBox<Index>(cut_.steps == 0 ? put.box
                                                        : Box{detail::with_first(put.step, put.box.start),
                                                              detail::with_first(1, put.box.count)});
    }

    /// Reads each field whole, since a read for each small part would take minutes.
    void check(const std::filesystem::path& path) const;

    static std::string name_of(std::size_t variable) { return fmt::format("v{}", variable); }

private:
    const Cut& cut_;
    std::vector<float> values_;
};

/// A non-blocking put for each part, and one collective wait for each step, as PnetCDF's manual advises.
void write_with_pnetcdf(const std::filesystem::path& path, const Cut& cut, const Parts& parts,
                        const Hints& hints);

}  // namespace slabio::bench
