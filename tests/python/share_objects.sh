#!/usr/bin/env bash
# A compiler launcher for the builds that tests make. No option of theirs changes the core, so its objects are
# taken from the build under test; the compiler only looks for their headers. All others are compiled.
set -euo pipefail

for argument in "$@"; do
    if [[ ${previous:-} == -o ]]; then object=$argument; fi
    previous=$argument
done
if [[ ${object:-} =~ CMakeFiles/slabio_(objects|chunking|stats|cli|cli_shared|drawing|tuning|python_objects)\.dir/.* ]]; then
    for built in "$TEST_BUILD_DIR"/{lib,chunking,stats,python}/"${BASH_REMATCH[0]}"; do
        if [[ -f $built ]]; then
            "$@" -M
            exec cp "$built" "$object"
        fi
    done
fi
exec "$@"
