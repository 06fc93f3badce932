#include "Readable.h"

#include "ABI.h"

#include <cstring>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace heddle::rt {

/// The kernel copies the new mask in before it rejects the operation, so the
/// call changes nothing and its error tells whether the copy worked.
static bool probeWithSignalMask(uintptr_t Number) {
  constexpr long NoOperation = -1;
  constexpr size_t KernelMaskBytes = 8;
  return Number != 0 &&
         syscall(SYS_rt_sigprocmask, NoOperation, Number * Page, nullptr,
                 KernelMaskBytes) != 0 &&
         errno == EINVAL;
}

static bool probeWithAdvice(uintptr_t First, uintptr_t Last) {
  constexpr long PopulateRead = 22; // MADV_POPULATE_READ, since Linux 5.14.
  auto SystemPage = static_cast<uintptr_t>(getpagesize());
  uintptr_t Begin = First * Page / SystemPage * SystemPage;
  return syscall(SYS_madvise, Begin, ((Last + 1) * Page) - Begin,
                 PopulateRead) == 0;
}

enum Method : uint8_t { Tested = 1, SignalMask = 2, Advice = 4 };

/// An emulator or a sandbox may approve of anything, so a method must first
/// refuse a page that nobody can read.
static unsigned trustedMethods() {
  static constinit Relaxed<unsigned> Known;
  if (Known & Tested)
    return Known;
  void *Forbidden =
      mmap(nullptr, Page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (Forbidden == MAP_FAILED)
    return 0;
  uintptr_t Number = reinterpret_cast<uintptr_t>(Forbidden) / Page;
  unsigned Methods = Tested | (probeWithSignalMask(Number) ? 0 : SignalMask) |
                     (probeWithAdvice(Number, Number) ? 0 : Advice);
  munmap(Forbidden, Page);
  Known = Methods;
  return Methods;
}

bool arePagesReadable(uintptr_t First, uintptr_t Last) {
  // Advice costs more for the call and less for each page.
  constexpr uintptr_t FewPages = 5;
  KeepErrno Keep;
  unsigned Methods = trustedMethods();
  if ((Methods & Advice) &&
      (Last - First >= FewPages || !(Methods & SignalMask)) &&
      probeWithAdvice(First, Last))
    return true;
  // Refused advice proves nothing: the kernel may be too old to know it.
  if (!(Methods & SignalMask))
    return false;
  for (uintptr_t Number = First; Number <= Last; ++Number)
    if (!probeWithSignalMask(Number))
      return false;
  return true;
}

static_assert(Page == HEDDLE_PAGE_BYTES);

bool ReadablePages::holdPage(uintptr_t Number) {
  std::atomic_ref Entry(Table[Number % HEDDLE_PAGE_ENTRIES]);
  if (Entry.load(std::memory_order_relaxed) == Number * Page)
    return true;
  if (!arePagesReadable(Number, Number))
    return false;
  Entry.store(Number * Page, std::memory_order_relaxed);
  return true;
}

bool ReadablePages::hold(uintptr_t Address, uint64_t Bytes) {
  if (Bytes == 0)
    return true;
  uintptr_t Last = Address + Bytes - 1;
  if (Last < Address)
    return false;
  for (uintptr_t Number = Address / Page; Number <= Last / Page; ++Number)
    if (!holdPage(Number))
      return false;
  return true;
}

bool ReadablePages::holdString(uintptr_t Address) {
  for (; holdPage(Address / Page); Address = (Address | (Page - 1)) + 1)
    if (memchr(pointerTo<char>(Address), 0, Page - (Address % Page)))
      return true;
  return false;
}

} // namespace heddle::rt
