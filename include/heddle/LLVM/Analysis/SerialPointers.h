// Where the pointers that library calls hand back lead: into the line that was
// read or searched, or into a stream.
#ifndef HEDDLE_LLVM_ANALYSIS_SERIALPOINTERS_H
#define HEDDLE_LLVM_ANALYSIS_SERIALPOINTERS_H

#include "heddle/LLVM/Analysis/Scope.h"
#include "heddle/LLVM/Analysis/SerialCalls.h"
#include "llvm/ADT/MapVector.h"

namespace heddle {

class SerialPointers {
public:
  explicit SerialPointers(const Scope &Where);

  /// As Scope::origins, but also through calls such as strchr. The characters
  /// of a text count as part of it.
  llvm::SmallVector<llvm::Value *, 2> rootsOf(llvm::Value *Pointer) const;
  /// The call that refills the object, if it is a text. See SerialCall::Text.
  llvm::CallBase *refillerOf(const llvm::Value *Object) const {
    return Texts.lookup(Object);
  }
  /// The string that a call to strtok works on, if that is certain.
  llvm::Value *tokenizedBy(llvm::CallBase &Call) const;
  /// Whether strtok, if given this at that call, would start on a new string.
  bool isNeverNull(llvm::Value *Text, llvm::CallBase &At) const;

  /// Looks through the calls that return their stream.
  llvm::Value *streamOf(llvm::Value *Pointer) const;
  /// The channels of a stream, if I is a piece of iostreams' inline code that
  /// works on it: testing its state, setting its width, widening a newline.
  unsigned channelsOfInline(llvm::Instruction &I) const;
  /// The channels of the streams that may lie in the object, at that address.
  unsigned channelsAt(const llvm::Value *Object, llvm::Value *Pointer) const;

private:
  unsigned channelsBehind(llvm::Value *Pointer, unsigned Depth) const;

  const Scope &Where;
  llvm::DenseMap<const llvm::Value *, llvm::CallBase *> Texts;
  llvm::SmallMapVector<llvm::Value *, unsigned, 2> Streams;
  /// The calls that may give strtok a new string.
  llvm::SmallVector<llvm::CallBase *, 1> Tokenizers;
};

} // namespace heddle

#endif
