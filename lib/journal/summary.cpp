#include "journal/summary.hpp"

#include <algorithm>
#include <utility>

#include "geometry/triangle.hpp"

namespace slabio::detail {
namespace {

const char* why_unscanned(RecordKind kind) {
    if (kind == RecordKind::text) {
        return "characters have no statistics";
    }
    if (kind == RecordKind::adopted) {
        return "written by another program";
    }
    if (kind == RecordKind::outdated) {
        return "changed by another program, or scanned while other values were masked; "
               "`slabio copy` takes the statistics anew";
    }
    return kind == RecordKind::on_host ? "written from host memory with stats.level = \"gpu_only\""
                                       : "written with stats.level = \"off\"";
}

}  // namespace

std::size_t Summary::all_written_cells() const {
    std::size_t cells = 0;
    for (const Region& region : written) {
        cells += region.cells();
    }
    return cells;
}

void StatisticsSum::add(const Record& record, std::size_t cells, bool has_more) {
    if (cells == 0) {
        return;
    }
    if (!has_ranges(record.kind)) {
        unscanned_ = record.kind;
        return;
    }
    for (std::size_t part = 0; part < ranges_.size(); ++part) {
        Range own = record.ranges.at(part);  // Bounds come with the counts of a larger box.
        own.count = std::min<std::uint64_t>(own.count, cells);
        own.nan_count = std::min<std::uint64_t>(own.nan_count, cells);
        merge(ranges_.at(part), own);
    }
    scanned_ = true;
    if (record.kind == RecordKind::bounds) {
        blur_ = Blur::overwritten;
    } else if (has_more) {
        blur_ = Blur::several_steps;
    }
}

void StatisticsSum::add(const StatisticsSum& other) {
    merge(ranges_, other.ranges_);
    scanned_ = scanned_ || other.scanned_;
    blur_ = other.blur_ != Blur::none ? other.blur_ : blur_;
    unscanned_ = other.unscanned_ ? other.unscanned_ : unscanned_;
}

Statistics StatisticsSum::statistics() const {
    if (!scanned_) {
        return {StatsQuality::absent, unscanned_ ? why_unscanned(*unscanned_) : "nothing is written"};
    }
    if (unscanned_) {
        return {StatsQuality::partial, std::string("some blocks were ") + why_unscanned(*unscanned_),
                ranges_[0], ranges_[1]};
    }
    if (blur_ != Blur::none) {
        return {StatsQuality::bounds,
                blur_ == Blur::overwritten
                    ? "cells were overwritten, and their old values still count"
                    : "a block spans several steps, and its values in all of them count",
                ranges_[0], ranges_[1]};
    }
    return {StatsQuality::exact, "", ranges_[0], ranges_[1]};
}

void RecordSum::add(const Record& record, Triangle triangle) {
    const std::size_t counted =
        record.pattern ? cells_in(triangle, record.region()) : cells_in(triangle, record.box);
    cells += counted;
    statistics.add(record, counted);
}

RecordSum& RecordSum::operator+=(const RecordSum& later) {
    cells += later.cells;
    statistics.add(later.statistics);
    return *this;
}

void Tally::add(const Record& record, bool is_summed) {
    const std::size_t cells = record.pattern ? record.region().cells() : record.box.cells();
    if (record.kind == RecordKind::revoked || is_suspension(record.kind) ||
        __builtin_add_overflow(cells_, cells, &cells_)) {
        may_be_settled_ = false;
    }
    if (!may_be_settled_) {
        return;
    }
    written_.insert(record.region());
    written_cells_.reset();
    if (!is_summed) {
        sum_.add(record, triangle_);
    }
}

bool Tally::unite(Unions& unions) {
    if (may_be_settled_ && !written_cells_) {
        written_cells_ = written_.unite(unions);
    }
    return may_be_settled_ && written_cells_ == cells_;
}

Summary Tally::summary(const Shape& shape) const {
    return {written_.regions(), sum_.cells, cells_in(triangle_, whole(shape)), sum_.statistics.statistics()};
}

}  // namespace slabio::detail
