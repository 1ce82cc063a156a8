#pragma once

// NOLINTBEGIN(modernize-*): it is C
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/// As a launcher tells it, without MPI; null for a process that none has started.
static inline const char* launched_rank(void) {
    static const char* const names[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"};
    const char* rank = NULL;
    for (size_t i = 0; rank == NULL && i < sizeof names / sizeof *names; ++i) {
        rank = getenv(names[i]);
    }
    return rank;
}

static inline bool is_first_rank(void) {
    const char* const rank = launched_rank();
    return rank == NULL || strcmp(rank, "0") == 0;
}
// NOLINTEND(modernize-*)
