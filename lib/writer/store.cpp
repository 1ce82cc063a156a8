#include "writer/store.hpp"

#include <cstdlib>

#include "geometry/boxes.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// The disk is set to work after this much, so that it runs beside the program and not only inside syncs.
constexpr std::size_t writeback_bytes = mebibyte;

std::vector<Layout> layouts_of(const Opening& opening, const Hints& hints) {
    const auto stripe = hints.find("striping_unit");
    const std::size_t stripe_bytes =
        stripe == hints.end() ? 0 : std::strtoull(stripe->second.c_str(), nullptr, 10);
    std::vector<Layout> layouts;
    for (std::size_t i = 0; i < opening.table.size(); ++i) {
        const AnyVariable& variable = opening.table[i];
        layouts.push_back(layout_of(variable.shape, opening.chunks[i], size_of(variable.type), stripe_bytes));
    }
    return layouts;
}

}  // namespace

Store::Store(const Communicator& comm, const Opening& opening, std::vector<Target> targets,
             const Settings& settings)
    : format_(opening.format),
      targets_(std::move(targets)),
      raw_(opening.path, PosixFile::Access::write),
      recorder_(opening.table,
                JournalWriter(opening.path, opening.id, opening.journal_offset, comm.rank(), comm.size()),
                opening.epoch, comm.rank()),
      router_(comm, layouts_of(opening, settings.mpi_hints), settings.write, *this) {
    for (std::size_t i = 0; i < targets_.size(); ++i) {
        recorder_.learn(i, opening.written[i]);
    }
}

void Store::open(MPI_Comm comm, const Hints& hints) {
    backend_ = open_file(format_, {raw_.path(), Access::write_data, comm, hints});
}

void Store::close() {
    if (const auto backend = std::move(backend_)) {
        at("cannot close the file", [&] { backend->close(); });
    }
}

void Store::put(std::size_t variable, const ConstCells& values, const Box& box) {
    const auto store = [&](const Box& part) {
        const ConstCells cells{packed(values, part, packing_), part, values.cell_bytes};
        const Record record = targets_[variable].record(variable, cells);
        recorder_.prepare(variable, part);
        router_.put(variable, cells, part);
        recorder_.add(record);
    };
    if (run_length(box.count, values.frame.count) == box.cells()) {
        store(box);
    } else {
        for_each_slab(box, tile_bytes_limit / values.cell_bytes, store);  // bounds the packed copy
    }
}

void Store::fill(std::size_t variable, std::span<const Box> boxes) {
    router_.fill(variable, boxes, targets_[variable].fill_value.bytes());
}

void Store::write(std::size_t variable, const Box& box, const std::byte* values) {
    const Target& target = targets_[variable];
    unsynced_ = true;
    try {
        watch_for_disk_faults([&] { backend_->write(target, box, values); });
    } catch (const Error&) {
        throw current_error(fmt::format("cannot write box {} of \"{}\"", to_string(box), target.name));
    }
    bytes_since_writeback_ += box.cells() * size_of(target.type);
    if (bytes_since_writeback_ >= writeback_bytes) {
        raw_.start_writeback();
        bytes_since_writeback_ = 0;
    }
}

void Store::sync() {
    if (unsynced_) {
        raw_.sync();
        unsynced_ = false;
    }
}

void Store::save_alone() {
    router_.flush();
    sync();
    recorder_.save_own();
}

void Store::exchange() {
    recorder_.note_exchange();
    router_.exchange();
}

}  // namespace slabio::detail
