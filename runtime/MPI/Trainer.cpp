#include "Trainer.h"
#include <climits>

using namespace llvm;

namespace heddle::mpi {

/// MPI counts in int, and promises no more tags than this.
constexpr size_t MostFloats = INT_MAX / 16, MostBuckets = 32767;

Error Trainer::findParameters() {
  if (Model.abi_version != HEDDLE_ABI_VERSION)
    return createStringError(
        heddle_model_error(&Model, HEDDLE_MODEL_OTHER_ABI));
  size_t Total = 0;
  for (auto [Number, Each] :
       enumerate(ArrayRef(Model.tensors, Model.tensor_count))) {
    if (!Tensors[Number])
      return createStringError("tensor %zu is a null pointer", Number);
    if (Each.gradient_of >= 0 && !Each.floats)
      return createStringError(
          "argument %d has a gradient, but is not f32 of a fixed size; "
          "name the parameters with --grad-args",
          Each.gradient_of);
    if (Each.gradient_of >= 0)
      Parameters.push_back({uint32_t(Each.gradient_of),
                            uint32_t(Number),
                            {static_cast<float *>(Tensors[Each.gradient_of]),
                             size_t(Each.floats)}});
  }
  sort(Parameters, [](const Parameter &A, const Parameter &B) {
    return A.Argument > B.Argument;
  });
  for (Parameter &Each : Parameters)
    Each.First = std::exchange(Total, Total + Each.Values.size());
  if (Parameters.empty())
    return createStringError(
        "the model has no gradients; compile it with --grad-args");
  if (Total > MostFloats)
    return createStringError("the model has more than %zu parameters",
                             MostFloats);
  Velocities.resize(Total);
  return Error::success();
}

std::vector<Bucket> Trainer::fillBuckets(size_t LeastBytes) {
  std::vector<Bucket> Buckets(1);
  BucketOf.assign(Model.tensor_count, -1);
  for (Parameter &Each : Parameters) {
    if (Buckets.back().Count * sizeof(float) >= LeastBytes &&
        Buckets.size() < MostBuckets)
      Buckets.push_back({Each.First});
    Buckets.back().Count += Each.Values.size();
    BucketOf[Each.Gradient] = int(Each.Bucket = Buckets.size() - 1);
  }
  Writers.resize(Buckets.size());
  Missing = std::vector<std::atomic<uint32_t>>(Buckets.size());
  for (const heddle_step &Step :
       ArrayRef(Model.schedule.steps, Model.schedule.step_count))
    for (uint32_t Task :
         ArrayRef(Model.schedule.tasks + Step.first_task, Step.task_count)) {
      ++TaskCount;
      if (int32_t Tensor = Model.writes[Task / HEDDLE_MODEL_CHUNKS];
          Tensor >= 0 && BucketOf[Tensor] >= 0)
        ++Writers[BucketOf[Tensor]];
    }
  return Buckets;
}

Error Trainer::start(void *const *Given,
                     const heddle_trainer_options &Options) {
  int Level = 0;
  MPI_Query_thread(&Level);
  Tensors.assign(Given, Given + Model.tensor_count);
  if (Error Failure =
          All.agree(Level >= MPI_THREAD_SERIALIZED
                        ? findParameters()
                        : createStringError("start MPI with MPI_Init_thread "
                                            "and MPI_THREAD_SERIALIZED")))
    return Failure;
  if (!All.allHave(Model.identity))
    return createStringError("the ranks have different models");
  if (!All.allHave(4 * Options.bucket_bytes + 2 * size_t(bool(Options.design)) +
                   bool(Options.all_reduce)))
    return createStringError("the ranks have different options");
  Expected<Neighbourhood> Near = findNeighbours(All, Options);
  if (!Near)
    return Near.takeError();
  Counts.latency = Near->SecondsPerBit * 32 * double(Velocities.size());
  Links.emplace(
      All, std::move(*Near),
      fillBuckets(Options.bucket_bytes ? Options.bucket_bytes : 64 << 10),
      Options.pace, Options.timeout > 0 ? Options.timeout : 300);
  return Error::success();
}

/// The parameters themselves must stay: the backward pass may still read them.
void Trainer::afterTask(uint32_t Task) {
  int32_t Tensor = Model.writes[Task / HEDDLE_MODEL_CHUNKS];
  int Own = Tensor < 0 ? -1 : BucketOf[Tensor];
  if (Own >= 0 && --Missing[Own] == 0) {
    auto [Rate, Momentum, Decay, Scale] = Update;
    for (const Parameter &Each : Parameters) {
      const auto *Gradient = static_cast<const float *>(Tensors[Each.Gradient]);
      float *Velocity = &Velocities[Each.First],
            *Next = &Links->Outgoing[Each.First];
      for (size_t At = 0,
                  End = int(Each.Bucket) == Own ? Each.Values.size() : 0;
           At < End; ++At) {
        Velocity[At] = Momentum * Velocity[At] + Scale * Gradient[At] +
                       Decay * Each.Values[At];
        Next[At] = Each.Values[At] - Rate * Velocity[At];
      }
    }
    Links->release(Own);
    Early += TasksLeft > 1;
  }
  --TasksLeft;
}

/// In the order of the ranks, whichever message came first.
void Trainer::combine() {
  auto Start = std::chrono::steady_clock::now();
  Links->finish();
  Counts.waited +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - Start)
          .count();
  for (const Parameter &Each : Parameters) {
    float OwnWeight = Links->Near.OwnWeight;
    for (auto [Value, Own] :
         zip_first(Each.Values, drop_begin(Links->Outgoing, Each.First)))
      Value = OwnWeight * Own;
    for (auto [From, Theirs] : zip(Links->Near.Others, Links->Incoming)) {
      const float *Next = &Theirs[Each.First], Weight = From.Weight;
      for (float &Value : Each.Values)
        Value += Weight * *Next++;
    }
  }
}

void Trainer::step(int64_t Batch, const heddle_update &How) {
  Update = How;
  TasksLeft = TaskCount;
  Early = 0;
  for (auto [Left, Count] : zip(Missing, Writers))
    Left = Count;
  Links->begin();
  int Status = heddle_model_observe(
      &Model, Tensors.data(), Batch,
      [](void *Own, uint32_t Task) {
        static_cast<Trainer *>(Own)->afterTask(Task);
      },
      this);
  if (Status)
    All.endJob("step " + Twine(Counts.steps + 1) +
               " failed: " + heddle_model_error(&Model, Status));
  combine();
  ++Counts.steps;
  Counts.buckets += Writers.size();
  Counts.early_buckets += Early;
}

void Trainer::average() {
  for (const Parameter &Each : Parameters)
    copy(Each.Values, &Links->Outgoing[Each.First]);
  Links->begin();
  for (size_t Number = 0; Number < Writers.size(); ++Number)
    Links->release(Number);
  combine();
}

void Trainer::mean(float *const *Means) {
  for (const Parameter &Each : reverse(Parameters)) {
    float *Sums = &Links->Outgoing[Each.First], *Own = *Means++;
    MPI_Allreduce(Each.Values.data(), Sums, int(Each.Values.size()), MPI_FLOAT,
                  MPI_SUM, All.Comm);
    for (size_t At = 0; At < Each.Values.size(); ++At)
      Own[At] = Sums[At] / float(All.Count);
  }
}

} // namespace heddle::mpi
