#include "writer/store.hpp"

#include <algorithm>

#include "support/paths.hpp"

namespace slabio::detail {

namespace {

std::vector<bool> which_are_compressed(const std::vector<Target>& targets) {
    std::vector<bool> compressed(targets.size());
    std::transform(targets.begin(), targets.end(), compressed.begin(),
                   [](auto& each) { return each.compressed; });
    return compressed;
}

}  // namespace

Store::Store(const Communicator& comm, const Nodes& nodes, const Opening& opening,
             std::vector<Target> targets, const Settings& settings, Profile& profile)
    : comm_(comm),
      nodes_(nodes),
      targets_(std::move(targets)),
      chunks_(opening.chunks),
      stripe_bytes_(stripe_bytes_of(settings.mpi_hints)),
      route_(settings.write.route),
      is_in_memory_(is_in_memory(opening.path)),
      recorder_(opening.table, which_are_compressed(targets_),
                JournalWriter(opening.path, opening.id, opening.journal_offset, comm.rank(), comm.size()),
                opening.epoch, comm.rank(), profile),
      file_(opening, targets_, recorder_, profile),
      router_(comm, nodes, layouts(), settings.write, file_.raw(), file_, profile),
      tools_{profile} {
    recorder_.learn(opening.written);
}

std::vector<Layout> Store::layouts() const {
    std::vector<Layout> layouts;
    for (std::size_t i = 0; i < targets_.size(); ++i) {
        const Target& target = targets_[i];
        layouts.push_back(layout_of(
            target.shape, target.type,
            {chunks_[i], target.has_steps, target.compressed, stripe_bytes_, route_, is_in_memory_}));
    }
    return layouts;
}

void Store::set_stored_steps(std::size_t steps) {
    for (Target& target : targets_) {
        if (target.has_steps) {
            target.shape[0] = steps;
        }
    }
    router_.set_layouts(layouts());
}

void Store::put(Piece piece) {
    BlockScanner scanner(targets_[piece.variable], piece, tools_,
                         router_.tiling(piece.variable).keeps_order(piece.region.box));
    piece.passage = &scanner;
    recorder_.prepare(piece.variable, piece.region);
    router_.put(piece);
    recorder_.add(scanner.record());
}

std::deque<BlockScanner> Store::prepare(std::span<Piece> pieces) {
    std::deque<BlockScanner> scanners;
    // A batch's pieces are recorded together or not at all, so they need not revoke one another.
    for (Piece& piece : pieces) {
        // Fragments leave in the order of the rounds.
        piece.passage =
            &scanners.emplace_back(targets_[piece.variable], piece, tools_,
                                   router_.tiling(piece.variable).is_in_one_tile(piece.region.box));
        recorder_.prepare(piece.variable, piece.region);
    }
    return scanners;
}

void Store::put_all(std::span<const Piece> pieces, const std::deque<BlockScanner>& scanners) {
    router_.put_all(pieces);
    for (const BlockScanner& scanner : scanners) {
        recorder_.add(scanner.record());
    }
    recorder_.note_exchange();
}

void Store::fill(std::size_t variable, const Box& box, const Coverage& written) {
    router_.fill(variable, box, written, targets_[variable].fill_value.bytes());
}

void Store::get(const Piece& piece) {
    const std::pair now(recorder_.epoch(), recorder_.records().size());
    if (std::exchange(collector_made_at_, now) != now || !two_phase_) {
        std::vector<Layout> layouts;
        for (std::size_t i = 0; i < targets_.size(); ++i) {
            layouts.push_back(
                layout_of(targets_[i].shape, targets_[i].type, {chunks_[i], targets_[i].has_steps}));
        }
        two_phase_.emplace(comm_, nodes_, std::move(layouts),
                           [this](std::size_t variable, const Box& box, std::byte* values) {
                               file_.read_stored(variable, box, values);
                           });
    }
    two_phase_->get(piece);
}

void Store::save_alone() {
    router_.flush();
    file_.sync();
    recorder_.save_own();
}

void Store::exchange() {
    recorder_.note_exchange();
    router_.exchange();
}

}  // namespace slabio::detail
