#include <slabio/reader.hpp>

#include "geometry/gaps.hpp"
#include "geometry/sweep.hpp"
#include "geometry/triangle.hpp"
#include "reader/queries.hpp"
#include "reader/search.hpp"

namespace slabio {

using namespace detail;

Reader::Reader(MPI_Comm comm, const std::filesystem::path& path)
    : source_(at(path.string(), [&] { return std::make_unique<Source>(comm, path); })) {}

Reader::~Reader() = default;
Reader::Reader(Reader&& other) noexcept = default;
Reader& Reader::operator=(Reader&& other) noexcept = default;

Source& Reader::source() const {
    if (!source_) {
        fail(ErrorCode::usage, "the reader was moved from");
    }
    return *source_;
}

const Schema& Reader::schema() const {
    return source().contents().schema;
}

const FileInfo& Reader::info() const {
    return source().info();
}

AnyVariable Reader::variable(const std::string& name, Type type) const {
    return source().here([&] { return source_->lens(name, type, false).seen(); });
}

AnyVariable Reader::variable_as(const std::string& name, Type type) const {
    return source().here([&] { return source_->lens(name, type, true).seen(); });
}

std::size_t Reader::checked_size(const AnyVariable& variable, const Selection& selection) const {
    return source().here([&] {
        const Lens lens = source_->lens(variable);
        return detail::checked_size({lens.seen(), lens.stored().has_steps()}, selection);
    });
}

Box Reader::all_of(const AnyVariable& variable) const {
    return source().here([&] {
        const Lens lens = source_->lens(variable);
        return lens.stored().has_steps() ? steps_of(lens.seen().shape, 0, info().steps)
                                         : whole(lens.seen().shape);
    });
}

void Reader::get(const AnyVariable& variable, const Selection& selection, const AnyView& values) const {
    source().here([&] { source_->get(variable, selection, values); });
}

void Reader::get(const AnyVariable& variable, const Box& box, Type type, void* values,
                 std::size_t count) const {
    get(variable, Selection(box), AnyView(type, values, count, true));
}

void Reader::get_all(const Batch& batch, std::optional<std::size_t> step) const {
    source().get_all(batch, step);
}

std::vector<Box> Reader::written(const AnyVariable& variable, const Box& box) const {
    std::vector<Box> boxes;
    if (checked_size(variable, box) > 0) {
        const Lens lens = source_->lens(variable);
        for (const Box& stored : source_->holding(lens).written.covered(lens.to_stored(box))) {
            if (const auto seen = lens.to_seen(stored)) {
                boxes.push_back(intersection(*seen, box));
            }
        }
    }
    return boxes;
}

std::vector<Box> Reader::missing(const AnyVariable& variable, const Box& box) const {
    std::vector<Box> boxes;
    if (checked_size(variable, box) > 0) {
        const Lens lens = source_->lens(variable);
        for (const Box& gap :
             gaps_in(lens.to_stored(box), source_->holding(lens).written, lens.stored().triangle())) {
            boxes.push_back(intersection(lens.seen_around(gap), box));
        }
    }
    return covered_by(box, boxes);  // The two parts of a complex number may each have given it.
}

double Reader::written_fraction(const AnyVariable& variable) const {
    return source().here([&] { return source_->holding(source_->lens(variable)).written_fraction; });
}

Statistics Reader::stats(const AnyVariable& variable) const {
    return source().here([&] {
        const Lens lens = source_->lens(variable);
        return lens.to_seen(source_->holding(lens).stats);
    });
}

Statistics Reader::stats(const AnyVariable& variable, std::size_t step) const {
    return source().here([&] { return step_statistics(*source_, source_->lens(variable), step); });
}

void Reader::for_each_block(const AnyVariable& variable, std::optional<std::size_t> step,
                            const std::function<void(const BlockStatistics&)>& visit) const {
    source().here_visiting(visit, [&](const auto& guarded) {
        const Lens lens = source_->lens(variable);
        const Triangle triangle = lens.stored().triangle();
        for_each_block_in(
            *source_, lens, scope_of(lens, step), [&](const Region& region, const Statistics& stats) {
                const std::size_t bytes = cells_in(triangle, region) * size_of(lens.stored().type);
                guarded({lens.seen_around(region.box), divide_up(bytes, size_of(lens.narrow_type())), stats});
            });
    });
}

std::vector<BlockStatistics> Reader::block_stats(const AnyVariable& variable,
                                                 std::optional<std::size_t> step) const {
    std::vector<BlockStatistics> blocks;
    for_each_block(variable, step, [&](const BlockStatistics& block) { blocks.push_back(block); });
    std::ranges::stable_sort(blocks, [](const BlockStatistics& a, const BlockStatistics& b) {
        return std::ranges::lexicographical_compare(a.box.start, b.box.start);
    });
    return blocks;
}

FindResult Reader::find(const AnyVariable& variable, const ValueRange& range,
                        const std::function<void(const Match&)>& visit) const {
    FindResult result;
    source().here_visiting(visit, [&](const auto& guarded) {
        result = search(*source_, source_->lens(variable), range, guarded);
    });
    return result;
}

FindResult Reader::find(const AnyVariable& variable, const ValueRange& range) const {
    std::vector<Match> matches;
    FindResult result = find(variable, range, [&](const Match& match) { matches.push_back(match); });
    result.matches = std::move(matches);
    return result;
}

Shape Reader::chunks(const AnyVariable& variable) const {
    return source().here([&] {
        const Lens lens = source_->lens(variable);
        const auto& all = source_->contents().chunks;
        return all.contains(variable.name) ? lens.to_seen(all.at(variable.name)) : Shape();
    });
}

std::string Reader::compression(const AnyVariable& variable) const {
    return source().here([&] {
        const std::string name = source_->lens(variable).stored().name;
        const auto& all = source_->contents().filters;
        return all.contains(name) ? names_of(all.at(name)) : "";
    });
}

}  // namespace slabio
