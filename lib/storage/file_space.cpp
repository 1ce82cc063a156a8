#include "storage/file_space.hpp"

#include <algorithm>

#include "support/fail.hpp"

namespace slabio::detail {
namespace {

Bytes as_it_is(ByteSpan bytes) {
    return {bytes.begin(), bytes.end()};
}

}  // namespace

FileSpace::FileSpace(const Communicator& comm, Coordinator& coordinator, CommitPipeline& pipeline,
                     Format format, const MetadataEditor::Request& request, const Additions& contents,
                     const std::vector<std::vector<Region>>& written, Profile& profile)
    : comm_(comm), coordinator_(coordinator), pipeline_(pipeline), profile_(profile) {
    take_in(contents, &written, [&] {
        editor_ = open_editor(format, request);
        pipeline_.watch_header(editor_->header_bytes());
    });
    note_all_defined();
    coordinator_.agree();
}

/// On rank 0. Appends the addresses of the variable's chunks to `runs`.
StoredForm FileSpace::add_to_editor(std::size_t number, const Variable& variable,
                                    const std::vector<std::vector<Region>>* written,
                                    std::vector<ChunkRun>& runs) {
    StoredForm form = editor_->add(variable, variable.axis.has_value());
    const AxisSpace* axis = variable.axis ? &axes_[*variable.axis] : nullptr;
    if (axis != nullptr && written == nullptr && axis->stored > 0) {
        editor_->grow(axis->dimension, {&number, 1}, axis->stored);
    }
    const Box all = axis != nullptr ? steps_of(form.shape, 0, axis->stored) : whole(form.shape);
    if (!form.is_compressed() && all.cells() > 0) {
        editor_->locate(number, all, runs);
    }
    // A chunk without recorded cells is never read: a killed run may have left it in pieces.
    if (form.is_compressed() && written != nullptr) {
        for (const Region& region : (*written)[number]) {
            for_each_box_of(region, [&](const Box& box) { editor_->locate(number, box, runs); });
        }
    }
    return form;
}

/// Without `written`, the variables have just been defined, and are as long as their axes are to be.
void FileSpace::take_in(const Additions& additions, const std::vector<std::vector<Region>>* written,
                        const std::function<void()>& first_on_root) {
    for (const Axis& axis : additions.axes) {
        if (axis.counts_steps) {
            steps_axis_ = axes_.size();
        } else if (axis.stored > axis.length) {
            ahead_.insert(axes_.size());
        }
        axes_.push_back({axis, axis.counts_steps ? axis.stored : std::min(axis.stored, axis.length)});
    }
    const std::size_t first = forms_.size();
    const Bytes shared = from_root([&](Encoder& encoder) {
        first_on_root();
        std::vector<ChunkRun> runs;
        for (std::size_t number = first; const Variable& variable : additions.variables) {
            encode(encoder, add_to_editor(number++, variable, written, runs));
        }
        encode(encoder, runs);
        encoder.number(editor_->has_changes() ? 1 : 0);
    });
    if (shared.empty()) {
        return;  // Rank 0 has failed.
    }
    coordinator_.attempt([&] {
        Decoder decoder(shared);
        for (const Variable& variable : additions.variables) {
            if (variable.axis) {
                axes_[*variable.axis].variables.push_back(forms_.size());
            }
            axis_of_.push_back(variable.axis);
            forms_.push_back(decode_stored_form(decoder));
            addresses_.add_variable();
        }
        learn_addresses(decoder);
        has_changes_ = decoder.number() == 1 || has_changes_;
    });
}

void FileSpace::define(const Blueprint& blueprint, const Additions& additions,
                       const Definitions& definitions) {
    has_changes_ = true;
    take_in(additions, nullptr, [&] {
        if (!anchor_ || !definitions.variables.empty() || !definitions.late.empty()) {
            commit_.anchor = *(anchor_ = anchor_ ? *anchor_ : editor_->add_anchor(pipeline_.id()));
            (commit_.definitions ? *commit_.definitions : commit_.definitions.emplace()).merge(definitions);
        }
        editor_->define(blueprint);
    });
}

StoredLengths FileSpace::lengths() const {
    StoredLengths lengths(steps());
    for (const AxisSpace& axis : axes_) {
        for (std::size_t i = 0; !axis.counts_steps && i < axis.variables.size(); ++i) {
            lengths.rows[axis.variables[i]] = axis.stored;
        }
    }
    return lengths;
}

bool FileSpace::has_committed(const Record& record) const {
    if (!is_defined(record.variable)) {
        return false;
    }
    const std::optional<std::size_t>& axis = axis_of_[record.variable];
    return !axis || end_of(record.box, 0) <= axes_[*axis].committed;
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

void FileSpace::learn_addresses(Decoder& decoder) {
    for (const ChunkRun& run : decode_chunk_runs(decoder)) {
        addresses_.add(run);
    }
}

/// The cells, from the row `first` up to `end`, that lie in chunks which the rows before have not begun.
std::optional<Box> FileSpace::new_chunks(std::size_t variable, std::size_t first, std::size_t end) const {
    const StoredForm& form = forms_[variable];
    const std::size_t begin = round_up(first, form.chunk[0]);
    if (form.is_compressed() || begin >= end || without_first(form.shape).cells() == 0) {
        return std::nullopt;
    }
    return steps_of(form.shape, begin, end - begin);
}

void FileSpace::grow(std::size_t number, std::size_t length) {
    AxisSpace& axis = axes_[number];
    axis.length = length;
    if (!axis.counts_steps && length != axis.committed) {
        ahead_.insert(number);
        has_changes_ = true;
    }
    const std::size_t first = axis.stored;
    if (length <= first) {
        return;
    }
    axis.stored = length;
    has_changes_ = true;
    if (editor_) {
        coordinator_.attempt([&] { editor_->grow(axis.dimension, axis.variables, length); });
    }
    if (std::ranges::none_of(axis.variables,
                             [&](auto each) { return new_chunks(each, first, length).has_value(); })) {
        return;
    }
    const Bytes shared = from_root([&](Encoder& encoder) {
        at(axis.counts_steps ? "cannot add a step" : "cannot add rows", [&] {
            std::vector<ChunkRun> runs;
            for (const std::size_t variable : axis.variables) {
                if (const std::optional<Box> cells = new_chunks(variable, first, length)) {
                    editor_->locate(variable, *cells, runs);
                }
            }
            encode(encoder, runs);
        });
    });
    if (Decoder decoder(shared); !decoder.done()) {
        coordinator_.attempt([&] { learn_addresses(decoder); });
    }
}

FileSpace::Placed FileSpace::place(const std::vector<Chunk>& chunks) {
    Encoder own;
    for (const Chunk& chunk : chunks) {
        own.number(static_cast<std::uint64_t>(comm_.rank()));
        own.number(chunk.variable);
        own.shape(chunk.corner);
        own.number(chunk.bytes);
    }
    const Bytes requests = comm_.fold(own.take(), as_it_is);
    const Bytes shared = from_root([&](Encoder& encoder) {
        for (Decoder decoder(requests); !decoder.done();) {
            encoder.number(decoder.number());
            const Chunk chunk{decoder.number(), decoder.shape(), decoder.number()};
            const auto [place, replaces, is_held] = editor_->place(chunk.variable, chunk.corner, chunk.bytes);
            encoder.raw(std::as_bytes(std::span(&place, 1)));
            encoder.number(replaces ? 1 : 0);
            encoder.number(is_held ? 1 : 0);
        }
    });
    Placed placed;
    for (Decoder decoder(shared); !decoder.done();) {
        const bool is_own = decoder.number() == static_cast<std::uint64_t>(comm_.rank());
        const MetadataEditor::Placed each{take_fields<ChunkRun>(decoder), decoder.number() == 1,
                                          decoder.number() == 1};
        has_changes_ = true;
        placed.replaces = placed.replaces || each.replaces;
        placed.held_bytes += each.is_held ? each.place.compressed_bytes : 0;
        coordinator_.attempt([&] {
            addresses_.add(each.place);
            if (is_own) {
                placed.own.push_back(each);
            }
        });
    }
    return placed;
}

void FileSpace::hold(const Patch& own) {
    const Bytes all = comm_.fold(own.encode(), as_it_is);
    coordinator_.attempt([&] {
        Patch held;
        held.merge(all);
        for (const auto& [address, bytes] : held.edits()) {
            editor_->hold(address, bytes);
        }
    });
}

void FileSpace::end_patch(bool only_adds_steps) {
    has_patches_ = std::exchange(has_changes_, false) || has_patches_;
    const std::size_t earlier_steps = steps_axis_ ? std::exchange(axes_[*steps_axis_].committed, steps()) : 0;
    if (!editor_) {
        return;
    }
    coordinator_.attempt([&] {
        const auto editing = profile_.phase(Activity::metadata);
        editor_->note_carried_out(pipeline_.retired_patches());
        Patch patch =
            at("cannot change the file's metadata", [&] { return editor_->take_patch(only_adds_steps); });
        if (!patch.empty()) {
            pipeline_.extend(editor_->end());
            commit_.patches.push_back({only_adds_steps ? earlier_steps : steps(), steps(), std::move(patch)});
        }
    });
}

void FileSpace::count_rows() {
    std::erase_if(ahead_, [&](std::size_t number) {
        AxisSpace& axis = axes_[number];
        axis.committed = axis.length;
        return axis.committed == axis.stored;
    });
}

std::map<std::size_t, std::size_t> FileSpace::counted_rows() const {
    std::map<std::size_t, std::size_t> rows;
    for (const std::size_t number : ahead_) {
        if (!axes_[number].variables.empty()) {
            rows[axes_[number].variables[0]] = axes_[number].committed;
        }
    }
    return rows;
}

MetadataCommit FileSpace::take_commit() {
    has_patches_ = false;
    return std::exchange(commit_, {});
}

}  // namespace slabio::detail
