// Reads the members of a JSON object, each of which may be left out.
#ifndef HEDDLE_PASSES_PROFILE_FIELDS_H
#define HEDDLE_PASSES_PROFILE_FIELDS_H

#include "heddle/Schedule/Source.h"
#include "heddle/Schedule/Text.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

namespace heddle {

class Fields {
public:
  Fields(const llvm::json::Value &Object, llvm::json::Path Where)
      : Mapper(Object, Where), Where(Where), Good(Mapper) {}

  template <typename T> Fields &operator()(llvm::StringLiteral Key, T &Into) {
    Good = Good && Mapper.mapOptional(Key, Into);
    return *this;
  }
  /// Sums and products of these stay finite.
  Fields &amount(llvm::StringLiteral Key, double &Into) {
    if ((*this)(Key, Into) && !(Into >= 0 && Into <= MaxCost)) {
      Where.field(Key).report("expected an amount from 0 to 1e100");
      Good = false;
    }
    return *this;
  }
  explicit operator bool() const { return Good; }

private:
  llvm::json::ObjectMapper Mapper;
  llvm::json::Path Where;
  bool Good;
};

constexpr int64_t ProfileFormatVersion = 1;

/// Reads a file's main object, which is a `What`, through its fromJSON.
template <typename T>
llvm::Error readVersioned(const Source &File, const llvm::json::Value *Object,
                          llvm::StringRef What, T &Into) {
  const llvm::json::Object *Members = Object ? Object->getAsObject() : nullptr;
  if (!Members || !Members->get("version"))
    return File.error("this is not a " + What + " that Heddle wrote");
  if (Members->getInteger("version") != ProfileFormatVersion)
    return File.error(unsupportedVersion(
        llvm::formatv("{0}", *Members->get("version")), ProfileFormatVersion));
  llvm::json::Path::Root Root(What);
  return fromJSON(*Object, Into, Root) ? llvm::Error::success()
                                       : File.error(toString(Root.getError()));
}

} // namespace heddle

#endif
