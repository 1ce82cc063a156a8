#include <algorithm>

#include <slabio/reader.hpp>

#include "comm/communicator.hpp"
#include "comm/finalize_hook.hpp"
#include "exchange/decisions.hpp"
#include "geometry/triangle.hpp"
#include "reader/holdings.hpp"
#include "reader/survey.hpp"
#include "reader/view.hpp"
#include "schema/lookup.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"
#include "support/posix_file.hpp"
#include "support/scratch.hpp"

namespace slabio {

using namespace detail;

/// Rank 0 reads the records for all. Each rank then opens the file by itself, so nothing later is collective.
class Reader::State {
public:
    State(MPI_Comm parent, const std::filesystem::path& path) : name(path.string()) {
        const Communicator comm(parent);
        rank_ = comm.rank();
        const Bytes shared = comm.from_root([&] {
            const std::filesystem::path real = real_path(path);
            Survey found = survey(real);
            backend_ = std::move(found.file);
            Encoder encoder;
            encoder.text(name);
            encoder.text(real.string());
            encoder.number(static_cast<std::uint64_t>(found.format));
            encode(encoder, found.stored);
            return encoder.take();
        });
        comm.all_or_none([&] {
            Decoder decoder(shared);
            if (const std::string roots = decoder.text(); roots != name) {
                fail(ErrorCode::invalid_argument, "the path differs from rank 0's, {}", roots);
            }
            const std::filesystem::path real = decoder.text();
            info.format = static_cast<Format>(decoder.number());
            if (!backend_) {
                backend_ = open_file(info.format, {real});
            }
            take_stock(decode_stored(decoder));
        });
        hook_.emplace([this] { backend_.reset(); });
    }

    [[nodiscard]] View view(const std::string& variable, Type type) const {
        for (const std::string& thing : info.unreadable) {
            if (thing.starts_with(variable_title(variable) + ":")) {
                fail(ErrorCode::unsupported, "cannot read {}", thing);
            }
        }
        return {contents.schema.variables()[index_by_name(contents.schema, variable)], type};
    }

    [[nodiscard]] View view(const AnyVariable& variable) const {
        View result = view(variable.name, variable.type);
        check_same(result.seen(), variable);
        return result;
    }

    [[nodiscard]] const Holding& holding(const View& view) const {
        return holdings_[contents.schema.index_of(view.stored())];
    }

    void get(const View& view, const Box& box, std::byte* values) {
        const VariableDefinition& stored = view.stored();
        const Box cells = view.to_stored(box);
        for (const Box& hole : holding(view).written.uncovered(cells)) {
            if (cells_in(stored.triangle(), hole) > 0) {
                fail(ErrorCode::missing_data, "cells of \"{}\" are missing: {} was not written{}",
                     stored.name, to_string(hole),
                     info.problem.empty() ? "" : " for all that is known, since " + info.problem);
            }
        }
        if (!backend_) {
            fail(ErrorCode::usage, "MPI_Finalize has closed the file");
        }
        if (!view.splits_cells(box)) {
            read(stored, cells, values);
            return;
        }
        const std::size_t part_bytes = size_of(stored.type) / 2;
        const std::size_t part = box.start[cells.start.size()];
        for_each_slab(cells, tile_bytes_limit / size_of(stored.type), [&](const Box& slab) {
            std::byte* both = scratch_.get(slab.cells() * size_of(stored.type));
            read(stored, slab, both);
            for (std::size_t i = 0, count = slab.cells(); i < count; ++i) {
                values = std::copy_n(both + (2 * i + part) * part_bytes, part_bytes, values);
            }
        });
    }

    /// Runs `work`, and starts the message of any failure with the file and the rank.
    template <class Work>
    decltype(auto) here(Work&& work) const {
        try {
            return work();
        } catch (const std::exception&) {
            throw current_error(fmt::format("{}: rank {}", name, rank_));
        }
    }

    std::string name;
    FileInfo info;
    Contents contents;

private:
    void take_stock(const Stored& stored) {
        contents = describe(*backend_, stored);
        holdings_ = holdings_of(contents.schema, stored);
        info = {info.format, stored.label.state, stored.problem, contents.unreadable, contents.unlimited};
    }

    void read(const AnyVariable& variable, const Box& box, std::byte* values) {
        // MPI-IO counts in `int`, and some stacks cut a larger read short in silence.
        for_each_slab(box, gibibyte / size_of(variable.type), [&](const Box& slab) {
            try {
                backend_->read(variable, slab, values + offset_in(box, slab.start) * size_of(variable.type));
            } catch (const Error&) {
                throw current_error(
                    fmt::format("cannot read box {} of \"{}\"", to_string(slab), variable.name));
            }
        });
    }

    int rank_ = 0;
    std::unique_ptr<Backend> backend_;
    std::vector<Holding> holdings_;
    Scratch scratch_;
    std::optional<FinalizeHook> hook_;
};

Reader::Reader(MPI_Comm comm, const std::filesystem::path& path)
    : state_(at(path.string(), [&] { return std::make_unique<State>(comm, path); })) {}

Reader::~Reader() = default;
Reader::Reader(Reader&& other) noexcept = default;
Reader& Reader::operator=(Reader&& other) noexcept = default;

Reader::State& Reader::state() const {
    if (!state_) {
        fail(ErrorCode::usage, "the reader was moved from");
    }
    return *state_;
}

const Schema& Reader::schema() const {
    return state().contents.schema;
}

const FileInfo& Reader::info() const {
    return state().info;
}

AnyVariable Reader::variable(const std::string& name, Type type) const {
    return state().here([&] { return state_->view(name, type).seen(); });
}

std::size_t Reader::checked_cells(const AnyVariable& variable, const Box& box) const {
    state().here([&] { check_box(box, variable.name, state_->view(variable).seen().shape); });
    return box.cells();
}

void Reader::get(const AnyVariable& variable, const Box& box, Type type, void* values,
                 std::size_t count) const {
    state().here([&] {
        const View view = state_->view(variable);
        check_buffer(variable, box, type, values, count);
        if (count > 0) {
            state_->get(view, box, static_cast<std::byte*>(values));
        }
    });
}

std::vector<Box> Reader::written(const AnyVariable& variable, const Box& box) const {
    std::vector<Box> boxes;
    if (checked_cells(variable, box) > 0) {
        const View view = state_->view(variable);
        for (const Box& stored : state_->holding(view).written.covered(view.to_stored(box))) {
            if (const auto seen = view.to_seen(stored)) {
                boxes.push_back(intersection(*seen, box));
            }
        }
    }
    return boxes;
}

double Reader::written_fraction(const AnyVariable& variable) const {
    return state().here([&] { return state_->holding(state_->view(variable)).written_fraction; });
}

Statistics Reader::stats(const AnyVariable& variable) const {
    return state().here([&] {
        const View view = state_->view(variable);
        return view.to_seen(state_->holding(view).stats);
    });
}

Shape Reader::chunks(const AnyVariable& variable) const {
    return state().here([&] {
        const View view = state_->view(variable);
        const auto chunks = state_->contents.chunks.find(variable.name);
        return chunks == state_->contents.chunks.end() ? Shape() : view.to_seen(chunks->second);
    });
}

}  // namespace slabio
