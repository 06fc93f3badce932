// What the runtimes of compiled tensor graphs share.
#ifndef HEDDLE_RUNTIME_STATUSES_H
#define HEDDLE_RUNTIME_STATUSES_H

#pragma GCC visibility push(default)
#include "heddle/model.h"
#pragma GCC visibility pop

#include <algorithm>
#include <cstring>

namespace heddle::rt {

/// The status of a call before it begins. The table of tensors may be left out.
template <typename Model>
int admit(const Model &Own, void *const *Tensors, int64_t Batch) {
  if (Own.abi_version != HEDDLE_ABI_VERSION)
    return HEDDLE_MODEL_OTHER_ABI;
  if (Batch < 1 || Batch > HEDDLE_MAX_BATCH)
    return HEDDLE_MODEL_BAD_BATCH;
  if (Tensors && std::count(Tensors, Tensors + Own.tensor_count, nullptr))
    return HEDDLE_MODEL_NULL_TENSOR;
  return Own.admit(Batch);
}

inline const char *explain(const char *Messages, int Status) {
  switch (Status) {
  case 0:
    return "no error";
  case HEDDLE_MODEL_NO_MEMORY:
    return "there is not enough memory for the workspace";
  case HEDDLE_MODEL_BAD_BATCH:
    return "the batch size must be from 1 to 1048576";
  case HEDDLE_MODEL_NULL_TENSOR:
    return "a tensor is a null pointer";
  case HEDDLE_MODEL_OTHER_ABI:
    return "the model was compiled for another version of Heddle's runtime";
  default:
    break;
  }
  const char *Message = Messages;
  for (; *Message && Status > 1; --Status)
    Message += strlen(Message) + 1;
  return *Message && Status == 1 ? Message : "unknown status";
}

} // namespace heddle::rt

#endif
