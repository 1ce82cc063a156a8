#include "progress/recorder.hpp"

#include <algorithm>

namespace slabio::detail {

Recorder::Recorder(VariableTable table, JournalWriter journal, std::uint64_t epoch, int rank)
    : table_(std::move(table)),
      journal_(std::move(journal)),
      epoch_(epoch),
      rank_(rank),
      known_(table_.size()) {}

void Recorder::learn(std::size_t variable, std::span<const Box> boxes) {
    for (const Box& box : boxes) {
        known_[variable].boxes.insert(box);
    }
}

std::vector<Box> Recorder::missing(std::size_t variable, const Box& box) const {
    return known_[variable].boxes.uncovered(box);
}

std::vector<Box> Recorder::take_news(std::size_t variable) {
    std::vector<Box> boxes;
    for (const std::size_t place : std::exchange(known_[variable].news, {})) {
        boxes.push_back(records_[place].box);
    }
    return boxes;
}

Record& Recorder::stamped(Record& record) {
    record.epoch = epoch_;
    record.rank = rank_;
    record.sequence = sequence_++;
    return record;
}

void Recorder::prepare(std::size_t variable, const Box& box) {
    if (known_[variable].boxes.overlaps(box)) {
        Record revocation{variable, box, Knowledge::revoked};
        revocations_.push_back(stamped(revocation));
    }
}

void Recorder::save_revocations() {
    journal_.append(revocations_, table_);
    revocations_.clear();
}

void Recorder::add(Record record) {
    Known& known = known_[record.variable];
    known.boxes.insert(record.box);
    known.news.push_back(records_.size());
    records_.push_back(stamped(record));
}

void Recorder::save_all() {
    journal_.append(std::span(records_).subspan(saved_), table_);
    saved_ = records_.size();
}

void Recorder::save_own() {
    if (exchanged_ <= saved_) {
        save_all();
    } else {
        // They stay unsaved, and so are journalled again with the others; a record read twice does no harm.
        journal_.append(std::span(records_).subspan(exchanged_), table_);
    }
}

}  // namespace slabio::detail
