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
                     const Metadata& metadata, Profile& profile)
    : comm_(comm),
      coordinator_(coordinator),
      pipeline_(pipeline),
      profile_(profile),
      addresses_(metadata.request.variables.size()),
      steps_(metadata.steps),
      patched_steps_(metadata.steps) {
    const auto& variables = metadata.request.variables;
    const Bytes shared = from_root([&](Encoder& encoder) {
        editor_ = open_editor(metadata.format, metadata.request);
        std::vector<ChunkRun> runs;
        for (std::size_t i = 0; i < variables.size(); ++i) {
            const StoredForm form = editor_->form(i);
            encode(encoder, form);
            const Box all = variables[i].has_steps ? steps_of(form.shape, 0, steps_) : whole(form.shape);
            if (!form.is_compressed() && all.cells() > 0) {
                editor_->locate(i, all, runs);
            }
            // A chunk without recorded cells is never read: a killed run may have left it in pieces.
            for (const Region& region : form.is_compressed() ? metadata.written[i] : std::vector<Region>()) {
                for_each_box_of(region, [&](const Box& box) { editor_->locate(i, box, runs); });
            }
        }
        encode(encoder, runs);
    });
    coordinator_.agree_on([&] {
        if (shared.empty()) {
            return;  // Rank 0 has failed.
        }
        Decoder decoder(shared);
        for (std::size_t i = 0; i < variables.size(); ++i) {
            if (!forms_.emplace_back(decode_stored_form(decoder)).is_compressed() && variables[i].has_steps) {
                stepped_.push_back(i);
            }
        }
        learn_addresses(decoder);
    });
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

void FileSpace::locate_steps(std::size_t first, std::size_t end, std::vector<ChunkRun>& runs) {
    for (const std::size_t variable : stepped_) {
        const StoredForm& form = forms_[variable];
        const std::size_t begin = round_up(first, form.chunk[0]);  // A chunk may hold several steps.
        if (begin < end && steps_of(form.shape, 0, 1).cells() > 0) {
            editor_->locate(variable, steps_of(form.shape, begin, end - begin), runs);
        }
    }
}

void FileSpace::grow(std::size_t steps) {
    if (steps <= steps_) {
        return;
    }
    const Bytes shared = from_root([&](Encoder& encoder) {
        at("cannot add a step", [&] {
            editor_->grow(steps);
            // HDF5 1.10 fills the compressed chunks of a new step, and other ranks' chunks will get their
            // places.
            if (!pipeline_.is_coherent() && std::ranges::any_of(forms_, &StoredForm::is_compressed)) {
                pipeline_.posix().file().sync();
            }
            std::vector<ChunkRun> runs;
            locate_steps(steps_, steps, runs);
            encode(encoder, runs);
        });
    });
    steps_ = steps;
    has_changes_ = true;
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
    const std::size_t earlier_steps = std::exchange(patched_steps_, steps_);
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
            patches_.push_back({earlier_steps, steps_, std::move(patch)});
        }
    });
}

std::vector<JournaledPatch> FileSpace::take_patches() {
    has_patches_ = false;
    return std::exchange(patches_, {});
}

}  // namespace slabio::detail
