// The shapes of the two networks, and inference through one layer.
#ifndef HEDDLE_PASSES_SCHEDULE_NETWORK_H
#define HEDDLE_PASSES_SCHEDULE_NETWORK_H

#include "heddle/Schedule/Model.h"
#include <algorithm>
#include <array>
#include <cmath>

namespace heddle {

/// An affine map, perhaps rectified, and its place in a model's weights.
struct Layer {
  unsigned Inputs, Outputs;
  bool Rectified;
  unsigned Offset = 0;

  constexpr unsigned biasOffset() const { return Offset + (Inputs * Outputs); }
  constexpr unsigned end() const { return biasOffset() + Outputs; }
  /// A layer whose weights follow this one's.
  constexpr Layer next(unsigned In, unsigned Out, bool Rectify) const {
    return {In, Out, Rectify, end()};
  }
};

namespace gnn {
constexpr unsigned TaskFeatures = 14, PairFeatures = 22, StateFeatures = 7;
constexpr unsigned Width = 16;
constexpr Layer Embed = {TaskFeatures, Width, true};
/// Each round reads a task, its predecessors' mean and its successors' mean.
constexpr Layer Round1 = Embed.next(3 * Width, Width, true);
constexpr Layer Round2 = Round1.next(3 * Width, Width, true);
/// The head's first layer, in two parts: one is the same for all processors.
constexpr Layer HeadTask = Round2.next(Width, 32, false);
constexpr Layer HeadPair = HeadTask.next(PairFeatures, 32, true);
constexpr Layer HeadHidden = HeadPair.next(32, 16, true);
constexpr Layer Advantage = HeadHidden.next(16, 1, false);
/// Only training needs the value of a state.
constexpr Layer ValueHidden = Advantage.next(StateFeatures, 16, true);
constexpr Layer Value = ValueHidden.next(16, 1, false);
inline constexpr std::array Layers = {Embed,     Round1,      Round2,
                                      HeadTask,  HeadPair,    HeadHidden,
                                      Advantage, ValueHidden, Value};
} // namespace gnn

namespace dqn {
constexpr unsigned WorkerFeatures = 7;
constexpr Layer Input = {WorkerFeatures, 16, true};
constexpr Layer Hidden = Input.next(16, 16, true);
constexpr Layer Output = Hidden.next(16, 1, false);
inline constexpr std::array Layers = {Input, Hidden, Output};
} // namespace dqn

inline llvm::ArrayRef<Layer> layersOf(ModelKind Kind) {
  return Kind == ModelKind::Gnn ? llvm::ArrayRef<Layer>(gnn::Layers)
                                : llvm::ArrayRef<Layer>(dqn::Layers);
}

template <size_t Size> using Floats = std::array<float, Size>;

/// Applies \p L, adding \p Sum before it rectifies. The order of additions is
/// fixed, so vector width does not change the result.
template <const Layer &L>
Floats<L.Outputs> applyLayer(const Model &Net, const Floats<L.Inputs> &In,
                             Floats<L.Outputs> Sum = {}) {
  const float *Weight = Net.Weights.data() + L.Offset;
  for (unsigned I = 0; I < L.Inputs; ++I, Weight += L.Outputs)
#pragma GCC unroll 32
    for (unsigned O = 0; O < L.Outputs; ++O)
      Sum[O] += Weight[O] * In[I];
  for (unsigned O = 0; O < L.Outputs; ++O) {
    Sum[O] += Weight[O];
    if (L.Rectified)
      Sum[O] = std::max(Sum[O], 0.0F);
  }
  return Sum;
}

/// Maps any ratio into (-1, 1), keeping small ones as they are.
inline float squash(double Value, double Unit) {
  return static_cast<float>(Value / (Unit + std::abs(Value)));
}

} // namespace heddle

#endif
