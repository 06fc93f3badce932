// The C header of a compiled graph.
#include "Compiler.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace heddle::tensors {

static std::string typeInC(Scalar Element) {
  if (Element.Kind == 'f')
    return Element.Bytes == 4 ? "float" : "double";
  return Element.Kind == 'b' ? "uint8_t" : Element.name() + "_t";
}

void writeHeader(raw_ostream &OS, StringRef Name, const Signature &Types) {
  std::vector<std::string> Parameters, Notes;
  auto Add = [&](StringRef Qualifier, const TensorType &Type,
                 const std::string &Own) {
    Parameters.push_back(
        formatv("{0}{1} *{2}", Qualifier, typeInC(Type.Element), Own));
    Notes.push_back(formatv(" *   {0,-12}{1}", Own, Type.text()));
  };
  for (auto [Number, Type] : enumerate(Types.Arguments))
    Add("const ", Type, "argument" + utostr(Number));
  size_t Plain = Types.Results.size() - Types.Gradients.size();
  for (auto [Number, Type] : enumerate(Types.Results))
    Add("", Type,
        Number < Plain ? "result" + utostr(Number)
                       : "gradient" + utostr(Types.Gradients[Number - Plain]));
  if (Types.HasBatch)
    Parameters.emplace_back("int64_t batch");
  OS << formatv(R"(/* Written by heddle compile. */
#ifndef HEDDLE_MODEL_{1}_H
#define HEDDLE_MODEL_{1}_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

/* Returns 0, or a status for {0}_error. The tensors are row-major, and no
 * result may overlap another tensor. Several threads may call it at once.
 *
{2}
 */
int {0}_run(
    {3});

/* What the status means. */
const char *{0}_error(int status);

/* Frees the workspace, which the next call would otherwise use again. */
void {0}_release(void);

/* For {4}. */
extern const struct {5} {0}_model;

#ifdef __cplusplus
}
#endif

#endif
)",
                Name, Name.upper(), join(Notes, "\n"),
                join(Parameters, ",\n    "),
                Types.IsForCpu ? "heddle/train.h" : "heddle/cuda_model.h",
                Types.IsForCpu ? "heddle_model" : "heddle_cuda_model");
}

} // namespace heddle::tensors
