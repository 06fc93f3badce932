// Writes the page: its template from Page/, and its data as JSON within that.
#ifndef HEDDLE_TOOLS_HEDDLE_VIEW_PAGE_H
#define HEDDLE_TOOLS_HEDDLE_VIEW_PAGE_H

#include "Inputs.h"

namespace heddle::view {

llvm::Expected<std::string> renderPage(const Inputs &All,
                                       llvm::StringRef Title);

} // namespace heddle::view

#endif
