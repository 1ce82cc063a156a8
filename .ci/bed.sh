# shellcheck shell=bash disable=SC2154,SC2034  # root and pytest belong to the script that reads this
# What .ci/cluster and .ci/kernel share. Each sets debian_packages, and then calls prepare_bed.

# shellcheck source=cmake/stack.sh
source "$root/cmake/stack.sh"

skip() { say "SKIPPED: $*"; exit 0; }
pytest=(python -m pytest -q -rs -p no:cacheprovider)

# Installs the packages, builds the targets that it is given, and sets what the tests need.
prepare_bed() {
    has slabio || die "run it as ./run exec .ci/${0##*/}"
    [[ $(mpiexec --version) == HYDRA* ]] || die "the test bed needs MPICH's launcher; use SLABIO_STACK=conda"
    has apt-get || skip "the test bed needs Debian's packages"
    install_debian_packages
    TEST_BUILD_DIR=$(dirname "$(dirname "$(command -v slabio)")")
    (($# == 0)) || quietly cmake --build "$TEST_BUILD_DIR" --parallel "$(nproc)" --target "$@"
    export TEST_BUILD_DIR TEST_MPIEXEC=mpiexec TEST_CMAKE=cmake PYTHONDONTWRITEBYTECODE=1 PATH=$PATH:/usr/sbin:/sbin
    export PYTHONPATH=$root/tests/python:$root/tests/cluster${PYTHONPATH:+:$PYTHONPATH}
    TMPDIR=$(mktemp -d)
    export TMPDIR
    trap 'rm -rf "$TMPDIR"' EXIT
}
