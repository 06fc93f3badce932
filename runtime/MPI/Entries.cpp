// The functions of heddle/train.h.
#include "Trainer.h"

using namespace heddle::mpi;

// NOLINTNEXTLINE(readability-identifier-naming)
struct heddle_trainer : Trainer {
  using Trainer::Trainer;
};

static thread_local std::string LastError;

static int statusOf(llvm::Error Failure) {
  if (!Failure)
    return 0;
  LastError = toString(std::move(Failure));
  return -1;
}

int heddle_trainer_create(heddle_trainer **Made, MPI_Comm Given,
                          const heddle_model *Model, void *const *Tensors,
                          const heddle_trainer_options *Options) {
  auto Own = std::make_unique<heddle_trainer>(Given, *Model);
  int Status = statusOf(
      Own->start(Tensors, Options ? *Options : heddle_trainer_options{}));
  *Made = Status ? nullptr : Own.release();
  return Status;
}

void heddle_trainer_destroy(heddle_trainer *Own) { delete Own; }

void heddle_trainer_step(heddle_trainer *Own, int64_t Batch,
                         const heddle_update *Update) {
  Own->step(Batch, *Update);
}

void heddle_trainer_average(heddle_trainer *Own) { Own->average(); }

void heddle_trainer_mean(heddle_trainer *Own, float *const *Means) {
  Own->mean(Means);
}

int heddle_trainer_save(heddle_trainer *Own, const char *Path,
                        const void *State, size_t Bytes) {
  return statusOf(Own->save(Path, {static_cast<const char *>(State), Bytes}));
}

int heddle_trainer_restore(heddle_trainer *Own, const char *Path, void *State,
                           size_t Bytes) {
  llvm::Expected<bool> Found =
      Own->restore(Path, {static_cast<char *>(State), Bytes});
  return Found ? !*Found : statusOf(Found.takeError());
}

int heddle_measure_links(MPI_Comm Given, const char *Path) {
  return statusOf(measureLinks(Ranks(Given), Path));
}

void heddle_trainer_count(const heddle_trainer *Own,
                          heddle_trainer_counts *Counts) {
  *Counts = Own->Counts;
}

const char *heddle_trainer_error() { return LastError.c_str(); }
