#include <map>

#include "random/cuts.hpp"

namespace slabio::test {
namespace {

using Kind = Call::Kind;

Settings draw_settings(Chance& chance, const Design& design) {
    Settings settings;
    for (const Field& field : design.fields) {
        if (field.codec != Codec::none) {
            settings.variables.push_back(
                {field.name, {{"compression.codec", field.codec == Codec::zstd ? "zstd" : "deflate"}}});
        }
    }
    if (chance.one_in(3)) {
        return settings;  // The defaults matter most.
    }
    settings.write.buffer = chance.one_of<std::size_t>({16, 64, 256, 1000, 4096, 16384}) << 10U;
    if (chance.one_in(3)) {
        settings.write.route = chance.one_of({Route::automatic, Route::exchange, Route::collective});
    }
    if (chance.one_in(3)) {
        settings.write.transport = chance.one_of({Transport::posix, Transport::direct, Transport::mpiio});
    }
    if (chance.one_in(4)) {
        settings.write.aggregators = chance.between(1, 2);
    }
    if (chance.one_in(4)) {
        settings.sync.mode = chance.one_of({SyncMode::independent, SyncMode::independent, SyncMode::off});
    }
    if (chance.one_in(5)) {
        settings.file.coherent = false;
        settings.file.lock_timeout = 1;  // A resume waits for a fifth of it.
    }
    settings.sync.checkpoints = chance.one_of<std::size_t>({1, 3, 20});
    settings.sync.background = chance.one_of({Background::automatic, Background::on, Background::off});
    settings.sync.max_interval = chance.one_of({600.0, 600.0, 600.0, 0.002});
    settings.file.fill = chance.one_of({Fill::automatic, Fill::automatic, Fill::automatic, Fill::first});
    return settings;
}

/// Writes a run's calls down, one after another.
class Author {
public:
    Author(const Design& design, const Job& job, const Growth& start)
        : design_(design),
          job_(job),
          chance_(design.seed * 100 + job.number + 1),
          growth_(start),
          has_had_steps_(start.fields > 0 && design.has(step_axis, start.fields)) {}

    Program write() {
        program_.settings = draw_settings(chance_, design_);
        program_.mode = growth_.fields == 0 ? chance_.one_of({Mode::create, Mode::resume})
                                            : chance_.one_of({Mode::resume, Mode::resume, Mode::append});
        growth_.fields = std::max(growth_.fields, design_.first_fields);
        program_.schema_fields = chance_.one_of({design_.first_fields, growth_.fields});
        add({Kind::open});
        for (std::size_t left = chance_.between(4, 24); left > 0; --left) {
            add_anything();
        }
        add_slabs();
        const bool dies_with_work_unsaved = job_.is_killed && chance_.one_in(2);
        if (dies_with_work_unsaved) {
            add_unsaved_work();
        }
        const std::size_t ending = program_.calls.size();
        add_ending();
        if (job_.is_killed) {
            draw_kill(dies_with_work_unsaved ? ending : draw_fatal_call(), dies_with_work_unsaved);
        }
        return std::move(program_);
    }

private:
    [[nodiscard]] const Field& field_of(const Piece& piece) const { return design_.fields[piece.field]; }
    [[nodiscard]] bool has(Axis axis) const { return design_.has(axis, growth_.fields); }

    void add(Call call) { program_.calls.push_back(std::move(call)); }

    /// Such a call orders the ranks' puts.
    void add_collective(Call call) {
        add(std::move(call));
        users_.clear();
    }

    void add_anything() {
        const std::size_t choice = chance_.between(0, 19);
        const std::size_t field = chance_.between(0, growth_.fields - 1);
        const Axis axis = design_.fields[field].axis;
        if (axis != fixed_axis && (choice < 4 || growth_.lengths.at(axis) == 0)) {
            add_growth(axis);
            add_round(field);
        } else if (choice == 4 || choice == 5) {
            add_definition();
        } else if (choice == 6 || choice == 7) {
            add_collective({Kind::checkpoint});
        } else if (choice == 8 && has(step_axis)) {
            growth_.lengths[step_axis] -= std::min(growth_.lengths[step_axis], chance_.between(0, 3));
            add_collective({.kind = Kind::rewind_to_step, .number = growth_.lengths[step_axis]});
        } else if (choice == 9 || choice == 10) {
            add_gets(field);
        } else {
            add_round(field);
        }
    }

    void add_growth(Axis axis) {
        std::size_t& length = growth_.lengths.at(axis);
        has_had_steps_ = has_had_steps_ || axis == step_axis;
        if (axis == step_axis && !chance_.one_in(5)) {
            ++length;
            add_collective({Kind::next_step});
            return;
        }
        Call call{.kind = Kind::append, .number = axis};
        const std::size_t most = axis == step_axis ? 1 : chance_.size_up_to(30'000 / job_.ranks);
        for (std::size_t rank = 0; rank < job_.ranks; ++rank) {
            length += call.shares.emplace_back(chance_.between(length == 0 ? 1 : 0, most));
        }
        add_collective(call);
    }

    void add_definition() {
        // CDF-5 refuses a variable that would move the steps.
        if (growth_.fields < design_.fields.size() && !(design_.is_cdf5 && has_had_steps_)) {
            growth_.fields = chance_.between(growth_.fields + 1, design_.fields.size());
            add_collective({.kind = Kind::define, .number = growth_.fields});
        } else {
            add_collective({.kind = Kind::attribute, .number = ++growth_.label});
        }
    }

    /// One that changes no value, unless it finishes a step.
    void add_meeting(bool may_grow) {
        if (may_grow && has(step_axis) && chance_.one_in(3)) {
            add_growth(step_axis);
        } else if (may_grow && chance_.one_in(3)) {
            add_definition();
        } else {
            add_collective({chance_.one_of({Kind::checkpoint, Kind::put_all, Kind::plan})});
        }
    }

    /// Notes which rank uses the piece's cells. False, and nothing is noted, if that would race with another.
    bool claim(const Piece& piece) {
        std::vector<std::uint8_t>& users = users_[piece.field];
        users.resize(growth_.shape_of(field_of(piece)).cells());
        const auto user = static_cast<std::uint8_t>(piece.rank + 1);
        bool is_free = true;
        if (job_.ranks > 1) {
            for_each_cell(field_of(piece), piece, [&](std::size_t cell) {
                is_free = is_free && (cell == no_cell || users[cell] == 0 || users[cell] == user);
            });
        }
        if (job_.ranks > 1 && is_free) {
            for_each_cell(field_of(piece), piece, [&](std::size_t cell) {
                if (cell != no_cell) {
                    users[cell] = user;
                }
            });
        }
        return is_free;
    }

    /// Adds a call with one piece, after a collective one if that is needed.
    void add_ordered(Kind kind, Piece piece) {
        if (!claim(piece)) {
            add_meeting(false);
            claim(piece);
        }
        name_step(piece);
        add({kind, {piece}});
    }

    /// Mostly all of the field, of its last step, or of its latest rows.
    Box draw_frame(const Field& field) {
        const Shape shape = growth_.shape_of(field);
        if (uses_whole_frames_) {
            return whole(shape);
        }
        Box frame = chance_.one_in(3) ? chance_.box_in(shape) : whole(shape);
        if (field.axis == step_axis && !chance_.one_in(6)) {
            frame.start[0] = chance_.one_in(4) ? chance_.between(0, shape[0] - 1) : shape[0] - 1;
            frame.count[0] = 1;
        } else if (field.axis >= row_axis && chance_.one_in(2)) {
            frame.count[0] = shape[0] - frame.start[0];
        }
        return frame;
    }

    std::vector<Piece> draw_maps(std::size_t number, const Box& frame) {
        const Field& field = design_.fields[number];
        std::vector<Piece>& maps = last_maps_[number];
        if (maps.empty() || uses_whole_frames_ || chance_.one_in(2)) {
            const std::size_t cells =
                field.axis == step_axis ? field.inner.cells() : growth_.shape_of(field).cells();
            const std::size_t start = chance_.one_in(3) ? chance_.between(0, cells - 1) : 0;
            maps = cut_into_maps(chance_, {start, cells - start}, job_.ranks);
        }
        for (Piece& piece : maps) {
            piece.box = frame;
        }
        return maps;
    }

    /// Disjoint ones of a field, with values. None if the field has no cells yet.
    std::vector<Piece> draw_pieces(std::size_t number, bool only_boxes) {
        const Field& field = design_.fields[number];
        if (growth_.shape_of(field).cells() == 0) {
            return {};
        }
        const Box frame = draw_frame(field);
        const std::size_t form =
            only_boxes || frame.count.empty() ? 0 : chance_.between(uses_whole_frames_ ? 2 : 0, 3);
        std::vector<Piece> pieces = form < 2    ? cut_into_boxes(chance_, frame, job_.ranks)
                                    : form == 2 ? cut_into_strides(chance_, frame, job_.ranks)
                                                : draw_maps(number, frame);
        if (chance_.one_in(3)) {
            chance_.shuffle(pieces);
            pieces.resize(chance_.between(1, pieces.size()));
        }
        add_values(number, pieces);
        return pieces;
    }

    void add_values(std::size_t number, std::vector<Piece>& pieces) {
        const Type type = design_.fields[number].type;
        const bool is_converted = !is_complex(type) && chance_.one_in(4);
        const auto bits = chance_.one_of<std::size_t>({0, 2, 6, type == Type::int8 ? 6U : 14U});
        for (Piece& piece : pieces) {
            piece.field = number;
            piece.id = ++pieces_;
            piece.is_converted = is_converted;
            piece.bits = bits;
            piece.least = chance_.between(1, (type == Type::int8 ? 120 : 30'000) - (std::size_t{1} << bits));
        }
    }

    void name_step(Piece& piece) {
        if (field_of(piece).axis == step_axis &&
            (piece.map || (piece.box.count[0] == 1 && chance_.one_in(2)))) {
            const bool is_current = piece.box.start[0] + 1 == growth_.lengths[step_axis];
            piece.step = is_current && (piece.is_reduced || chance_.one_in(2)) ? Piece::Step::current
                                                                               : Piece::Step::by_at_step;
        }
        if (piece.is_reduced && piece.step == Piece::Step::by_at_step) {
            piece.step = Piece::Step::in_box;
        }
    }

    void make_reduced(std::vector<Piece>& pieces) {
        for (Piece& piece : pieces) {
            piece.is_reduced = true;
            piece.group =
                chance_.one_of({Piece::Group::all, Piece::Group::reversed, Piece::Group::alternate});
            piece.rank =
                piece.group == Piece::Group::alternate ? piece.rank % 2 : piece.callers(job_.ranks)[0];
        }
    }

    /// Pieces of one field, all put in one way.
    void add_round(std::size_t field) {
        const Kind kind = chance_.one_of(
            {Kind::put, Kind::put, Kind::span, Kind::span, Kind::put_all, Kind::put_all, Kind::put_reduced});
        const bool is_planned = chance_.one_in(4);
        std::vector<Piece> pieces = draw_pieces(field, is_planned || kind == Kind::put_reduced);
        if (kind == Kind::put_reduced) {
            make_reduced(pieces);
        }
        if (is_planned) {
            add_plan(field, pieces);
        }
        if (kind == Kind::put_all) {
            add_batch(pieces, !is_planned);
        } else if (kind == Kind::span) {
            add_spans(pieces);
        } else {
            add_puts(kind, pieces);
        }
    }

    void add_plan(std::size_t field, std::vector<Piece>& pieces) {
        for (Piece& piece : pieces) {
            piece.is_planned = true;
        }
        add_collective({Kind::plan, pieces, field});
        if (chance_.one_in(4)) {
            chance_.shuffle(pieces);
        }
    }

    void add_puts(Kind kind, const std::vector<Piece>& pieces) {
        for (const Piece& piece : pieces) {
            if (chance_.one_in(4 * pieces.size())) {
                add_meeting(true);
            }
            if (chance_.one_in(4 * pieces.size())) {
                add({Kind::barrier});
            }
            add_ordered(kind, piece);
        }
    }

    /// Several may be out at once, and while the ranks meet.
    void add_spans(std::vector<Piece> pieces) {
        while (!pieces.empty()) {
            std::vector<Piece> out(chance_.one_in(2) ? 1 : chance_.size_up_to(pieces.size()));
            for (Piece& piece : out) {
                piece = pieces.back();
                pieces.pop_back();
                name_step(piece);
                add({Kind::span, {piece}});
            }
            if (chance_.one_in(6 + pieces.size())) {
                add_meeting(true);
            }
            chance_.shuffle(out);
            for (const Piece& piece : out) {
                !piece.is_planned&& chance_.one_in(10) ? add({Kind::drop_span, {piece}})
                                                       : add_ordered(Kind::put_span, piece);
            }
        }
    }

    /// Further pieces may be of any field, and may overlap the earlier ones of their own rank.
    void add_batch(std::vector<Piece> pieces, bool may_have_more) {
        while (may_have_more && chance_.one_in(2)) {
            const std::vector<Piece> more = draw_pieces(chance_.between(0, growth_.fields - 1), false);
            pieces.insert(pieces.end(), more.begin(), more.end());
        }
        users_.clear();
        Call call{Kind::put_all};
        for (Piece& piece : pieces) {
            if (claim(piece)) {
                name_step(piece);
                call.pieces.push_back(piece);
            }
        }
        add_collective(call);
    }

    void add_gets(std::size_t field) {
        // Compressed chunks that a rank has put to can be read only after a collective call.
        if (design_.fields[field].codec != Codec::none && users_.contains(field)) {
            add_meeting(false);
        }
        for (const Piece& piece : draw_pieces(field, false)) {
            add_ordered(Kind::get, piece);
        }
    }

    /// Large pieces that are alone in their chunks take paths of their own, which copy less.
    void add_slabs() {
        const auto cells = [&](const Field& field) { return growth_.shape_of(field).cells(); };
        const auto fields = std::span(design_.fields).first(growth_.fields);
        const auto largest = std::ranges::max_element(fields, {}, cells);
        const Shape shape = growth_.shape_of(*largest);
        for (std::size_t left = cells(*largest) > 1 ? chance_.between(0, 2) : 0; left > 0; --left) {
            Box slab = whole(shape);
            const std::size_t d = largest->axis == step_axis && shape.size() > 1 ? 1 : 0;
            slab.count[d] = std::max<std::size_t>(shape[d] * chance_.between(1, 7) / 8, 1);
            slab.start[d] = chance_.between(0, shape[d] - slab.count[d]);
            std::vector<Piece> pieces{{.rank = chance_.between(0, job_.ranks - 1), .box = slab}};
            add_values(static_cast<std::size_t>(largest - fields.begin()), pieces);
            add_meeting(false);
            if (chance_.one_in(3)) {
                make_reduced(pieces);
                add_puts(Kind::put_reduced, pieces);
            } else {
                add_spans(pieces);
            }
            add_meeting(false);
            add_ordered(Kind::get, {.field = pieces[0].field, .rank = pieces[0].rank, .box = slab});
        }
    }

    /// What a kill is most likely to spoil: fields are written and saved, and then they grow and some of
    /// their cells, old and new, are put again.
    void add_unsaved_work() {
        const std::size_t first = chance_.between(0, growth_.fields - 1) / 2;
        uses_whole_frames_ = true;
        for (const bool is_saved : {true, false}) {
            for (const Axis axis : {step_axis, row_axis, other_row_axis}) {
                if (has(axis)) {
                    add_growth(axis);
                }
            }
            for (std::size_t field = first; field < growth_.fields; ++field) {
                add_batch(draw_pieces(field, is_saved), false);
            }
            if (is_saved) {
                add_collective({Kind::checkpoint});
            }
        }
    }

    /// Some runs write all that the file lacks, as a restarted job does. Some leave planned boxes undone.
    void add_ending() {
        const std::size_t choice = chance_.between(0, 3);
        for (std::size_t field = 0; field < growth_.fields; ++field) {
            const Shape shape = growth_.shape_of(design_.fields[field]);
            if (choice < 2 && shape.cells() > 0 && (choice == 0 || chance_.one_in(2))) {
                std::vector<Piece> pieces = cut_into_boxes(chance_, whole(shape), job_.ranks);
                add_values(field, pieces);
                add_plan(field, pieces);
                pieces.resize(choice == 0 ? pieces.size() : chance_.between(0, pieces.size()));
                for (const Piece& piece : pieces) {
                    add_ordered(Kind::put, piece);
                }
            }
        }
        add({chance_.one_in(5) ? Kind::destroy : Kind::close});
    }

    /// Mostly right after a collective call or at one, since only those change much on the disk.
    std::size_t draw_fatal_call() {
        const std::vector<Call>& calls = program_.calls;
        std::vector<std::size_t> choices;
        for (std::size_t i = 1; i < calls.size(); ++i) {
            if (calls[i].kind != calls[i - 1].kind || calls[i].kind == Kind::put_all) {
                const bool is_among_spans = calls[i].kind == Kind::span || calls[i].kind == Kind::put_span;
                choices.insert(choices.end(), is_among_spans ? 1 : 4, i);
            }
        }
        const std::size_t first = chance_.between(0, choices.size() - 1);
        return choices[std::max(first, chance_.between(0, choices.size() - 1))];
    }

    /// A rank that `lingers` gives its I/O threads, and the other ranks, time to get further.
    void draw_kill(std::size_t fatal_call, bool lingers) {
        constexpr std::size_t longest = 50'000;
        program_.fatal_call = fatal_call;
        program_.victim = chance_.between(0, job_.ranks - 1);
        program_.waits_to_die = lingers || chance_.one_in(3);
        program_.delay = lingers ? longest : chance_.size_up_to(longest);
    }

    const Design& design_;
    const Job& job_;
    Chance chance_;
    Growth growth_;
    bool has_had_steps_;
    bool uses_whole_frames_ = false;
    Program program_;
    std::size_t pieces_ = 0;
    /// By field: for each cell, 1 + the rank that has used it since the last collective call, or 0.
    std::map<std::size_t, std::vector<std::uint8_t>> users_;
    std::map<std::size_t, std::vector<Piece>> last_maps_;
};

}  // namespace

Program draw_program(const Design& design, const Job& job, const Growth& start) {
    return Author(design, job, start).write();
}

}  // namespace slabio::test
