// The metadata editor for CDF-5, in which nothing changes but the number of steps.
#include <pnetcdf.h>

#include <algorithm>

#include "formats/libraries.hpp"
#include "formats/netcdf/placement.hpp"
#include "geometry/boxes.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

class Cdf5Editor final : public MetadataEditor {
public:
    explicit Cdf5Editor(const Request& request)
        : variables_(request.variables),
          header_(FileImage(request.file), Pnetcdf::Use::change),
          placement_(header_),
          steps_in_header_(placement_.steps()) {}

    StoredForm form(std::size_t number) override {
        const Request::Variable& variable = variables_[number];
        return {variable.shape, variable.has_steps ? steps_of(variable.shape, 0, 1).count : variable.shape,
                size_of(variable.type), size_of(part_type(variable.type))};
    }

    void locate(std::size_t variable, const Box& cells, std::vector<ChunkRun>& runs) override {
        const Placement::Place& place = placement_[variables_[variable].name];
        if (variables_[variable].has_steps) {
            runs.push_back({variable, cells.start[0], place.begin + cells.start[0] * place.record_stride,
                            cells.count[0], place.record_stride});
        } else {
            runs.push_back({variable, 0, place.begin});
        }
    }

    std::size_t end() override { return placement_.index_offset(); }

    void grow(std::size_t steps) override { placement_.set_steps(std::max(steps, placement_.steps())); }

    Placed place(std::size_t /*variable*/, const Shape& /*cell*/, std::size_t /*bytes*/) override {
        refuse();
    }
    void hold(std::size_t /*address*/, ByteSpan /*bytes*/) override { refuse(); }

    // PnetCDF has no other way to add a step than to write to it. It writes one zero, to its copy.
    Patch take_patch(bool /*only_adds_steps*/) override {
        const auto variable = std::ranges::find_if(variables_, &Request::Variable::has_steps);
        if (variable == variables_.end() || placement_.steps() == steps_in_header_) {
            return {};
        }
        steps_in_header_ = placement_.steps();
        const NetcdfBox<MPI_Offset> cell(
            leading_box(steps_of(variable->shape, steps_in_header_ - 1, 1), 0, 1));
        std::array<std::byte, size_of(Type::complex128)> zero{};
        watch_for_disk_faults([&] {
            check_pnetcdf(ncmpi_put_vara_all(header_.root(), placement_[variable->name].id, cell.start.data(),
                                             cell.count.data(), zero.data(), 0, MPI_DATATYPE_NULL));
        });
        header_.copy().resize(placement_.header_bytes());
        constexpr std::size_t magic_and_steps = 12;
        Patch patch;
        patch.put(0, header_.copy().read(0, magic_and_steps));
        return patch;
    }

    void note_carried_out(std::size_t /*count*/) override {}

private:
    [[noreturn]] static void refuse() { fail(ErrorCode::unsupported, "CDF-5 has no compression"); }

    std::vector<Request::Variable> variables_;
    Pnetcdf header_;
    Placement placement_;
    std::size_t steps_in_header_;
};

}  // namespace

std::unique_ptr<MetadataEditor> edit_cdf5(const MetadataEditor::Request& request) {
    return std::make_unique<Cdf5Editor>(request);
}

}  // namespace slabio::detail
