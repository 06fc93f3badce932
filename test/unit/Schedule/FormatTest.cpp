// Files that must read alike. Messages for bad files are in test/Schedule.
#include "Instances.h"
#include "Schedule/IO/Document.h"
#include "heddle/Schedule/Writers.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"

using namespace llvm;
using namespace heddle;
using namespace heddle::test;

namespace {

struct TemporaryFile {
  explicit TemporaryFile(StringRef Text) {
    int Descriptor = -1;
    EXPECT_FALSE(
        sys::fs::createTemporaryFile("heddle", "txt", Descriptor, Path));
    Remover.setFile(Path);
    raw_fd_ostream(Descriptor, /*shouldClose=*/true) << Text;
  }

  SmallString<128> Path;
  FileRemover Remover;
};

} // namespace

static std::string contentOf(const TaskGraph &G) {
  std::string Text;
  raw_string_ostream OS(Text);
  writeJson(OS, must(TaskGraph::create(G.tasks(), G.edges())));
  return Text;
}

static std::string contentOf(StringRef Text) {
  return contentOf(must(readGraph(TemporaryFile(Text).Path)));
}

TEST(Formats, CarryAnyNameAndEveryNumber) {
  const std::vector<std::string> Names = {"",
                                          "a",
                                          "a",
                                          "a#2",
                                          "#0",
                                          "node",
                                          "%1",
                                          "\"",
                                          "\\",
                                          "x\\\"y\\",
                                          "two\nlines\r",
                                          "<b>&amp;",
                                          "\\task0",
                                          "a -> b; }",
                                          "\xff\xfe",
                                          "\xc3\xa9",
                                          std::string("nul\0", 4),
                                          std::string(20'000, '"')};
  for (unsigned Seed = 0; Seed < 60; ++Seed) {
    SCOPED_TRACE(Seed);
    Random Rng(Seed);
    auto [Plain, M] = awkwardInstance(Rng, 20, 4, {.Ranges = true});
    std::vector<Task> Tasks = Plain.tasks();
    for (Task &T : Tasks) {
      T.Name = Rng.pick(Names);
      T.BackwardCost = Rng.unit() * 1e-9;
    }
    TaskGraph G =
        must(TaskGraph::create(Tasks, Plain.edges(), Rng.pick(Names)));
    Plan P = planWith("heft", G, M);
    std::string Text;
    raw_string_ostream OS(Text);
    Seed % 2 ? writeJson(OS, G, M, P) : writeDot(OS, G, M, P);

    TemporaryFile File(Text);
    ASSERT_EQ(contentOf(must(readGraph(File.Path))), contentOf(G));
    PlanFile Read = must(readPlan(File.Path, G));
    ASSERT_TRUE(Read.Placements.Tasks == P.Tasks);
    ASSERT_TRUE(std::ranges::is_permutation(Read.Placements.Shares, P.Shares));
    ASSERT_TRUE(must(machineOf(Read.Attributes))->Processors == M.Processors);
  }
}

TEST(Formats, IgnoreHowAFileWasSaved) {
  std::string Expected = contentOf(graphOf({2, 1500}, {{0, 1, 3}}));
  StringRef Windows = "\xef\xbb\xbf// c\r\ndigraph g {\r\n a [WEIGHT=2];\r\n b "
                      "[weight=\"15\\\r\n00\"];\r\n a -> b [Weight=3];\r\n}";
  StringRef OldMac =
      "digraph { // c\r a [Weight=2]\r b [Weight=1500]\r a -> b [Weight=3] }\r";
  std::string Wide = "\xff\xfe";
  for (char C : StringRef("digraph{a[Weight=2] b[Weight=1500] a->b[Weight=3]}"))
    Wide += {C, 0};
  for (
      StringRef Text : std::initializer_list<StringRef>{
          Wide, Windows, OldMac,
          R"(strict digraph { "a" -> "b" [Weight=" 3.0 "] /* } */
              subgraph s { b ["Weight"="1.5e3", Start=soon, color=red] } a [Weight="+2"] })",
          R"(digraph { node [weight=2] edge [Weight=3]
              a:n -> {b} b [Weight=1500] })",
          R"(/* c */ {"edges": [{"source": "a", "target": "b", "Weight": "3"},],
               "notes": {"tasks": [1, {"id": 2}]},
               "nodes": [{"weight": 2, "id": "a", "start": {}, "memory": null}, // c
                         {"id": "\u0062", "weight": 1.5e3}]})"})
    EXPECT_EQ(contentOf(Text), Expected) << Text.str();
}

TEST(Formats, RefuseEveryTruncationAndRecover) {
  for (
      StringRef Text :
      {R"(digraph "g" { /* c */ a [Weight=2, label=<<b>x</b>>]; "b" [Weight="1"]; a -> b })",
       R"({"tasks": [{"id": "a", "weight": 2.5}, {"id": 1, "weight": 1}], "x": true})"}) {
    std::string Whole = contentOf(Text);
    for (size_t Size = 0; Size < Text.size(); ++Size) {
      TemporaryFile File(Text.take_front(Size));
      ASSERT_TRUE(failsWith(readGraph(File.Path), (File.Path + ":1: ").str()))
          << Size;
      ASSERT_EQ(contentOf(Text), Whole) << Size;
    }
  }
}

TEST(Formats, ExplainAChainThatGraphvizCannotHold) {
  std::string Text = "digraph { node [Weight=1]; start";
  for (unsigned I = 0; I < 20'000; ++I)
    Text += " -> " + std::to_string(I);
  EXPECT_TRUE(
      failsWith(readGraph(TemporaryFile(Text + "}").Path), "split chains"));
}

TEST(Formats, TheShortcutForHugeFilesAgreesWithGraphviz) {
  const std::vector<std::string> Words = {
      "a",     "\"b\"",  "7",        "->",     "[",   "]",          "=",
      ";",     ",",      "Weight",   "weight", "1e3", "-1",         "1.5",
      "\"\"",  "node",   "Graph",    "edge",   "{",   "}",          "/* c */",
      "/*/",   "// c\n", "\"\\\"\"", "+",      ":",   "[Weight=4]", "[key=k]",
      "[x=y]", "a->7",   "\n"};
  unsigned Taken = 0;
  for (unsigned Seed = 0; Seed < 3000; ++Seed) {
    Random Rng(Seed);
    std::vector<std::string> Tokens = {
        "digraph", "{",     "a", "->", "b",          "[", "Weight", "=",
        "3",       "]",     ";", "7",  "[Weight=1]", "b", "[",      "Weight",
        "=",       "\"2\"", "]", "a",  "[Weight=5]", "}"};
    for (unsigned I = Rng.below(3); I > 0; --I)
      Tokens.insert(Tokens.begin() + Rng.below(Tokens.size() + 1),
                    Rng.pick(Words));
    std::string Text;
    for (const std::string &Token : Tokens)
      Text += Token + (Rng.chance(0.9) ? " " : "");
    TemporaryFile File(Text);
    Source Opened = must(Source::open(File.Path));
    Document Doc(Opened, nullptr);
    if (!parsePlainDot(Doc))
      continue;
    ++Taken;
    Expected<TaskGraph> Quick = TaskGraph::create(Doc.Tasks, Doc.Edges),
                        Full = readGraph(File.Path);
    auto Outcome = [](Expected<TaskGraph> &G) {
      return G ? contentOf(*G)
               : std::to_string(
                     StringRef(toString(G.takeError())).contains("cycle"));
    };
    ASSERT_EQ(Outcome(Quick), Outcome(Full)) << Text;
  }
  EXPECT_GT(Taken, 500U);
}
