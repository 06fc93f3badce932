#include "heddle/Schedule/Model.h"
#include "BuiltInModels.inc"
#include "Network.h"
#include "heddle/Schedule/Random.h"
#include "heddle/Schedule/Source.h"
#include "heddle/Schedule/Text.h"
#include "llvm/Support/JSON.h"
#include <charconv>

using namespace llvm;

namespace heddle {

/// Changes with the layers and with the meaning of any feature.
constexpr int64_t ModelVersion = 1;

StringRef modelKindName(ModelKind Kind) {
  return Kind == ModelKind::Gnn ? "gnn" : "dqn";
}

Model Model::untrained(ModelKind Kind, uint64_t Seed) {
  Model Net{Kind, std::vector<float>(layersOf(Kind).back().end())};
  Random Rng(Seed);
  for (const Layer &L : layersOf(Kind)) {
    double Limit = std::sqrt((L.Rectified ? 6.0 : 1.0) / L.Inputs);
    for (unsigned I = L.Offset; I < L.biasOffset(); ++I)
      Net.Weights[I] = static_cast<float>(((2 * Rng.unit()) - 1) * Limit);
  }
  return Net;
}

Expected<std::vector<float>> parseFloats(const json::Object &File,
                                         StringRef Key) {
  const json::Array *List = File.getArray(Key);
  if (!List)
    return createStringError("the list '" + Key + "' is missing");
  std::vector<float> Values;
  for (const json::Value &Item : *List) {
    std::optional<double> Number = Item.getAsNumber();
    if (!Number || !(std::abs(*Number) < 1e30))
      return createStringError("element " + Twine(Values.size()) + " of '" +
                               Key + "' is not a finite number");
    Values.push_back(static_cast<float>(*Number));
  }
  return Values;
}

void writeFloats(raw_ostream &OS, StringRef Key, ArrayRef<float> Values) {
  OS << ",\n\"" << Key << "\": [";
  std::array<char, 32> Text{};
  for (auto [I, Value] : enumerate(Values)) {
    char *End = std::to_chars(Text.begin(), Text.end(), Value).ptr;
    OS << (I ? "," : "") << (I % 8 ? "" : "\n")
       << StringRef(Text.data(), End - Text.data());
  }
  OS << ']';
}

Expected<Model> parseModel(const json::Object &File) {
  std::optional<StringRef> Kind = File.getString("model");
  if (Kind != "gnn" && Kind != "dqn")
    return createStringError(
        "not a model from 'heddle train': its 'model' must be 'gnn' or 'dqn'");
  if (File.getInteger("version") != ModelVersion)
    return createStringError("the model's version is not " +
                             Twine(ModelVersion) + "; train it again");
  Model Net;
  Net.Kind = Kind == "gnn" ? ModelKind::Gnn : ModelKind::Dqn;
  if (Error Failure = parseFloats(File, "weights").moveInto(Net.Weights))
    return Failure;
  if (unsigned Count = layersOf(Net.Kind).back().end();
      Net.Weights.size() != Count)
    return createStringError("the model has " + Twine(Net.Weights.size()) +
                             " weights, but a " + *Kind + " network has " +
                             Twine(Count));
  return Net;
}

static Expected<json::Object> parseObject(StringRef Text) {
  Expected<json::Value> Root = parseJsonTree(Text);
  if (!Root)
    return Root.takeError();
  if (json::Object *Object = Root->getAsObject())
    return std::move(*Object);
  return json::Object();
}

Expected<json::Object> readModelFile(StringRef Path) {
  Expected<Source> File = Source::open(Path);
  if (!File)
    return File.takeError();
  Expected<json::Object> Object = parseObject(File->text());
  if (!Object)
    return inFile(Path, Object.takeError());
  return Object;
}

Expected<Model> Model::load(StringRef Path) {
  Expected<json::Object> File = readModelFile(Path);
  if (!File)
    return File.takeError();
  Expected<Model> Net = parseModel(*File);
  if (!Net)
    return inFile(Path, Net.takeError());
  return Net;
}

const Model &Model::builtIn(ModelKind Kind) {
  auto Parse = [](StringRef Text) {
    return cantFail(parseModel(cantFail(parseObject(Text))));
  };
  if (Kind == ModelKind::Gnn) {
    static const Model Gnn = Parse(BuiltInGnn);
    return Gnn;
  }
  static const Model Dqn = Parse(BuiltInDqn);
  return Dqn;
}

void Model::write(raw_ostream &OS, function_ref<void()> ExtraMembers) const {
  OS << "{\"version\": " << ModelVersion << ", \"model\": \""
     << modelKindName(Kind) << '"';
  writeFloats(OS, "weights", Weights);
  if (ExtraMembers)
    ExtraMembers();
  OS << "}\n";
}

} // namespace heddle
