#include "reader/source.hpp"

#include <algorithm>

#include "geometry/cell_set.hpp"
#include "geometry/cells.hpp"
#include "geometry/tile_buffer.hpp"
#include "schema/fill_value.hpp"
#include "schema/lookup.hpp"
#include "schema/names.hpp"
#include "support/paths.hpp"
#include "support/spelling.hpp"

namespace slabio::detail {
namespace {

/// Some stored cells under a region that is seen, if any of them is not written.
std::optional<Box> a_gap_of(const TypedView& typed, const Region& region, const CellSet& written) {
    const Triangle triangle = typed.stored().triangle();
    if (!typed.is_twin()) {
        return a_gap_in(region, written, triangle);
    }
    std::optional<Box> gap;
    if (!written.holes_in({typed.to_stored(region.box)}).empty()) {
        for_each_box_of(region, [&](const Box& box) {
            gap = gap ? gap : a_gap_in({typed.to_stored(box)}, written, triangle);
        });
    }
    return gap;
}

}  // namespace

Source::Source(std::optional<MPI_Comm> comm, const std::filesystem::path& path, bool verifies)
    : Source(comm, path, path.string(), verifies) {}

Source::Source(std::optional<MPI_Comm> comm, const std::filesystem::path& path, std::string name,
               bool verifies)
    : name_(std::move(name)), comm_(comm) {
    comm_.all_or_none(check_descriptors_are_left);
    const Nodes nodes = nodes_of(comm_);
    threads_ = share_of_cores(comm_);
    for (int looks = 1; !try_to_open(path, verifies, nodes, looks == most_looks); ++looks) {
        records_.forget();
    }
    if (comm_.is_root() && info_.state == FileState::foreign && !info_.problem.empty()) {
        warn_about(name_, info_.problem);
    }
    if (!comm_.is_alone()) {
        hook_.emplace([this] {
            file_.reset();
            comm_.free();
        });
    }
}

/// Collective. False if a writer has changed the metadata before all ranks had read it, unless it `insists`.
bool Source::try_to_open(const std::filesystem::path& path, bool verifies, const Nodes& nodes, bool insists) {
    std::optional<RecoveredFile> found;
    const Bytes shared = comm_.from_root([&] {
        const std::filesystem::path real = real_path(path);
        const MakeScratch in_temporary_folder = [real] {
            return PosixFile::nameless_beside(std::filesystem::temp_directory_path() / real.filename());
        };
        found = verifies ? recover(real, Sampling::skipped, in_temporary_folder) : recover_briefly(real);
        Encoder encoder;
        Encoder baseline;
        found->watch->encode(baseline, found->overlay);
        pack_into(encoder, name_, real, found->format, baseline.take());
        encode(encoder, found->stored);
        encoder.number(found->journaled ? 1 : 0);
        if (found->journaled) {
            found->journaled->encode(encoder);
        }
        records_.keep(*found, verifies, encoder);
        return encoder.take();
    });
    Status status;
    status.insist(
        [&] { comm_.all_or_none([&] { open_as_shared(shared, found ? &*found : nullptr, nodes); }); });
    const bool was_disturbed = found && comm_.size() > 1 && found->stored.label.state != FileState::foreign &&
                               !insists && found->watch->has_metadata_changed();
    if (found) {
        found->watch->ask_for_pause(false);
    }
    if (comm_.allreduce(was_disturbed ? 1 : 0, MPI_MAX) != 0) {
        return false;
    }
    status.throw_if_failed();
    return true;
}

/// `found` is null but on rank 0.
void Source::open_as_shared(ByteSpan shared, RecoveredFile* found, const Nodes& nodes) {
    Decoder decoder(shared);
    if (const std::string roots = decoder.text(); roots != name_) {
        fail(ErrorCode::invalid_argument, "the path differs from rank 0's, {}", roots);
    }
    unpack_into(decoder, path_, info_.format);
    const ByteSpan baseline = decoder.blob();
    const Stored stored = decode_stored(decoder);

    std::optional<FileImage> image;
    const auto first = found != nullptr ? found->watch->on_same_file() : std::make_unique<FileWatch>(path_);
    const auto watch = [&] {
        auto made = first->on_same_file();
        Decoder own(baseline);
        image = made->adopt(own);
        return stored.label.state != FileState::foreign ? std::move(made) : nullptr;
    };
    std::unique_ptr<FileWatch> cells_watch = watch();
    std::optional<JournaledValues> journaled;
    if (decoder.number() == 1) {
        journaled = JournaledValues::decode(
            decoder, (found != nullptr ? found->watch : cells_watch)->journal(), stored.table);
    }
    const bool is_open = journaled.has_value();
    records_.decode(decoder, stored);
    overwrites_.emplace(std::move(cells_watch), std::move(journaled));
    auto metadata_watch = watch();
    std::unique_ptr<Backend> backend =
        found != nullptr ? std::move(found->file) : open_for_reading(info_.format, *image);
    if (found != nullptr) {
        contents_ = std::move(found->contents);
        lost_time_of_close_ = found->lost_time_of_close;
    } else {
        contents_ = describe(*backend, stored.table, stored.label.state);
        take_recorded_lengths(contents_.schema, stored, is_open);
    }
    file_.emplace(std::move(backend), std::move(metadata_watch));
    take_stock(stored, nodes);
}

std::unique_ptr<Source> Source::reopened() const {
    return at(name_, [&] {
        check_open();
        return std::make_unique<Source>(comm_.is_alone() ? std::nullopt : std::optional(comm_.handle()),
                                        path_, name_, false);
    });
}

void Source::take_stock(const Stored& stored, const Nodes& nodes) {
    holdings_ = holdings_of(contents_, stored);
    const bool lost_cells = stored.label.state == FileState::complete && !contents_.cut_short.empty();
    info_ = {.format = info_.format,
             .state = lost_cells ? FileState::partial : stored.label.state,
             .problem = stored.problem,
             .unreadable = contents_.unreadable,
             .unlimited = contents_.unlimited,
             .fingerprint = stored.fingerprint,
             .damage = stored.damage,
             .others = contents_.others};
    if (const Dimension* unlimited = contents_.schema.find_unlimited()) {
        const bool counted = stored.label.state != FileState::foreign && stored.problem.empty();
        info_.steps = counted ? std::min(stored.steps, unlimited->length) : unlimited->length;
    }
    for (StringVariable& variable : contents_.strings) {
        follow_dimensions(variable, contents_.schema);
        if (const Dimension* steps = contents_.schema.find_unlimited();
            steps != nullptr && !variable.shape.empty() && variable.dimensions[0] == steps->name) {
            variable.shape[0] = info_.steps;
        }
    }
    std::vector<Layout> layouts;
    for (std::size_t number = 0; number < 2 * holdings_.size(); ++number) {
        const TypedView each = view_of_number(number);
        const auto chunks = contents_.chunks.find(each.stored().name);
        layouts.push_back(layout_of(
            each.seen().shape, each.narrow_type(),
            {chunks == contents_.chunks.end() ? Shape() : each.to_seen(chunks->second),
             each.stored().has_steps(), false,
             read_domain_bytes(each.stored().shape.cells() * size_of(each.stored().type), nodes.ranks)}));
    }
    two_phase_.emplace(
        comm_, nodes, std::move(layouts),
        TileSource{std::bind_front(&Source::read, this), std::bind_front(&Source::locate, this),
                   [this](const StoredChunks& chunks) { return file_->is_as_located(chunks); }});
}

TypedView Source::typed_view(const std::string& variable, Type type, bool may_widen) const {
    if (contents_.schema.find_variable(variable) == nullptr) {
        for (const std::string& title : {variable_title(variable), fmt::format("object \"{}\"", variable)}) {
            if (const std::string* why = contents_.why_unreadable(title)) {
                fail(ErrorCode::unsupported, "cannot read {}", *why);
            }
        }
        if (std::ranges::count(contents_.strings, variable, &StringVariable::name) > 0) {
            fail(ErrorCode::unsupported, "{} holds strings, which only `strings` reads",
                 variable_title(variable));
        }
    }
    return {contents_.schema.variables()[index_by_name(contents_.schema, variable)], type, may_widen};
}

TypedView Source::typed_view(const AnyVariable& variable) const {
    TypedView result = typed_view(variable.name, variable.type, variable.widened);
    check_same(result.seen(), variable, result.stored().grows());
    return result;
}

std::size_t Source::index_of(const VariableDefinition& stored) const {
    return static_cast<std::size_t>(&stored - contents_.schema.variables().data());
}

TypedView Source::view_of_number(std::size_t number) const {
    const VariableDefinition& stored = contents_.schema.variables()[number / 2];
    return {stored, number % 2 == 0 ? stored.type : twin_type(stored)};
}

void Source::take_all_for_written() {
    holdings_ = holdings_of(contents_, {});
}

void Source::restore_time_of_close() const {
    if (lost_time_of_close_ && file_) {
        file_->set_time_unless_changed(*lost_time_of_close_);
    }
}

void Source::check_open() const {
    if (!file_) {
        fail(ErrorCode::usage, "MPI_Finalize has closed the file");
    }
}

std::string Source::why_missing(const VariableDefinition& variable, const Box& gap) const {
    if (const auto cut = contents_.cut_short.find(variable.name);
        cut != contents_.cut_short.end() && offset_in(whole(variable.shape), last_cell(gap)) >= cut->second) {
        return "reaches beyond the end of the file, which is cut short";
    }
    const bool revoked = variable.has_steps() && gap.start[0] >= info_.steps;
    return fmt::format("{}{}",
                       revoked ? "lies in a step that was revoked, or never finished" : "was not written",
                       info_.problem.empty() || info_.state == FileState::foreign
                           ? ""
                           : " for all that is known, since " + info_.problem);
}

void Source::start_to_fill() {
    if (!std::exchange(fills_, true)) {
        two_phase_->forget();
    }
}

// Cells that are lost must not pass for ones that nobody wrote.
void Source::check_written(const TypedView& typed, const Region& region, Missing missing) {
    const CellSet& written = holding(typed).written;
    if (missing == Missing::fill && info_.damage.empty() &&
        (info_.problem.empty() || info_.state == FileState::foreign)) {
        if (!fills_ &&
            !written.holes_in(typed.is_twin() ? Region{typed.to_stored(region.box)} : region).empty()) {
            start_to_fill();
        }
    } else if (const std::optional<Box> gap = a_gap_of(typed, region, written)) {
        fail(ErrorCode::missing_data, "cells of \"{}\" are missing: {} {}", typed.stored().name,
             to_string(*gap), why_missing(typed.stored(), *gap));
    }
}

void Source::check_decodable(const std::string& variable) {
    if (file_ && !decodable_.contains(variable)) {
        at("cannot read " + variable_title(variable), [&] { check_available(contents_.filters[variable]); });
        decodable_.insert(variable);
    }
}

void Source::check_readable(const std::string& variable) {
    check_open();
    check_decodable(variable);
}

std::size_t Source::window_bytes(const VariableDefinition& variable) const {
    // The larger holds a whole row of chunks as a rule, so that a compressed one is unpacked only once.
    const auto filters = contents_.filters.find(variable.name);
    return filters != contents_.filters.end() && !filters->second.empty() ? 32 * mebibyte : tile_bytes_limit;
}

void Source::read_unchecked(const VariableDefinition& variable, const Box& box, std::byte* values) {
    two_phase_->get({2 * index_of(variable),
                     {box},
                     memory_at(values, box.cells() * size_of(variable.type)),
                     variable.type});
}

bool Source::read_ahead(const VariableDefinition& variable, const Box& box) {
    const std::optional<StoredChunks> chunks = locate_stored(variable, box);
    if (!chunks || chunks->is_cached()) {
        return false;
    }
    chunks->for_each_stretch(
        [&](std::size_t address, std::size_t bytes) { chunks->image.file().read_ahead(address, bytes); });
    return true;
}

std::optional<Piece> Source::piece_of(const Batch::Item& item, std::optional<std::size_t> step,
                                      Missing missing) {
    const TypedView seen = typed_view(item.variable);
    auto piece = checked_piece(2 * index_of(seen.stored()) + (seen.is_twin() ? 1 : 0),
                               {seen.seen(), seen.stored().has_steps(), step}, item.selection, item.values,
                               Direction::read);
    if (piece) {
        check_written(seen, piece->region, std::max(missing, item.selection.missing));
        check_open();
    }
    if (piece && piece->type != seen.narrow_type()) {
        piece->memory = converted(piece->memory, seen.conversion(contents_.own_fill(item.variable.name)));
        piece->type = seen.narrow_type();
    }
    check_decodable(item.variable.name);
    return piece;
}

void Source::get(const AnyVariable& variable, const Selection& selection, const AnyView& values,
                 Missing missing) {
    std::optional<Piece> piece;
    const std::optional<StoredChunks> chunks = here([&]() -> std::optional<StoredChunks> {
        piece = piece_of({variable, selection, values}, std::nullopt, missing);
        return piece ? chunks_for(*piece) : std::nullopt;
    });
    if (piece && !(chunks && try_to_read(*chunks, *piece))) {
        here([&] { get_undisturbed(*piece); });
    }
}

/// Nothing unless the piece is a box of cells as they are stored, into memory that is contiguous.
std::optional<StoredChunks> Source::chunks_for(const Piece& piece) {
    const TypedView typed = view_of_number(piece.variable);
    const Box box = typed.to_stored(piece.region.box);
    if (!piece.region.is_box() || piece.map || contiguous(piece.memory) == nullptr ||
        piece.memory.bytes != box.cells() * size_of(typed.stored().type)) {
        return std::nullopt;
    }
    // The two-phase reader keeps what it has read around a small box, for the next one.
    if (piece.memory.bytes < mebibyte && contents_.filters[typed.stored().name].empty()) {
        return std::nullopt;
    }
    check_not_revoked(piece);
    std::optional<StoredChunks> chunks = locate_stored(typed.stored(), box);
    return chunks && chunks->is_worthwhile() ? std::move(chunks) : std::nullopt;
}

/// False if that failed, or a writer came between. The slow way then copes, or says why not.
bool Source::try_to_read(const StoredChunks& chunks, const Piece& piece) {
    Status status;
    status.insist([&] { chunks.read(contiguous(piece.memory), threads_); });
    return !status.failure() &&
           here([&] { return file_ && file_->is_as_located(chunks) && !overwrites_->may_be_behind(); });
}

Catalogue& Source::catalogue() {
    return records_.catalogue([this]() -> SteadyFile& {
        check_open();
        return *file_;
    });
}

std::vector<std::string> Source::read_strings(const StringVariable& variable) {
    check_open();
    return at("cannot read " + variable_title(variable.name), [&] { return file_->read_strings(variable); });
}

std::optional<double> Source::compression_ratio(const VariableDefinition& variable) {
    check_open();
    std::size_t bytes = 0;
    if (!contents_.filters[variable.name].empty()) {
        try_to([&] { bytes = file_->stored_bytes(variable); });  // Its index may be damaged.
    }
    const std::size_t cells = holdings_[index_of(variable)].written_cells;
    return bytes == 0 || cells == 0
               ? std::nullopt
               : std::optional(static_cast<double>(cells) * static_cast<double>(size_of(variable.type)) /
                               static_cast<double>(bytes));
}

/// Throws if a writer has revoked cells of the piece, and has not checkpointed them again.
void Source::check_not_revoked(const Piece& piece) {
    const TypedView typed = view_of_number(piece.variable);
    const std::optional<std::size_t> recorded = holding(typed).recorded;
    const auto a_gap = [&] {
        const CellSet* written = recorded ? overwrites_->written(*recorded) : nullptr;
        return written != nullptr ? a_gap_of(typed, piece.region, *written) : std::nullopt;
    };
    if (!a_gap() || (fills_ && a_gap_of(typed, piece.region, holding(typed).written))) {
        return;
    }
    catch_up(true);
    two_phase_->forget();
    if (const std::optional<Box> gap = a_gap()) {
        fail(ErrorCode::missing_data,
             "cells of \"{}\" are missing: a writer has revoked {} since this reader found it written, and "
             "has not "
             "checkpointed it again",
             typed.stored().name, to_string(*gap));
    }
}

/// Reads the piece again while a writer has overwritten it meanwhile, so that it never has old and new
/// values.
void Source::get_undisturbed(const Piece& piece) {
    const TypedView typed = view_of_number(piece.variable);
    const std::size_t recorded = holding(typed).recorded.value_or(SIZE_MAX);
    const Box box = typed.to_stored(piece.region.box);
    for (bool is_right = false; !is_right;) {
        check_not_revoked(piece);
        two_phase_->get(piece);
        if (!overwrites_->may_be_behind()) {
            return;
        }
        const std::optional<std::uint64_t> before = overwrites_->digest(recorded, box);
        catch_up();
        two_phase_->forget();
        is_right = before && before == overwrites_->digest(recorded, box);
    }
}

bool Source::was_overwritten(const Record& record) {
    catch_up();
    return overwrites_->has_changed(record);
}

void Source::get_all(const Batch& batch, std::optional<std::size_t> step, Missing missing,
                     const Error* fault) {
    const std::lock_guard lock(mutex_);
    at(name_, [&] {
        check_open();
        std::vector<Piece> pieces;
        comm_.all_or_none([&] {
            throw_if_any(fault);
            PieceList list;
            for (const Batch::Item& item : batch.items()) {
                if (const auto piece = piece_of(item, step, missing)) {
                    list.add(*piece);
                }
            }
            pieces = list.finish();
            if (catch_up()) {
                two_phase_->forget();
            }
            std::ranges::for_each(pieces, [&](const Piece& piece) { check_not_revoked(piece); });
        });
        // No rank has failed here, so all enter the collective call.
        if (!comm_.is_alone()) {
            if (comm_.allreduce(fills_ ? 1 : 0, MPI_MAX) != 0) {  // They read for one another.
                start_to_fill();
            }
            comm_.all_or_none([&] { two_phase_->get_all(pieces); });
        }
        comm_.all_or_none([&] {
            if (comm_.is_alone() || overwrites_->may_be_behind()) {
                std::ranges::for_each(pieces, [&](const Piece& piece) { get_undisturbed(piece); });
            }
        });
    });
}

/// As `read` takes it. Nothing if none of it is written.
std::optional<StoredChunks> Source::locate(std::size_t number, const Box& box) {
    const TypedView seen = view_of_number(number);
    const Box cells = seen.to_stored(box);
    return !seen.splits_cells(box) && holding(seen).written.may_overlap(cells)
               ? locate_stored(seen.stored(), cells)
               : std::nullopt;
}

/// A box in one tile of a variable or its twin, with no conversion.
void Source::read(std::size_t number, const Box& box, std::byte* values) {
    const TypedView seen = view_of_number(number);
    const VariableDefinition& stored = seen.stored();
    const Box cells = seen.to_stored(box);
    if (!seen.splits_cells(box)) {
        read_filled(stored, cells, values);
        return;
    }
    const std::size_t cell_bytes = size_of(stored.type);
    const std::size_t part_bytes = cell_bytes / 2;
    std::byte* both = scratch_.get(cells.cells() * cell_bytes);
    read_filled(stored, cells, both);
    copy_rows(both + box.start[cells.start.size()] * part_bytes, static_cast<std::ptrdiff_t>(cell_bytes),
              values, static_cast<std::ptrdiff_t>(part_bytes), cells.cells(), part_bytes);
}

void Source::read_filled(const VariableDefinition& variable, const Box& box, std::byte* values) {
    const CellSet& written = holdings_[index_of(variable)].written;
    if (!fills_ || written.may_overlap(box)) {
        read_stored(variable, box, values);
    }
    if (fills_) {
        fill_regions({values, box, size_of(variable.type)}, written.holes_in({box}),
                     fill_of_missing(variable, contents_.own_fill(variable.name)));
    }
}

/// Null if the file alone gives the box.
JournaledValues* Source::journaled_for(const VariableDefinition& variable, const Box& box) {
    JournaledValues* journaled = overwrites_->journaled();
    const std::optional<std::size_t>& number = holdings_[index_of(variable)].recorded;
    return journaled != nullptr && number && journaled->concerns(*number, box) ? journaled : nullptr;
}

std::optional<StoredChunks> Source::locate_stored(const VariableDefinition& variable, const Box& box) {
    const bool needs_filling = fills_ && !holdings_[index_of(variable)].written.holes_in({box}).empty();
    return !needs_filling && journaled_for(variable, box) == nullptr ? file_->locate(variable, box)
                                                                     : std::nullopt;
}

bool Source::catch_up(bool anyway) {
    const bool has_read_anew = overwrites_->catch_up(anyway);
    if (has_read_anew) {
        file_->forget_metadata();
    }
    return has_read_anew;
}

/// A running writer reuses the room of logged values and of compressed chunks once the file has them
/// elsewhere.
void Source::read_stored(const VariableDefinition& variable, const Box& box, std::byte* values) {
    try {
        JournaledValues* journaled = nullptr;
        for (int looks = 1; (journaled = journaled_for(variable, box)) != nullptr; ++looks) {
            Status status;
            status.insist([&] {
                journaled->read(*file_, holdings_[index_of(variable)].recorded.value(), variable, box,
                                values);
            });
            const bool may_have_moved =
                !contents_.filters[variable.name].empty() && overwrites_->has_metadata_changed();
            if ((!status.failure() && !may_have_moved) || looks == most_looks || !catch_up(true)) {
                return status.throw_if_failed();
            }
        }
        file_->read(variable, box, values);
    } catch (const Error&) {
        throw current_error(fmt::format("cannot read box {} of \"{}\"", to_string(box), variable.name));
    }
}

}  // namespace slabio::detail
