// Batched forward and backward passes. A column is one task, action or state.
#include "Losses.h"
#include <Eigen/Core>

using namespace llvm;

namespace heddle {
namespace {

using Matrix = Eigen::MatrixXf;
using ConstMap = Eigen::Map<const Matrix>;

/// One use of a layer, which remembers what its backward pass needs.
class LayerPass {
public:
  LayerPass(const Model &Net, const Layer &L, Matrix Input,
            const Matrix *Added = nullptr)
      : L(L), Weights(&Net.Weights[L.Offset], L.Outputs, L.Inputs),
        In(std::move(Input)), Out(Weights * In) {
    Out.colwise() +=
        Eigen::VectorXf::Map(&Net.Weights[L.biasOffset()], L.Outputs);
    if (Added)
      Out += *Added;
    if (L.Rectified)
      Out = Out.cwiseMax(0);
  }

  const Matrix &output() const { return Out; }

  /// Takes the loss's slope at the output, and returns it at the input. The
  /// slope of what was added is left in \p AtAdded.
  Matrix backward(Matrix Slope, std::vector<float> &Gradient,
                  Matrix *AtAdded = nullptr) const {
    if (L.Rectified)
      Slope = (Out.array() > 0).select(Slope, 0);
    Matrix Inputs = In.transpose(), Transposed = Weights.transpose();
    Matrix::Map(&Gradient[L.Offset], L.Outputs, L.Inputs) += Slope * Inputs;
    Eigen::VectorXf::Map(&Gradient[L.biasOffset()], L.Outputs) +=
        Slope.rowwise().sum();
    if (AtAdded)
      *AtAdded = Slope;
    return Transposed * Slope;
  }

private:
  Layer L;
  ConstMap Weights;
  Matrix In, Out;
};

} // namespace

template <size_t Rows> static Matrix columns(ArrayRef<Floats<Rows>> Items) {
  return ConstMap(Items.front().data(), Rows, std::ssize(Items));
}

static ConstMap row(ArrayRef<float> Values) {
  return {Values.data(), 1, std::ssize(Values)};
}

GnnSample::GnnSample(GraphView G, const GraphFeatures &Features)
    : Tasks(Features.Tasks) {
  for (GraphView Side : {G, G.reversed()})
    for (TaskId T = 0; T < G.size(); ++T) {
      float Total = 0;
      for (const Arc &A : Side.predecessors(T))
        Total += Features.attention(A);
      for (const Arc &A : Side.predecessors(T))
        Links[Side.isReversed() != G.isReversed()].push_back(
            {A.Other, T, Features.attention(A) / Total});
    }
}

/// Stacks each task on the means of its predecessors and its successors.
static Matrix gatherMessages(const GnnSample &Sample, const Matrix &Tasks) {
  Matrix Stacked = Matrix::Zero(3 * gnn::Width, Tasks.cols());
  Stacked.topRows(gnn::Width) = Tasks;
  for (auto [Side, Links] : enumerate(Sample.Links))
    for (const GnnSample::Link &L : Links)
      Stacked.col(L.To).segment<gnn::Width>((Side + 1) * gnn::Width) +=
          L.Weight * Tasks.col(L.From);
  return Stacked;
}

/// The transpose of gatherMessages.
static Matrix scatterMessages(const GnnSample &Sample, const Matrix &Stacked) {
  Matrix Tasks = Stacked.topRows(gnn::Width);
  for (auto [Side, Links] : enumerate(Sample.Links))
    for (const GnnSample::Link &L : Links)
      Tasks.col(L.From) += L.Weight * Stacked.col(L.To).segment<gnn::Width>(
                                          (Side + 1) * gnn::Width);
  return Tasks;
}

static double valueLoss(const Model &Net, const GnnSample &Sample,
                        std::vector<float> &Gradient) {
  LayerPass Hidden(Net, gnn::ValueHidden, columns(ArrayRef(Sample.States)));
  LayerPass Value(Net, gnn::Value, Hidden.output());
  Matrix Miss = Value.output() - row(Sample.Values);
  Hidden.backward(Value.backward(Miss, Gradient), Gradient);
  return Miss.squaredNorm() / 2;
}

double gnnLoss(const Model &Net, const GnnSample &Sample,
               std::vector<float> &Gradient) {
  LayerPass Embed(Net, gnn::Embed, columns(ArrayRef(Sample.Tasks)));
  LayerPass Round1(Net, gnn::Round1, gatherMessages(Sample, Embed.output()));
  LayerPass Round2(Net, gnn::Round2, gatherMessages(Sample, Round1.output()));

  std::vector<TaskId> Owner;
  for (const GnnSample::Decision &D : Sample.Decisions)
    Owner.insert(Owner.end(), D.ActionCount, D.Task);
  LayerPass Task(Net, gnn::HeadTask, Round2.output());
  Matrix Context = Task.output()(Eigen::all, Owner);
  LayerPass Pair(Net, gnn::HeadPair, columns(ArrayRef(Sample.Actions)),
                 &Context);
  LayerPass Hidden(Net, gnn::HeadHidden, Pair.output());
  LayerPass Advantage(Net, gnn::Advantage, Hidden.output());

  Matrix Miss = Advantage.output() - row(Sample.Advantages);
  Eigen::Index First = 0;
  for (const GnnSample::Decision &D : Sample.Decisions) {
    auto Block = Miss.middleCols(First, D.ActionCount).array();
    Block -= Block.mean();
    First += D.ActionCount;
  }

  Pair.backward(Hidden.backward(Advantage.backward(Miss, Gradient), Gradient),
                Gradient, &Context);
  Matrix Slope = Matrix::Zero(gnn::HeadTask.Outputs, Task.output().cols());
  for (auto [Action, T] : enumerate(Owner))
    Slope.col(T) += Context.col(static_cast<Eigen::Index>(Action));
  Slope = Task.backward(Slope, Gradient);
  Slope = scatterMessages(Sample, Round2.backward(Slope, Gradient));
  Slope = scatterMessages(Sample, Round1.backward(Slope, Gradient));
  Embed.backward(Slope, Gradient);
  return (Miss.squaredNorm() / 2) + valueLoss(Net, Sample, Gradient);
}

double dqnLoss(const Model &Net, ArrayRef<WorkerView> Views,
               ArrayRef<float> Targets, std::vector<float> &Gradient) {
  LayerPass Input(Net, dqn::Input, columns(Views));
  LayerPass Hidden(Net, dqn::Hidden, Input.output());
  LayerPass Output(Net, dqn::Output, Hidden.output());
  Matrix Miss = Output.output() - row(Targets);
  Matrix Slope = Miss.cwiseMax(-1).cwiseMin(1);
  Input.backward(Hidden.backward(Output.backward(Slope, Gradient), Gradient),
                 Gradient);
  return Slope.cwiseProduct(Miss - (Slope / 2)).sum();
}

} // namespace heddle
