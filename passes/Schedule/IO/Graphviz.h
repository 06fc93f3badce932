// Runs Graphviz's parser, and keeps track of where things are in the text.
#ifndef HEDDLE_PASSES_SCHEDULE_IO_GRAPHVIZ_H
#define HEDDLE_PASSES_SCHEDULE_IO_GRAPHVIZ_H

#include "heddle/Schedule/Source.h"
#include <cgraph.h>

namespace heddle {

/// Parses the one graph in \p File and lends it to \p Use. For each
/// node and edge, \p Use can ask for an offset soon after its attributes, or if
/// it has none, after its first mention. Calls from several threads take turns.
llvm::Error withDotGraph(
    const Source &File,
    llvm::function_ref<llvm::Error(Agraph_t *,
                                   llvm::function_ref<size_t(void *)> OffsetOf)>
        Use,
    bool IsDirected = true);

} // namespace heddle

#endif
