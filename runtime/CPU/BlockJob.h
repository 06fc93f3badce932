// Runs numbered, independent blocks on the team.
#ifndef HEDDLE_RUNTIME_CPU_BLOCKJOB_H
#define HEDDLE_RUNTIME_CPU_BLOCKJOB_H

#include "Job.h"
#include "Team.h"

namespace heddle::rt {

using BlockBody = FunctionRef<void(unsigned Rank, uint32_t Block)>;

/// Runs all blocks on the leased team, and returns their processor time.
///
/// Each rank starts with one contiguous share of the blocks and works through
/// it from the front. Then it steals the back half of the largest share left.
/// As OpenMP tasks, any thread may get a block: `Width` must be the team's
/// size.
/// `Context` is what the body reads first.
Cycles runBlocks(TeamKind Kind, unsigned Width, Demands Needs, uint32_t Blocks,
                 BlockBody RunBlock, const void *Context = nullptr);

} // namespace heddle::rt

#endif
