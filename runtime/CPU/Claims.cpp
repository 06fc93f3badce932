#include "Claims.h"

#include <cstring>

namespace heddle::rt {

Claims::Claims(const heddle_pipeline &Pipeline, const void *Context)
    : Pipeline(Pipeline), Values(Pipeline.region, Context, Forever, nullptr),
      List(static_cast<Held *>(Pipeline.claim_count != 0
                                   ? Memory.allocate(Capacity * sizeof(Held))
                                   : nullptr)) {}

Claims::Held *Claims::firstEndingAfter(int64_t Address) {
  return std::partition_point(
      List, List + Count, [&](const Held &Old) { return Old.End <= Address; });
}

void Claims::insert(Held New) {
  Held *First = firstEndingAfter(New.Begin), *Last = First;
  for (; Last != List + Count && Last->Begin < New.End; ++Last)
    New = {std::min(New.Begin, Last->Begin), std::max(New.End, Last->End),
           New.Batch, New.Numbers | Last->Numbers};
  if (Last != First + 1)
    memmove(First + 1, Last, (List + Count - Last) * sizeof(Held));
  Count += 1 - (Last - First);
  *First = New;
}

bool Claims::take(uint64_t Batch) {
  if (!List || Count + Pipeline.claim_count > Capacity)
    return false;
  Values.refresh(Pipeline.first_claim_node);
  Held Wanted[HEDDLE_MAX_CLAIMS];
  size_t WantedCount = 0;
  for (uint32_t Number = 0; Number < Pipeline.claim_count; ++Number) {
    const heddle_claim &Claim = Pipeline.claims[Number];
    Held New{Values.value(Claim.begin), Values.value(Claim.end), Batch,
             1U << Number};
    if (New.Begin == Undefined || New.End == Undefined)
      return false;
    if (New.End <= New.Begin)
      continue;
    for (Held *Old = firstEndingAfter(New.Begin);
         Old != List + Count && Old->Begin < New.End; ++Old)
      if (Old->Numbers & Claim.rivals)
        return false;
    Wanted[WantedCount++] = New;
  }
  for (size_t I = 0; I < WantedCount; ++I)
    insert(Wanted[I]);
  return true;
}

void Claims::release(uint64_t Batch) {
  Count = std::remove_if(List, List + Count,
                         [&](const Held &Old) { return Old.Batch <= Batch; }) -
          List;
}

} // namespace heddle::rt
