#include "bindings/c/boundary.hpp"

#include "comm/communicator.hpp"
#include "reader/source.hpp"
#include "writer/calls.hpp"

namespace slabio::detail {
namespace {

static_assert(SLABIO_ERROR_DEVICE == static_cast<int>(ErrorCode::device));
static_assert(SLABIO_CHAR == static_cast<int>(Type::character));
static_assert(SLABIO_BIT_XOR == static_cast<int>(Builtin::bit_xor));
static_assert(SLABIO_MAX_DIMENSIONS == max_dimensions);

thread_local std::string last_message;
thread_local const char* last_text = "";

}  // namespace

slabio_status status_of_failure() noexcept {
    try {
        const Error error = current_error();
        last_message = error.what();
        last_text = last_message.c_str();
        return static_cast<slabio_status>(error.code());
    } catch (const std::bad_alloc&) {
        last_text = "out of memory";
        return SLABIO_ERROR_OUT_OF_MEMORY;
    } catch (...) {
        last_text = "an exception of an unknown type";
        return SLABIO_ERROR_INTERNAL;
    }
}

void convert_together(MPI_Comm comm, const char* path, const std::function<void()>& convert) {
    at(optional_text(path), [&] {
        Communicator(comm).all_or_none([&] {
            required(path, "path");
            convert();
        });
    });
}

std::optional<Error> fault_of(const std::function<void()>& convert) {
    try {
        convert();
        return std::nullopt;
    } catch (const std::exception&) {
        return current_error();
    }
}

void Refusal::define(Writer& writer, const Error& fault) {
    Session& session = writer.session();
    session.call([&] { define_schema(session, {}, &fault); });
}

void Refusal::append(Writer& writer, const Error& fault) {
    Session& session = writer.session();
    session.call([&] { append_rows(session, {}, 0, &fault); });
}

void Refusal::rewind(Writer& writer, const Error& fault) {
    Session& session = writer.session();
    session.call([&] { rewind_steps(session, 0, &fault); });
}

void Refusal::plan(Writer& writer, const Error& fault) {
    Session& session = writer.session();
    session.call([&] { plan_boxes(session, {}, {}, &fault); });
}

void Refusal::put_strings(Writer& writer, const Error& fault) {
    Session& session = writer.session();
    session.call([&] { put_string_rows(session, {}, {}, 0, &fault); });
}

void Refusal::leave(Writer& writer, bool has_exception) {
    writer.session().end(has_exception);
}

void Refusal::put_all(Writer& writer, const Error& fault) {
    Session& session = writer.session();
    session.call([&] { put_batch(session, {}, &fault); });
}

void Refusal::put_reduced(Writer& writer, std::optional<MPI_Comm> group, const Error& fault) {
    Session& session = writer.session();
    session.call(
        [&] { put_reduction(session, {}, {}, AnyView({}, nullptr, 0), Builtin::sum, group, &fault); });
}

void Refusal::window(const Neighbourhood& neighbourhood, const Error& fault) {
    const AnyWindow never_made(neighbourhood, {}, {}, {}, 1, &fault);
}

void Refusal::get_all(const Reader& reader, const Error& fault) {
    reader.source().get_all({}, {}, Missing::error, &fault);
}

}  // namespace slabio::detail

const char* slabio_last_error() {
    return slabio::detail::last_text;
}
