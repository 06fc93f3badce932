// A span may cover bytes that the loop leaves alone, so no sanitizer may see
// these copies, and only what has changed is written back.
#include "Undo.h"

namespace heddle::rt {

__attribute__((no_builtin("memcpy", "memmove"))) static void
copyUnseen(char *__restrict To, const char *__restrict From, int64_t Bytes) {
  for (int64_t I = 0; I < Bytes; ++I)
    To[I] = From[I];
}

bool Undo::save(int64_t MostBytes) {
  int64_t Total = 0;
  for (const heddle_span &Span : Spans) {
    int64_t Begin = Values.value(Span.begin), End = Values.value(Span.end);
    if (Begin == Undefined || End == Undefined)
      return false;
    if (End <= Begin)
      continue;
    if (Begin <= 0 || (Span.writes != 0 && End - Begin > MostBytes - Total) ||
        !Values.inspector().isReadable(Begin, End - Begin))
      return false;
    Total += Span.writes != 0 ? End - Begin : 0;
  }
  if (Total == 0)
    return true;
  char *Next = Copy = static_cast<char *>(Memory.allocate(Total));
  for (const heddle_span &Span : Spans) {
    int64_t Begin = Values.value(Span.begin), End = Values.value(Span.end);
    if (Copy && Span.writes != 0 && Begin < End) {
      copyUnseen(Next, pointerTo<const char>(Begin), End - Begin);
      Next += End - Begin;
    }
  }
  return Copy != nullptr;
}

void Undo::restore() {
  const char *Next = Copy;
  for (const heddle_span &Span : Spans) {
    int64_t End = Span.writes != 0 ? Values.value(Span.end) : INT64_MIN;
    for (int64_t At = Values.value(Span.begin); At < End; ++At, ++Next)
      if (volatile char &Byte = *pointerTo<char>(At); Byte != *Next)
        Byte = *Next;
  }
  errno = Errno;
  Env.install();
}

} // namespace heddle::rt
