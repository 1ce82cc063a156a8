#include "writer/file_sink.hpp"

#include "geometry/cells.hpp"
#include "geometry/tiling.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// The disk is set to work after this much, so that it runs beside the program and not only inside syncs.
constexpr std::size_t writeback_bytes = mebibyte;
/// A rank makes sure of this much room beyond its own boxes, since others write theirs at the same time.
constexpr std::size_t others_room = 16 * mebibyte;

}  // namespace

FileSink::FileSink(const Opening& opening, const std::vector<Target>& targets, Recorder& recorder)
    : format_(opening.format),
      targets_(targets),
      chunks_(opening.chunks),
      recorder_(recorder),
      raw_(opening.path, PosixFile::Access::write),
      stored_(targets.size()) {
    for (std::size_t i = 0; i < targets.size(); ++i) {
        if (targets[i].compressed) {
            stored_[i] = Coverage(opening.written[i]);
        }
    }
}

void FileSink::open(MPI_Comm comm, const Hints& hints) {
    OpenRequest request{raw_.path(), Access::write_data, comm, hints};
    for (const Target& target : targets_) {
        if (target.has_steps || target.compressed) {
            request.changing.push_back(target.name);
        }
    }
    backend_ = open_for_writing(format_, request);
}

void FileSink::close() {
    if (const auto backend = std::move(backend_)) {
        at("cannot close the file", [&] { backend->close(); });
    }
}

void FileSink::note_written(std::size_t variable, const Box& box) {
    bytes_since_writeback_ += box.cells() * size_of(targets_[variable].type);
    if (bytes_since_writeback_ >= writeback_bytes) {
        raw_.start_writeback();
        bytes_since_writeback_ = 0;
    }
}

void FileSink::write(std::size_t variable, const Box& box, const std::byte* values) {
    const Target& target = targets_[variable];
    unsynced_ = true;
    try {
        watch_for_disk_faults([&] { backend_->write(target, box, values); });
    } catch (const Error&) {
        throw current_error(fmt::format("cannot write box {} of \"{}\"", to_string(box), target.name));
    }
    note_written(variable, box);
}

bool FileSink::has_data(std::size_t variable, const Box& chunk) const {
    std::size_t holes = 0;
    for (const Region& hole : stored_[variable].holes_in({chunk})) {
        holes += hole.cells();
    }
    return holes < chunk.cells();
}

// A compressed chunk without recorded cells is never read: a killed run may have left it in pieces.
void FileSink::read(std::size_t variable, const Box& box, std::byte* values) {
    const Target& target = targets_[variable];
    if (target.compressed && !has_data(variable, box)) {
        const ByteSpan fill = target.fill_value.bytes();
        repeat(fill.data(), fill.size(), values, box.cells() * size_of(target.type));
        return;
    }
    at(fmt::format("cannot read back box {} of \"{}\"", to_string(box), target.name),
       [&] { backend_->read(target, box, values); });
}

// HDF5 frees a compressed chunk's old place, and may reuse it, while the file's metadata still points there.
void FileSink::prepare_to_write_together(std::size_t variable, const Box& box) {
    const Target& target = targets_[variable];
    if (!room_checked_) {
        check_room_beside(raw_.path(), others_room + box.cells() * size_of(target.type));
        room_checked_ = true;
    }
    if (target.compressed) {
        if (has_data(variable, box)) {
            recorder_.suspend(variable, box);
        }
        stored_[variable].insert({box});
    }
}

void FileSink::write_together(std::span<const Write> writes) {
    std::vector<VariableWrite> named;
    for (const Write& write : writes) {
        named.push_back({targets_[write.variable], write.box, write.values});
        new_metadata_ = new_metadata_ || targets_[write.variable].compressed;
    }
    room_checked_ = false;
    unsynced_ = true;  // MPI may have any rank do the writing.
    at(fmt::format("cannot write \"{}\"{}", named[0].variable.name,
                   named.size() > 1 ? " and other variables" : ""),
       [&] { watch_for_disk_faults([&] { backend_->write_together(named); }); });
    for (const Write& write : writes) {
        if (write.box) {
            note_written(write.variable, *write.box);
        }
    }
}

void FileSink::check_room_to_grow(std::size_t steps) const {
    std::size_t bytes = metadata_margin;
    for (std::size_t i = 0; i < targets_.size(); ++i) {
        if (const Shape& shape = targets_[i].shape; targets_[i].has_steps && !chunks_[i].empty()) {
            const std::size_t added = steps - std::min(steps, shape[0]);
            bytes += page_bytes +
                     metadata_bytes_a_chunk * chunk_count(steps_of(shape, 0, added).count, chunks_[i]);
        }
    }
    check_room_beside(raw_.path(), bytes);
}

void FileSink::grow(const std::string& dimension, std::size_t steps) {
    Growth growth{dimension, {}};
    for (const Target& target : targets_) {
        if (target.has_steps) {
            growth.variables.push_back(target);
        }
    }
    new_metadata_ = unsynced_ = true;
    at("cannot add a step", [&] { watch_for_disk_faults([&] { backend_->grow(growth, steps); }); });
}

void FileSink::flush_metadata() {
    new_metadata_ = false;
    at("cannot write the file's metadata", [&] { watch_for_disk_faults([&] { backend_->flush(); }); });
    unsynced_ = true;
    sync();
}

void FileSink::sync() {
    if (unsynced_) {
        raw_.sync();
        unsynced_ = false;
    }
}

}  // namespace slabio::detail
