// What lies behind the streams that a pipeline reads and writes.
#ifndef HEDDLE_RUNTIME_CPU_STREAMS_H
#define HEDDLE_RUNTIME_CPU_STREAMS_H

#include "Guard.h"

#include <cstdio>

namespace heddle::rt {

enum class Reading : uint8_t {
  Unfit,  ///< Reading ahead could show.
  Free,   ///< No read has to wait for the iterations before it.
  Careful ///< Ask `mayWait` before each.
};

Reading judgeStreams(const heddle_pipeline &Pipeline, Guard &Values);

/// False only if the read has its data at hand.
bool mayWait(intptr_t Handle, heddle_stream_kind Kind, heddle_lookahead Looks,
             int64_t Amount);

inline FILE *inputFile(intptr_t Handle) {
  return Handle != 0 ? pointerTo<FILE>(Handle) : stdin;
}

} // namespace heddle::rt

#endif
