#include <algorithm>

#include "comm/communicator.hpp"
#include "comm/mpi_call.hpp"
#include "formats/hdf5/padding.hpp"
#include "formats/hdf5/press.hpp"
#include "formats/hdf5/staged_hdf5.hpp"
#include "formats/libraries.hpp"
#include "support/fail.hpp"
#include "support/scratch.hpp"

namespace slabio::detail {
namespace {

using Raw = StagedFile::Raw;

/// Chunks that wait for a commit pass through rank 0's memory, so one is made when they have this much.
constexpr std::size_t held_chunks_limit = 2 * mebibyte;

/// A compressed chunk of any rank's.
struct Placing {
    std::size_t write;  ///< its variable's place in the call
    Lengths start;
    std::size_t size;
    const std::byte* bytes;  ///< null if it is another rank's
};

/// Each rank has an HDF5 of its own, which never communicates and never sees a write fail: in its parallel
/// mode, a failure on one rank hangs the others. All ranks make the same changes of metadata, as they do in
/// that mode, and rank 0 commits them.
class Hdf5Writing final : public WritableBackend {
public:
    Hdf5Writing(const OpenRequest& request, Format format)
        : comm_(request.comm), stage_(request), format_(format) {
        const QuietHdf5 quiet;
        comm_.all_or_none([&] { hdf5_.emplace(stage_, request); });
    }

    void read(const AnyVariable& variable, const Box& box, std::byte* values) override {
        run(Raw::staged, [&] { hdf5_->datasets().read(variable.name, box, values); });
    }

    void write(const AnyVariable& variable, const Box& box, const std::byte* values) override {
        run(is_padded(variable, box) ? Raw::padded : Raw::written,
            [&] { hdf5_->datasets().write(variable.name, box, values); });
    }

    void write_together(std::span<const VariableWrite> writes) override {
        FirstFailure failure;
        if (!std::ranges::all_of(writes, &VariableWrite::compressed)) {
            failure.keep([&] { collect(writes); });
            failure.keep([&] { stage_.write_collected(); });
            wait_for_all_ranks(comm_.handle());
        }
        if (std::ranges::any_of(writes, &VariableWrite::compressed)) {
            write_compressed(writes, failure);
        }
        failure.rethrow();
    }

    void grow(const Growth& growth, std::size_t steps) override {
        run(Raw::staged, [&] {
            for (const AnyVariable& variable : growth.variables) {
                const auto& dataset = hdf5_->datasets()[variable.name];
                extend(dataset.handle, dataset.space, steps);
            }
            // NetCDF takes the length from the variables, and leaves a scale that is none of them empty.
            // The copy of a plain HDF5 file may have no scale.
            if (format_ == Format::hdf5 && hdf5_->datasets().has(growth.dimension)) {
                const Handle scale = hdf5_->datasets().open(growth.dimension);
                extend(scale, Handle(H5Dget_space(scale)), steps);
            }
        });
    }

    void flush() override {
        FirstFailure failure;
        commit(failure);
        failure.rethrow();
    }

    // All that matters was committed, so what HDF5 writes now is dropped.
    void close() override {
        FirstFailure failure;
        failure.keep([&] { run(Raw::staged, [&] { hdf5_->close(); }); });
        failure.keep([&] { stage_.close(); });
        failure.rethrow();
    }

private:
    void run(Raw raw, const std::function<void()>& calls) {
        const QuietHdf5 quiet;
        stage_.run(raw, calls);
    }

    bool is_padded(const AnyVariable& variable, const Box& box) {
        if (!may_have_padding(variable.shape, box)) {
            return false;
        }
        Lengths lengths;
        run(Raw::staged, [&] { lengths = hdf5_->datasets()[variable.name].chunk; });
        const std::size_t dimensions = variable.shape.size();
        // NetCDF has one more, for a complex number's parts.
        if (lengths.empty() || (lengths.size() > dimensions && lengths.back() != 2)) {
            return false;
        }
        Shape chunk;
        for (const hsize_t length : std::span(lengths).first(dimensions)) {
            chunk.push_back(length);
        }
        return is_written_with_padding(variable.shape, chunk, box, size_of(variable.type));
    }

    /// Collective. Whether all ranks have succeeded in `work`, and in all such before. If not, their metadata
    /// may differ, and no change is committed any more; a rank that failed has the reason to throw.
    bool agreed(FirstFailure& failure, const std::function<void()>& work) {
        if (!broken_) {
            failure.unless_failed(work);
            broken_ = comm_.allreduce(failure.happened() ? 1 : 0, MPI_MAX) != 0;
        }
        return !broken_;
    }

    void collect(std::span<const VariableWrite> writes) {
        for (const VariableWrite& write : writes) {
            if (write.box && !write.compressed) {
                // HDF5 would convert other types in a buffer of its own, which does not last.
                const auto& dataset = hdf5_->datasets()[write.variable.name];
                const bool as_they_are =
                    H5Tequal(Handle(H5Dget_type(dataset.handle)), dataset.memory.handle) > 0;
                run(as_they_are ? Raw::collected : Raw::written,
                    [&] { hdf5_->datasets().write(write.variable.name, *write.box, write.values); });
            }
        }
    }

    /// Each rank compresses its own chunks. All then give every chunk its place, and its rank writes it
    /// there.
    void write_compressed(std::span<const VariableWrite> writes, FirstFailure& failure) {
        std::vector<PressedChunk> own;
        Encoder list;
        const auto press_own = [&] {
            for (std::size_t i = 0; i < writes.size(); ++i) {
                if (writes[i].box && writes[i].compressed) {
                    run(Raw::staged, [&] { press(writes[i], i, own, list); });
                }
            }
        };
        if (!agreed(failure, press_own)) {
            return;
        }
        const std::vector<Placing> all = placings(comm_.all_gather(list.bytes()), own);
        auto next = all.begin();
        const auto place_some = [&] {
            for (; next != all.end() && stage_.held_bytes() < held_chunks_limit; ++next) {
                place(writes[next->write].variable.name, *next);
            }
        };
        while (agreed(failure, place_some) && comm_.allreduce(stage_.held_bytes(), MPI_MAX) > 0) {
            commit(failure);
        }
    }

    void press(const VariableWrite& write, std::size_t number, std::vector<PressedChunk>& own,
               Encoder& list) {
        if (!press_) {
            press_.emplace();
        }
        for (PressedChunk& chunk :
             press_->press(hdf5_->datasets()[write.variable.name], *write.box, write.values)) {
            list.number(static_cast<std::uint64_t>(comm_.rank()));
            list.number(number);
            list.blob(std::as_bytes(std::span(chunk.start)));
            list.number(chunk.bytes.size());
            own.push_back(std::move(chunk));
        }
    }

    [[nodiscard]] std::vector<Placing> placings(ByteSpan list, const std::vector<PressedChunk>& own) const {
        std::vector<Placing> all;
        auto next_own = own.begin();
        for (Decoder decoder(list); !decoder.done();) {
            const bool is_own = decoder.number() == static_cast<std::uint64_t>(comm_.rank());
            Placing& placing = all.emplace_back();
            placing.write = decoder.number();
            const ByteSpan start = decoder.blob();
            placing.start.resize(start.size() / sizeof(hsize_t));
            std::ranges::copy(start, std::as_writable_bytes(std::span(placing.start)).begin());
            placing.size = decoder.number();
            placing.bytes = is_own ? (next_own++)->bytes.data() : nullptr;
        }
        return all;
    }

    void place(const std::string& variable, const Placing& chunk) {
        const bool is_own = chunk.bytes != nullptr;
        run(is_own ? Raw::own_chunk : Raw::anothers_chunk, [&] {
            check_hdf5(H5Dwrite_chunk(hdf5_->datasets()[variable].handle, H5P_DEFAULT, 0, chunk.start.data(),
                                      chunk.size, is_own ? chunk.bytes : unread_.get(chunk.size)));
        });
    }

    /// Collective.
    void commit(FirstFailure& failure) {
        Bytes own_chunks;
        std::uint64_t signature = 0;
        const auto prepare = [&] {
            run(Raw::staged, [&] { check_hdf5(H5Fflush(hdf5_->file(), H5F_SCOPE_LOCAL)); });
            signature = stage_.signature();
            own_chunks = stage_.prepare_to_commit();
        };
        if (!agreed(failure, prepare)) {
            return;
        }
        const bool alike = comm_.allreduce(signature, MPI_BOR) == comm_.allreduce(signature, MPI_BAND);
        const Bytes chunks = comm_.gather(std::exchange(own_chunks, {}));
        const auto commit_on_root = [&] {
            if (!alike) {
                fail(ErrorCode::internal,
                     "HDF5 made different changes on different ranks; do all have the "
                     "same version of it?");
            }
            if (comm_.is_root()) {
                stage_.commit(chunks);
            }
        };
        if (agreed(failure, commit_on_root)) {
            stage_.forget_changes();
        }
    }

    Communicator comm_;
    StagedFile stage_;
    std::optional<StagedHdf5> hdf5_;
    Format format_;
    std::optional<Press> press_;
    Scratch unread_;  ///< stands in for other ranks' chunks, and is never touched
    bool broken_ = false;
};

}  // namespace

std::unique_ptr<WritableBackend> write_hdf5(const OpenRequest& request, Format format) {
    return std::make_unique<Hdf5Writing>(request, format);
}

}  // namespace slabio::detail
