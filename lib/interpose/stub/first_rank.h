#pragma once

// NOLINTBEGIN(modernize-*): it is C
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/// As the launcher tells it, since the program's MPI is not known.
static inline bool is_first_rank(void) {
    static const char* const names[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"};
    for (size_t i = 0; i < sizeof names / sizeof *names; ++i) {
        const char* const rank = getenv(names[i]);
        if (rank != NULL) {
            return strcmp(rank, "0") == 0;
        }
    }
    return true;
}
// NOLINTEND(modernize-*)
