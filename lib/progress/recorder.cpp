#include "progress/recorder.hpp"

#include <map>

#include "geometry/region.hpp"

namespace slabio::detail {
namespace {

std::map<std::size_t, std::vector<Box>> decode_news(ByteSpan news) {
    std::map<std::size_t, std::vector<Box>> boxes;
    for (Decoder decoder(news); !decoder.done();) {
        const std::size_t variable = decoder.number();
        boxes[variable].push_back(decoder.box());
    }
    return boxes;
}

}  // namespace

Recorder::Recorder(VariableTable table, JournalWriter journal, std::uint64_t epoch, int rank)
    : table_(std::move(table)),
      journal_(std::move(journal)),
      epoch_(epoch),
      rank_(rank),
      known_(table_.size()) {}

void Recorder::learn(std::size_t variable, std::span<const Box> boxes) {
    for (const Box& box : boxes) {
        known_[variable].insert(box);
    }
}

std::vector<Box> Recorder::missing(std::size_t variable, const Box& box) const {
    return known_[variable].uncovered(box);
}

Bytes Recorder::next_epoch() {
    Encoder encoder;
    for (; epoch_begin_ < records_.size(); ++epoch_begin_) {
        encoder.number(records_[epoch_begin_].variable);
        encoder.box(records_[epoch_begin_].box);
    }
    ++epoch_;
    return encoder.take();
}

Bytes Recorder::merge_news(ByteSpan news) const {
    Encoder encoder;
    for (const auto& [variable, boxes] : decode_news(news)) {
        for (const Box& box : covered_by(whole(table_[variable].shape), boxes)) {
            encoder.number(variable);
            encoder.box(box);
        }
    }
    return encoder.take();
}

void Recorder::learn(ByteSpan news) {
    for (const auto& [variable, boxes] : decode_news(news)) {
        learn(variable, boxes);
    }
}

Record& Recorder::stamped(Record& record) {
    record.epoch = epoch_;
    record.rank = rank_;
    record.sequence = sequence_++;
    return record;
}

void Recorder::prepare(std::size_t variable, const Box& box) {
    if (known_[variable].overlaps(box)) {
        Record revocation{variable, box, Knowledge::revoked};
        revocations_.push_back(stamped(revocation));
    }
}

void Recorder::save_revocations() {
    journal_.append(revocations_, table_);
    revocations_.clear();
}

void Recorder::add(Record record) {
    known_[record.variable].insert(record.box);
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
