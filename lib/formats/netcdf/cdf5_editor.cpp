// The metadata editor for the classic formats. The header can grow into the room behind it, and the data only
// at its end.

#include "formats/libraries.hpp"
#include "formats/netcdf/cdf5_marks.hpp"
#include "formats/netcdf/classic_move.hpp"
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
        has_steps_ = has_steps_ || grows;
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
        fail(ErrorCode::unsupported, "a classic file has no compression");
    }

    std::size_t end() override { return std::max(placement_.index_offset(), header_bytes()); }
    [[nodiscard]] std::size_t header_bytes() const override { return placement_.header_bytes(); }

    // The older formats have limits on sizes and offsets.
    void check(const Blueprint& blueprint) override {
        if (blueprint.exact_format != Format::cdf5 && !blueprint.parts.variables.empty()) {
            moved_header(FileImage(header_.copy().path()), blueprint);
        }
    }

    bool has_room_for(const Blueprint& blueprint) override {
        const SchemaParts& parts = blueprint.parts;
        const std::size_t bytes = header_bytes_for(header_, placement_, parts);
        return (parts.variables.empty() || !has_steps_ || placement_.steps() == 0) &&
               (placement_.places().empty() || bytes == 0 ||
                placement_.header_bytes() + bytes <= cdf5_mark_offset(placement_));
    }

    void define(const Blueprint& blueprint) override {
        define_late(header_, placement_, blueprint, hints_);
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

    void shorten(const std::string& /*dimension*/, std::span<const std::size_t> /*variables*/,
                 std::size_t length) override {
        steps_ = length;
    }

    void enter(const ChunkRun& /*chunks*/) override {}

    Patch take_patch() override {
        Patch patch;
        const std::size_t steps = has_steps_ ? steps_ : steps_in_header_;
        if (std::exchange(steps_in_header_, steps) == steps && !has_new_header_) {
            return patch;
        }
        constexpr std::size_t magic_and_steps = 12;
        Bytes header = header_.copy().read(
            0, std::exchange(has_new_header_, false) ? placement_.header_bytes() : magic_and_steps);
        set_steps_in(header, steps);
        patch.put(0, header);
        if (std::exchange(needs_mark_, false) && !placement_.places().empty()) {
            patch.put(cdf5_mark_offset(placement_), bytes_of(cdf5_writers_mark));
        }
        return patch;
    }

    void note_carried_out(std::size_t /*count*/) override {}

private:
    Hints hints_;
    std::vector<std::pair<AnyVariable, bool>> variables_;  ///< with whether each has steps
    bool has_steps_ = false;                               ///< any of those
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
