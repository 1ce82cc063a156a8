#!/bin/sh
# check [DIRECTORY [MEBIBYTES]]
# Tests slabio on this machine's GPU, and times puts of MEBIBYTES a rank (512) into DIRECTORY (the current one).
# The status is 0 if all passed and 1 if any failed. Without a GPU it is 77, once what needs none has passed.
# shellcheck disable=SC2317  # `step` calls the functions
set -u

PATH=$(cd "$(dirname "$0")/bin" && pwd):$PATH
work=$(mktemp -d "$(cd "${1:-.}" && pwd || echo "$1")/slabio-gpu-XXXXXX") || exit 1
mebibytes=${2:-512}
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
export TMPDIR="$work" HDF5_PLUGIN_PRELOAD=::
summary=
status=0

step() {
    title=$1
    shift
    printf '\n== %s\n' "$title"
    if "$@"; then verdict=passed; else verdict=FAILED status=1; fi
    summary="$summary$verdict: $title
"
}

on_ranks() {
    ranks=$1
    shift
    timeout 280 mpiexec.hydra -launcher fork -hosts 127.0.0.1 -n "$ranks" "$@" </dev/null
}

# With gpu_only, statistics can only have come from the GPU.
example_has_statistics() {
    file=$work/field-$1.nc
    on_ranks 2 env SLABIO_STATS_LEVEL="$1" gpu_field "$file" 2 && on_ranks 1 slabio verify "$file" &&
        on_ranks 1 slabio info "$file" | grep 'range  *-999 to 2199, 0 NaN$'
}

example_starts() {
    on_ranks 1 gpu_field "$work/field.nc" 2>&1 | grep 'CUDA: '
}

kernels=$(timeout 280 device_test)
kernels_status=$?
echo "$kernels"
if [ "$kernels_status" = 77 ]; then
    gpu='a stand-in'
    export TEST_GPU=none
    step 'gpu_field starts, and finds no GPU' example_starts
else
    gpu='the GPU'
    export TEST_GPU=cuda
    step 'kernels and transfers' [ "$kernels_status" = 0 ]
    step 'gpu_field' example_has_statistics on
    step 'gpu_field with stats.level = gpu_only' example_has_statistics gpu_only
    step 'speed of the kernels' timeout 280 stats_bench
fi
step "writers, reductions and windows on $gpu" on_ranks 2 mpi_tests --gtest_brief=1 '--gtest_filter=*Device*-*/Scans.*'
for ranks in 1 2; do
    step "speed of a put from $gpu, with $ranks rank(s)" on_ranks "$ranks" put_speed "$work" "$mebibytes"
done

printf '\n== Summary\n%s' "$summary"
if [ "$kernels_status" = 77 ]; then
    echo 'NO GPU: nothing here has run on one'
    [ "$status" != 0 ] || status=77
fi
exit "$status"
