// Builds by hand the tables that the compiler would emit.
#ifndef HEDDLE_TEST_UNIT_RUNTIME_REGIONS_H
#define HEDDLE_TEST_UNIT_RUNTIME_REGIONS_H

#include "heddle/runtime.h"

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

namespace heddle::test {

constexpr int64_t InitialThreshold = 8000;
/// Enough work to pay for starting libomp.
constexpr int64_t MuchWork = int64_t{1} << 32;

class Region {
public:
  explicit Region(uint32_t Flags) : Flags(Flags) {}

  uint32_t add(heddle_node Node) {
    Nodes.push_back(Node);
    return Nodes.size() - 1;
  }
  uint32_t constant(int64_t Value) {
    return add({HEDDLE_OP_CONST, 0, 0, 0, 0, 0, 0, Value});
  }
  uint32_t address(const void *Pointer) {
    return constant(reinterpret_cast<intptr_t>(Pointer));
  }
  uint32_t index() {
    return add({HEDDLE_OP_INDEX, HEDDLE_NODE_VARIES, 0, 0, 0, 0, 0, 0});
  }
  uint32_t apply(heddle_opcode Opcode, uint32_t A, uint32_t B = 0,
                 uint32_t C = 0, int64_t Imm = 0) {
    auto Varies = static_cast<uint8_t>(
        (Nodes[A].flags | Nodes[B].flags | Nodes[C].flags) &
        HEDDLE_NODE_VARIES);
    return add({static_cast<uint8_t>(Opcode), Varies, 0, 0, A, B, C, Imm});
  }
  uint32_t mulAdd(uint32_t A, uint32_t B, int64_t Factor) {
    return apply(HEDDLE_OP_MULADD, A, B, 0, Factor);
  }
  uint32_t typed(uint32_t Node, uint8_t Bits, bool Signed) {
    Nodes[Node].bits = Bits;
    Nodes[Node].flags |= Signed ? HEDDLE_NODE_SIGNED : 0;
    return Node;
  }
  uint32_t load(uint32_t Address, uint8_t Bits, bool Signed = true) {
    return typed(apply(HEDDLE_OP_LOAD, Address), Bits, Signed);
  }
  /// Over all of `Extents`.
  uint32_t apart() {
    auto Count = static_cast<uint32_t>(Extents.size());
    return add({HEDDLE_OP_APART, 0, 0, 0, 0, Count, 0, 0});
  }

  heddle_region describe() {
    return {Version,
            Flags,
            SharedSite ? SharedSite : &Site,
            Name,
            StackBytes,
            Nodes.data(),
            Extents.data(),
            static_cast<uint32_t>(Nodes.size()),
            Guard};
  }

  heddle_site Site{InitialThreshold, {}};
  heddle_site *SharedSite = nullptr;
  /// Node 0 is the constant 0, which holds.
  std::vector<heddle_node> Nodes{heddle_node{}};
  std::vector<heddle_extent> Extents;
  const char *Name = "test.c:1 f";
  uint64_t StackBytes = 4096;
  uint32_t Version = HEDDLE_ABI_VERSION;
  uint32_t Flags;
  uint32_t Guard = 0;
};

struct Block {
  int64_t Begin, End;
  void *Slot;
  void *const *Bases;
};

class Loop : public Region {
public:
  Loop(uint32_t Flags, int64_t Count) : Region(Flags), Count(constant(Count)) {}

  void forEach(std::function<void(int64_t)> Iteration) {
    Body = [Iteration = std::move(Iteration)](const Block &Piece) {
      for (int64_t I = Piece.Begin; I < Piece.End; ++I)
        Iteration(I);
    };
  }

  bool run(int64_t Work = MuchWork) {
    heddle_loop Table{describe(),
                      Advance ? advance : nullptr,
                      body,
                      Combine ? combine : nullptr,
                      Buffers.data(),
                      static_cast<uint32_t>(Buffers.size()),
                      SlotBytes,
                      Count,
                      0};
    return heddle_run_loop(&Table, this, Work) != 0;
  }

  /// As compiled code enters it. Returns whether the runtime was called.
  bool enter(int64_t Work) {
    bool Sampled = (Flags & HEDDLE_REGION_GUESSED_WORK) != 0 &&
                   --heddle_this_thread.countdown < 0;
    bool Calls = Sampled || Work >= Site.threshold;
    if (!Calls || !run(Work))
      Body({0, Nodes[Count].imm, nullptr, nullptr});
    return Calls;
  }

  std::function<void(const Block &)> Advance, Body;
  std::function<void(const void *)> Combine;
  std::vector<heddle_buffer> Buffers;
  uint32_t SlotBytes = 0;
  uint32_t Count;

private:
  static void advance(void *Self, int64_t Begin, int64_t End, void *Slot) {
    static_cast<Loop *>(Self)->Advance({Begin, End, Slot, nullptr});
  }
  static void body(void *Self, int64_t Begin, int64_t End, void *Slot,
                   void *const *Bases) {
    static_cast<Loop *>(Self)->Body({Begin, End, Slot, Bases});
  }
  static void combine(void *Self, const void *Slot) {
    static_cast<Loop *>(Self)->Combine(Slot);
  }
};

/// A graph with one task in each step.
class Graph : public Region {
public:
  using Region::Region;

  uint32_t step(uint32_t Lane, const std::vector<uint32_t> &After = {},
                uint32_t StepFlags = 0) {
    auto Index = static_cast<uint32_t>(Steps.size());
    Steps.push_back({Index, 1, static_cast<uint32_t>(Waits.size()),
                     static_cast<uint32_t>(After.size()), Lane, StepFlags});
    Tasks.push_back(Index);
    Waits.insert(Waits.end(), After.begin(), After.end());
    Lanes = std::max(Lanes, Lane + 1);
    return Index;
  }

  bool run(int64_t Work = MuchWork) {
    heddle_graph Table{
        describe(),
        {Steps.data(), Tasks.data(), Waits.data(),
         static_cast<uint32_t>(Steps.size()), Lanes},
        [](void *Self, uint32_t Id) { static_cast<Graph *>(Self)->Task(Id); }};
    return heddle_run_graph(&Table, this, Work) != 0;
  }

  std::function<void(uint32_t)> Task;
  std::vector<heddle_step> Steps;
  std::vector<uint32_t> Tasks, Waits;
  uint32_t Lanes = 0;
};

/// Notices whether any thread but its creator passes by. It orders no memory.
class Witness {
public:
  [[nodiscard]] bool isHelper() const {
    return std::this_thread::get_id() != Creator;
  }
  void note() {
    if (isHelper())
      Helped.store(true, std::memory_order_relaxed);
  }
  [[nodiscard]] bool sawHelper() const {
    return Helped.load(std::memory_order_relaxed);
  }

private:
  std::thread::id Creator = std::this_thread::get_id();
  std::atomic<bool> Helped = false;
};

/// Waits for another thread. Returns false if that never comes about.
inline bool eventually(const std::function<bool()> &Condition) {
  auto Deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!Condition() && std::chrono::steady_clock::now() < Deadline)
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  return Condition();
}

/// Keeps the team open, as compiled code does around a serial loop.
struct Hold {
  Hold() { ++heddle_this_thread.holds; }
  Hold(const Hold &) = delete;
  ~Hold() {
    if (--heddle_this_thread.holds == 0 && heddle_this_thread.team_open)
      heddle_release_team();
  }
};

} // namespace heddle::test

#endif
