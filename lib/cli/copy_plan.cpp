#include "cli/copy_plan.hpp"

#include <algorithm>

#include "formats/backend.hpp"
#include "geometry/boxes.hpp"
#include "reader/access.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"
#include "support/status.hpp"

namespace slabio::cli {
namespace {

using namespace detail;

/// Builds the copy's schema of those parts of the original's that the format can hold.
class Planner {
public:
    Planner(const Reader& reader, Format format)
        : reader_(reader),
          original_(reader.schema()),
          format_(format),
          carries_(carries_all(reader.info().format, format)) {}

    CopyPlan plan() {
        if (!carries_) {
            plan_.left_out = reader_.info().unreadable;
        }
        std::ranges::for_each(original_.groups(), [&](auto& group) { add(group); });
        std::ranges::for_each(original_.dimensions(), [&](auto& dimension) { add(dimension); });
        std::ranges::for_each(original_.variables(), [&](auto& variable) { add(variable); });
        for (const StringVariable& variable : reader_.string_variables()) {
            if (!carries_) {
                attempt(variable_title(variable.name), [&] { add(variable); });
            }
        }
        return std::move(plan_);
    }

private:
    /// False if it has left the thing out.
    bool attempt(const std::string& title, const std::function<void()>& work) {
        try {
            work();
            return true;
        } catch (const Error& error) {
            const std::string_view why = error.what();
            plan_.left_out.push_back(why.starts_with(title) ? error.what() : title + ": " + error.what());
            return false;
        }
    }

    void check(const SchemaParts& parts) const {
        if (!carries_) {
            check_blueprint(format_,
                            {original_, std::vector<Shape>(parts.variables.size()),
                             std::vector<CompressionSettings>(parts.variables.size()), "", nullptr, parts});
        }
    }

    void check_group_is_kept(const std::string& name) const {
        if (plan_.schema.find_group(parent_of(name)) == nullptr) {
            fail(ErrorCode::unsupported, "it is in {}", group_title(parent_of(name)));
        }
    }

    [[nodiscard]] Dimension kept_dimension(const std::string& name) const {
        const Dimension* dimension = plan_.schema.find_dimension(name);
        if (dimension == nullptr) {
            fail(ErrorCode::unsupported, "it has {}", dimension_title(name));
        }
        return *dimension;
    }

    std::vector<Attribute> kept_attributes(const std::string& owner, bool of_variable,
                                           std::vector<Attribute> attributes) {
        std::erase_if(attributes, [&](const Attribute& attribute) {
            const AttributeChange change{owner, of_variable, attribute};
            return !attempt(change.title(), [&] { check({{}, {}, {}, {&change, 1}}); });
        });
        return attributes;
    }

    void add(const GroupDefinition& group) {
        const GroupDefinition bare{{group.name}};
        if (attempt(group_title(group.name), [&] {
                check_group_is_kept(group.name);
                check({{&bare, 1}, {}, {}});
            })) {
            SchemaChange{{{bare, kept_attributes(group.name, false, group.attributes)}}}.apply_to(
                plan_.schema);
        }
    }

    void add(Dimension dimension) {
        dimension.growing = dimension.growing && format_ != Format::cdf5;  // There only the steps grow.
        dimension.length = dimension.unlimited ? reader_.info().steps : dimension.length;
        attempt(dimension_title(dimension.name), [&] {
            check_group_is_kept(dimension.name);
            // CDF-5 can have only one that is empty.
            std::vector<Dimension> together = dimension.length == 0 ? empty_ : std::vector<Dimension>();
            together.push_back(dimension);
            check({{}, together, {}});
            empty_ = dimension.length == 0 ? together : empty_;
            SchemaChange{{}, {dimension}}.apply_to(plan_.schema);
        });
    }

    /// Reading nothing still finds a plugin that is missing.
    void check_can_unpack(const VariableDefinition& variable) const {
        if (!reader_.compression(variable).empty() && !variable.shape.empty()) {
            reader_.get(variable, steps_of(variable.shape, 0, 0), variable.type, nullptr, 0);
        }
    }

    /// A second name is only a link. Chunks that cannot be unpacked go as they are, unless they have holes.
    [[nodiscard]] bool is_carried(const VariableDefinition& variable) const {
        if (carries_ && ReaderAccess::contents_of(reader_).second_names.contains(variable.name)) {
            return true;
        }
        const FileState state = reader_.info().state;
        Status status;
        status.insist([&] { check_can_unpack(variable); });
        return status.failure() && carries_ && (state == FileState::foreign || state == FileState::complete);
    }

    void add(const VariableDefinition& variable) {
        VariableDefinition own = variable;
        own.attributes.clear();
        if (!is_carried(variable) && attempt(variable_title(variable.name), [&] {
                check_group_is_kept(variable.name);
                for (const std::string& dimension : variable.dimensions) {
                    static_cast<void>(kept_dimension(dimension));
                }
                check({{}, {}, {&own, 1}});
                check_can_unpack(variable);
            })) {
            own.attributes = kept_attributes(variable.name, true, variable.attributes);
            SchemaChange{{}, {}, {own}}.apply_to(plan_.schema);
        }
    }

    /// For an axis that has none.
    Dimension new_dimension(const std::string& group, std::size_t length) {
        const auto is_taken = [&](const std::string& name) {
            return plan_.schema.find_dimension(name) != nullptr || original_.find_variable(name) != nullptr ||
                   original_.find_group(name) != nullptr ||
                   std::ranges::count(reader_.string_variables(), name, &StringVariable::name) > 0;
        };
        std::string name;
        for (std::size_t number = plan_.schema.dimensions().size(); name.empty() || is_taken(name);
             ++number) {
            name = joined(group, fmt::format("phony_dim_{}", number));
        }
        return plan_.schema.dimension(name, length);
    }

    void add(StringVariable variable) {
        check_group_is_kept(variable.name);
        check_holds_strings(format_, {variable.name});
        std::vector<std::string> values = reader_.strings(variable.name);
        std::vector<Dimension> dimensions;
        for (std::size_t d = 0; d < variable.shape.size(); ++d) {
            std::string& name = variable.dimensions[d];
            name = dimensions
                       .emplace_back(name.empty() ? new_dimension(parent_of(variable.name), variable.shape[d])
                                                  : kept_dimension(name))
                       .name;
        }
        static_cast<void>(checked_rows(variable, dimensions, values, 0));
        std::erase_if(variable.attributes, [&](const Attribute& attribute) {
            return !attempt(attribute_title(attribute.name, variable_title(variable.name)), [&] {
                check_holds_strings(format_, {variable.name, {}, {attribute}});
            });
        });
        plan_.strings.emplace_back(std::move(variable), std::move(values));
    }

    const Reader& reader_;
    const Schema& original_;
    Format format_;
    bool carries_;
    CopyPlan plan_;
    std::vector<Dimension> empty_;
};

}  // namespace

CopyPlan plan_copy(const Reader& reader, Format format) {
    return Planner(reader, format).plan();
}

}  // namespace slabio::cli
