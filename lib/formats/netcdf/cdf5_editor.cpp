// The metadata editor for CDF-5. The header can grow into the room behind it, and the data only at its end.

#include <pnetcdf.h>

#include <array>

#include "formats/libraries.hpp"
#include "formats/netcdf/cdf5_marks.hpp"
#include "formats/netcdf/header_room.hpp"
#include "geometry/boxes.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

class Cdf5Editor final : public MetadataEditor {
public:
    explicit Cdf5Editor(const Request& request)
        : hints_(request.hints),
          header_(FileImage(request.file)),
          placement_(header_),
          steps_(placement_.steps()),
          steps_in_header_(steps_) {}

    StoredForm add(const AnyVariable& variable, bool grows) override {
        stepped_ = grows ? std::optional(variables_.size()) : stepped_;
        variables_.emplace_back(variable, grows);
        return {variable.shape,
                grows ? steps_of(variable.shape, 0, 1).count : variable.shape,
                size_of(variable.type),
                size_of(part_type(variable.type)),
                {},
                0,
                true};
    }

    void locate(std::size_t variable, std::size_t rows, std::vector<ChunkRun>& runs) override {
        runs.push_back(reserve(variable, {0, variables_[variable].second ? rows : 1}));
    }

    ChunkRun reserve(std::size_t variable, Run chunks) override {
        const Placement::Place& place = placement_[variables_[variable].first.name];
        if (variables_[variable].second) {
            placement_.set_steps(std::max(chunks.start + chunks.length, placement_.steps()));
        }
        return {variable, chunks.start, place.begin + chunks.start * place.record_stride, chunks.length,
                place.record_stride};
    }

    std::size_t reserve(std::size_t /*bytes*/) override {
        fail(ErrorCode::unsupported, "CDF-5 has no compression");
    }

    std::size_t end() override { return std::max(placement_.index_offset(), header_bytes()); }
    [[nodiscard]] std::size_t header_bytes() const override { return placement_.header_bytes(); }

    void check(const Blueprint& blueprint) override {
        if (!blueprint.parts.variables.empty() && stepped_ && placement_.steps() > 0) {
            fail(
                ErrorCode::unsupported,
                "CDF-5 cannot add {}, since all steps so far would have to move; define it before the first, "
                "or use NetCDF-4",
                variable_title(blueprint.parts.variables[0].name));
        }
        check_header_has_room(header_, placement_, blueprint.parts);
    }

    void define(const Blueprint& blueprint) override {
        const bool was_empty = placement_.places().empty();
        check_pnetcdf(ncmpi_redef(header_.root()));
        define_netcdf(header_, blueprint, header_.dimensions(header_.root()));
        for (const auto& [owner, of_variable, attribute] : blueprint.parts.attributes) {
            set_attribute(of_variable ? placement_[owner].id : NC_GLOBAL, attribute);
        }
        was_empty ? end_first_definitions(header_, blueprint, hints_)
                  : check_pnetcdf(ncmpi__enddef(header_.root(), 0, 4, 0, 4));
        const Placement old = std::exchange(placement_, Placement(header_));
        placement_.set_steps(old.steps());
        for (const auto& [name, place] : old.places()) {
            if ((place.record_stride == 0 || old.steps() > 0) && place != placement_[name]) {
                fail(ErrorCode::unsupported, "PnetCDF would move {}; is an alignment set in PNETCDF_HINTS?",
                     variable_title(name));
            }
        }
        has_new_header_ = true;
        needs_mark_ = needs_mark_ || placement_.data_offset() != old.data_offset();
    }

    std::size_t add_anchor(std::uint64_t /*id*/) override { return 0; }

    void grow(const std::string& /*dimension*/, std::span<const std::size_t> /*variables*/,
              std::size_t length, const AddressMap& /*places*/) override {
        steps_ = std::max(length, steps_);
    }

    void enter(const ChunkRun& /*chunks*/) override {}

    Patch take_patch() override {
        Patch patch;
        if (!has_new_header_ && !has_new_steps()) {
            return patch;
        }
        if (has_new_steps()) {
            count_steps();
        }
        constexpr std::size_t magic_and_steps = 12;
        patch.put(0, header_.copy().read(0, std::exchange(has_new_header_, false) ? placement_.header_bytes()
                                                                                  : magic_and_steps));
        if (std::exchange(needs_mark_, false) && !placement_.places().empty()) {
            patch.put(cdf5_mark_offset(placement_), bytes_of(cdf5_writers_mark));
        }
        return patch;
    }

    void note_carried_out(std::size_t /*count*/) override {}

private:
    [[nodiscard]] bool has_new_steps() const { return stepped_ && steps_ != steps_in_header_; }

    /// PnetCDF has no other way to add a step than to write to it. It writes one zero, to its copy.
    void count_steps() {
        const AnyVariable& variable = variables_[stepped_.value()].first;
        steps_in_header_ = steps_;
        const NetcdfBox<MPI_Offset> cell(
            leading_box(steps_of(variable.shape, steps_in_header_ - 1, 1), 0, 1));
        std::array<std::byte, size_of(Type::complex128)> zero{};
        watch_for_disk_faults([&] {
            check_pnetcdf(ncmpi_put_vara_all(header_.root(), placement_[variable.name].id, cell.start.data(),
                                             cell.count.data(), zero.data(), 0, MPI_DATATYPE_NULL));
        });
        header_.copy().resize(placement_.header_bytes());
    }

    /// PnetCDF takes a variable that it has placed for filled, and refuses it a `_FillValue` by that name.
    void set_attribute(int variable, const Attribute& attribute) {
        const int root = header_.root();
        if (attribute.name != fill_attribute) {
            header_.put_attribute(root, variable, attribute.name, attribute.value);
            return;
        }
        header_.put_attribute(root, variable, "_slabio_fill", attribute.value);
        if (const int status = ncmpi_del_att(root, variable, fill_attribute); status != NC_ENOTATT) {
            check_pnetcdf(status);
        }
        check_pnetcdf(ncmpi_rename_att(root, variable, "_slabio_fill", fill_attribute));
    }

    Hints hints_;
    std::vector<std::pair<AnyVariable, bool>> variables_;  ///< with whether each has steps
    std::optional<std::size_t> stepped_;                   ///< any that has
    Pnetcdf header_;
    Placement placement_;  ///< with the steps that have room
    std::size_t steps_;
    std::size_t steps_in_header_;
    bool has_new_header_ = false;
    bool needs_mark_ = false;
};

}  // namespace

std::unique_ptr<MetadataEditor> edit_cdf5(const MetadataEditor::Request& request) {
    return std::make_unique<Cdf5Editor>(request);
}

}  // namespace slabio::detail
