#include <slabio/writer.hpp>

#include "support/fail.hpp"
#include "writer/calls.hpp"
#include "writer/copying.hpp"
#include "writer/lookup.hpp"

namespace slabio {
namespace {

using detail::at;
using detail::Session;

AnyVariable named_variable(const detail::VariableTable& variables, const std::string& name, Type type,
                           bool converts) {
    AnyVariable variable{name, type, variables[variables.number_of(name)].shape, converts};
    static_cast<void>(variables.number_of(variable));
    return variable;
}

void dispose_of(std::unique_ptr<Session> session) noexcept {
    if (!session) {
        return;
    }
    session->end();
    if (session->is_abandoned()) {
        // Only all ranks together can close its file. It lives on for its hook to do so in MPI_Finalize.
        [[maybe_unused]] const Session* kept = session.release();
    }
}

}  // namespace

Writer::Writer(MPI_Comm comm, const std::filesystem::path& path, const Schema& schema,
               const WriterOptions& options)
    : Writer(detail::Copying::open(comm, path, schema, options, nullptr)) {}

Writer::Writer(std::unique_ptr<Session> session) : session_(std::move(session)) {}

Writer detail::Copying::open(MPI_Comm comm, const std::filesystem::path& path, const Schema& schema,
                             const WriterOptions& options, const Original* original) {
    return Writer(
        at(path.string(), [&] { return std::make_unique<Session>(comm, path, schema, options, original); }));
}

Writer::~Writer() {
    dispose_of(std::move(session_));
}

Writer::Writer(Writer&& other) noexcept = default;

Writer& Writer::operator=(Writer&& other) noexcept {
    dispose_of(std::exchange(session_, std::move(other.session_)));
    return *this;
}

Session& Writer::session() const {
    if (!session_) {
        detail::fail(ErrorCode::usage, "the writer was moved from");
    }
    return *session_;
}

void Writer::define(const Schema& schema) {
    session().call([&] { define_schema(*session_, schema); });
}

void Writer::attribute(const std::string& name, const AttributeValue& value) {
    attribute(Group{}, name, value);
}

void Writer::attribute(const AnyVariable& variable, const std::string& name, const AttributeValue& value) {
    session().call([&] { set_attribute(*session_, &variable, {}, name, value); });
}

void Writer::attribute(const Group& group, const std::string& name, const AttributeValue& value) {
    session().call([&] { set_attribute(*session_, nullptr, group.name, name, value); });
}

Schema Writer::schema() const {
    return session().call([&] { return session_->variables->schema(); });
}

AnyVariable Writer::variable(const std::string& name, Type type) const {
    return session().call_alone([&] { return named_variable(*session_->variables, name, type, false); });
}

AnyVariable Writer::variable_as(const std::string& name, Type type) const {
    return session().call_alone([&] { return named_variable(*session_->variables, name, type, true); });
}

std::optional<detail::Lookup::Found> detail::Lookup::find(const Writer& writer, const std::string& name) {
    return writer.session().call([&]() -> std::optional<Found> {
        const VariableTable& variables = *writer.session_->variables;
        if (variables.tracker().schema().find_variable(name) == nullptr) {
            return std::nullopt;
        }
        const OpenVariable& variable = variables[variables.number_of(name)];
        return Found{variable, variable.has_steps};
    });
}

detail::Lookup::Values detail::Lookup::values_of(const Writer& writer, const std::string& name) {
    return writer.session().call([&] {
        const VariableTable& variables = *writer.session_->variables;
        const std::size_t number = variables.number_of(name);
        return Values{*variables.tracker().schema().find_variable(name),
                      writer.session_->opening.own_fills[number]};
    });
}

std::size_t Writer::append(const Dimension& dimension, std::size_t mine) {
    return session().call([&] { return append_rows(*session_, dimension, mine); });
}

std::size_t Writer::length(const Dimension& dimension) const {
    return session().call_alone([&] {
        const detail::VariableTable& variables = *session_->variables;
        const std::optional<std::size_t> axis = variables.axis_of(dimension.name);
        return axis ? variables.axes()[*axis].length : variables.tracker().dimension(dimension.name).length;
    });
}

std::vector<Box> Writer::plan(const AnyVariable& variable, const std::vector<Box>& boxes) {
    return session().call([&] { return plan_boxes(*session_, variable, boxes); });
}

void Writer::put(const AnyVariable& variable, const Box& box, Type type, const void* values,
                 std::size_t count) {
    put(variable, Selection(box), AnyView(type, values, count));
}

void Writer::put(const AnyVariable& variable, const Selection& selection, const AnyView& values) {
    session().call([&] { put_values(*session_, variable, selection, values); });
}

AnySpan Writer::span(const AnyVariable& variable, const Selection& selection) {
    return session().call([&] { return lend_span(*session_, variable, selection); });
}

void Writer::put(AnySpan&& span) {
    session().call([&] { put_span(*session_, span); });
}

void Writer::put_all(const Batch& batch) {
    session().call([&] { put_batch(*session_, batch); });
}

void Writer::put_strings(const StringVariable& variable, const std::vector<std::string>& values,
                         std::size_t first) {
    session().call([&] { put_string_rows(*session_, variable, values, first); });
}

void Writer::put_reduced(const AnyVariable& variable, const Box& box, const AnyView& values,
                         const AnyOperation& op, std::optional<MPI_Comm> group) {
    session().call([&] { put_reduction(*session_, variable, box, values, op, group); });
}

Found Writer::found() const {
    return session().opening.found;
}

std::vector<Box> Writer::missing(const AnyVariable& variable, const Box& box) const {
    return session().call_alone([&] { return missing_cells(*session_, variable, box); });
}

std::vector<Box> Writer::missing(const AnyVariable& variable) const {
    return session().call_alone([&] { return missing_cells(*session_, variable, std::nullopt); });
}

std::size_t Writer::checked_size(const AnyVariable& variable, const Selection& selection) const {
    return session().call_alone([&] { return selection_size(*session_, variable, selection); });
}

void Writer::get(const AnyVariable& variable, const Selection& selection, const AnyView& values,
                 Missing missing) {
    session().call_alone(
        [&] { get_values(*session_, variable, selection, values, std::max(missing, selection.missing)); });
}

std::size_t Writer::next_step() {
    return session().call([&] { return add_step(*session_); });
}

void Writer::end_step() {
    session().call([&] { end_current_step(*session_); });
}

void Writer::rewind_to_step(std::size_t step) {
    session().call([&] { rewind_steps(*session_, step); });
}

std::size_t Writer::steps() const {
    return session().call([&] { return session_->variables->steps(); });
}

void Writer::checkpoint() {
    session().call([&] { session_->engine().sync_points.join(detail::wants_checkpoint); });
}

void Writer::save() {
    session().call([&] {
        detail::DataPath& path = session_->engine().path;
        if (session_->settings.sync.mode != SyncMode::off) {
            session_->coordinator.attempt_or_throw([&] { path.save_own_puts(); });
        }
    });
}

bool Writer::progress() {
    return session().call([&] {
        detail::DataPath& path = session_->engine().path;
        path.mail.pause(false);
        return path.advance();
    });
}

CloseReport Writer::close() {
    return session().call([&] { return close_writer(*session_); });
}

Shape Writer::chunks(const AnyVariable& variable) const {
    return session().call(
        [&] { return (*session_->variables)[session_->variables->number_of(variable)].chunks; });
}

}  // namespace slabio
