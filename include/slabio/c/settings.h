#pragma once

#include <slabio/c/base.h>

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C
SLABIO_BEGIN_C

typedef struct slabio_settings slabio_settings;

/// The defaults.
slabio_status slabio_settings_create(slabio_settings** settings);
void slabio_settings_free(slabio_settings* settings);

/// A key and a value as in the settings file, such as "sync.mode" and "independent". It holds for the
/// variables that match the shell pattern `variables` or, if that is null, for all. Later calls win.
slabio_status slabio_settings_set(slabio_settings* settings, const char* variables, const char* key,
                                  const char* value);

/// Overrides them by a file, or with null by the one that SLABIO_CONFIG names, and then by the environment.
/// A writer does that itself.
slabio_status slabio_settings_load(slabio_settings* settings, const char* config_file);

/// The text is for `slabio_free`.
slabio_status slabio_settings_to_toml(const slabio_settings* settings, const char** text);

SLABIO_END_C
// NOLINTEND(modernize-*,readability-identifier-naming)
