#include "writer/file_sink.hpp"

#include <algorithm>

#include "geometry/cells.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// The disk is set to work after this much, so that it runs beside the program and not only inside syncs.
constexpr std::size_t writeback_bytes = mebibyte;

}  // namespace

FileSink::FileSink(const Opening& opening, const std::vector<Target>& targets, Recorder& recorder,
                   Profile& profile)
    : format_(opening.format),
      driver_prefix_(opening.driver_prefix),
      targets_(targets),
      recorder_(recorder),
      profile_(profile),
      raw_(std::make_shared<PosixFile>(opening.path, PosixFile::Access::write)),
      stored_(targets.size()) {
    for (std::size_t i = 0; i < targets.size(); ++i) {
        if (targets[i].compressed) {
            stored_[i] = Coverage(opening.written[i]);
        }
    }
}

void FileSink::open(MPI_Comm comm, const Hints& hints) {
    const auto opening = profile_.phase(Activity::metadata);
    const auto changing =
        std::ranges::count_if(targets_, [](auto& each) { return each.has_steps || each.compressed; });
    backend_ = open_for_writing(
        format_, {raw_->path(), true, comm, hints, static_cast<std::size_t>(changing), raw_, driver_prefix_});
}

void FileSink::close() {
    const auto closing = profile_.phase(Activity::metadata);
    if (const auto backend = std::move(backend_)) {
        at("cannot close the file", [&] { backend->close(); });
    }
}

void FileSink::note_written(std::size_t variable, const Box& box) {
    const std::size_t bytes = box.cells() * size_of(targets_[variable].type);
    profile_.counts.writes.add(bytes);
    bytes_since_writeback_ += bytes;
    if (bytes_since_writeback_ >= writeback_bytes) {
        raw_->start_writeback();
        bytes_since_writeback_ = 0;
    }
}

void FileSink::write(std::size_t variable, const Box& box, const std::byte* values) {
    const Target& target = targets_[variable];
    const auto writing = profile_.phase(Activity::writing);
    unsynced_ = true;
    try {
        backend_->write(target, box, values);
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

// A compressed chunk without recorded cells is never read: a killed run of format version 2 may have left it
// in pieces.
void FileSink::read(std::size_t variable, const Box& box, std::byte* values) {
    const Target& target = targets_[variable];
    if (target.compressed && !has_data(variable, box)) {
        const ByteSpan fill = target.fill_value.bytes();
        repeat(fill.data(), fill.size(), values, box.cells() * size_of(target.type));
    } else {
        const auto writing = profile_.phase(Activity::writing);
        profile_.counts.read_backs.add(box.cells() * size_of(target.type));
        read_stored(variable, box, values);
    }
}

void FileSink::read_stored(std::size_t variable, const Box& box, std::byte* values) {
    const Target& target = targets_[variable];
    at(fmt::format("cannot read back box {} of \"{}\"", to_string(box), target.name),
       [&] { backend_->read(target, box, values); });
}

void FileSink::write_together(std::span<const Write> writes) {
    const auto writing = profile_.phase(Activity::writing);
    std::vector<VariableWrite> named;
    for (const Write& write : writes) {
        const Target& target = targets_[write.variable];
        named.push_back({target, write.box, write.values, target.compressed});
        new_metadata_ = new_metadata_ || target.compressed;
        if (target.compressed && write.box) {
            stored_[write.variable].insert({*write.box});
        }
    }
    unsynced_ = true;  // MPI may have any rank do the writing.
    at(fmt::format("cannot write \"{}\"{}", named[0].variable.name,
                   named.size() > 1 ? " and other variables" : ""),
       [&] { backend_->write_together(named); });
    for (const Write& write : writes) {
        if (write.box) {
            note_written(write.variable, *write.box);
        }
    }
}

void FileSink::grow(const std::string& dimension, std::size_t steps) {
    const auto growing = profile_.phase(Activity::metadata);
    Growth growth{dimension, {}};
    for (const Target& target : targets_) {
        if (target.has_steps) {
            growth.variables.push_back(target);
        }
    }
    new_metadata_ = unsynced_ = true;
    at("cannot add a step", [&] { backend_->grow(growth, steps); });
}

void FileSink::flush_metadata() {
    const auto flushing = profile_.phase(Activity::metadata);
    new_metadata_ = false;
    at("cannot write the file's metadata", [&] { backend_->flush(); });
    unsynced_ = true;
    sync();
}

void FileSink::sync() {
    if (unsynced_) {
        const auto syncing = profile_.phase(Activity::sync);
        ++profile_.counts.syncs;
        raw_->sync();
        unsynced_ = false;
    }
}

}  // namespace slabio::detail
