#pragma once

#include "reader/recovery.hpp"
#include "writer/opening.hpp"

// How a program's schema may differ from the file that it goes on with.

namespace slabio::detail {

/// Gives the opening its `base` and what is `beyond` that. It has the file's table by now. Throws, naming the
/// difference, if the program's schema contradicts the file.
void compare_schemas(Opening& opening, const RecoveredFile& found, const Schema& schema);

/// Throws unless the rest of the schema can be defined. The opening is complete by now, and the file
/// untouched.
void check_additions(const Opening& opening, const Schema& schema, const Schema& in_file,
                     const Settings& settings);

}  // namespace slabio::detail
