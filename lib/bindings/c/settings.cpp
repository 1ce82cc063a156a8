#include "bindings/c/objects.hpp"
#include "settings/layers.hpp"

using namespace slabio;
using namespace slabio::detail;

slabio_status slabio_settings_create(slabio_settings** settings) {
    return created(settings, [] { return Behind<slabio_settings>{}; });
}

void slabio_settings_free(slabio_settings* settings) {
    free_handle(settings);
}

slabio_status slabio_settings_set(slabio_settings* settings, const char* variables, const char* key,
                                  const char* value) {
    return guarded([&] {
        set_key(behind(settings).settings,
                variables != nullptr ? std::optional<std::string>(variables) : std::nullopt,
                required_text(key, "key"), required_text(value, "value"));
    });
}

slabio_status slabio_settings_load(slabio_settings* settings, const char* config_file) {
    return guarded([&] {
        Settings& own = behind(settings).settings;
        own = load_settings(own, optional_text(config_file));
    });
}

slabio_status slabio_settings_to_toml(const slabio_settings* settings, const char** text) {
    return guarded([&] {
        const char*& result = required(text, "text");
        result = given_text(to_toml(behind(settings).settings));
    });
}
