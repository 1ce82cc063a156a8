#pragma once

#include "bench/harness.hpp"

namespace slabio::bench {

// All are collective.

/// The lower triangle of a BSE kernel, written block by block from uneven ranks.
Report run_matrix(const Options& options);
/// Ranks' 16-byte columns side by side, from memory in two segments.
Report run_interleaved(const Options& options);
/// Many variables on a climate model's index maps, in steps.
Report run_climate(const Options& options);
/// A noisy field, compressed and read back; and the matrix, compressed from blocks and from whole chunks.
std::vector<Report> run_compress(const Options& options);
/// The ways in which codes cut their arrays, each written with one put for each part.
std::vector<Report> run_shapes(const Options& options);

/// Three scalars in each of many steps.
Report run_series(const Options& options);
/// Small files, many variables and many definitions, from one rank on tmpfs.
Report run_small(const Options& options);
/// A field in steps, with computing in between.
Report run_loop(const Options& options);
/// Planned blocks whose cost differs between the ranks.
Report run_uneven(const Options& options);
/// Yambo's recipe and slabio with five chunk edges, on matrices from 256² up to what the machine holds.
std::vector<Report> run_chunks(const Options& options);
/// The matrix, read under another decomposition.
Report run_read(const Options& options);
/// The matrix, with checkpoints and checksums and without.
Report run_checkpoints(const Options& options);
/// The matrix in a million blocks: resuming it, against writing it.
Report run_resume(const Options& options);
/// The matrix on tmpfs, from Fortran and from C++.
Report run_fortran(const Options& options);
/// A matrix's column, summed over the ranks.
Report run_reduce(const Options& options);
/// Epochs of puts and accumulates to a ring's neighbours.
Report run_neighbours(const Options& options);
/// The planning of Yambo's kernel by many ranks, all simulated on rank 0.
Report run_scale(const Options& options);
/// Statistics: the kernels on the CPU and a GPU, their cost to the matrix, and `find`.
std::vector<Report> run_stats(const Options& options);

}  // namespace slabio::bench
