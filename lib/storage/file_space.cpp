#include "storage/file_space.hpp"

#include <algorithm>

#include "schema/names.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

Bytes as_it_is(ByteSpan bytes) {
    return {bytes.begin(), bytes.end()};
}

/// Collective. On rank 0: all ranks' runs.
std::vector<ChunkRun> gathered(const Communicator& comm, const std::vector<ChunkRun>& own) {
    const Bytes all = comm.fold(as_it_is(std::as_bytes(std::span(own))), as_it_is);
    std::vector<ChunkRun> runs(all.size() / sizeof(ChunkRun));
    std::ranges::copy(all, std::as_writable_bytes(std::span(runs)).begin());
    return runs;
}

}  // namespace

FileSpace::FileSpace(const Communicator& comm, Coordinator& coordinator, CommitPipeline& pipeline,
                     Format format, const MetadataEditor::Request& request, const Additions& contents,
                     const Inheritance* inheritance, std::uint64_t epoch, Profile& profile)
    : comm_(comm),
      coordinator_(coordinator),
      pipeline_(pipeline),
      profile_(profile),
      reserves_ahead_(format != Format::cdf5),
      serial_(epoch << 32U) {
    take_in(contents, inheritance, [&] {
        editor_ = open_editor(format, request);
        pipeline_.with_patches([header = editor_->header_bytes(), end = editor_->declared_end()](
                                   PatchApplier& patches) { patches.begin(header, end); });
    });
    coordinator_.agree();
}

/// Collective. What `work` has encoded on rank 0; nothing if it failed.
Bytes FileSpace::from_root(const std::function<void(Encoder&)>& work) {
    const auto editing = profile_.phase(Activity::metadata);
    Bytes bytes;
    if (comm_.is_root()) {
        coordinator_.attempt([&] {
            pipeline_.confirm_lease();
            Encoder encoder;
            work(encoder);
            // Before any rank has the addresses, so that none is writing beyond the end.
            pipeline_.extend(editor_->end());
            bytes = encoder.take();
        });
    }
    return comm_.broadcast(std::move(bytes));
}

void FileSpace::take_in(const Additions& additions, const Inheritance* inheritance,
                        const std::function<void()>& first_on_root) {
    axes_.insert(axes_.end(), additions.axes.begin(), additions.axes.end());
    const std::size_t first = forms_.size();
    for (const Variable& variable : additions.variables) {
        if (variable.axis) {
            axes_[*variable.axis].variables.push_back(axis_of_.size());
        }
        axis_of_.push_back(variable.axis);
    }
    const Bytes shared = from_root([&](Encoder& encoder) {
        first_on_root();
        for (const Variable& variable : additions.variables) {
            pack_into(encoder, forms_.emplace_back(editor_->add(variable, variable.axis.has_value())));
        }
        if (inheritance != nullptr) {
            inherit(*inheritance);
        }
        std::vector<ChunkRun> runs = inheritance != nullptr ? addresses_.runs() : std::vector<ChunkRun>();
        for (std::size_t number = first; number < forms_.size(); ++number) {
            const std::optional<std::size_t>& axis = axis_of_[number];
            reserve(number, rows_of(number, &Axis::room), runs);
            if (axis && inheritance == nullptr && axes_[*axis].shown > 0) {
                editor_->grow(axes_[*axis].dimension, {&number, 1}, axes_[*axis].shown, addresses_);
            }
        }
        pack_into(encoder, runs);
    });
    if (!comm_.is_root() && !shared.empty()) {
        coordinator_.attempt([&] {
            Decoder decoder(shared);
            while (forms_.size() < axis_of_.size()) {
                forms_.push_back(unpack<StoredForm>(decoder));
            }
            std::ranges::for_each(unpack<ChunkRuns>(decoder), [&](const ChunkRun& run) { add_room(run); });
        });
    }
}

/// A variable's first length: that of its axis, if it grows.
std::size_t FileSpace::rows_of(std::size_t variable, std::size_t Axis::*length) const {
    const std::optional<std::size_t>& axis = axis_of_[variable];
    const Shape& shape = forms_[variable].shape;
    return axis ? axes_[*axis].*length : shape.empty() ? 1 : shape[0];
}

/// Where the index has a plain chunk, that counts.
void FileSpace::inherit(const Inheritance& inheritance) {
    std::vector<ChunkRun> runs;
    for (std::size_t number = 0; number < forms_.size(); ++number) {
        const std::size_t rows = rows_of(number, &Axis::shown);
        if (forms_[number].chunks_in(rows) > 0) {
            editor_->locate(number, rows, runs);
        }
    }
    for (const ChunkRun& run : runs) {
        entered_.add(run);
    }
    addresses_ = entered_;
    for (const auto* list : {&inheritance.rooms, &inheritance.unentered}) {
        for (const ChunkRun& run : *list) {
            // A classic file's places follow from its header.
            if (reserves_ahead_ && run.end(forms_[run.variable].chunk_bytes()) <= editor_->end()) {
                addresses_.add(run);
            }
        }
    }
    unentered_ = inheritance.unentered;
}

void FileSpace::add_room(const ChunkRun& run) {
    addresses_.add(run);
    end_of_rooms_ = std::max(end_of_rooms_, run.end(forms_[run.variable].chunk_bytes()));
}

/// On rank 0. The variables whose rows from `first` on are one small chunk each take turns, as in a classic
/// file, so that a step of theirs is one write.
void FileSpace::reserve_as_records(const Axis& axis, std::size_t first, std::vector<ChunkRun>& runs) {
    std::vector<ChunkRun> records;
    std::size_t bytes = 0;
    for (const std::size_t variable : axis.variables) {
        const StoredForm& form = forms_[variable];
        if (!form.is_compressed() && form.chunk_bytes() < mebibyte &&
            form.chunks_in(axis.room) == axis.room && form.chunk[0] == 1 &&
            addresses_.gaps(variable, {first, axis.room - first}) ==
                std::vector{Run{first, axis.room - first}}) {
            records.push_back(
                {variable, first, std::exchange(bytes, bytes + form.chunk_bytes()), axis.room - first});
        }
    }
    const std::size_t address = records.size() > 1 ? editor_->reserve(bytes * (axis.room - first)) : 0;
    for (std::size_t i = 0; records.size() > 1 && i < records.size(); ++i) {
        records[i].address += address;
        records[i].stride = bytes;
        add_room(runs.emplace_back(records[i]));
    }
}

/// On rank 0. Adds the new room for a plain variable's first `rows` to `runs`.
void FileSpace::reserve(std::size_t variable, std::size_t rows, std::vector<ChunkRun>& runs) {
    const StoredForm& form = forms_[variable];
    const std::size_t count = form.is_compressed() ? 0 : form.chunks_in(rows);
    const std::size_t first = reserved_[variable];
    if (count > first) {
        for (const Run& gap : addresses_.gaps(variable, {first, count - first})) {
            add_room(runs.emplace_back(editor_->reserve(variable, gap)));
        }
        reserved_[variable] = count;
    }
}

void FileSpace::define(const Blueprint& blueprint, const Additions& additions,
                       const Definitions& definitions) {
    has_definitions_ = true;
    take_in(additions, nullptr, [&] {
        if (!anchor_ || !definitions.variables.empty() || !definitions.late.empty()) {
            anchor_ = anchor_ ? *anchor_ : editor_->add_anchor(pipeline_.destination().id);
            (definitions_ ? *definitions_ : definitions_.emplace()).merge(definitions);
        }
        editor_->define(blueprint);
    });
}

// Room is taken a sixteenth ahead, so that a long run has few runs of addresses.
void FileSpace::grow(std::size_t number, std::size_t length) {
    Axis& axis = axes_[number];
    if (length <= axis.room) {
        return;
    }
    const std::size_t before = std::exchange(axis.room, length + (reserves_ahead_ ? axis.room / 16 : 0));
    if (std::ranges::none_of(axis.variables, [&](std::size_t each) {
            return each >= forms_.size() ||
                   (!forms_[each].is_compressed() &&
                    forms_[each].chunks_in(axis.room) > forms_[each].chunks_in(before));
        })) {
        return;
    }
    const Bytes shared = from_root([&](Encoder& encoder) {
        std::vector<ChunkRun> runs;
        at(fmt::format("cannot lengthen {}", dimension_title(axis.dimension)), [&] {
            if (reserves_ahead_) {
                reserve_as_records(axis, before, runs);
            }
            std::ranges::for_each(axis.variables, [&](std::size_t each) { reserve(each, axis.room, runs); });
        });
        pack_into(encoder, runs);
    });
    if (Decoder decoder(shared); !decoder.done()) {
        std::ranges::for_each(unpack<ChunkRuns>(decoder), [&](const ChunkRun& run) { add_room(run); });
    }
}

void FileSpace::learn(const ChunkRun& run) {
    if (const std::optional<ChunkRun> old = addresses_.add(run); old && editor_) {
        replaced_.push_back({old->address, old->compressed_bytes});
    }
}

void FileSpace::note_written(const ChunkRun& chunk) {
    if (chunk.compressed_bytes > 0) {
        learn(unshared_.emplace_back(chunk));
    }
    if (!forms_[chunk.variable].is_early && (written_.empty() || written_.back() != chunk)) {
        append(written_, chunk);
    }
}

void FileSpace::share_places() {
    const std::vector<ChunkRun> own = std::exchange(unshared_, {});
    const std::vector<ChunkRun> others = gathered(comm_, comm_.is_root() ? std::vector<ChunkRun>() : own);
    std::ranges::for_each(others, [&](const ChunkRun& run) { learn(run); });
    const Bytes all = comm_.broadcast(pack(own, others));
    for (Decoder decoder(all); !comm_.is_root() && !decoder.done();) {
        std::ranges::for_each(unpack<ChunkRuns>(decoder), [&](const ChunkRun& run) { learn(run); });
    }
}

void FileSpace::report(const std::vector<ChunkRun>& written) {
    std::ranges::copy(gathered(comm_, written), std::back_inserter(unentered_));
}

std::vector<ChunkRun> FileSpace::chunks(bool have_entered, const std::function<bool(std::size_t)>& wanted) {
    const Bytes shared = from_root([&](Encoder& encoder) {
        AddressMap found;
        for (const ChunkRun& run : have_entered ? entered_.runs() : unentered_) {
            if (wanted(run.variable)) {
                for (const Run& part : have_entered ? std::vector{Run{run.first, run.count}}
                                                    : entered_.gaps(run.variable, {run.first, run.count})) {
                    found.add(run.part(part.start, part.length));
                }
            }
        }
        pack_into(encoder, found.runs());
    });
    Decoder decoder(shared);
    return decoder.done() ? std::vector<ChunkRun>() : unpack<ChunkRuns>(decoder);
}

void FileSpace::show(std::size_t number, std::size_t length) {
    Axis& axis = axes_[number];
    if (length > axis.shown) {
        axis.shown = length;
        coordinator_.attempt([&] {
            const auto editing = profile_.phase(Activity::metadata);
            if (editor_) {
                at(fmt::format("cannot lengthen {}", dimension_title(axis.dimension)),
                   [&] { editor_->grow(axis.dimension, axis.variables, length, addresses_); });
            }
        });
    }
}

void FileSpace::shorten(std::size_t number, std::size_t length) {
    Axis& axis = axes_[number];
    const bool is_shown = std::exchange(axis.shown, std::min(axis.shown, length)) > length;
    const auto keep_first = [&](const ChunkRun& run, std::size_t rows, std::vector<ChunkRun>& kept) {
        const std::size_t end =
            axis_of_[run.variable] == number ? forms_[run.variable].chunks_in(rows) : SIZE_MAX;
        if (run.first < end) {
            kept.push_back(run.part(run.first, std::min(run.count, end - run.first)));
        }
    };
    for (const ChunkRun& run : std::exchange(unentered_, {})) {
        keep_first(run, length, unentered_);
    }
    if (!is_shown || !editor_) {
        return;
    }
    coordinator_.attempt([&] {
        const auto editing = profile_.phase(Activity::metadata);
        at(fmt::format("cannot shorten {}", dimension_title(axis.dimension)), [&] {
            editor_->shorten(axis.dimension, axis.variables, length);
            editor_->grow(axis.dimension, axis.variables, length, addresses_);
        });
        std::vector<ChunkRun> whole;
        for (const ChunkRun& run : std::exchange(entered_, {}).runs()) {
            const Shape& chunk = forms_[run.variable].chunk;
            keep_first(run, length - (chunk.empty() ? 0 : length % std::max<std::size_t>(chunk[0], 1)),
                       whole);
            keep_first(run, length, unentered_);  // for those that were cut through
        }
        std::ranges::for_each(whole, [&](const ChunkRun& run) { entered_.add(run); });
        pipeline_.with_patches([](PatchApplier& patches) { patches.expect_fewer_rows(); });
    });
}

/// False if some of them are not shown yet.
bool FileSpace::enter(const ChunkRun& written) {
    const StoredForm& form = forms_[written.variable];
    const std::optional<std::size_t>& axis = axis_of_[written.variable];
    const std::size_t end =
        std::min(written.first + written.count, axis ? form.chunks_in(axes_[*axis].shown) : SIZE_MAX);
    if (written.first < end && form.is_compressed()) {
        const ChunkRun latest =
            std::max(written, addresses_.find(written.variable, written.first).value_or(written),
                     [](auto& a, auto& b) { return a.serial < b.serial; });
        if (const auto old = entered_.find(written.variable, written.first);
            !old || old->address != latest.address || old->compressed_bytes != latest.compressed_bytes) {
            editor_->enter(latest);
            entered_.add(latest);
        }
    } else if (written.first < end && !form.is_early) {
        for (const Run& gap : entered_.gaps(written.variable, {written.first, end - written.first})) {
            editor_->enter(written.part(gap.start, gap.length));
            entered_.add(written.part(gap.start, gap.length));
        }
    }
    return end == written.first + written.count;
}

void FileSpace::take_patch(std::uint64_t checkpoint) {
    has_entered_early_ = false;
    editor_->note_carried_out(pipeline_.retired_patches());
    if (Patch patch = editor_->take_patch(); !patch.empty()) {
        pipeline_.extend(editor_->end());
        std::size_t rows = 0;
        std::ranges::for_each(axes_, [&](const Axis& axis) { rows += axis.shown * axis.variables.size(); });
        commit_.patches.push_back({.patch = std::move(patch),
                                   .checkpoint = checkpoint,
                                   .end = editor_->declared_end(),
                                   .rows = rows});
        ++patches_;
    }
}

void FileSpace::end_patch(std::uint64_t checkpoint, bool enters) {
    has_definitions_ = false;
    if (!editor_) {
        return;
    }
    coordinator_.attempt([&] {
        const auto editing = profile_.phase(Activity::metadata);
        at("cannot change the file's metadata", [&] {
            std::ranges::sort(unentered_, {},
                              [](const ChunkRun& run) { return std::pair(run.variable, run.first); });
            std::erase_if(unentered_, [&](const ChunkRun& run) { return enters && enter(run); });
            take_patch(checkpoint);
        });
        if (definitions_) {
            commit_.definitions[checkpoint] = *std::exchange(definitions_, std::nullopt);
            commit_.anchor = anchor_.value();
        }
        if (enters && !commit_.patches.empty() && commit_.patches.back().checkpoint == checkpoint) {
            std::ranges::for_each(std::exchange(replaced_, {}),
                                  [&](const Run& place) { retiring_.emplace_back(patches_, place); });
        }
    });
}

ChunkRun FileSpace::allocate(std::size_t bytes) {
    for (; !retiring_.empty() && retiring_.front().first <= pipeline_.retired_patches();
         retiring_.pop_front()) {
        const Run& place = retiring_.front().second;
        const auto next = free_.extract(place.start + place.length);
        const std::size_t end = next ? next.mapped() : place.start + place.length;
        const auto after = free_.lower_bound(place.start);
        (after != free_.begin() && std::prev(after)->second == place.start ? std::prev(after)->second
                                                                           : free_[place.start]) = end;
    }
    // The search is kept short, and starts with the latest.
    auto place = free_.rbegin();
    for (int tries = 64; place != free_.rend() && place->second - place->first < bytes && --tries > 0;) {
        ++place;
    }
    if (place == free_.rend() || place->second - place->first < bytes) {
        const std::size_t address = editor_->reserve(bytes);
        pipeline_.extend(editor_->end());
        return {.variable = 0, .first = 0, .address = address, .serial = ++serial_};
    }
    const auto [address, end] = std::pair(*place);
    free_.erase(address);
    if (address + bytes < end) {
        free_.emplace(address + bytes, end);
    }
    return {.variable = 0, .first = 0, .address = address, .serial = ++serial_};
}

void FileSpace::enter_early(const std::vector<ChunkRun>& durable,
                            const std::function<bool(std::size_t)>& may_enter) {
    const auto editing = profile_.phase(Activity::metadata);
    for (const ChunkRun& run : durable) {
        // A later place of a compressed chunk may not be durable yet.
        const bool is_early = may_enter(run.variable) && run.compressed_bytes == 0;
        has_entered_early_ = has_entered_early_ || is_early;
        if (!is_early || !enter(run)) {
            unentered_.push_back(run);
        }
    }
}

bool FileSpace::end_early_patch(std::uint64_t checkpoint) {
    if (!has_entered_early_ || has_definitions_) {
        return false;
    }
    const auto editing = profile_.phase(Activity::metadata);
    take_patch(checkpoint);
    return true;
}

std::vector<ChunkRun> FileSpace::unused_rooms() const {
    std::vector<ChunkRun> rooms;
    for (const ChunkRun& run : addresses_.runs()) {
        const StoredForm& form = forms_[run.variable];
        for (const Run& gap : form.is_compressed() || form.is_early
                                  ? std::vector<Run>()
                                  : entered_.gaps(run.variable, {run.first, run.count})) {
            if (const ChunkRun room = run.part(gap.start, gap.length);
                room.end(form.chunk_bytes()) <= editor_->declared_end()) {
                rooms.push_back(room);
            }
        }
    }
    return rooms;
}

}  // namespace slabio::detail
