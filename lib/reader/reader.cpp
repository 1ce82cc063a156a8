#include <slabio/reader.hpp>

#include "geometry/cell_set.hpp"
#include "geometry/sweep.hpp"
#include "geometry/triangle.hpp"
#include "reader/queries.hpp"
#include "reader/search.hpp"

namespace slabio {

using namespace detail;

Reader::Reader(MPI_Comm comm, const std::filesystem::path& path)
    : source_(at(path.string(), [&] { return std::make_unique<Source>(comm, path); })) {}

Reader::Reader(const std::filesystem::path& path)
    : source_(at(path.string(), [&] { return std::make_unique<Source>(std::nullopt, path); })) {}

Reader::~Reader() = default;
Reader::Reader(Reader&& other) noexcept = default;
Reader& Reader::operator=(Reader&& other) noexcept = default;

Source& Reader::source() const {
    if (!source_) {
        fail(ErrorCode::usage, "the reader was moved from");
    }
    return *source_;
}

void Reader::refresh() {
    source_ = source().reopened();
}

const Schema& Reader::schema() const {
    return source().contents().schema;
}

const FileInfo& Reader::info() const {
    return source().info();
}

AnyVariable Reader::variable(const std::string& name, Type type) const {
    return source().here([&] { return source_->typed_view(name, type, false).seen(); });
}

AnyVariable Reader::variable_as(const std::string& name, Type type) const {
    return source().here([&] { return source_->typed_view(name, type, true).seen(); });
}

std::size_t Reader::checked_size(const AnyVariable& variable, const Selection& selection) const {
    return source().here([&] {
        const TypedView typed = source_->typed_view(variable);
        return detail::checked_size({typed.seen(), typed.stored().has_steps()}, selection);
    });
}

Box Reader::all_of(const AnyVariable& variable) const {
    return source().here([&] {
        const TypedView typed = source_->typed_view(variable);
        return typed.stored().has_steps() ? steps_of(typed.seen().shape, 0, info().steps)
                                          : whole(typed.seen().shape);
    });
}

void Reader::get(const AnyVariable& variable, const Selection& selection, const AnyView& values,
                 Missing missing) const {
    source().get(variable, selection, values, missing);
}

void Reader::get(const AnyVariable& variable, const Box& box, Type type, void* values,
                 std::size_t count) const {
    get(variable, Selection(box), AnyView(type, values, count, true));
}

void Reader::get_all(const Batch& batch, std::optional<std::size_t> step, Missing missing) const {
    source().get_all(batch, step, missing);
}

const std::vector<StringVariable>& Reader::string_variables() const {
    return source().contents().strings;
}

std::vector<std::string> Reader::strings(const std::string& variable) const {
    const auto own = std::ranges::find(string_variables(), variable, &StringVariable::name);
    if (own != string_variables().end()) {
        return source_->here([&] { return source_->read_strings(*own); });
    }
    const Variable<char> characters = this->variable<char>(variable);
    Shape shape = all_of(characters).count;
    const std::size_t length = shape.empty() ? 1 : shape[shape.size() - 1];
    if (!shape.empty()) {
        shape.pop_back();
    }
    const std::vector<char> text = read(characters);
    std::vector<std::string> strings(shape.cells());
    for (std::size_t i = 0; i < strings.size(); ++i) {
        strings[i] = without_padding({text.data() + i * length, length});
    }
    return strings;
}

std::vector<Box> Reader::written(const AnyVariable& variable, const Box& box) const {
    std::vector<Box> boxes;
    if (checked_size(variable, box) > 0) {
        const TypedView typed = source_->typed_view(variable);
        for (const Box& stored : source_->holding(typed).written.covered(typed.to_stored(box))) {
            if (const auto seen = typed.to_seen(stored)) {
                boxes.push_back(intersection(*seen, box));
            }
        }
    }
    return boxes;
}

std::vector<Box> Reader::missing(const AnyVariable& variable, const Box& box) const {
    std::vector<Box> boxes;
    if (checked_size(variable, box) > 0) {
        const TypedView typed = source_->typed_view(variable);
        for (const Box& gap :
             gaps_in(typed.to_stored(box), source_->holding(typed).written, typed.stored().triangle())) {
            boxes.push_back(intersection(typed.seen_around(gap), box));
        }
    }
    return covered_by(box, boxes);  // The two parts of a complex number may each have given it.
}

double Reader::written_fraction(const AnyVariable& variable) const {
    return source().here([&] { return source_->holding(source_->typed_view(variable)).written_fraction; });
}

Statistics Reader::stats(const AnyVariable& variable) const {
    return source().here([&] {
        const TypedView typed = source_->typed_view(variable);
        return typed.to_seen(source_->holding(typed).stats);
    });
}

Statistics Reader::stats(const AnyVariable& variable, std::size_t step) const {
    return source().here([&] { return step_statistics(*source_, source_->typed_view(variable), step); });
}

void Reader::for_each_block(const AnyVariable& variable, std::optional<std::size_t> step,
                            const std::function<void(const BlockStatistics&)>& visit) const {
    source().here_visiting(visit, [&](const auto& guarded) {
        const TypedView typed = source_->typed_view(variable);
        for_each_put_in(
            *source_, typed, scope_of(typed, step),
            [&](const Box& box, std::size_t cells, const Statistics& stats) {
                guarded({typed.seen_around(box),
                         divide_up(cells * size_of(typed.stored().type), size_of(typed.narrow_type())),
                         stats});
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
        result = search(*source_, source_->typed_view(variable), range, guarded);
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
        const TypedView typed = source_->typed_view(variable);
        const auto& all = source_->contents().chunks;
        return all.contains(variable.name) ? typed.to_seen(all.at(variable.name)) : Shape();
    });
}

std::string Reader::compression(const AnyVariable& variable) const {
    return source().here([&] {
        const std::string name = source_->typed_view(variable).stored().name;
        const auto& all = source_->contents().filters;
        return all.contains(name) ? names_of(all.at(name)) : "";
    });
}

}  // namespace slabio
