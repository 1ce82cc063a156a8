#include "writer/opening.hpp"

#include "progress/summary.hpp"
#include "reader/survey.hpp"
#include "schema/facts.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"
#include "writer/storage.hpp"

namespace slabio::detail {
namespace {

namespace fs = std::filesystem;

/// The file is made under another name and then renamed, so that it appears whole or not at all.
void create(Opening& opening, const Schema& schema, const Settings& settings, JournalOwner& journal) {
    Blueprint blueprint = blueprint_of(schema, opening.format, settings);
    opening.chunks = blueprint.chunks;
    for (const CompressionSettings& compression : blueprint.compression) {
        opening.filters.push_back(filters_for(compression));
    }
    const Dimension* unlimited = schema.find_unlimited();
    opening.steps = unlimited != nullptr ? unlimited->length : 0;
    opening.id = random_id();
    blueprint.label = to_text(Label{opening.id});
    const fs::path draft = opening.path.string() + ".slabio-new";
    try {
        create_file(opening.format, draft, blueprint, settings.mpi_hints);
        if (file_exists(opening.path)) {
            fs::permissions(draft, fs::status(opening.path).permissions());
        }
        PosixFile(draft, PosixFile::Access::write).sync();
        journal.restart({opening.table, {}, {opening.steps}}, opening.id);
        fs::rename(draft, opening.path);
    } catch (const std::exception&) {
        std::error_code ignored;
        fs::remove(draft, ignored);
        throw;
    }
    sync_directory_of(opening.path);
}

void check_can_resume(const Stored& stored, const Schema& in_file, const Schema& schema) {
    if (stored.label.state == FileState::foreign) {
        fail(ErrorCode::bad_file,
             "cannot resume a file that slabio did not write, since nothing tells its holes from its data");
    }
    if (!stored.problem.empty()) {
        fail(ErrorCode::bad_file, "cannot resume: {}. Mode::create starts anew", stored.problem);
    }
    if (const auto difference = first_difference(stored_facts(in_file), "in the file", stored_facts(schema),
                                                 "in the program's schema")) {
        fail(ErrorCode::schema_mismatch, "cannot resume, since the schemas differ: {}", *difference);
    }
    for (const RecordedVariable& variable : stored.ledger.table) {
        try {
            if (schema.variables()[schema.index_of(variable)].has_steps() != variable.has_steps) {
                fail(ErrorCode::schema_mismatch, "{} has steps in only one of them",
                     variable_title(variable.name));
            }
        } catch (const Error& error) {
            fail(ErrorCode::schema_mismatch,
                 "cannot resume, since the schema differs from the file's records: {}", error.what());
        }
    }
    if (stored.ledger.table.size() != schema.variables().size()) {
        fail(ErrorCode::schema_mismatch, "cannot resume: another program added variables to the file");
    }
}

/// The journal gets the records first, and the file then names that journal: a kill in between leaves the
/// file closed, as it was.
void mark_open(Opening& opening, const Ledger& ledger, const Hints& hints, JournalOwner& journal) {
    opening.id = random_id();
    journal.restart(ledger, opening.id);
    check_room_beside(opening.path, metadata_margin);
    RangeAttributes stale;
    for (const RecordedVariable& variable : ledger.table) {
        if (variable.owns_range) {
            stale.emplace_back(variable.name, std::nullopt);
        }
    }
    watch_for_disk_faults([&] {
        const auto file =
            open_for_writing(opening.format, {opening.path, Access::write_metadata, MPI_COMM_SELF, hints});
        file->set_label(to_text(Label{opening.id}));
        file->set_ranges(stale);
        file->close();
    });
    PosixFile(opening.path, PosixFile::Access::write).sync();
}

void resume(Opening& opening, const Schema& schema, const Settings& settings, Custody& custody) {
    auto [format, file, stored] = survey(opening.path);
    Contents contents = describe(*file, stored);
    file.reset();
    opening.format = format;
    check_can_resume(stored, contents.schema, schema);
    Ledger& ledger = stored.ledger;
    Unions unions;
    for (std::size_t i = 0; i < ledger.table.size(); ++i) {
        const AnyVariable& variable = ledger.table[i];
        opening.written[i] = summarise(records_of(ledger, i), variable.shape, Triangle::none, unions).written;
        opening.chunks.push_back(contents.chunks[variable.name]);
        opening.filters.push_back(contents.filters[variable.name]);
        check_can_compress(variable, opening.chunks[i], opening.filters[i], settings);
    }
    const Dimension* unlimited = contents.schema.find_unlimited();
    opening.steps = ledger.steps.steps;
    opening.stored_steps = unlimited != nullptr ? unlimited->length : 0;
    opening.table = ledger.table;
    opening.epoch = stored.next_epoch;
    opening.id = stored.label.id;
    if (stored.label.state != FileState::open) {
        mark_open(opening, ledger, settings.mpi_hints, *custody.journal);
    } else {
        recover_file(format, opening.path);
    }
    custody.earlier_records = std::move(ledger.records);
}

}  // namespace

Opening prepare_file(const fs::path& path, const Schema& schema, Mode mode, const Settings& settings,
                     Custody& custody) {
    Opening opening;
    opening.path = real_path(path);
    if (std::error_code ignored; !fs::is_directory(opening.path.parent_path(), ignored)) {
        fail(ErrorCode::io, "cannot write the file: there is no directory {}",
             opening.path.parent_path().string());
    }
    file_exists(opening.path);  // Refuses a device or a directory before anything is made beside it.
    custody.journal = std::make_unique<JournalOwner>(opening.path);

    const bool exists = file_exists(opening.path);
    if (exists && mode == Mode::create_new) {
        fail(ErrorCode::exists, "the file exists already, and the mode is create_new");
    }
    // Opening it also refuses a write-protected file, which a rename would not.
    const bool has_content = exists && PosixFile(opening.path, PosixFile::Access::write).size() > 0;
    opening.written.resize(schema.variables().size());
    if (mode == Mode::resume && has_content) {
        resume(opening, schema, settings, custody);
    } else {
        opening.format =
            settings.file.format == Format::automatic ? format_for_name(path) : settings.file.format;
        opening.table = table_of(schema);
        create(opening, schema, settings, *custody.journal);
    }
    opening.journal_offset = custody.journal->first_free_offset();
    return opening;
}

Bytes encode(const Opening& opening) {
    Encoder encoder;
    encoder.text(opening.path.string());
    encoder.number(static_cast<std::uint64_t>(opening.format));
    encoder.number(opening.id);
    encoder.number(opening.epoch);
    encoder.number(opening.journal_offset);
    encoder.number(opening.steps);
    encoder.number(opening.stored_steps);
    encode(encoder, opening.table);
    EntryWriter written(opening.table);
    for (std::size_t i = 0; i < opening.table.size(); ++i) {
        encoder.shape(opening.chunks[i]);
        encoder.shape(opening.filters[i]);
        written.add(i, opening.written[i]);
    }
    encoder.raw(written.take());
    return encoder.take();
}

Opening decode_opening(ByteSpan bytes) {
    Decoder decoder(bytes);
    Opening opening;
    opening.path = decoder.text();
    opening.format = static_cast<Format>(decoder.number());
    opening.id = decoder.number();
    opening.epoch = decoder.number();
    opening.journal_offset = decoder.number();
    opening.steps = decoder.number();
    opening.stored_steps = decoder.number();
    opening.table = decode_table(decoder);
    for (std::size_t i = 0; i < opening.table.size(); ++i) {
        opening.chunks.push_back(decoder.shape());
        const Shape filters = decoder.shape();
        opening.filters.emplace_back(filters.begin(), filters.end());
    }
    opening.written = EntryReader(opening.table).read_regions(decoder.rest());
    return opening;
}

}  // namespace slabio::detail
