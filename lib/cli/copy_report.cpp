#include "cli/copy_report.hpp"

#include "cli/counted.hpp"
#include "cli/printing.hpp"
#include "journal/journal.hpp"
#include "schema/conventions.hpp"
#include "schema/fill_value.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"
#include "support/paths.hpp"

namespace slabio::cli {
namespace {

using namespace detail;

/// NetCDF's libraries write no `_FillValue` of another type than its variable's.
void tell_of_odd_fill_values(const Original& original, const Schema& copy) {
    for (const auto& [name, value] : original.contents.odd_fill_values) {
        const std::string title = attribute_title(fill_attribute, variable_title(name));
        const VariableDefinition* variable = copy.find_variable(name);
        if (variable != nullptr && variable->fill_value() != nullptr) {
            say("{} has its variable's type in the copy", title);
        } else if (variable != nullptr) {
            say("left out {}: {} has no value {}, so it masks nothing", title, to_string(variable->type),
                to_string(value));
        }
    }
}

/// CDF-5 has no fill value outside the attributes but NetCDF's default, and always has that.
void tell_of_masks_in_cdf5(const Original& original, const Schema& copy) {
    for (const VariableDefinition& variable : copy.variables()) {
        const auto before = masking_of(variable, original.contents.own_fill(variable.name)).values;
        const auto after = masking_of(variable, fill_or_default(variable).bytes()).values;
        const auto tell = [&](const auto& these, const auto& those, const char* change) {
            for (const AttributeValue& value : these) {
                if (std::ranges::count(those, value) == 0) {
                    say("{}: cells that hold {} are {}", variable_title(variable.name), to_string(value),
                        change);
                }
            }
        };
        tell(before, after,
             "no longer masked, since CDF-5 has no fill value but `_FillValue` and the default");
        tell(after, before, "now masked, since CDF-5 takes that for the default fill value");
    }
}

void tell_what_form_is_lost(const Reader& reader, const Original& original, Format format) {
    for (const std::string& dimension : reader.info().unlimited) {
        const Dimension* own = reader.schema().find_dimension(dimension);
        if (own == nullptr || !(own->unlimited || (own->growing && format != Format::cdf5))) {
            say("the unlimited dimension \"{}\" has a fixed length in the copy", dimension);
        }
    }
    for (const std::string& variable : original.contents.enumerations) {
        say("{} has the integers of its enumeration, but not their names", variable_title(variable));
    }
    if (original.format != Format::netcdf4 || format != Format::cdf5) {
        return;
    }
    for (const VariableDefinition& variable : reader.schema().variables()) {
        if (original.contents.compounds.contains(variable.name)) {
            say("{} has a last dimension \"complex\" in place of its compound type",
                variable_title(variable.name));
        }
    }
}

}  // namespace

void check_can_copy(const Original& original, const CopyPlan& plan, const CopyOptions& options) {
    const std::filesystem::path output = at(options.output, [&] { return real_path(options.output); });
    std::error_code absent;
    if (std::filesystem::equivalent(journal_path(original.path), output, absent)) {
        fail(ErrorCode::invalid_argument, "{}: the output is the input's journal", options.output);
    }
    if (std::filesystem::equivalent(original.path, output, absent)) {
        fail(ErrorCode::invalid_argument, "{}: the output is the same file as the input", options.output);
    }
    if (!plan.left_out.empty() && !options.skip_unreadable) {
        for (const std::string& thing : plan.left_out) {
            say("cannot copy {}", thing);
        }
        fail(ErrorCode::unsupported, "{}: cannot copy {} in it; --skip-unreadable copies the rest",
             options.input, counted(plan.left_out.size(), "thing"));
    }
}

void tell_what_changed(const Reader& reader, const Original& original, const CopyPlan& plan, Format format,
                       const CopyOptions& options, bool complete) {
    const FileInfo& info = reader.info();
    for (const std::string& thing : plan.left_out) {
        say("left out {}", thing);
    }
    for (const std::string& thing : original.contents.refer_to_other_files) {
        if (carries_all(original.format, format)) {
            say("{} refers to another file, which is not copied", thing);
        }
    }
    if (!carries_all(original.format, format)) {
        tell_of_odd_fill_values(original, plan.schema);
    }
    if (format == Format::cdf5) {
        tell_of_masks_in_cdf5(original, plan.schema);
    }
    if (!keeps_form(original.format, format)) {
        tell_what_form_is_lost(reader, original, format);
    }
    if (const Dimension* steps = reader.schema().find_unlimited();
        steps != nullptr && info.steps < steps->length) {
        say("left out the {} steps {} to {}", info.state == FileState::open ? "unfinished" : "revoked",
            info.steps, steps->length - 1);
    }
    if (has_lost_records(info)) {
        say("{}: {}, so nothing tells which cells were written. Those that hold the fill value are missing "
            "in {}. "
            "All others count as data there, though they may be zeros that nobody wrote, or torn by the kill",
            options.input, info.problem, options.output);
    } else if (!complete && options.fill_is_missing) {
        say("cells that hold the fill value are missing in {}", options.output);
    } else if (!complete) {
        say("{} is incomplete; what it lacks, the copy lacks too", options.input);
    }
}

}  // namespace slabio::cli
