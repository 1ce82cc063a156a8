// Reads a classic file. The values come straight from the places that its header names.
#include "formats/libraries.hpp"
#include "formats/netcdf/cdf5_marks.hpp"
#include "formats/trailer.hpp"
#include "geometry/boxes.hpp"
#include "schema/fill_value.hpp"
#include "schema/names.hpp"
#include "support/bulk_copy.hpp"
#include "support/checksum.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

class Cdf5Backend final : public Backend {
public:
    explicit Cdf5Backend(const FileImage& image) : image_(image), header_(image), placement_(header_) {}

    Contents describe(const Recorded& recorded) override {
        Contents contents = describe_netcdf(header_, recorded);
        if (header_.format() != Format::cdf5) {
            contents.stricter_format = header_.format();
        }
        for (const VariableDefinition& variable : contents.schema.variables()) {
            if (const std::size_t cells = placement_.cells_within(variable, image_.size());
                cells < variable.shape.cells()) {
                contents.cut_short[variable.name] = cells;
            }
            contents.own_fills.emplace(variable.name,
                                       fill_or_default(variable));  // The format has no other mode.
        }
        return contents;
    }

    void read(const AnyVariable& variable, const Box& box, std::byte* values) override {
        const auto read_run = [&](const Box& run) {
            const std::span bytes(values, run.cells() * size_of(variable.type));
            if (image_.file().read(placement_.offset_of(variable, run.start), bytes) < bytes.size()) {
                fail(ErrorCode::missing_data, "the file is cut short: it ends before these cells");
            }
            swap_bytes(bytes, size_of(part_type(variable.type)));
            values += bytes.size();
        };
        if (placement_[variable.name].record_stride == 0) {
            for_each_run(box, variable.shape, read_run);
            return;
        }
        Box step = box;
        for (step.count[0] = 1; step.start[0] < end_of(box, 0); ++step.start[0]) {
            for_each_run(step, variable.shape, read_run);
        }
    }

    StoredForm form(const AnyVariable& variable) override {
        const bool has_steps = placement_[variable.name].record_stride > 0;
        return {variable.shape, has_steps ? steps_of(variable.shape, 0, 1).count : variable.shape,
                size_of(variable.type), size_of(part_type(variable.type))};
    }

    std::optional<StoredChunks> locate(const AnyVariable& variable, const Box& box) override {
        const bool has_steps = placement_[variable.name].record_stride > 0;
        const std::size_t cell_bytes = size_of(variable.type);
        if ((has_steps && box.count[0] > 1) ||
            placement_.offset_of(variable, last_cell(box)) + cell_bytes > image_.size()) {
            return std::nullopt;
        }
        const Box run = has_steps ? steps_of(variable.shape, box.start[0], 1) : whole(variable.shape);
        StoredChunks stored{image_, nullptr, form(variable), box};
        stored.add(run, placement_.offset_of(variable, run.start), run.cells() * cell_bytes);
        return stored;
    }

    std::vector<std::string> read_strings(const StringVariable& /*variable*/) override {
        fail(ErrorCode::unsupported, "a classic file has no strings");
    }

    void reopen(const FileImage& /*image*/) override {}  // No value ever moves.

    std::optional<std::string> label() override {
        const std::vector<std::string> names = header_.attribute_names(header_.root(), ClassicHeader::global);
        if (std::ranges::count(names, label_attribute) == 0) {
            return std::nullopt;
        }
        const AttributeValue label =
            header_.attribute(header_.root(), ClassicHeader::global, label_attribute);
        return label.type() == Type::character ? label.text() : "";
    }

    bool has_writers_mark() override { return has_cdf5_mark(image_, placement_); }

    Extract index(Sampling sampling) override {
        const std::optional<Trailer> trailer = read_trailer();
        if (!trailer) {
            return image_.from(placement_.index_offset());  // as format versions up to 3 have it
        }
        const bool was_changed =
            trailer->header != checksum(image_.read(0, placement_.header_bytes())) ||
            (sampling == Sampling::checked && trailer->samples != sample_checksum(image_, placement_));
        return was_changed ? Extract() : image_.from(trailer->index_offset);
    }

    std::optional<std::chrono::seconds> time_of_close() override {
        const Trailer trailer = read_trailer().value_or(Trailer());
        // In format version 4 the index starts where that field would be.
        const bool has_time =
            trailer.time > 0 && trailer.index_offset >= placement_.index_offset() + Trailer::bytes;
        return has_time ? std::optional(std::chrono::seconds(trailer.time)) : std::nullopt;
    }

private:
    [[nodiscard]] std::optional<Trailer> read_trailer() const {
        return decode_trailer(image_.read(placement_.index_offset(), Trailer::bytes));
    }

    FileImage image_;
    ClassicHeader header_;
    Placement placement_;
};

}  // namespace

std::unique_ptr<Backend> read_cdf5(const FileImage& image) {
    return std::make_unique<Cdf5Backend>(image);
}

}  // namespace slabio::detail
