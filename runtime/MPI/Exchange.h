// Sends buckets to the neighbours, and receives theirs, while a step computes.
// MPI moves messages only within its calls, so one thread keeps making them.
#ifndef HEDDLE_RUNTIME_MPI_EXCHANGE_H
#define HEDDLE_RUNTIME_MPI_EXCHANGE_H

#include "Neighbours.h"
#include <condition_variable>
#include <mutex>
#include <thread>

namespace heddle::mpi {

/// A range of the parameters, when those are laid end to end.
struct Bucket {
  size_t First = 0, Count = 0;
};

class Exchange {
public:
  Exchange(const Ranks &All, Neighbourhood Near, std::vector<Bucket> Buckets,
           bool Paces, double Timeout);
  Exchange(const Exchange &) = delete;
  Exchange &operator=(const Exchange &) = delete;
  ~Exchange();

  /// From here until finish returns, no other thread may call MPI.
  void begin();
  /// That part of Outgoing is complete. Any thread may say so.
  void release(size_t Number);
  void finish();

  const Neighbourhood Near;
  const std::vector<Bucket> Buckets;
  std::vector<float> Outgoing;
  /// For each neighbour.
  std::vector<std::vector<float>> Incoming;

private:
  using Clock = std::chrono::steady_clock;

  void serve();
  void exchange();
  void send(size_t Number);
  [[noreturn]] void giveUp() const;

  const Ranks &All;
  const double SecondsPerFloat, Timeout;
  std::vector<MPI_Request> Requests;
  /// The rank that each request is with.
  std::vector<int> Partners;

  std::mutex Lock;
  std::condition_variable Work, Done;
  std::vector<size_t> Released;
  bool IsActive = false, IsOver = false;
  std::thread Thread;
};

} // namespace heddle::mpi

#endif
